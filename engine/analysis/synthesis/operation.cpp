#include "engine/analysis/synthesis/operation.h"

#include <algorithm>

#include "engine/analysis/synthesis/lt_operation.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/semantics.h"
#include "engine/model/blas/type_combinations.h"
#include "engine/model/case/encoded_data.h"

namespace blascope {
namespace {

constexpr std::string_view solveFill = "well-conditioned";

/// Returns the family's supported type that is closest to `requested`.
ElementType findClosestType(const Family& family, ElementType requested) {
  const std::vector<ElementType> types = getOperationChoices(family).types;
  return *std::ranges::max_element(types, {}, [&](ElementType type) {
    return (type == requested ? 2 : 0) + (getTraits(type).component == getTraits(requested).component ? 1 : 0);
  });
}

/// Returns the call that computes the operation's formula directly, assuming column-major operands.
Call makeColumnMajorCall(const Family& family, const Operation& operation) {
  const bool hasTypeParams = family.hasUnlistedTypes();
  Call call{&*std::ranges::find_if(getRoutines(), [&](const Routine& routine) {
    return routine.family == &family &&
           (hasTypeParams || !family.typeCombinations.empty() || routine.type == operation.type);
  })};
  call.arguments.resize(family.params.size());
  for (const auto& [flag, value] : operation.flags) call[flag].integer = value;
  if (!family.typeCombinations.empty())
    setTypeArguments(call, *std::ranges::find(family.typeCombinations, operation.type, &TypeCombination::dataType));
  if (hasTypeParams) {
    call[Param::Atype].integer = call[Param::Btype].integer = toCudaDataType(operation.type);
    call[Param::Ctype].integer = toCudaDataType(operation.type == ElementType::i8 ? ElementType::i32 : operation.type);
  }
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  const Mirror mirror = semantics.getOutput().mirror;
  if (mirror != Mirror::none && call.getInteger(Param::trans, 0) != cublas::opN)
    call[Param::trans].integer = mirror == Mirror::hermitian ? cublas::opC : cublas::opT;
  return call;
}

Operand makeOperand(const ArrayParameter& array, const Family& family, Order order) {
  using Form = ArrayParameter::Form;
  const auto getSizeName = [](Param param) { return std::string(param == Param::none ? "0" : getName(param)); };
  Operand operand{.name = std::string(getName(array.pointer)), .type = array.type, .structure = getStructure(array)};
  if (array.form == Form::scalar) return operand.memory = MemorySpace::host, operand;
  if (array.memory != MemorySpace::device) operand.memory = MemorySpace::host;
  operand.shape = {array.lengthLimit != Param::none
                       ? fmt::format("{0} < {1} ? {0} : {1}", getName(array.lengthLimit), getName(array.rows))
                   : array.rows == Param::none ? std::to_string(std::max<Index>(array.fixedLength, 1))
                                               : getSizeName(array.rows)};
  if (array.form != Form::vector) operand.shape.push_back(getSizeName(array.cols)), operand.order = order;
  if (family.batching != Batching::none) {
    if (array.form == Form::vector) operand.shape.emplace_back("1"), operand.order = Order::col;
    operand.shape.insert(operand.shape.begin(), "batch");
  }
  if (array.triangle != Band{})
    operand.stored = array.triangle == Band::makeLower() ? Triangle::lower : Triangle::upper;
  operand.packed = array.form == Form::packed;
  if (array.form == Form::band) operand.band = {getSizeName(array.below), getSizeName(array.above)};
  return operand;
}

/// Keeps the user's settings from `previous`, the operand of the same name, where they still apply.
Operand mergeOperandSettings(Operand operand, const Operand* previous) {
  if (previous == nullptr || !previous->pointers.empty()) return operand;
  if (previous->shape == operand.shape && previous->band == operand.band && previous->packed == operand.packed &&
      previous->structure == operand.structure && previous->stored == operand.stored && previous->type == operand.type)
    return *previous;
  if (previous->shape.size() >= 2 && operand.shape.size() >= 2 && previous->order && operand.shape.back() != "1")
    operand.order = previous->order;
  if (previous->shape == operand.shape && previous->order == operand.order && previous->band == operand.band &&
      !operand.packed && previous->type != ElementType::i8)
    operand.ld = previous->ld, operand.inc = previous->inc, operand.offset = previous->offset,
    operand.batchStride = previous->batchStride;
  if (const auto constant = parseNumber(previous->fill);
      !constant || roundToType(operand.type, *constant).imag() == constant->imag())
    operand.fill = previous->fill;
  return operand;
}

std::string getDefaultSize(const std::string& name) {
  return name == "m" || name == "ku" ? "2" : (name == "n" ? "4" : (name == "kl" ? "1" : "3"));
}

std::string getDefaultFill(ElementType type) { return isComplex(type) || isInteger(type) ? "integers" : "ramp"; }

/// True if the fill of `operand` is one that its operation chose, so that it does not belong in another operation.
bool hasAutomaticFill(const Case& source, const Operand& operand) {
  const bool hasSolve = source.mean.find_first_of("\\/") != std::string::npos;
  return source.operation && operand.elementEdits.empty() &&
         (operand.fill == getDefaultFill(operand.type) || (hasSolve && operand.fill == solveFill));
}

/// Substitutes the scalars' values. A zero beta removes its term, since the output is then not read.
std::vector<Assignment> substituteScalars(const RoutineSemantics& semantics, const Family& family,
                                          const Operation& operation, std::vector<std::string>& names) {
  const std::vector<Param> scalars = getOperationChoices(family).scalars;
  const ArrayParameter& output = semantics.getOutput();
  std::vector<Assignment> assignments = semantics.formula;
  for (Assignment& assignment : assignments) {
    const bool isSingleProduct =
        assignment.value.op == Formula::Op::add && assignment.value.args[0].op != Formula::Op::add;
    assignment.value = removeZeroTerms(assignment.value, [&](int symbol) {
      return semantics.arrays[symbol].pointer == Param::beta && parseNumber(operation.beta) == 0.0;
    });
    assignment.value = replaceLeaves(assignment.value, [&](const Formula& leaf) {
      if (leaf.isNumber()) return leaf;
      const Param param = semantics.arrays[leaf.symbol].pointer;
      // A single product is Hermitian only if its factors are each other's adjoints.
      if (param == Param::B && output.mirror == Mirror::hermitian && isSingleProduct)
        return Formula::fromSymbol(semantics.findArrayIndex(Param::A));
      if (getParamKind(param) != ParamKind::scalar) return leaf;
      const std::string& text = param == scalars[0] ? operation.alpha : operation.beta;
      names[leaf.symbol] = text;  // If `text` is not a number, resolving the formula reports the error.
      const auto number = parseNumber(text);
      return number ? Formula::fromNumber(*number) : leaf;
    });
  }
  return assignments;
}

/// The default ramp is singular, and gives equal scalars.
void setAlgorithmInput(Operand& operand, bool isRead, bool isEncoded) {
  if (operand.order) operand.order = Order::col;
  if (isEncoded)
    operand.fill = makeEncodedFill(operand);
  else if (isRead && !operand.values && operand.fill == getDefaultFill(operand.type))
    operand.fill = operand.shape.empty() ? "positive" : "random";
}

Case makeCase(const Case& source, const Operation& operation, const Family& family, Order order) {
  if (family.usesDescriptors) {
    Case result = makeCase(source, toClassicOperation(operation), getClassicFamily(family), order);
    return addLtFeatures(source, operation, result), result;
  }
  const Call call = makeColumnMajorCall(family, operation);
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  std::vector<std::string> names = semantics.names;
  const std::vector<Assignment> assignments = substituteScalars(semantics, family, operation, names);
  const bool isSameFamily = source.operation && source.operation->routine == operation.routine;
  Case result{.seed = source.seed, .operation = operation};
  result.mean = formatAssignments(assignments, names);
  const bool hasSolve = anyNode(assignments, &Formula::isSolve);
  // A factorization of the transpose is another one, so cuBLAS has none for row-major data.
  const bool hasAlgorithm = anyNode(assignments, isAlgorithm);
  if (hasAlgorithm) order = Order::col;

  for (std::size_t i = 0; i < semantics.arrays.size(); ++i) {
    const ArrayParameter& array = semantics.arrays[i];
    const bool isRead = std::ranges::any_of(assignments, [&](const Assignment& assignment) {
      return containsSymbol(assignment.value, static_cast<int>(i));
    });
    if (getParamKind(array.pointer) == ParamKind::scalar || !(isRead || array.written)) continue;
    const Operand* previous = source.findOperand(names[i]);
    Operand operand = mergeOperandSettings(makeOperand(array, family, order), previous);
    if (!isSameFamily && previous != nullptr && hasAutomaticFill(source, *previous)) operand.fill.clear();
    if (!isRead && !isSameFamily) operand.fill.clear(), operand.values.reset(), operand.elementEdits.clear();
    if (isRead && !operand.isInitialized()) operand.fill = getDefaultFill(array.type);
    if (hasSolve && !array.written && !isSameFamily && !operand.values) operand.fill = solveFill;
    if (hasAlgorithm && !isSameFamily)
      setAlgorithmInput(operand, isRead, isEncodedSymbol(assignments, static_cast<int>(i)));
    if (array.type == ElementType::i8 && operand.ld.empty() && operand.strides.empty())
      operand.ld = formatQuotient(
                       formatSum(operand.shape[operand.shape.size() - (operand.order == Order::row ? 1 : 2)], "3"), 4) +
                   " * 4";
    result.operands.push_back(std::move(operand));
  }
  for (const Param param : family.params) {
    if (getParamKind(param) != ParamKind::size) continue;
    const std::string size(param == Param::batchCount ? "batch" : getName(param));
    result.setSize(size, getDefaultSize(size));
  }
  for (const auto& [size, value] : source.sizes) {
    const bool isOperationSize = size == "batch" || getParamKind(findParamByName(size)) == ParamKind::size;
    if (!isOperationSize ||
        std::ranges::any_of(result.sizes, [&sizeName = size](const auto& entry) { return entry.first == sizeName; }))
      result.setSize(size, value);
  }
  if (family.hasParam(Param::devInfo) && !isSameFamily) {  // Least squares needs m >= n.
    result.setSize("m", "5");
    result.setSize("n", "3");
  }
  return result;
}

bool canResolve(const Case& source) {
  try {
    return resolveCase(source) != nullptr;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Structure getStructure(const ArrayParameter& array) {
  if (array.mirror != Mirror::none)
    return array.mirror == Mirror::hermitian ? Structure::hermitian : Structure::symmetric;
  if (array.triangle == Band::makeLower()) return array.unitDiagonal ? Structure::unitLower : Structure::lower;
  if (array.triangle == Band::makeUpper()) return array.unitDiagonal ? Structure::unitUpper : Structure::upper;
  return Structure::general;
}

Case makeDefaultCase() { return applyOperation({}, {}); }

Case applyOperation(const Case& source, const Operation& requested, Order order) {
  const Family* family = findFamilyByName(requested.routine);
  if (family == nullptr) throw InputError("{} is not an operation", requested.routine);
  Operation operation = requested;
  operation.type = findClosestType(*family, requested.type);
  operation.tf32 = requested.tf32 && getOperationChoices(*family).supportsTf32 &&
                   getTraits(operation.type).component == ElementType::f32;
  std::erase_if(operation.flags, [&](const auto& flag) { return flag.second == 0 || !family->hasParam(flag.first); });

  Case result = makeCase(source, operation, *family, order);
  if (source.operation && source.operation->routine == operation.routine && source.operation->type == operation.type) {
    Case overridden = result;
    overridden.arguments = source.arguments;
    if (!source.arguments.empty() && canResolve(overridden)) return overridden;
  }
  if (canResolve(result)) return result;
  // cuBLAS cannot conjugate a band or packed matrix, so some of them must be column-major.
  Case columnMajorCase = result;
  for (Operand& operand : columnMajorCase.operands)
    if (operand.order && operand.stored != Triangle::all) operand.order = Order::col;
  for (Operand& operand : columnMajorCase.operands)
    if (operand.order && !canResolve(columnMajorCase)) operand.order = Order::col;
  return canResolve(columnMajorCase) ? columnMajorCase : result;
}

OperationChoices getOperationChoices(const Family& family) {
  using enum ElementType;
  if (family.usesDescriptors) {
    OperationChoices choices = getOperationChoices(getClassicFamily(family));
    if (family.isMatrixSum) return choices;
    return {{f32, f64, f16, bf16, f8e4m3, f8e5m2}, choices.scalars, {Param::transa, Param::transb, Param::epilogue}};
  }
  OperationChoices choices;
  for (const Routine& routine : getRoutines())
    if (routine.family == &family) choices.types.push_back(routine.type);
  if (family.hasUnlistedTypes()) choices.types = {f32, f16, bf16};
  for (const TypeCombination& combination : family.typeCombinations)
    if (!std::ranges::contains(choices.types, combination.dataType)) choices.types.push_back(combination.dataType);
  if (family.hasParam(Param::computeType)) choices.types = {f32, f64, cf32, cf64, f16, bf16, i8};
  for (const Param param : family.params) {
    if (getParamKind(param) == ParamKind::scalar) choices.scalars.push_back(param);
    if (isFlag(getParamKind(param)) && !family.hasParam(Param::devInfo)) choices.flags.push_back(param);
  }
  choices.supportsTf32 = family.level == 3 && family.hasParam(Param::transb) && family.hasParam(Param::k);
  return choices;
}

Operation findOperationByName(std::string_view name) {
  const std::string requestedName = toLowercase(name.ends_with("_v2") ? name.substr(0, name.size() - 3) : name);
  const auto makeOperation = [](const Family& family, ElementType type) {
    Operation operation{std::string(family.name), findClosestType(family, type)};
    if (family.hasParam(Param::s)) operation.alpha = "0.6", operation.beta = "0.8";
    if (getOperationChoices(family).scalars.size() == 1 && family.level == 1) operation.alpha = "2";
    if (family.isMatrixSum) operation.beta = "1";
    return operation;
  };
  std::vector<std::string> familyNames;
  for (const Family& family : getFamilies()) {
    if (toLowercase(family.name) == requestedName) return makeOperation(family, ElementType::f32);
    familyNames.emplace_back(family.name);
  }
  for (const Routine& routine : getRoutines()) {
    const std::string routineName = toLowercase(routine.name);
    if (routineName == requestedName || routineName.substr(6) == requestedName ||
        routineName.substr(7) == requestedName)  // dotu and geru
      return makeOperation(*routine.family, routine.type);
  }
  for (const Family& family : getFamilies())  // The factorizations exist only as batches.
    if (toLowercase(family.name) == requestedName + "batched") return makeOperation(family, ElementType::f32);
  throw InputError("{} is not supported; the nearest supported routine is {}", name,
                   findClosestMatch(name, familyNames));
}

}  // namespace blascope
