#include <algorithm>
#include <map>
#include <mutex>

#include "engine/model/blas/semantics_builder.h"

namespace blascope {
namespace {

/// The parameter of one of `kinds` that follows `pointer` in the signature, before the next pointer.
Param findAssociatedParam(const Family& family, Param pointer, std::initializer_list<ParamKind> kinds) {
  for (std::size_t i = family.getParamIndex(pointer) + 1; i < family.params.size(); ++i) {
    const ParamKind kind = getParamKind(family.params[i]);
    if (isPointer(kind)) break;
    if (std::ranges::contains(kinds, kind)) return family.params[i];
  }
  return Param::none;
}

/// A mask's strides count bits. Block scales have no strides: each column is padded to a multiple of 4.
View toBlockView(const ArrayParameter& parameter, View view) {
  view.shape.rows = ceilDiv(view.shape.rows, parameter.rowBlock);
  view.shape.cols = ceilDiv(view.shape.cols, parameter.colBlock);
  const bool hasStrides = parameter.stride != Param::none;
  view.colStride = hasStrides ? view.colStride / parameter.rowBlock : roundUp(view.shape.rows, 4);
  view.batchStride = hasStrides ? view.batchStride / parameter.rowBlock
                                : std::min(view.colStride, Index{1} << 30) * std::min(view.shape.cols, Index{1} << 30);
  return view;
}

}  // namespace

Param findTypeParam(const Family& family, Param pointer) {
  // Each pair shares the type argument that follows its second pointer.
  constexpr std::array sharedTypes{std::pair{Param::c, Param::s}, std::pair{Param::a, Param::b},
                                   std::pair{Param::cosine, Param::sine}};
  for (const auto& [first, second] : sharedTypes)
    if (pointer == first) pointer = second;
  return findAssociatedParam(family, pointer, {ParamKind::dataType});
}

bool isUntypedPointer(const Family& family, Param pointer) {
  return findTypeParam(family, pointer) != Param::none || family.hasParam(Param::computeType);
}

int getComputeType(const Call& call) {
  const Index value = call.getInteger(Param::computeType, cublas::compute32F);
  if (!getEnumeratorName(ParamKind::computeType, value).empty()) return static_cast<int>(value);
  switch (toElementType(value).value_or(ElementType::i8)) {
    case ElementType::f16: return cublas::compute16F;
    case ElementType::f32:
    case ElementType::cf32: return cublas::compute32F;
    case ElementType::f64:
    case ElementType::cf64: return cublas::compute64F;
    case ElementType::i32: return cublas::compute32I;
    default: return -1;
  }
}

ElementType getScalarType(const Call& call) {
  if (call.getFamily().usesDescriptors) return toElementType(call[Param::scaleType].integer).value_or(ElementType::f32);
  for (const Param param : {Param::executionType, Param::xType})
    if (const auto type = toElementType(call.getInteger(param, -1)); type && getElementSize(*type) > 2) return *type;
  if (!call.getFamily().hasParam(Param::computeType)) return call.routine->type;
  const bool complex = isComplex(toElementType(call[Param::Ctype].integer).value_or(ElementType::f32));
  switch (getComputeType(call)) {
    case cublas::compute16F:
    case cublas::compute16FPedantic: return ElementType::f16;
    case cublas::compute32I:
    case cublas::compute32IPedantic: return ElementType::i32;
    case cublas::compute64F:
    case cublas::compute64FEmulated:
    case cublas::compute64FPedantic: return complex ? ElementType::cf64 : ElementType::f64;
    default: return complex ? ElementType::cf32 : ElementType::f32;
  }
}

SemanticsBuilder::SemanticsBuilder(const Call& call) : call_(call) {
  semantics.arrays.reserve(call.arguments.size());  // Prevents reference invalidation.
  semantics.scalarType = getScalarType(call);
  semantics.isNoOpWhenEmpty = call.getFamily().level == 2;
  for (const Param param : call.getFamily().params)
    if (getParamKind(param) == ParamKind::scalar) {
      ArrayParameter& scalar = addArray(param, ArrayParameter::Form::scalar);
      if (findTypeParam(call.getFamily(), param) == Param::none) scalar.type = semantics.scalarType;
    }
}

ElementType SemanticsBuilder::getType() const {
  return toElementType(call_.getInteger(Param::xType, -1)).value_or(call_.routine->type);
}

int SemanticsBuilder::getFlag(Param param) const {
  const Index value = call_.getInteger(param, 0);
  if (!getEnumeratorName(getParamKind(param), value).empty()) return static_cast<int>(value);
  return isUnknownOperation(param) ? cublas::opT : 0;
}

bool SemanticsBuilder::isUnknownOperation(Param param) const {
  const Index value = call_.getInteger(param, 0);
  return semantics.hasRelaxedChecks && (value < cublas::opN || value > cublas::opConjugate);
}

ArrayParameter& SemanticsBuilder::addArray(Param pointer, ArrayParameter::Form form) {
  const Family& family = call_.getFamily();
  const Param typeParam = findTypeParam(family, pointer);
  const bool isScalar = form == ArrayParameter::Form::scalar;
  semantics.names.emplace_back(getName(pointer));
  return semantics.arrays.emplace_back(ArrayParameter{
      .pointer = pointer,
      .form = form,
      .type = toElementType(call_.getInteger(typeParam, -1)).value_or(getType()),
      .stride = findAssociatedParam(family, pointer, {ParamKind::leadingDimension, ParamKind::increment}),
      .batchStride = findAssociatedParam(family, pointer, {ParamKind::batchStride}),
      .zeroStrideAllowed = family.level == 1,
      .inPlaceAllowed = family.level == 1,
      .memory = isScalar ? std::nullopt : std::optional(MemorySpace::device),
      .isPointerArray = !isScalar && family.batching == Batching::pointers});
}

ArrayParameter& SemanticsBuilder::addVector(Param pointer, Param length) {
  ArrayParameter& parameter = addArray(pointer, ArrayParameter::Form::vector);
  parameter.rows = length;
  return parameter;
}

ArrayParameter& SemanticsBuilder::addMatrix(Param pointer, Param rows, Param cols, Param operation) {
  ArrayParameter& parameter = addArray(pointer, ArrayParameter::Form::matrix);
  if (operation != Param::none) applyOperation(operation, parameter);
  parameter.rows = parameter.transposed ? cols : rows;
  parameter.cols = parameter.transposed ? rows : cols;
  return parameter;
}

ArrayParameter& SemanticsBuilder::addTriangle(Param pointer, Param n, Mirror mirror) {
  ArrayParameter& parameter = addMatrix(pointer, n, n);
  const bool upper = getFlag(Param::uplo) == cublas::upper;
  parameter.triangle = upper ? Band::makeUpper() : Band::makeLower();
  parameter.mirror = mirror;
  parameter.unitDiagonal = getFlag(Param::diag) == cublas::unit;
  if (parameter.stride == Param::none) parameter.form = ArrayParameter::Form::packed;
  if (call_.getFamily().level == 2 && call_.getFamily().hasParam(Param::k)) {
    parameter.form = ArrayParameter::Form::band;
    (upper ? parameter.above : parameter.below) = Param::k;
  }
  return parameter;
}

void SemanticsBuilder::applyOperation(Param operation, ArrayParameter& parameter) const {
  parameter.operation = operation;
  parameter.transposed = isTransposed(operation);
  parameter.conjugated = (getFlag(operation) == cublas::opC || call_.getInteger(operation, 0) == cublas::opConjugate) &&
                         isComplex(parameter.type);
}

void SemanticsBuilder::addResult(ElementType type) {
  ArrayParameter& result = addArray(Param::result, ArrayParameter::Form::scalar);
  if (!call_.getFamily().hasParam(Param::resultType)) result.type = type;
}

void SemanticsBuilder::makeReal(Param scalar) {
  ElementType& type = getArray(scalar).type;
  type = getTraits(type).component;
}

void SemanticsBuilder::setFormula(std::string_view text) {
  semantics.formula = parseAssignments(text, semantics.names);
  for (Assignment& assignment : semantics.formula) {
    semantics.arrays[assignment.target].written = true;
    assignment.value = replaceLeaves(assignment.value, [&](Formula leaf) {
      if (leaf.isNumber()) return leaf;
      const ArrayParameter& parameter = semantics.arrays[leaf.symbol];
      if (parameter.transposed) leaf = Formula::makeNode(Formula::Op::transpose, std::move(leaf));
      return parameter.conjugated ? Formula::makeNode(Formula::Op::conj, std::move(leaf)) : leaf;
    });
  }
}

int RoutineSemantics::findArrayIndex(Param pointer) const {
  for (std::size_t i = 0; i < arrays.size(); ++i)
    if (arrays[i].pointer == pointer) return static_cast<int>(i);
  return -1;
}

const RoutineSemantics& getRoutineSemantics(const Call& call) {
  std::vector<Index> key{call.routine->id, call.uses64BitIndices ? 1 : 0};
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const ParamKind kind = getParamKind(call.getFamily().params[i]);
    if (kind == ParamKind::computeType)
      key.push_back(getComputeType(call));
    else if (isPointer(kind) && call.getFamily().hasOptionalArrays)
      key.push_back(call.arguments[i].pointer.buffer < 0 && !call.arguments[i].literal ? 0 : 1);
    else if (kind == ParamKind::operation && call.arguments[i].integer == cublas::opConjugate)
      key.push_back(cublas::opConjugate);
    else if (isEnumeration(kind) && kind != ParamKind::algorithm)
      key.push_back(getEnumeratorName(kind, call.arguments[i].integer).empty() ? -1 : call.arguments[i].integer);
  }
  if (call.getFamily().usesDescriptors) key.push_back(call.getInteger(Param::batchCount) > 1 ? 1 : 0);
  static std::mutex mutex;
  static std::map<std::vector<Index>, RoutineSemantics> cache;
  const std::lock_guard lock(mutex);
  if (const auto found = cache.find(key); found != cache.end()) return found->second;
  SemanticsBuilder builder(call);
  call.getFamily().describe(builder);
  if (const int result = builder.semantics.findArrayIndex(Param::result); call.uses64BitIndices && result >= 0)
    if (ElementType& type = builder.semantics.arrays[result].type; isInteger(type)) type = ElementType::i64;
  return cache.emplace(std::move(key), std::move(builder.semantics)).first->second;
}

