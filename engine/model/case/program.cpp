#include "engine/model/case/program.h"

#include <algorithm>
#include <array>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/c_value.h"
#include "engine/model/blas/grouped_batch.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/semantics.h"
#include "engine/model/case/call_text.h"
#include "engine/model/case/lt_descriptors.h"

namespace blascope {
namespace {

/// These calls do not affect the results of a single stream.
constexpr std::array<std::string_view, 12> ignoredCalls{
    "cublasCreate",          "cublasCreate_v2",       "cublasDestroy",        "cublasDestroy_v2",
    "cublasSetStream",       "cublasSetStream_v2",    "cublasSetAtomicsMode", "cudaDeviceSynchronize",
    "cudaStreamSynchronize", "cudaThreadSynchronize", "cudaGetLastError",     "cudaPeekAtLastError"};

class CodeBinder {
 public:
  CodeBinder(const SizeValues& sizes, const std::vector<ResolvedOperand>& operands)
      : sizes_(sizes), operands_(operands) {}

  Program bindProgram(const std::string& code) {
    program_.code = code;
    const std::vector<Statement> statements = parseCode(code);
    try {
      for (const Statement& statement : statements) {
        outerSpan_ = statement.span;
        executeStatement(statement, false);
      }
    } catch (const InputError& cause) {
      InputError error("code, line {}: {}", line_, cause.what());
      error.line = line_;
      throw error;  // NOLINT(misc-throw-by-value-catch-by-reference)
    }
    return std::move(program_);
  }

  CValue evaluateExpression(const Expr& expr) {
    return evaluateC(expr, [this](const std::string& name) { return lookUpName(name); });
  }

 private:
  struct HandleModes {
    MemorySpace scalars = MemorySpace::host;
    int math = cublas::defaultMath;
  };
  struct LocalVariable {
    CValue value;
    std::optional<CType> type;
    Span source;
  };

  CValue lookUpName(const std::string& name) {
    if (const auto local = locals_.find(name); local != locals_.end()) return local->second.value;
    if (const auto size = sizes_.find(name); size != sizes_.end()) {
      if (!std::ranges::contains(program_.sizesUsed, name)) program_.sizesUsed.push_back(name);
      return CValue::fromInteger(size->second);
    }
    for (std::size_t i = 0; i < operands_.size(); ++i)
      if (operands_[i].name == name) return CValue::fromPointer(static_cast<int>(i), operands_[i].view.type);
    if (const auto enumerator = findEnumeratorValue(name)) return CValue::fromInteger(*enumerator);
    for (const UnsupportedEnumerator& enumerator : getUnsupportedEnumerators())
      if (enumerator.name == name) throw InputError("{} {}", name, enumerator.reason);
    if (name == "NULL" || name == "nullptr") return CValue::fromPointer(-1, ElementType::i8);
    std::vector<std::string> candidates;
    for (const auto& local : locals_) candidates.push_back(local.first);
    for (const auto& size : sizes_) candidates.push_back(size.first);
    for (const ResolvedOperand& operand : operands_) candidates.push_back(operand.name);
    for (const Enumerator& enumerator : getEnumerators()) candidates.emplace_back(enumerator.name);
    throw InputError("{} is not a size, an operand or a supported cuBLAS constant; the nearest is {}", name,
                     findClosestMatch(name, candidates));
  }

  LtDescriptorTable::SourcedValue traceName(const Expr& name) {
    const CValue value = lookUpName(name.text);
    const auto local = locals_.find(name.text);
    const std::optional<CType> type = local == locals_.end() ? std::nullopt : local->second.type;
    const bool isPointerType = value.kind == CValue::Kind::pointer || (type && type->pointerDepth > 0);
    const bool hasInitializer = local != locals_.end() && local->second.source.end > local->second.source.begin;
    return {value, hasInitializer ? local->second.source : name.span,
            isPointerType ? 8 : getElementSize(type ? type->element : value.type)};
  }

  static bool isOpaqueLtType(const std::string& type) { return type.starts_with("cublasLt") && !findCTypeByName(type); }

