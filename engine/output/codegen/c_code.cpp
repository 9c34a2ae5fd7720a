#include "engine/output/codegen/c_code.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/c_syntax.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/semantics.h"
#include "engine/model/case/call_text.h"
#include "engine/model/case/lt_descriptors.h"
#include "engine/model/kernel/source.h"
#include "engine/output/codegen/export.h"

namespace blascope {
namespace {

std::string_view getEnumTypeName(ParamKind kind) {
  switch (kind) {
    case ParamKind::operation: return "cublasOperation_t";
    case ParamKind::side: return "cublasSideMode_t";
    case ParamKind::triangle: return "cublasFillMode_t";
    case ParamKind::diagonal: return "cublasDiagType_t";
    case ParamKind::dataType: return "cudaDataType";
    case ParamKind::computeType: return "cublasComputeType_t";
    default: return "cublasGemmAlgo_t";
  }
}

/// True if C++ accepts `text` without a cast as an argument of `kind`.
bool isEnumeratorOf(const Call& call, ParamKind kind, std::string_view text) {
  // The 32-bit routines have an overload that takes a cudaDataType as the compute type.
  if (kind == ParamKind::computeType && !call.uses64BitIndices && !call.getFamily().usesDescriptors &&
      text.starts_with("CUDA_"))
    kind = ParamKind::dataType;
  const std::string_view example = std::ranges::find(getEnumerators(), kind, &Enumerator::kind)->name;
  const std::size_t prefixLength = kind == ParamKind::dataType ? 5 : example.find('_', 7);  // "CUBLAS_OP"
  return findEnumeratorValue(text) && text.starts_with(example.substr(0, prefixLength));
}

/// The kind of descriptor that the function `name` manages, if any.
std::optional<LtDescriptor> findManagedDescriptor(std::string_view name) {
  for (const LtDescriptor kind : {LtDescriptor::matmul, LtDescriptor::transform, LtDescriptor::layout})
    if (name.starts_with(getFunctionPrefix(kind))) return kind;
  return std::nullopt;
}

std::string formatScalarLiteral(Complex value, ElementType type) {
  const auto formatComponent = [&](double number) {
    if (!std::isfinite(number)) return formatCNumber(number);
    const bool isSinglePrecision = !isInteger(type) && getTraits(type).component != ElementType::f64;
    const std::string text = formatNumber(number, isSinglePrecision ? ElementType::f32 : ElementType::f64);
    return isInteger(type)
               ? text
               : text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") + (isSinglePrecision ? "f" : "");
  };
  return isComplex(type) ? fmt::format("{{{}, {}}}", formatComponent(value.real()), formatComponent(value.imag()))
                         : formatComponent(value.real());
}

class CWriter {
 public:
  CWriter(const ResolvedCase& resolved, bool isStandalone)
      : resolved_(resolved), code_(resolved.program.code), isStandalone_(isStandalone) {
    for (TokenStream tokens(code_, "code"); !tokens.isAtEnd();) usedNames_.emplace(tokens.consumeToken().text);
    usedNames_.insert(resolved.names.begin(), resolved.names.end());
    for (const auto& size : resolved.sizes) usedNames_.insert(size.first);
  }

  CCode run() {
    for (const Statement& statement : parseCode(code_)) rewriteStatement(statement, false);
    result_.statements = std::string(trimWhitespace(replaceSpans(code_, edits_))) + "\n";
    return result_;
  }

 private:
  std::string getSourceText(const Expr& expr) const { return std::string(expr.span.getText(code_)); }
  bool isOperand(const Expr& expr) const {
    return expr.kind == Expr::Kind::name && resolved_.findOperandIndex(expr.text) >= 0;
  }

  std::string formatCast(std::string_view type, const Expr& expr, const std::string& text) const {
    const bool needsParentheses = expr.kind == Expr::Kind::binary || expr.kind == Expr::Kind::conditional;
    return fmt::format(fmt::runtime(needsParentheses ? "({})({})" : "({}){}"), type, text);
  }

