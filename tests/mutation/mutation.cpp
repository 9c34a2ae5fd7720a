#include "tests/mutation/mutation.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/math/expression/size_expression.h"
#include "engine/model/case/resolved_operand.h"

namespace blascope {
namespace {

using MaybeFault = std::optional<InjectedFault>;
using Kind = FindingKind;

class Mutator {
 public:
  Mutator(MutationTarget& target, RandomGenerator& rng)
      : target_(target), rng_(rng), family_(*target.routine->family) {}

  // ---- The text of the call ----

  MaybeFault mutateTransposeFlag() { return mutateEnumeration({ParamKind::operation}, {Kind::transpose, Kind::order}); }
  MaybeFault mutateTriangleFlag() {
    MaybeFault fault = mutateEnumeration({ParamKind::triangle, ParamKind::side, ParamKind::diagonal}, {Kind::triangle});
    // An incorrect uplo is indistinguishable from an incorrect storage order of a square matrix.
    if (fault && fault->arguments[0] == Param::uplo) fault->kinds.push_back(Kind::order);
    return fault;
  }
  MaybeFault mutateTypeArgument() { return mutateEnumeration({ParamKind::dataType}, {Kind::type}); }

  MaybeFault mutateSize() {
    return mutateArgument(ParamKind::size, {Kind::dimension}, [&](const std::string& original) {
      return rng_.pickOne({makeOffByOne(original), pickExtent()});
    });
  }
  MaybeFault swapSizes() { return swapArguments(ParamKind::size, {Kind::dimension, Kind::order}); }
  MaybeFault mutateLeadingDimension() {
    return mutateArgument(ParamKind::leadingDimension, {Kind::leadingDimension, Kind::alignment},
                          [&](const std::string& original) {
                            return rng_.pickOne({makeOffByOne(original), pickExtent(), multiplyBySizeof(original)});
                          });
  }
  MaybeFault mutateIncrement() {
    return mutateArgument(ParamKind::increment, {Kind::stride}, [&](const std::string& original) {
      return rng_.pickOne<std::string>(
          {"1", "0", makeOffByOne(original), formatProduct("-1", original), multiplyBySizeof(original), pickExtent()});
    });
  }
  MaybeFault mutateBatchStride() {
    return mutateArgument(ParamKind::batchStride, {Kind::stride}, [&](const std::string& original) {
      return rng_.pickOne<std::string>(
          {"0", makeOffByOne(original), multiplyBySizeof(original), formatProduct(pickExtent(), pickExtent())});
    });
  }

  MaybeFault mutateScalar() {
    const bool isOnDevice = family_.usesDescriptors ? target_.arguments[Param::pointerMode].ends_with("DEVICE")
                                                    : target_.scalarMemory == MemorySpace::device;
    if (isOnDevice || rng_.drawOneIn(4)) return swapArguments(ParamKind::scalar, {Kind::scalar});
    return mutateArgument(ParamKind::scalar, {Kind::scalar},
                          [&](const std::string&) { return std::string(rng_.pickOne({"0", "1", "-1", "4"})); });
  }

  MaybeFault mutatePointerOffset() {
    if (family_.batching == Batching::pointers) return {};
    return mutateArgument(ParamKind::array, {Kind::offset}, [&](const std::string& original) {
      return rng_.pickOne(
          {original.substr(0, original.find(' ')), original + " + 1", formatSum(original, pickExtent())});
    });
  }
  MaybeFault swapArrays() { return swapArguments(ParamKind::array, {Kind::order}); }
  MaybeFault replaceArray() {
    std::string other = target_.arguments[pickParam({ParamKind::array})];
    return mutateArgument(ParamKind::array, {Kind::offset, Kind::alias, Kind::clobber, Kind::unwritten},
                          [&](const std::string&) { return other; });
  }

  MaybeFault mutateTypeLetter() { return replaceRoutine(true, Kind::type); }
  MaybeFault mutateRoutineFamily() { return replaceRoutine(false, Kind::routine); }

  MaybeFault mutateOrderAttribute() { return mutateEnumeration({ParamKind::order}, {Kind::order}); }
  MaybeFault mutateComputeType() {
    const MaybeFault fault =
        family_.usesDescriptors ? mutateEnumeration({ParamKind::computeType}, {Kind::type}) : MaybeFault();
    // A lower precision is no bug.
    return fault && target_.arguments[Param::computeType].contains("FAST") ? MaybeFault() : fault;
  }
  MaybeFault mutateEpilogue() { return mutateEnumeration({ParamKind::epilogue}, {Kind::epilogue}); }
  MaybeFault mutateScaleMode() { return mutateEnumeration({ParamKind::scaleMode}, {Kind::scale}); }
  MaybeFault omitPointerAttribute() {
    const Param param = pickParam({ParamKind::array});
    if (getFindingKind(param) == Kind::offset) return {};
    target_.arguments[param] = "NULL";
    return InjectedFault{.kinds = {getFindingKind(param)}, .arguments = {param}};
  }