  void executeStatement(const Statement& statement, bool inLoop) {
    line_ = statement.line;
    if (++executedCount_ > 4 * Program::maxStepCount || std::ssize(program_.steps) > Program::maxStepCount)
      throw InputError("the code runs more than {} steps, which is the limit", formatInteger(Program::maxStepCount));
    switch (statement.kind) {
      case Statement::Kind::assignment:
        if (statement.type == "dim3" || (!statement.args.empty() && isDim(statement.args[0])))
          assignDim(statement.name, statement.args.empty() ? Expr{Expr::Kind::call, "dim3"} : statement.args[0]);
        else if (!statement.args.empty() && !isOpaqueLtType(statement.type))
          assignVariable(statement.name, statement.type, statement.args[0]);
        else if (!statement.args.empty() && findEnumeratorValue(statement.args[0].text))
          throw InputError("{} is not the type of {}", statement.type, statement.args[0].text);
        break;
      case Statement::Kind::loop: runLoop(statement); break;
      case Statement::Kind::call: runCall(statement, inLoop); break;
      case Statement::Kind::launch: addLaunch(statement); break;
    }
  }

  void assignVariable(const std::string& name, const std::string& typeName, const Expr& expr) {
    if (typeName.empty() && !locals_.contains(name))
      throw InputError("{} is assigned, but was not declared here", name);
    const CValue assigned = evaluateExpression(expr);
    LocalVariable& local = locals_[name];
    if (!typeName.empty()) local.type = findCTypeByName(typeName);
    local.value = local.type ? convertToCType(*local.type, assigned) : assigned;
    local.value.isAddressTaken = local.type && local.type->pointerDepth > 0 && assigned.isAddressTaken;
    local.source = expr.span;
  }

  static std::string formatAxisName(const std::string& dim, int axis) { return fmt::format("{}.{}", dim, "xyz"[axis]); }

  bool isDim(const Expr& expr) const {
    return expr.kind == Expr::Kind::call ? expr.text == "dim3" : locals_.contains(formatAxisName(expr.text, 0));
  }

  std::array<LocalVariable, 3> evaluateAxes(const Expr& expr) {
    constexpr CType axisType{ElementType::i32, true};
    const bool isList = expr.kind == Expr::Kind::list || (expr.kind == Expr::Kind::call && expr.text == "dim3");
    if (isList && expr.args.size() > 3) throw InputError("a dim3 has three axes, not {}", expr.args.size());
    std::array<LocalVariable, 3> axes;
    for (int axis = 0; axis < 3; ++axis) {
      const Expr* axisExpr =
          isList ? (axis < std::ssize(expr.args) ? &expr.args[axis] : nullptr) : (axis == 0 ? &expr : nullptr);
      if (!isList && isDim(expr))
        axes[axis] = locals_.at(formatAxisName(expr.text, axis));
      else
        axes[axis] = {
            convertToCType(axisType, axisExpr != nullptr ? evaluateExpression(*axisExpr) : CValue::fromInteger(1)),
            axisType, axisExpr != nullptr ? axisExpr->span : Span{}};
    }
    return axes;
  }

  void assignDim(const std::string& name, const Expr& expr) {
    const std::array<LocalVariable, 3> axes = evaluateAxes(expr);
    for (int axis = 0; axis < 3; ++axis) locals_[formatAxisName(name, axis)] = axes[axis];
  }

  Dim3 evaluateDim(const Expr& expr, DimSpans& spans) {
    const std::array<LocalVariable, 3> axes = evaluateAxes(expr);
    spans = {expr.span, {axes[0].source, axes[1].source, axes[2].source}};
    return {axes[0].value.integer, axes[1].value.integer, axes[2].value.integer};
  }

  /// Sizes and variables are not defined in the kernel's source, so template arguments are replaced by their values.
  std::string substituteTemplateArguments(const std::string& name) {
    std::string text;
    for (TokenStream tokens(name, "code"); !tokens.isAtEnd();) {
      const Token token = tokens.consumeToken();
      const std::string word(token.text);
      const bool isVariable = !text.empty() && (locals_.contains(word) || sizes_.contains(word));
      text += isVariable ? std::to_string(lookUpName(word).integer) : word;
      text += name.substr(token.span.end, name[token.span.end] == ' ' ? 1 : 0);
    }
    return text;
  }