  std::string formatHandle(const Expr& expr, bool isLt = false) {
    if (!isStandalone_) return getSourceText(expr);
    std::string name = expr.kind == Expr::Kind::name && !isOperand(expr) && !resolved_.sizes.contains(expr.text)
                           ? expr.text
                           : "some_handle";
    // A cuBLAS handle is not of cublasLt's handle type.
    if (std::ranges::contains(isLt ? result_.handles : result_.ltHandles, name)) name += isLt ? "_lt" : "_classic";
    std::vector<std::string>& handles = isLt ? result_.ltHandles : result_.handles;
    if (!std::ranges::contains(handles, name)) handles.push_back(name);
    return name;
  }

  std::string formatPointer(const Expr& expr) const {
    const bool isAddressOf = expr.kind == Expr::Kind::unary && expr.text == "&" && isOperand(expr.args[0]);
    if (expr.kind == Expr::Kind::cast) return formatCast(expr.text, expr.args[0], formatPointer(expr.args[0]));
    if (!isStandalone_ && isOperand(expr)) {
      const ResolvedOperand& operand = resolved_.operands[resolved_.findOperandIndex(expr.text)];
      if (operand.rank == 0 && operand.memory == MemorySpace::host) return "&" + expr.text;
    }
    return isAddressOf && isStandalone_ ? expr.args[0].text : getSourceText(expr);
  }

  /// A complex scalar has no conversion from a real expression.
  std::string formatScalarExpression(const Expr& expr, ElementType type) const {
    const bool isReal =
        expr.kind != Expr::Kind::call && expr.kind != Expr::Kind::list && !complexVariables_.contains(expr.text);
    return isComplex(type) && isReal
               ? fmt::format("{{{}({}), 0}}", getTraits(getTraits(type).component).cName, getSourceText(expr))
               : getSourceText(expr);
  }

  std::string formatEnumeration(const Call& call, ParamKind kind, const Expr& expr) const {
    const std::string text = getSourceText(expr);
    return isEnumeratorOf(call, kind, expr.text) ? text : formatCast(getEnumTypeName(kind), expr, text);
  }

  std::string formatArgument(const Step& step, Param param, const Expr& expr, bool inLoop, std::string& declarations) {
    const Call& call = step.getCall();
    const ParamKind kind = getParamKind(param);
    std::string text = getSourceText(expr);
    if (isEnumeration(kind)) return formatEnumeration(call, kind, expr);
    if (!isPointer(kind)) return text;
    const RoutineSemantics& semantics = getRoutineSemantics(call);
    const ElementType type = semantics.arrays[semantics.findArrayIndex(param)].type;
    const std::string cType(getTraits(type).cName);
    const Argument& argument = call[param];
    if (argument.literal) {
      const auto& types = resolved_.program.sites[step.site].variableTypes;
      if (expr.kind == Expr::Kind::unary && expr.text == "&")
        return types.contains(param) && types.at(param) == type ? text : formatCast(cType + "*", expr, text);
      if (types.contains(param))  // A pointer to a variable.
        return expr.kind == Expr::Kind::cast && expr.text == cType + "*" ? text : formatCast(cType + "*", expr, text);
      std::string variable(getName(param));
      for (int suffix = 2; !usedNames_.insert(variable).second; ++suffix)
        variable = fmt::format("{}{}", getName(param), suffix);
      const bool isLoopVariant = inLoop && !collectNames(expr).empty();
      declarations +=
          fmt::format("const {} {} = {};{}", cType, variable,
                      isLoopVariant ? formatScalarExpression(expr, type) : formatScalarLiteral(*argument.literal, type),
                      inLoop ? " " : "\n");
      return "&" + variable;
    }
    if (argument.pointer.buffer < 0) return "nullptr";
    const bool isUntyped = call.getFamily().usesDescriptors || isUntypedPointer(call.getFamily(), param);
    const ResolvedOperand& operand = resolved_.operands[argument.pointer.buffer];
    if (semantics.arrays[semantics.findArrayIndex(param)].isPointerArray)
      return formatCast(isUntyped ? "void**" : cType + "**", expr, formatPointer(expr));
    return isUntyped || (operand.view.type == type && expr.kind != Expr::Kind::cast)
               ? formatPointer(expr)
               : formatCast(cType + "*", expr, formatPointer(expr));
  }