  MaybeFault togglePointerMode() {
    if (family_.usesDescriptors) return mutateEnumeration({ParamKind::pointerMode}, {Kind::memorySpace});
    target_.scalarMemory = target_.scalarMemory == MemorySpace::host ? MemorySpace::device : MemorySpace::host;
    return InjectedFault{.kinds = {Kind::memorySpace}};
  }
  MaybeFault repeatCall() {
    target_.repetition = rng_.drawOneIn(2) ? "again" : fmt::format("for (int i = 0; i <= {} + 1; ++i) ", pickExtent());
    return InjectedFault{.kinds = {Kind::repeat}};
  }

  // ---- The storage ----

  MaybeFault toggleStorageOrder() {
    // A square matrix in the other storage order is indistinguishable from an incorrect flag.
    InjectedFault fault{.kinds = {Kind::order}};
    const bool mutatesAll = rng_.drawOneIn(2);
    const Operand* selected = &pickArray();
    for (Operand& operand : target_.data.operands) {
      if (!operand.order || operand.shape.back() == "1" || (!mutatesAll && &operand != selected)) continue;
      if (operand.structure == Structure::symmetric && operand.stored == Triangle::all) continue;
      operand.order = operand.order == Order::row ? Order::col : Order::row;
      operand.ld.clear();
      operand.batchStride.clear();
      fault.operands.push_back(operand.name);
      // A transposed output is indistinguishable from a bias along the wrong axis.
      if (operand.name == "Y" && target_.operands.contains(Param::bias))
        fault.kinds.push_back(Kind::epilogue), fault.operands.push_back(target_.operands[Param::bias]);
      if (operand.shape.back() == operand.shape.end()[-2])
        fault.kinds.insert(fault.kinds.end(), {Kind::transpose, Kind::triangle});
    }
    if (fault.operands.empty() || family_.batching == Batching::pointers) return {};
    return fault;
  }

  MaybeFault addPadding() {
    const ArrayParameter& array = pickArrayParameter();
    Operand& operand = getOperand(array);
    if (!operand.order || operand.packed || operand.shape.size() == 3) return {};
    operand.ld = formatSum(getLayout(operand).ld, rng_.pickOne({"4", "8"}));
    InjectedFault fault =
        makeOperandFault(operand, {array.form == ArrayParameter::Form::vector ? Kind::stride : Kind::leadingDimension});
    if (family_.usesDescriptors) fault.kinds.push_back(Kind::alignment);
    return fault;
  }
  MaybeFault mutateStorageStride() {
    Operand& operand = pickArray();
    if (operand.shape.size() == 1)
      operand.inc = rng_.pickOne({"", "2", "4"});
    else if (operand.shape.size() == 3 && (family_.batching == Batching::strided || family_.usesDescriptors))
      operand.batchStride = formatProduct("2", getLayout(operand).batchStride);
    else
      return {};
    return makeOperandFault(operand, {Kind::stride});
  }
  MaybeFault mutateStorageOffset() {
    Operand& operand = pickArray();
    if (operand.inc.starts_with('-')) return {};
    operand.offset = operand.offset.empty() ? "8" : "";
    InjectedFault fault = makeOperandFault(operand, {Kind::offset});
    if (isFloat8(operand.type)) fault.kinds.push_back(Kind::alignment);
    if (family_.batching == Batching::pointers)
      fault.operands.push_back(target_.arguments[findArrayParameter(operand).pointer]);
    return fault;
  }
  MaybeFault toggleStoredTriangle() {
    Operand& operand = pickArray();
    if (operand.stored == Triangle::all || !isMirrored(operand.structure)) return {};
    operand.stored = operand.stored == Triangle::lower ? Triangle::upper : Triangle::lower;
    std::ranges::reverse(operand.band);
    return makeOperandFault(operand, {Kind::triangle, Kind::order});
  }

  MaybeFault shortenAllocation() { return shortenByteCount(&Operand::allocBytes, Kind::overrun); }
  MaybeFault shortenUpload() { return shortenByteCount(&Operand::uploadBytes, Kind::shortCopy); }
  MaybeFault shortenDownload() { return shortenByteCount(&Operand::downloadBytes, Kind::shortCopy); }