  void addLaunch(const Statement& statement) {
    const std::vector<Expr>& config = statement.launchConfig;
    if (config.size() < 2 || config.size() > 4)
      throw InputError("a launch takes <<<grid, block>>>, then shared bytes and a stream if it needs them");
    const auto [siteEntry, isNew] = siteIndices_.emplace(&statement, static_cast<int>(program_.launchSites.size()));
    LaunchSite site{.sharedBytes = config.size() > 2 ? config[2].span : Span{config[1].span.end, config[1].span.end},
                    .line = statement.line};
    Launch launch{.name = substituteTemplateArguments(statement.name),
                  .grid = evaluateDim(config[0], site.grid),
                  .block = evaluateDim(config[1], site.block),
                  .sharedBytes = config.size() > 2
                                     ? convertToCType({ElementType::i64}, evaluateExpression(config[2])).integer
                                     : 0};
    if (launch.sharedBytes < 0) throw InputError("shared memory of {} bytes", launch.sharedBytes);
    for (const Expr& argument : statement.args) {
      launch.arguments.push_back(evaluateExpression(argument));
      site.arguments.push_back(argument.span);
    }
    if (isNew) program_.launchSites.push_back(std::move(site));
    program_.steps.push_back({std::move(launch), siteEntry->second});
  }

  void runLoop(const Statement& loop) {
    auto shadowed = locals_.extract(loop.name);
    for (assignVariable(loop.name, loop.type, loop.args[0]); evaluateExpression(loop.args[1]).toNumber() != 0.0;
         assignVariable(loop.name, "", loop.args[2])) {
      executeStatement({.kind = Statement::Kind::assignment, .line = loop.line}, true);  // An empty loop counts too.
      for (const Statement& statement : loop.body) executeStatement(statement, true);
      line_ = loop.line;
    }
    locals_.erase(loop.name);
    locals_.insert(std::move(shadowed));
  }

  void runCall(const Statement& statement, bool inLoop) {
    const std::string& name = statement.name;
    if (const auto siteEntry = siteIndices_.find(&statement); siteEntry != siteIndices_.end())
      return addStep(statement, siteEntry->second);
    if (const auto variant = findRoutineByName(name); variant && isGroupedRoutine(name))
      throw InputError(
          "{} takes arrays of sizes, which a case does not have; call {} for each group, or check the "
          "whole program",
          name, variant->routine->name);
    if (const auto variant = findRoutineByName(name)) return addStep(statement, addSite(statement, *variant, inLoop));
    if (name.starts_with("cublasSetPointerMode") || name == "cublasSetMathMode") return setMode(statement);
    if (std::ranges::contains(ignoredCalls, name) || descriptors_.runCall(statement)) return;
    if (name.starts_with("cuda") || name.starts_with("cublasSet") || name.starts_with("cublasGet"))
      throw InputError(
          "{} is not supported in code; operands state their own alloc_bytes, upload_bytes and "
          "download_bytes",
          name);
    std::vector<std::string> candidates;
    for (const Routine& routine : getRoutines()) candidates.emplace_back(routine.name);
    for (const LtDescriptor kind : {LtDescriptor::matmul, LtDescriptor::transform, LtDescriptor::layout})
      for (const std::string_view action : {"Create", "SetAttribute", "Destroy"})
        candidates.push_back(fmt::format("{}{}", getFunctionPrefix(kind), action));
    throw InputError("{} is not supported; the nearest supported routine is {}", name,
                     findClosestMatch(name, candidates));
  }

  std::string getSourceText(const Expr& expr) const { return std::string(expr.span.getText(program_.code)); }

  void setMode(const Statement& statement) {
    if (statement.args.size() != 2) throw InputError("{} takes a handle and a mode", statement.name);
    HandleModes& modes = modes_[getSourceText(statement.args[0])];
    const CValue mode = evaluateExpression(statement.args[1]);
    const bool isMathMode = statement.name == "cublasSetMathMode";
    const Index baseMode = isMathMode ? mode.integer & ~Index{cublas::mathModeFlags} : mode.integer;
    if (mode.kind != CValue::Kind::integer || baseMode < 0 || baseMode > (isMathMode ? cublas::tf32Math : 1))
      throw InputError("{} is not a mode that {} supports", getSourceText(statement.args[1]), statement.name);
    if (isMathMode) return void(modes.math = static_cast<int>(mode.integer));
    modes.scalars = mode.integer == 0 ? MemorySpace::host : MemorySpace::device;
    auto& settings = program_.pointerModeSettings;
    if (settings.empty() || settings.back().begin < statement.span.begin) settings.push_back(statement.span);
  }