bool skipsZeroAlpha(const Call& call, const std::optional<Complex>& beta) {
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  const ZeroAlphaSkip skipMode = semantics.zeroAlphaSkip;
  if (skipMode == ZeroAlphaSkip::always || skipMode == ZeroAlphaSkip::never) return skipMode == ZeroAlphaSkip::always;
  if (skipMode == ZeroAlphaSkip::inSummingKernel &&
      call.getInteger(semantics.arrays[semantics.findArrayIndex(Param::x)].rows) != 1)
    return true;
  const bool isPointerBatch = call.getFamily().batching == Batching::pointers;
  return call.scalarMemory == MemorySpace::host &&
         (beta == 1.0 || (skipMode == ZeroAlphaSkip::inHostMode && !isPointerBatch));
}

View makeView(const ArrayParameter& parameter, const Call& call, Index offset) {
  // No larger size fits in memory, and this limit keeps the arithmetic below within 64 bits.
  constexpr Index maxMagnitude = Index{1} << 44;
  const auto getClamped = [&](Param param, Index fallback) {
    return std::clamp(call.getInteger(param, fallback), -maxMagnitude, maxMagnitude);
  };
  View view{.type = parameter.type, .origin = offset};
  if (parameter.form == ArrayParameter::Form::scalar) return view;
  view.shape = {getClamped(Param::batchCount, 1), std::max<Index>(0, getClamped(parameter.rows, 1)),
                std::max<Index>(0, getClamped(parameter.cols, 1))};
  if (parameter.fixedLength > 0) view.shape.rows = parameter.fixedLength;
  if (parameter.lengthLimit != Param::none)
    view.shape.rows = std::clamp<Index>(call.getInteger(parameter.lengthLimit), 0, view.shape.rows);
  view.batchStride = parameter.isContiguousBatch ? view.shape.rows : getClamped(parameter.batchStride, 0);
  const Index stride = getClamped(parameter.stride, 1);
  if (parameter.form == ArrayParameter::Form::vector) {
    view.rowStride = stride;
    // A negative increment starts from the last element: the pointer is still the lowest address.
    if (stride < 0 && view.shape.rows > 0)
      view.origin += static_cast<Index>(
          std::min(static_cast<long double>(view.shape.rows - 1) * -stride * getElementSize(parameter.type), 0x1p59L));
    return view;
  }
  view.colStride = stride;
  if (parameter.order == Order::row) std::swap(view.rowStride, view.colStride);
  if (parameter.rowBlock * parameter.colBlock > 1) return toBlockView(parameter, view);
  view.stored = parameter.triangle;
  view.mirror = parameter.mirror;
  if (parameter.form == ArrayParameter::Form::packed) view.packing = Packing::columnMajor;
  if (parameter.form == ArrayParameter::Form::band) {
    view.stored = {getClamped(parameter.below, 0), getClamped(parameter.above, 0)};
    view.origin += view.stored.above * getElementSize(parameter.type);
    view.colStride = stride - 1;
  }
  view.unitDiagonal = parameter.unitDiagonal;
  if (parameter.unitDiagonal) (parameter.triangle == Band::makeUpper() ? view.stored.below : view.stored.above) = -1;
  return view;
}

}  // namespace blascope