  MaybeFault toggleMemorySpace() {
    Operand& operand = pickItem(target_.data.operands);
    operand.memory = operand.memory == MemorySpace::host ? MemorySpace::device : MemorySpace::host;
    return makeOperandFault(operand, {Kind::memorySpace});
  }
  MaybeFault mutateStoredType() {
    InjectedFault fault{.kinds = {Kind::type}};
    const bool mutatesAll = rng_.drawOneIn(2);
    const Operand* selected = &pickItem(target_.data.operands);
    for (Operand& operand : target_.data.operands) {
      using enum ElementType;
      if (!operand.pointers.empty() || isInteger(operand.type) || (!mutatesAll && &operand != selected)) continue;
      operand.type = isComplex(operand.type) ? (operand.type == cf32 ? cf64 : cf32) : (operand.type == f32 ? f64 : f32);
      fault.operands.push_back(operand.name);
    }
    return fault.operands.empty() ? MaybeFault() : fault;
  }
  MaybeFault mutatePointerArray() {
    Operand& list = pickItem(target_.data.operands);
    if (list.pointers.size() < 2) return {};
    if (rng_.drawOneIn(3)) return list.pointers.pop_back(), makeOperandFault(list, {Kind::overrun});
    std::string& entry = pickItem(list.pointers);
    entry = rng_.drawOneIn(2) ? list.pointers[0] : entry + " + 4";
    return makeOperandFault(list, {Kind::offset});
  }

 private:
  template <class List>
  auto pickItem(List& list) -> decltype(list[0]) {
    return list[rng_.drawInteger(0, std::ssize(list) - 1)];
  }

  Param pickParam(std::initializer_list<ParamKind> kinds) {
    std::vector<Param> candidates;
    for (const Param param : target_.mutableParams.empty() ? family_.params : target_.mutableParams)
      if (std::ranges::contains(kinds, getParamKind(param))) candidates.push_back(param);
    return candidates.empty() ? Param::none : pickItem(candidates);
  }
  const ArrayParameter& pickArrayParameter() {
    const Param array = pickParam({ParamKind::array});
    return target_.semantics
        ->arrays[target_.semantics->findArrayIndex(array == Param::none ? pickParam({ParamKind::result}) : array)];
  }
  Operand& getOperand(const ArrayParameter& array) {
    return *target_.data.findOperand(target_.operands.at(array.pointer));
  }
  Operand& pickArray() { return getOperand(pickArrayParameter()); }
  const ArrayParameter& findArrayParameter(const Operand& operand) {
    return *std::ranges::find_if(target_.semantics->arrays, [&](const ArrayParameter& array) {
      return getParamKind(array.pointer) == ParamKind::array && target_.operands.contains(array.pointer) &&
             &getOperand(array) == &operand;
    });
  }

  /// The layout in storage, which an earlier fault may have made differ from the call's arguments.
  LayoutExpressions getLayout(const Operand& operand) const {
    return makeLayoutExpressions(operand, resolveOperand(operand, evaluateSizes(target_.data.sizes)));
  }

  std::string pickExtent() { return target_.extents.empty() ? "2" : target_.extents.at(pickParam({ParamKind::size})); }
  std::string makeOffByOne(const std::string& text) { return formatSum(text, rng_.pickOne({"1", "-1"})); }
  std::string multiplyBySizeof(const std::string& text) const {
    return formatProduct(text, fmt::format("sizeof({})", getTraits(target_.semantics->arrays.back().type).cName));
  }

  static InjectedFault makeOperandFault(const Operand& operand, std::vector<Kind> kinds) {
    return {.kinds = std::move(kinds), .operands = {operand.name}};
  }

  MaybeFault mutateArgument(ParamKind kind, std::vector<Kind> kinds,
                            const std::function<std::string(const std::string&)>& transform) {
    const Param param = pickParam({kind});
    if (param == Param::none) return {};
    target_.arguments[param] = transform(target_.arguments[param]);
    if (getFindingKind(param) >= Kind::epilogue) kinds.push_back(getFindingKind(param));
    return InjectedFault{.kinds = std::move(kinds), .arguments = {param}};
  }

  MaybeFault mutateEnumeration(std::initializer_list<ParamKind> paramKinds, std::vector<Kind> kinds) {
    const Param param = pickParam(paramKinds);
    std::vector<std::string> alternatives;
    for (const Enumerator& enumerator : getEnumerators())
      if (param != Param::none && enumerator.kind == getParamKind(param) && enumerator.name != target_.arguments[param])
        alternatives.emplace_back(enumerator.name);
    if (alternatives.empty()) return {};
    target_.arguments[param] = pickItem(alternatives);
    return InjectedFault{.kinds = std::move(kinds), .arguments = {param}};
  }

  MaybeFault swapArguments(ParamKind kind, std::vector<Kind> kinds) {
    const Param first = pickParam({kind});
    const Param second = pickParam({kind});
    if (first == second) return {};
    std::swap(target_.arguments[first], target_.arguments[second]);
    for (const Param param : {first, second})
      if (getFindingKind(param) >= Kind::epilogue) kinds.push_back(getFindingKind(param));
    return InjectedFault{.kinds = std::move(kinds), .arguments = {first, second}};
  }