  static void requireArguments(const Statement& statement, const Family& family) {
    if (family.usesDescriptors) {
      const int count = family.isMatrixSum ? ltTransformArgumentCount : ltMatmulArgumentCount;
      if (std::ssize(statement.args) == count) return;
      throw InputError("{} takes {} arguments, not {}", statement.name, count, statement.args.size());
    }
    if (statement.args.size() == family.params.size() + 1) return;
    std::vector<std::string> names{"handle"};
    for (const Param param : family.params) names.emplace_back(getName(param));
    throw InputError("{} takes {} arguments ({}), not {}", statement.name, names.size(), joinStrings(names, ", "),
                     statement.args.size());
  }

  /// Where the parameter at `position` is in the C call.
  static LtSource getSource(const Family& family, std::size_t position) {
    return family.usesDescriptors ? getLtSources(family)[position]
                                  : LtSource{family.params[position], static_cast<int>(position) + 1};
  }

  /// The span is empty if the attribute was never set.
  LtDescriptorTable::SourcedValue getAttribute(const Statement& statement, const LtSource& source) const {
    const auto* descriptor = descriptors_.findDescriptor(statement.args[source.argument], source.descriptor);
    if (descriptor != nullptr && descriptor->attributes.contains(source.attributeCode))
      return descriptor->attributes.at(source.attributeCode);
    return {CValue::fromInteger(source.getAttribute()->defaultValue),
            {statement.callSpan.begin, statement.callSpan.begin}};
  }

  int addSite(const Statement& statement, RoutineVariant variant, bool inLoop) {
    const Family& family = *variant.routine->family;
    requireArguments(statement, family);
    CallSite site{.variant = variant,
                  .handle = getSourceText(statement.args[0]),
                  .callSpan = statement.callSpan,
                  .statementSpan = statement.span,
                  .outerSpan = outerSpan_,
                  .line = statement.line,
                  .inLoop = inLoop};
    for (std::size_t i = 0; i < family.params.size(); ++i) {
      const LtSource source = getSource(family, i);
      const Expr& argument = statement.args[source.argument];
      const Span span = source.attributeCode < 0 ? argument.span : getAttribute(statement, source).span;
      site.argumentSpans.push_back(span);
      site.arguments.emplace_back(span.end > span.begin ? span.getText(program_.code)
                                                        : formatDefaultArgument(family, source.param));
      if (source.attributeCode < 0) continue;
      const auto* descriptor = descriptors_.findDescriptor(argument, source.descriptor);
      site.descriptors[source.argument] = {argument.span, descriptor != nullptr ? descriptor->lastStatement.end : 0};
    }
    program_.sites.push_back(std::move(site));
    return siteIndices_[&statement] = static_cast<int>(program_.sites.size()) - 1;
  }

  void addStep(const Statement& statement, int siteIndex) {
    CallSite& site = program_.sites[siteIndex];
    const HandleModes modes = modes_[site.handle];
    Call call{site.variant.routine, site.variant.uses64BitIndices, std::vector<Argument>(site.arguments.size()),
              modes.scalars, modes.math};
    const auto bindArguments = [&](bool pointers) {
      for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        const LtSource source = getSource(call.getFamily(), i);
        const Param param = source.param;
        if (isPointer(getParamKind(param)) != pointers) continue;
        try {
          const CValue argument = source.attributeCode < 0 ? evaluateExpression(statement.args[source.argument])
                                                           : getAttribute(statement, source).value;
          call.arguments[i] =
              pointers ? makePointerArgument(call, param, argument) : makeIntegerArgument(call, param, argument);
          if (argument.isAddressTaken && argument.kind != CValue::Kind::pointer)
            site.variableTypes[param] = argument.type;
          recordOverflow(siteIndex, param, pointers ? argument : convertToParamType(call, param, argument));
        } catch (const InputError& error) {
          throw InputError("{}: {}", getName(param), error.what());
        }
      }
    };
    bindArguments(false);  // The flags and types determine the pointee types, so they are bound first.
    bindArguments(true);
    if (const auto feature = findUnsupportedFeature(call)) throw InputError("{}", *feature);
    if (call.getFamily().usesDescriptors) call.scalarMemory = MemorySpace::host, call.mathMode = cublas::defaultMath;
    program_.steps.push_back({std::move(call), siteIndex});
  }