  void rewriteLaunch(const Statement& statement) {
    const Program& program = resolved_.program;
    const std::vector<Expr>& config = statement.launchConfig;
    const auto launchStep = std::ranges::find_if(program.steps, [&](const Step& step) {
      return !step.isCall() && program.launchSites[step.site].grid.expression.begin == config.at(0).span.begin;
    });
    if (!isStandalone_) {
      for (const Expr& arg : statement.args) edits_.emplace_back(arg.span, formatPointer(arg));
      return;
    }
    if (launchStep == program.steps.end()) return void(edits_.emplace_back(statement.span, ";"));
    const Launch& launch = launchStep->getLaunch();
    const std::string& kernel = resolved_.source.kernel;
    const bool deducesTypes = countDeducedTemplateArguments(kernel, launch) > 0;
    std::vector<std::string> arguments;
    for (std::size_t i = 0; i < statement.args.size(); ++i) {
      const std::string text = formatPointer(statement.args[i]);
      arguments.push_back(
          launch.arguments[i].buffer >= 0 && !deducesTypes ? fmt::format("check::AnyPointer{{{}}}", text) : text);
    }
    // The stream is left out, as the program has only one.
    const bool hasSharedBytes = config.size() > 2;
    const std::string_view head =
        Span{statement.callSpan.begin, config[hasSharedBytes ? 2 : 1].span.end}.getText(code_);
    // Static shared memory counts towards the limit too, so any dynamic size may need the opt-in.
    const std::string optIn =
        hasSharedBytes
            ? fmt::format("  check::status({});\n", formatSharedMemoryOptIn(kernel, launch, getSourceText(config[2])))
            : "";
    edits_.emplace_back(statement.span, fmt::format("{{\n{}  {}>>>({});\n  check::status(cudaGetLastError());\n}}",
                                                    optIn, head, joinStrings(arguments, ", ")));
  }

  void rewriteAssignment(const Statement& statement) {
    if (statement.type.contains("Complex")) complexVariables_.insert(statement.name);
    if (isAnyOf(statement.type, {"cublasHandle_t", "cublasLtHandle_t"})) {
      if (isStandalone_ && (edits_.empty() || edits_.back().first.begin != statement.span.begin))
        edits_.emplace_back(statement.span, "");
      return;
    }
    if (statement.args.empty() || statement.args[0].kind == Expr::Kind::list) return;
    const Expr& value = statement.args[0];
    const bool isEnumerationType = (statement.type.starts_with("cublas") || statement.type.starts_with("cudaData")) &&
                                   !statement.type.ends_with('*');
    if (isEnumerationType && value.kind == Expr::Kind::number)
      edits_.emplace_back(value.span, formatCast(statement.type, value, getSourceText(value)));
    else if (statement.type.ends_with('*'))
      edits_.emplace_back(value.span, formatPointer(value));
  }

  std::string formatCallStatement(const Statement& statement, const std::vector<std::string>& arguments) const {
    return fmt::format(fmt::runtime(isStandalone_ ? "check::status({}({}));" : "{}({});"), statement.name,
                       joinStrings(arguments, ", "));
  }

  std::vector<std::string> listArgumentTexts(const Statement& statement) const {
    return transformToVector(statement.args, [&](const Expr& arg) { return getSourceText(arg); });
  }

  void rewriteDescriptorCall(const Statement& statement, LtDescriptor kind) {
    std::vector<std::string> arguments = listArgumentTexts(statement);
    if (statement.name.ends_with("Create")) {
      const Call call{&getLtMatmul()};
      const bool isMatmul = kind == LtDescriptor::matmul;
      for (std::size_t i = 1; i < std::min<std::size_t>(arguments.size(), isMatmul ? 3 : 2); ++i)
        arguments[i] = formatEnumeration(call, isMatmul && i == 1 ? ParamKind::computeType : ParamKind::dataType,
                                         statement.args[i]);
    }
    edits_.emplace_back(statement.span, formatCallStatement(statement, arguments));
  }