  MaybeFault replaceRoutine(bool sameFamily, Kind kind) {
    std::vector<const Routine*> alternatives;
    for (const Routine& routine : getRoutines())
      if (routine.family->params == family_.params && (routine.family == &family_) == sameFamily &&
          (routine.type == target_.routine->type) != sameFamily)
        alternatives.push_back(&routine);
    if (alternatives.empty()) return {};
    target_.routine = pickItem(alternatives);
    return InjectedFault{.kinds = {kind}};
  }

  MaybeFault shortenByteCount(std::string Operand::* bytes, Kind kind) {
    Operand& operand = pickArray();
    std::string elementCount = "1";
    for (const std::string& extent : operand.shape) elementCount = formatProduct(elementCount, extent);
    const std::string elementSize = fmt::format("sizeof({})", getTraits(operand.type).cName);
    operand.*bytes =
        rng_.pickOne<std::string>({elementCount, formatProduct(pickExtent(), elementSize), "sizeof(float*)",
                                   formatProduct(elementCount, elementSize), formatProduct(elementCount, "2")});
    // Some of these counts exceed a small operand, and a copy of that size fails.
    return kind == Kind::shortCopy ? makeOperandFault(operand, {kind, Kind::copy}) : makeOperandFault(operand, {kind});
  }

  MutationTarget& target_;
  RandomGenerator& rng_;
  const Family& family_;
};

struct MutationOperator {
  std::string_view name;
  MaybeFault (Mutator::*apply)();
  bool inStorage = false;
  Index weight = 1;  ///< Higher for an operator that applies to few routines.
};

constexpr auto mutationOperators = std::to_array<MutationOperator>({
    {"transposing flag", &Mutator::mutateTransposeFlag, false, 2},
    {"uplo, side or diag", &Mutator::mutateTriangleFlag},
    {"type argument", &Mutator::mutateTypeArgument, false, 10},
    {"size", &Mutator::mutateSize},
    {"sizes exchanged", &Mutator::swapSizes, false, 2},
    {"leading dimension", &Mutator::mutateLeadingDimension},
    {"increment", &Mutator::mutateIncrement},
    {"batch stride", &Mutator::mutateBatchStride, false, 10},
    {"scalar", &Mutator::mutateScalar},
    {"pointer offset", &Mutator::mutatePointerOffset},
    {"arrays exchanged", &Mutator::swapArrays},
    {"wrong array", &Mutator::replaceArray},
    {"type letter", &Mutator::mutateTypeLetter},
    {"sibling routine", &Mutator::mutateRoutineFamily},
    {"pointer mode", &Mutator::togglePointerMode},
    {"order attribute", &Mutator::mutateOrderAttribute, false, 4},
    {"compute type", &Mutator::mutateComputeType},
    {"epilogue", &Mutator::mutateEpilogue, false, 4},
    {"scale mode", &Mutator::mutateScaleMode, false, 4},
    {"attribute not set", &Mutator::omitPointerAttribute, false, 6},
    {"call repeated", &Mutator::repeatCall},
    {"stored order", &Mutator::toggleStorageOrder, true, 2},
    {"stored padding", &Mutator::addPadding, true},
    {"stored spacing", &Mutator::mutateStorageStride, true},
    {"stored offset", &Mutator::mutateStorageOffset, true},
    {"stored triangle", &Mutator::toggleStoredTriangle, true, 4},
    {"stored type", &Mutator::mutateStoredType, true},
    {"short allocation", &Mutator::shortenAllocation, true},
    {"short upload", &Mutator::shortenUpload, true},
    {"short download", &Mutator::shortenDownload, true},
    {"host or device", &Mutator::toggleMemorySpace, true},
    {"array of pointers", &Mutator::mutatePointerArray, true, 10},
});

}  // namespace

std::optional<InjectedFault> applyMutation(MutationTarget& target, RandomGenerator& rng) {
  static const std::vector<const MutationOperator*> weightedOperators = [] {
    std::vector<const MutationOperator*> entries;
    for (const MutationOperator& mutationOperator : mutationOperators)
      entries.insert(entries.end(), mutationOperator.weight, &mutationOperator);
    return entries;
  }();
  const MutationOperator& mutationOperator = *weightedOperators[rng.drawInteger(0, std::ssize(weightedOperators) - 1)];
  const Case before = target.toCase();
  MutationTarget mutated = target;
  MaybeFault fault = (Mutator(mutated, rng).*mutationOperator.apply)();
  if (!fault || mutated.toCase() == before) return {};
  target = std::move(mutated);
  fault->mutation = mutationOperator.name;
  fault->inStorage = mutationOperator.inStorage;
  return fault;
}

}  // namespace blascope