  static CValue convertToParamType(const Call& call, Param param, const CValue& argument) {
    if (const Family& family = call.getFamily(); family.usesDescriptors) {
      const bool isWide = getLtSources(family)[family.getParamIndex(param)].getAttribute()->size == 8;
      return convertToCType({isWide ? ElementType::i64 : ElementType::i32}, argument);
    }
    const bool is64Bit =
        getParamKind(param) == ParamKind::batchStride || (call.uses64BitIndices && !isEnumeration(getParamKind(param)));
    return convertToCType({is64Bit ? ElementType::i64 : ElementType::i32}, argument);
  }

  static Argument makeIntegerArgument(const Call& call, Param param, const CValue& argument) {
    if (argument.kind == CValue::Kind::pointer) throw InputError("it takes an integer, not a pointer");
    return {.integer = convertToParamType(call, param, argument).integer};
  }

  static Argument makePointerArgument(const Call& call, Param param, const CValue& argument) {
    if (argument.kind == CValue::Kind::pointer) return {.pointer = {argument.buffer, argument.integer}};
    if (getParamKind(param) != ParamKind::scalar) {
      if (argument.kind == CValue::Kind::integer && argument.integer == 0 && !argument.isAddressTaken) return {};
      throw InputError("it takes an operand, not a number");
    }
    const RoutineSemantics& semantics = getRoutineSemantics(call);
    const ElementType expectedType = semantics.arrays[semantics.findArrayIndex(param)].type;
    if (argument.isAddressTaken) {  // The routine reads the variable's bytes, whatever their type.
      std::array<std::byte, sizeof(Complex)> bytes{};
      storeElement(argument.type, argument.toNumber(), bytes.data());
      return {.literal = loadElement(expectedType, bytes.data())};
    }
    if (argument.toNumber().imag() != 0 && !isComplex(expectedType))
      throw InputError("it must be real in {}", call.routine->name);
    return {.literal = roundToType(expectedType, argument.toNumber())};
  }

  void recordOverflow(int site, Param param, const CValue& argument) {
    const auto isSameArgument = [&](const Overflow& overflow) {
      return overflow.site == site && overflow.param == param;
    };
    if (!argument.valueBeforeOverflow || std::ranges::any_of(program_.overflows, isSameArgument)) return;
    const Index elementSize = argument.kind == CValue::Kind::pointer ? getElementSize(argument.type) : 1;
    program_.overflows.push_back({site, param, *argument.valueBeforeOverflow, argument.integer / elementSize});
  }

  const SizeValues& sizes_;
  const std::vector<ResolvedOperand>& operands_;
  Program program_;
  std::map<std::string, LocalVariable> locals_;
  std::map<std::string, HandleModes> modes_;
  LtDescriptorTable descriptors_{{[this](const Expr& expr) { return evaluateExpression(expr); },
                                  [this](const Expr& name) { return traceName(name); }}};
  std::map<const Statement*, int> siteIndices_;
  Span outerSpan_;
  Index executedCount_ = 0;
  int line_ = 1;
};

}  // namespace

const Step* Program::findFirstStep(int site) const {
  const auto found = std::ranges::find_if(steps, [&](const Step& step) { return step.site == site && step.isCall(); });
  return found == steps.end() ? nullptr : &*found;
}

Index Program::countCalls() const { return std::ranges::count_if(steps, &Step::isCall); }

const Call* Program::findLastCall() const {
  const auto found = std::ranges::find_last_if(steps, &Step::isCall);
  return found.empty() ? nullptr : &found.front().getCall();
}

Program bindCode(const std::string& code, const SizeValues& sizes, const std::vector<ResolvedOperand>& operands,
                 int firstLine) {
  try {
    return CodeBinder(sizes, operands).bindProgram(code);
  } catch (const InputError& error) {
    if (firstLine == 0) throw;
    throw InputError("line {}: {}", firstLine + std::max(error.line, 1) - 1, error.what());
  }
}

Pointer evaluatePointer(const std::string& text, const SizeValues& sizes,
                        const std::vector<ResolvedOperand>& operands) {
  const CValue value = CodeBinder(sizes, operands).evaluateExpression(parseExpression(text, "pointers"));
  if (value.kind != CValue::Kind::pointer) throw InputError("pointers: {} is not an address in an operand", text);
  return {value.buffer, value.integer};
}

}  // namespace blascope