  /// Also stores the call with descriptors of its own, so that it can be copied alone.
  std::vector<std::string> formatLtArguments(const Statement& statement, const Step& step, bool inLoop,
                                             std::string& declarations) {
    const CallSite& site = resolved_.program.sites[step.site];
    std::vector<std::string> arguments = listArgumentTexts(statement), paramTexts = site.arguments;
    arguments[0] = formatHandle(statement.args[0], true);
    for (const auto& [i, source] : std::views::enumerate(getLtSources(site.getFamily())))
      if (source.getAttribute() == nullptr)
        paramTexts[i] = arguments[source.argument] =
            formatArgument(step, source.param, statement.args[source.argument], inLoop, declarations);
    result_.callsBySite[step.site] = declarations + formatCallStatements(site.variant, arguments[0], paramTexts);
    if (!isStandalone_) return arguments;
    arguments.back() = "0";  // The stream.
    if (!site.getFamily().isMatrixSum)
      std::ranges::copy(std::array{"nullptr", "lt_workspace", "lt_workspace_bytes"}, arguments.end() - 4);
    return arguments;
  }

  void rewriteRoutineCall(const Statement& statement, const Step& step, bool inLoop) {
    const Family& family = step.getCall().getFamily();
    std::string declarations;
    std::vector<std::string> arguments;
    if (family.usesDescriptors) {
      arguments = formatLtArguments(statement, step, inLoop, declarations);
    } else {
      arguments.push_back(formatHandle(statement.args[0]));
      for (const auto& [param, arg] : std::views::zip(family.params, statement.args | std::views::drop(1)))
        arguments.push_back(formatArgument(step, param, arg, inLoop, declarations));
    }
    const std::string call = declarations + formatCallStatement(statement, arguments);
    result_.callsBySite.try_emplace(step.site, call);
    edits_.emplace_back(statement.span, inLoop && !declarations.empty() ? "{ " + call + " }" : call);
  }

  void rewriteModeSetting(const Statement& statement) {
    const bool setsMathMode = statement.name == "cublasSetMathMode";
    const Expr& mode = statement.args[1];
    const std::string text =
        findEnumeratorValue(mode.text) && mode.text.contains(setsMathMode ? "_MATH" : "_POINTER_")
            ? mode.text
            : formatCast(setsMathMode ? "cublasMath_t" : "cublasPointerMode_t", mode, getSourceText(mode));
    edits_.emplace_back(statement.span, formatCallStatement(statement, {formatHandle(statement.args[0]), text}));
  }

  void rewriteStatement(const Statement& statement, bool inLoop) {
    for (const Statement& inner : statement.body) rewriteStatement(inner, true);
    if (statement.kind == Statement::Kind::launch) rewriteLaunch(statement);
    if (statement.kind == Statement::Kind::assignment) rewriteAssignment(statement);
    if (statement.kind != Statement::Kind::call) return;
    const auto& sites = resolved_.program.sites;
    const auto site = std::ranges::find_if(
        sites, [&](const CallSite& callSite) { return callSite.callSpan.begin == statement.callSpan.begin; });
    const Step* step =
        site == sites.end() ? nullptr : resolved_.program.findFirstStep(static_cast<int>(site - sites.begin()));
    if (step != nullptr) return rewriteRoutineCall(statement, *step, inLoop);
    if (const auto kind = findManagedDescriptor(statement.name)) return rewriteDescriptorCall(statement, *kind);
    if (statement.name.starts_with("cublasSet") && statement.name.contains("Mode") && statement.args.size() == 2)
      return rewriteModeSetting(statement);
    // The program creates its own handles, uses one stream, and lets cublasLt choose the algorithm.
    if (isStandalone_) edits_.emplace_back(statement.span, inLoop ? ";" : "");
  }

  const ResolvedCase& resolved_;
  const std::string& code_;
  bool isStandalone_;
  std::set<std::string> usedNames_, complexVariables_;
  std::vector<std::pair<Span, std::string>> edits_;
  CCode result_;
};

}  // namespace

std::string formatCNumber(double value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos && (text.size() > 7 || text == "-0") ? text + ".0" : text;
}

CCode generateCCode(const ResolvedCase& resolved, bool isStandalone) { return CWriter(resolved, isStandalone).run(); }

std::string exportCallAsC(const ResolvedCase& resolved) { return generateCCode(resolved, false).statements; }

std::string formatCallSiteAsC(const ResolvedCase& resolved, int site) {
  return generateCCode(resolved, false).callsBySite[site];
}

std::string formatFixAsC(const Fix& fix) { return exportCallAsC(*resolveCase(fix.repaired)); }

}  // namespace blascope
