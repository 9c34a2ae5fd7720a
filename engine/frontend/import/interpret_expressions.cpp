#include <algorithm>
#include <cfloat>
#include <climits>
#include <numbers>
#include <ranges>

#include "engine/core/base/text.h"
#include "engine/frontend/import/abstract_interpreter.h"

namespace blascope::frontend {
namespace {

constexpr int maxNodeCount = 200;

bool isField(const Expr& expr) { return expr.kind == Expr::Kind::field; }
bool isUnary(const Expr& expr, std::string_view symbol) {
  return expr.kind == Expr::Kind::unary && expr.text == symbol;
}
bool isElementAccess(const Expr& expr) { return expr.kind == Expr::Kind::subscript || isUnary(expr, "*"); }

bool forwardsAddress(const Expr& expr) {
  if (expr.kind == Expr::Kind::method) return isAnyOf(expr.text, {"data", "data_ptr", "get", "begin", "end"});
  return expr.kind == Expr::Kind::call && !expr.args.empty() &&
         isAnyOf(expr.text, {"raw_pointer_cast", "device_pointer_cast", "device_ptr", "begin", "acc_deviceptr"});
}

/// The value of a macro of <cmath>, <cfloat>, <climits> or math_constants.h. One that is not finite is
/// unknown.
std::optional<Expr> findStandardConstant(std::string_view name) {
  using namespace std::numbers;
  if (isAnyOf(name,
              {"INFINITY", "NAN", "HUGE_VAL", "HUGE_VALF", "CUDART_INF", "CUDART_INF_F", "CUDART_NAN", "CUDART_NAN_F"}))
    return makeUnknown();
  if (isAnyOf(name, {"INT_MAX", "RAND_MAX"})) return makeLiteral(INT_MAX);
  if (name == "UINT_MAX") return makeLiteral(UINT_MAX);
  static const std::map<std::string_view, double> values{{"M_PI", pi},
                                                         {"M_PI_2", pi / 2},
                                                         {"M_PI_4", pi / 4},
                                                         {"M_1_PI", inv_pi},
                                                         {"M_2_PI", 2 * inv_pi},
                                                         {"M_2_SQRTPI", 2 * inv_sqrtpi},
                                                         {"M_E", e},
                                                         {"M_LN2", ln2},
                                                         {"M_LN10", ln10},
                                                         {"M_LOG2E", log2e},
                                                         {"M_LOG10E", log10e},
                                                         {"M_SQRT2", sqrt2},
                                                         {"M_SQRT1_2", sqrt2 / 2},
                                                         {"CUDART_PI", pi},
                                                         {"CUDART_PI_F", pi},
                                                         {"FLT_MAX", FLT_MAX},
                                                         {"FLT_MIN", FLT_MIN},
                                                         {"FLT_EPSILON", FLT_EPSILON},
                                                         {"DBL_MAX", DBL_MAX},
                                                         {"DBL_MIN", DBL_MIN},
                                                         {"DBL_EPSILON", DBL_EPSILON}};
  const auto found = values.find(name);
  return found == values.end() ? std::nullopt
                               : std::optional(Expr{Expr::Kind::number, fmt::format("{}", found->second)});
}

/// Scores a counter name: 1 for a row index (i), -1 for a column index (j), else 0.
int scoreRowCounter(const Expr& counter) {
  const std::string name = toLowercase(counter.text);
  if (name.starts_with("row") || isAnyOf(name, {"i", "i_", "r", "y", "ii", "m"})) return 1;
  return name.starts_with("col") || isAnyOf(name, {"j", "j_", "c", "x", "jj", "n"}) ? -1 : 0;
}

}  // namespace

std::string AbstractInterpreter::resolveTypeName(const std::string& name) const {
  const auto binding = frames_.back().types.find(name);
  return binding == frames_.back().types.end() ? name : binding->second;
}

VariablePtr AbstractInterpreter::lookUpVariable(const std::string& name) {
  for (Frame* frame : {&frames_.back(), &frames_.front()}) {
    for (auto& scope : std::views::reverse(frame->scopes))
      if (const auto found = scope.find(name); found != scope.end()) return found->second;
    if (frame->self && name == "this") return frame->self;
    if (frame->self && frame->self->fields.contains(name)) return frame->self->fields[name];
  }
  auto variable = std::make_shared<Variable>(Variable{name});
  const Constant* constant = nullptr;
  consumeBudget(std::ssize(source_.constants) / 8);
  for (const Constant& candidate : source_.constants)
    if (candidate.name == name && (constant == nullptr || candidate.line <= line_)) constant = &candidate;
  frames_.front().scopes.front()[name] = variable;
  if (constant == nullptr) return variable;
  const Expr value = evaluateNumber(parseTokenExpression(constant->value));
  frames_.front().scopes.front().erase(name);  // A later program in the source may redefine `name`.
  const bool isSize = program_.sizes.evaluateAsInteger(value) && value.kind != Expr::Kind::character;
  variable->number = isSize ? program_.sizes.defineSize(name, value, constant->line) : value;
  return variable;
}

VariablePtr AbstractInterpreter::findVariable(const Expr& expr) {
  if (expr.kind == Expr::Kind::name) return lookUpVariable(expr.text);
  if (isUnary(expr, "*") && expr.args[0].kind == Expr::Kind::name)
    if (const VariablePtr pointer = lookUpVariable(expr.args[0].text); pointer->address && !launch_)
      return pointer->address->variable;
  VariablePtr owner = isField(expr) ? findVariable(expr.args[0]) : nullptr;
  if (!owner) return nullptr;
  if (owner->address && owner->address->variable) owner = owner->address->variable;
  VariablePtr& field = owner->fields[expr.text];
  if (!field)
    field = std::make_shared<Variable>(Variable{.name = owner->name + "_" + expr.text, .loopDepth = owner->loopDepth});
  return field;
}

bool AbstractInterpreter::isAddress(const Expr& expr) {
  consumeBudget(0);
  if (const VariablePtr variable = findVariable(expr)) return variable->address || variable->type.pointerDepth > 0;
  if (expr.kind == Expr::Kind::cast) return expr.text.ends_with('*');
  if (expr.kind == Expr::Kind::binary) return isAnyOf(expr.text, {"+", "-"}) && isAddress(expr.args[0]);
  if (expr.kind == Expr::Kind::subscript && expr.args[0].kind == Expr::Kind::name) {
    const VariablePtr array = lookUpVariable(expr.args[0].text);
    return array->rowLength ||
           (array->address && array->address->buffer >= 0 && getBuffer(*array->address).type.ends_with('*'));
  }
  if (const Function* function = findCallee(expr)) return function->returnsPointer;
  return isUnary(expr, "&") || forwardsAddress(expr) || isCall(expr, "malloc") || isCall(expr, "calloc");
}

Expr AbstractInterpreter::evaluateSizeof(const Expr& expr) {
  if (expr.kind == Expr::Kind::name && frames_.back().types.contains(expr.text))
    return makeSizeof(resolveTypeName(expr.text));
  if (isElementAccess(expr) && isElementAccess(expr.args[0]) && findRowLength(expr.args[0].args[0]))
    return makeSizeof(findVariable(expr.args[0].args[0])->type.name);
  const VariablePtr variable = findVariable(isElementAccess(expr) ? expr.args[0] : expr);
  if (!variable) return makeUnknown();
  const Type& type = variable->type;
  const bool isArray =
      variable->address && variable->address->buffer >= 0 && (type.pointerDepth == 0 || variable->isArray);
  if (isArray && !isElementAccess(expr)) return getBuffer(*variable->address).bytes.value_or(makeUnknown());
  if (type.pointerDepth > (isElementAccess(expr) && !variable->isArray ? 1 : 0)) return makeSizeof("void*");
  if (variable->rowLength && isElementAccess(expr)) return makeBinary("*", *variable->rowLength, makeSizeof(type.name));
  return makeSizeof(type.name.empty() ? variable->name : type.name);
}

Expr AbstractInterpreter::evaluateNumber(const Expr& expr) {
  consumeBudget(0);
  if (expr.kind == Expr::Kind::name) {
    if (findEnumeratorValue(expr.text)) return expr;
    if (isAnyOf(expr.text, {"NULL", "nullptr", "cudaSuccess", "CUBLAS_STATUS_SUCCESS"})) return makeLiteral(0);
    if (const auto constant = findStandardConstant(expr.text)) return *constant;
  }
  if (const VariablePtr variable = findVariable(expr)) {
    if (variable->address) return makeLiteral(variable->address->buffer < 0 ? 0 : 1);
    if (launch_ && expr.kind == Expr::Kind::name) {
      const bool isLocal =
          std::ranges::any_of(frames_.back().scopes, [&](const auto& scope) { return scope.contains(expr.text); });
      if (isLocal) return variable->number.value_or(makeUnknown());
      if (expr.text == "warpSize") return makeLiteral(32);
      return launch_->site.globals[expr.text] =
                 variable->number ? *variable->number : program_.sizes.defineUnknown(expr.text, line_);
    }
    if (variable->number) return *variable->number;
    if (variable->name == "argc") {
      addNote(ImportNote::Kind::assumption, "The program is assumed to run with no arguments.");
      return makeLiteral(1);
    }
    if (variable->fields.contains("x") && variable->fields.contains("y"))
      return {Expr::Kind::list,
              "{}",
              {variable->fields["x"]->number.value_or(makeUnknown()),
               variable->fields["y"]->number.value_or(makeUnknown())}};
    return program_.sizes.defineUnknown(variable->name, line_);
  }
  if (isField(expr)) return evaluateNumber(expr.args[0]), makeUnknown();
  if (isElementAccess(expr)) {
    const Address elementAddress = evaluateElementAddress(expr);
    if (elementAddress.buffer < 0) return makeUnknown();
    const Allocation& buffer = getBuffer(elementAddress);
    return buffer.isLocal && !buffer.contents.values.empty() ? buffer.contents.values[0]
                                                             : makeElementRef(elementAddress.buffer);
  }
  if (isUnary(expr, "&")) return makeLiteral(1);
  if (isCall(expr, "sizeof") && expr.args.size() == 1) return evaluateSizeof(expr.args[0]);
  const bool isArithmetic = isAnyOf(
      toLowercase(expr.text), {"min", "max", "abs", "fabs", "fabsf", "sqrt", "sqrtf", "ceil", "ceilf", "floor", "sin",
                               "cos", "__float2half", "make_cucomplex", "make_cufloatcomplex", "make_cudoublecomplex"});
  if (expr.kind == Expr::Kind::method || (expr.kind == Expr::Kind::call && !isArithmetic))
    return interpretCall(expr)->number.value_or(makeUnknown());
  Expr result{expr.kind, expr.text};
  for (const Expr& arg : expr.args) result.args.push_back(evaluateNumber(arg));
  if (result.kind == Expr::Kind::conditional || isUnary(result, "!"))
    program_.sizes.suggestValue(result.args[0], makeLiteral(0));  // A condition defaults to 0.
  if (result.kind == Expr::Kind::conditional && !program_.sizes.dependsOnGuess(result.args[0]))
    if (const auto condition = program_.sizes.evaluateValue(result.args[0]))
      return result.args[condition->toNumber() != 0.0 ? 1 : 2];
  // In a kernel, `inside ? A[i] : 0` only pads a tile.
  if (result.kind == Expr::Kind::conditional && launch_ && !readsMemory(result.args[0]) &&
      readsMemory(result.args[1]) != readsMemory(result.args[2]))
    return result.args[readsMemory(result.args[1]) ? 1 : 2];
  if (countNodes(result) > maxNodeCount) return makeUnknown();
  return result.kind == Expr::Kind::binary ? makeBinary(result.text, result.args[0], result.args[1]) : result;
}

Address AbstractInterpreter::takeAddress(const VariablePtr& variable) {
  if (variable->address && (variable->type.pointerDepth == 0 || variable->isArray) && !variable->type.name.empty())
    return *variable->address;  // The variable is an array.
  if (variable->storageBuffer < 0)
    variable->storageBuffer =
        allocateBuffer(
            {.name = variable->name, .type = variable->type.name, .memory = MemorySpace::host, .isScalar = true})
            .buffer;
  Address variableAddress{.buffer = variable->storageBuffer, .variable = variable};
  if (useDeviceBuffers_.contains(variableAddress.buffer)) return {getBuffer(variableAddress).deviceCopy};
  if (variable->address || variable->type.pointerDepth > 0) return variableAddress;
  frames_.back().scopes.push_back({{"&", variable}});
  const bool hasValue = variable->number || !variable->fields.empty();
  getBuffer(variableAddress).contents = {};
  if (hasValue) fillBuffer(variableAddress, evaluateNumber(makeName("&")));
  frames_.back().scopes.pop_back();
  return variableAddress;
}

std::optional<Expr> AbstractInterpreter::findRowLength(const Expr& array) {
  const VariablePtr variable = findVariable(array);
  return variable ? variable->rowLength : std::nullopt;
}

Address AbstractInterpreter::evaluateElementAddress(const Expr& expr) {
  Address elementAddress = evaluateAddress(expr.args[0]);
  if (elementAddress.buffer < 0 || expr.kind != Expr::Kind::subscript) return elementAddress;
  Expr index = evaluateNumber(expr.args[1]);
  elementAddress.offset = makeBinary("+", elementAddress.offset,
                                     makeBinary("*", index, findRowLength(expr.args[0]).value_or(makeLiteral(1))));
  recordIndexing(elementAddress);
  return elementAddress;
}

void AbstractInterpreter::recordUse(const Address& address) {
  if (address.buffer >= 0) getBuffer(address).lastUse = program_.sites.size();
}

Address AbstractInterpreter::evaluateAddress(const Expr& expr) {
  Address result = resolveAddress(expr);
  recordUse(result);
  if (result.variable && result.variable->address) recordUse(*result.variable->address);
  return result;
}

Address AbstractInterpreter::resolveAddress(const Expr& expr) {
  consumeBudget(0);
  if (isLiteral(expr, 0) || isAnyOf(expr.text, {"NULL", "nullptr"})) return {};
  if (const VariablePtr variable = findVariable(expr)) {
    if (!variable->address) {
      const std::string& type = variable->type.name;
      variable->address =
          allocateBuffer({variable->name, type + std::string(std::max(0, variable->type.pointerDepth - 1), '*')});
    }
    Address result = *variable->address;
    if (useDeviceBuffers_.contains(result.buffer)) result.buffer = getBuffer(result).deviceCopy;
    return result;
  }
  if (expr.kind == Expr::Kind::cast || (forwardsAddress(expr) && findCallee(expr) == nullptr))
    return resolveAddress(expr.args[0]);
  if (isUnary(expr, "&")) {
    if (const VariablePtr variable = findVariable(expr.args[0])) return takeAddress(variable);
    return isElementAccess(expr.args[0]) ? evaluateElementAddress(expr.args[0]) : evaluateAddress(expr.args[0]);
  }
  if (expr.kind == Expr::Kind::subscript) {
    Address elementAddress = evaluateElementAddress(expr);
    if (elementAddress.buffer < 0 || findRowLength(expr.args[0])) return elementAddress;
    const BufferContents& pointerArray = getBuffer(elementAddress).contents;
    if (!pointerArray.entries && getBuffer(elementAddress).pointee < 0)
      getBuffer(elementAddress).pointee = allocateBuffer({getBuffer(elementAddress).name + "_data"}).buffer;
    if (!pointerArray.entries) return {getBuffer(elementAddress).pointee};
    Address entry = *pointerArray.entries;
    entry.offset = substituteVariable(entry.offset, pointerArray.index, elementAddress.offset);
    return entry;
  }
  if (expr.kind == Expr::Kind::binary && isAnyOf(expr.text, {"+", "-"})) {
    const int operandIndex = expr.text == "+" && isAddress(expr.args[1]) ? 1 : 0;
    Address result = resolveAddress(expr.args[operandIndex]);
    result.offset = makeBinary(expr.text, result.offset, evaluateNumber(expr.args[1 - operandIndex]));
    if (countNodes(result.offset) > maxNodeCount) result.offset = makeUnknown();
    return result;
  }
  if (expr.kind != Expr::Kind::call && expr.kind != Expr::Kind::method && expr.kind != Expr::Kind::list &&
      !isField(expr))
    throw InputError("no address");
  if (const VariablePtr result = interpretCall(expr); result->address) return *result->address;
  return allocateBuffer({expr.args.empty() || expr.args[0].kind != Expr::Kind::name ? "array" : expr.args[0].text});
}

void AbstractInterpreter::setNumber(Variable& variable, Expr value) {
  const std::string& type = variable.type.name;
  const auto cType = findCTypeByName(type);
  const bool isIntegral =
      cType ? isInteger(cType->element) && type != "char" : program_.sizes.evaluateAsInteger(value).has_value();
  const bool isFlagValue = anyNode(
      value, [](const Expr& node) { return node.kind == Expr::Kind::character || findEnumeratorValue(node.text); });
  if (launch_ && !launch_->callsCublas && !readsMemory(value) &&
      (!isKnown(value) || containsKind(value, Expr::Kind::counter))) {
    const bool usesLoopCounter = !loops_.empty() && usesVariable(value, loops_.back().counter);
    value = usesLoopCounter ? loops_.back().counter : makeUnknown();
  } else if (!launch_ && !isKnown(value) && loops_.empty() && !variable.name.empty()) {
    value = program_.sizes.defineUnknown(variable.name, line_);
  } else if (isIntegral && !isFlagValue && isKnown(value) && !containsKind(value, Expr::Kind::counter) &&
             !variable.name.empty() && !launch_) {
    if (!program_.sizes.evaluateAsInteger(value)) value = {Expr::Kind::cast, "int", {value}};
    value = program_.sizes.defineSize(variable.name, value, line_);
  }
  variable.number = std::move(value);
}

void AbstractInterpreter::assignValue(Variable& variable, const Expr& value) {
  const bool isUserCall = findCallee(value) != nullptr;
  const Index bufferCount = std::ssize(program_.buffers);
  const VariablePtr source = isUserCall ? interpretCall(value) : findVariable(value);
  if (source && !source->fields.empty() && variable.type.pointerDepth == 0) {
    consumeBudget(std::ssize(source->fields));
    if (tree_.findRecord(variable.type) == nullptr && variable.type.name != "dim3") variable.type = source->type;
    variable.types = source->types;
    for (const auto& [name, field] : std::map(source->fields)) {
      variable.fields[name] = std::make_shared<Variable>(*field);
      if (field->address && field->address->buffer >= bufferCount && !variable.name.empty())
        getBuffer(*field->address).name = variable.name + "_" + name;
    }
  } else if (isUserCall) {
    variable.address = source->address;
    const bool isNewBuffer = source->address && source->address->buffer >= bufferCount;
    if (isNewBuffer && !variable.name.empty()) getBuffer(*source->address).name = variable.name;
    if (!source->address && variable.type.pointerDepth == 0)
      setNumber(variable, source->number.value_or(makeUnknown()));
  } else if (variable.type.name == "dim3" || isCall(value, "dim3")) {
    const std::vector<Expr> extents = evaluateExtents(value);
    for (std::size_t i = 0; i < 3; ++i)
      variable.fields[std::string(1, "xyz"[i])] = std::make_shared<Variable>(Variable{.number = extents[i]});
  } else if (variable.type.container != Type::Container::none && variable.address && isAddress(value)) {
    copyBuffer({*variable.address, evaluateAddress(value)});
  } else if (variable.type.pointerDepth > 0 || isAddress(value)) {
    variable.address = evaluateAddress(value);
    if (variable.address->buffer < 0) return variable.address.reset();
    Allocation& buffer = getBuffer(*variable.address);
    if (buffer.name.empty()) buffer.name = variable.name;
    if ((buffer.type.empty() || buffer.type == "void") && variable.type.pointerDepth > 0)
      buffer.type = variable.type.name + std::string(variable.type.pointerDepth - 1, '*');
  } else {
    setNumber(variable,
              evaluateNumber(value.kind == Expr::Kind::list && value.args.size() == 1 ? value.args[0] : value));
  }
}

void AbstractInterpreter::interpretAssignment(const Expr& target, const std::string& symbol, const Expr& value) {
  for (const int operandIndex : {0, 1})
    if (symbol.empty() && value.kind == Expr::Kind::binary && value.text == "+" &&
        (operandIndex == 0 || !isElementAccess(target)) && value.args[operandIndex] == target)
      return interpretAssignment(target, "+", value.args[1 - operandIndex]);
  if (const VariablePtr variable = findVariable(target)) {
    const bool isLoopCarried = loops_.size() > variable->loopDepth;
    if (symbol.empty() && unknownBranchDepth_ > 0 && !launch_ && !isAddress(value) && variable->number) {
      evaluateNumber(value);
      return setNumber(*variable, makeUnknown());
    }
    if (symbol.empty()) return assignValue(*variable, value);
    if (isLoopCarried && !launch_ && !program_.sites.empty() && program_.sites.back().loops.size() >= loops_.size() &&
        program_.sites.back().line >= loops_.back().line && !readsMemory(evaluateNumber(value)))
      program_.sites.back().notes.push_back(
          {ImportNote::Kind::unanalyzed, line_,
           fmt::format("{} changes between iterations, and only its first value is followed.", variable->name)});
    if (variable->address) return assignValue(*variable, makeBinary(symbol, target, value));
    const Expr operand = evaluateNumber(value);
    Expr oldValue = evaluateNumber(target);
    if (const auto constant = program_.sizes.evaluateValue(oldValue); constant && constant->toNumber() == 0.0)
      oldValue = makeLiteral(0);
    if (!isLoopCarried)
      return setNumber(*variable,
                       countNodes(oldValue) > maxNodeCount ? makeUnknown() : makeBinary(symbol, oldValue, operand));
    variable->number = readsMemory(operand) && symbol == "+" ? makeReduction(operand) : makeUnknown();
    return;
  }
  if (isField(target) && isElementAccess(target.args[0]))
    return evaluateNumber(value), storeElement(evaluateElementAddress(target.args[0]), makeUnknown());
  if (findCallee(target) != nullptr)  // The target is a call, as in A(i, j) = 1.
    if (const Expr element = evaluateNumber(target); element.kind == Expr::Kind::element)
      return storeElement({element.buffer, makeUnknown()}, makeUnknown());
  if (!isElementAccess(target)) throw InputError("nothing to assign to");
  const Address elementAddress = evaluateElementAddress(target);
  if (elementAddress.buffer < 0) return;
  if (isAddress(value)) {
    const Address entry = evaluateAddress(value);
    if (entry.buffer >= 0 && getBuffer(entry).name.empty())
      getBuffer(entry).name = getBuffer(elementAddress).name + "_data";
    getBuffer(elementAddress).contents = {.kind = BufferContents::Kind::unknown,
                                          .index = elementAddress.offset,
                                          .entries = Address{entry.buffer, entry.offset}};
    return;
  }
  const Expr operand = evaluateNumber(value);
  const bool isReduction =
      symbol == "+" && !loops_.empty() && !usesVariable(elementAddress.offset, loops_.back().counter);
  storeElement(elementAddress, symbol.empty() ? operand
                                              : (isReduction ? makeReduction(operand)
                                                             : makeBinary(symbol, evaluateNumber(target), operand)));
}

void AbstractInterpreter::storeElement(const Address& elementAddress, const Expr& value) {
  if (elementAddress.buffer < 0) return;
  Allocation& buffer = getBuffer(elementAddress);
  if (launch_ && buffer.isLocal) {
    if (readsMemory(value) && countNodes(value) < maxNodeCount) buffer.contents.values = {value};
  } else if (launch_) {
    if (readsMemory(value) || !launch_->site.stores.contains(elementAddress.buffer))
      launch_->site.stores[elementAddress.buffer] = value;
  } else {
    BufferContents& contents = buffer.contents;
    const auto index = program_.sizes.evaluateAsInteger(elementAddress.offset);
    const bool isValueKnown = isKnown(value) && unknownBranchDepth_ == 0;
    const bool isUninitialized = contents.kind == BufferContents::Kind::uninitialized;
    if (isValueKnown && loops_.empty() && index >= 0 && index < 4096 &&
        (isUninitialized || contents.kind == BufferContents::Kind::list)) {
      contents.values.resize(std::max<Index>(std::ssize(contents.values), *index + 1), makeLiteral(0));
      contents.values[*index] = value;
      contents.kind = BufferContents::Kind::list;
    } else {
      contents = {isValueKnown && !loops_.empty() && !index && (isUninitialized || contents.loops.empty())
                      ? BufferContents::Kind::formula
                      : BufferContents::Kind::unknown,
                  {value},
                  elementAddress.offset,
                  loops_};
      contents.isOnlyStore = isUninitialized && !loops_.empty();
    }
    contents.line = line_;
  }
}

void AbstractInterpreter::recordIndexing(const Address& elementAddress) {
  const Expr& index = elementAddress.offset;
  if (launch_) {
    if (index.kind != Expr::Kind::binary || index.text != "+" || getBuffer(elementAddress).isLocal) return;
    for (const Expr& term : index.args)
      for (const Expr& factor : term.args)
        if (term.text == "*" && program_.sizes.evaluateAsInteger(factor))
          launch_->site.pitches.emplace(elementAddress.buffer, factor);
    return;
  }
  const Loop* unitStrideLoop = nullptr;
  const Loop* pitchLoop = nullptr;
  Expr pitch;
  for (const Loop& loop : loops_) {
    const auto coefficient = computeCoefficient(index, loop.counter);
    if (!coefficient || isLiteral(*coefficient, 0) || !loop.count || !program_.sizes.evaluateAsInteger(*loop.count))
      continue;
    if (isLiteral(*coefficient, 1))
      unitStrideLoop = &loop;
    else if (program_.sizes.evaluateAsInteger(*coefficient))
      pitchLoop = &loop, pitch = *coefficient;  // In a batch, the inner loop has the matrix's pitch.
  }
  if (unitStrideLoop == nullptr || pitchLoop == nullptr) return;
  const SizeTable& sizes = program_.sizes;
  if (const auto pitchValue = sizes.evaluateAsInteger(pitch);
      pitchValue > 1 && pitchValue < sizes.evaluateAsInteger(*unitStrideLoop->count) &&
      sizes.evaluateAsInteger(*pitchLoop->count) > 1 &&
      !sizes.dependsOnGuess(makeBinary("+", pitch, *unitStrideLoop->count)))
    addFault(HostFault::Kind::indexing,
             fmt::format("This indexes {} in lines that are {} long but only {} apart, so they overlap.",
                         getBuffer(elementAddress).name, formatExpr(*unitStrideLoop->count), formatExpr(pitch)));
  const int rowScore = scoreRowCounter(pitchLoop->counter) - scoreRowCounter(unitStrideLoop->counter);
  const Order order = rowScore > 0 || (rowScore == 0 && pitchLoop < unitStrideLoop) ? Order::row : Order::col;
  // One counter's name does not prove column-major: in W[o * n + i], i is a column of a row-major matrix.
  const auto evidence = rowScore > 0 || rowScore == -2 ? LayoutHint::Evidence::order : LayoutHint::Evidence::pitch;
  std::optional<LayoutHint>& hint = getBuffer(elementAddress).layoutHint;
  if (hint && hint->evidence != LayoutHint::Evidence::none) return;
  hint = LayoutHint{*pitchLoop->count,
                    *unitStrideLoop->count,
                    pitch,
                    order,
                    fmt::format("line {} indexes it {}-major", line_, order == Order::row ? "row" : "column"),
                    evidence};
}

}  // namespace blascope::frontend
