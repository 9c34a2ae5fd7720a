#include "engine/core/tensor/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/core/matrix/number.h"
#include "engine/core/tensor/tensor_decoding.h"

namespace blascope {
namespace {

template <class Integer>
std::string formatStoredInteger(const std::byte* address) {
  Integer value;
  std::memcpy(&value, address, sizeof value);
  return std::to_string(value);
}

}  // namespace

Index computeElementCount(std::span<const Index> shape) {
  return std::ranges::fold_left(shape, Index{1}, std::multiplies());
}

Extents computeRowMajorStrides(std::span<const Index> shape) {
  Extents strides(shape.size(), 1);
  for (Index axis = std::ssize(shape) - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Extents unravelIndex(Index flatIndex, std::span<const Index> shape) {
  Extents index(shape.size());
  for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    index[axis] = flatIndex % shape[axis];
    flatIndex /= shape[axis];
  }
  return index;
}

std::string formatExtents(std::span<const Index> shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "×"));
}

Tensor::Tensor(TensorType type, Extents shape, Extents strides, const std::byte* data, ConstHostBufferPtr buffer)
    : type_(type),
      shape_(std::move(shape)),
      strides_(strides.empty() ? computeRowMajorStrides(shape_) : std::move(strides)),
      data_(data),
      buffer_(std::move(buffer)),
      elementCount_(computeElementCount(shape_)),
      load_(getValueLoader(type)) {
  const Extents rowMajorStrides = computeRowMajorStrides(shape_);
  for (int axis = 0; axis < getRank(); ++axis)
    isContiguous_ &= shape_[axis] == 1 || strides_[axis] == rowMajorStrides[axis];
}

Tensor Tensor::fromMatrix(const Matrix& matrix, int rank) {
  const View& view = matrix.view;
  const auto type = static_cast<TensorType>(
      std::ranges::find(tensorTypeTraits, getName(view.type), &TensorTypeTraits::name) - tensorTypeTraits.begin());
  Extents shape = getExtents(view.shape, rank);
  if (matrix.bytes && view.isFullyStored() && view.packing == Packing::none && !view.conjugated &&
      view.getExtent().isWithin({0, matrix.bytes->size()}))
    return {type, std::move(shape), getExtents({view.batchStride, view.rowStride, view.colStride}, rank),
            matrix.bytes->data() + view.origin, matrix.bytes};
  const auto copy = HostBuffer::allocate(view.shape.getElementCount() * getElementSize(type));
  std::byte* address = copy->data();
  forEachElement(view.shape, [&](const ElementIndex& element) {
    storeElement(view.type, matrix.at(element), address);
    address += getElementSize(type);
  });
  return {type, std::move(shape), {}, copy->data(), copy};
}

Tensor Tensor::makeView(TensorType type, Extents shape, Extents strides) const {
  return {type, std::move(shape), std::move(strides), data_, buffer_};
}

Tensor Tensor::viewAsReal() const {
  if (!isComplex(type_)) return *this;
  Extents shape = shape_, strides = strides_;
  for (Index& stride : strides) stride *= 2;
  shape.push_back(2);
  strides.push_back(1);
  return makeView(getTraits(type_).component, std::move(shape), std::move(strides));
}

Index Tensor::computeOffset(Index flatIndex) const {
  Index offset = 0;
  for (int axis = getRank() - 1; axis > 0; --axis) {
    offset += flatIndex % shape_[axis] * strides_[axis];
    flatIndex /= shape_[axis];
  }
  return offset + flatIndex * strides_[0];
}

template <class Real>
std::span<const Real> Tensor::readValues(Index flatIndex, std::span<Real> scratch) const {
  constexpr TensorType nativeType = std::is_same_v<Real, float> ? TensorType::f32 : TensorType::f64;
  if (isContiguous_ && type_ == nativeType && reinterpret_cast<std::uintptr_t>(data_) % alignof(Real) == 0)
    return {reinterpret_cast<const Real*>(data_) + flatIndex, scratch.size()};
  const Index runLength = isContiguous_ ? elementCount_ : shape_.back();
  for (std::span<Real> remaining = scratch; !remaining.empty();) {
    const Index count = std::min(std::ssize(remaining), runLength - flatIndex % runLength);
    decodeValues(type_, getAddress(flatIndex), isContiguous_ ? 1 : strides_.back(), remaining.first(count));
    remaining = remaining.subspan(count);
    flatIndex += count;
  }
  return scratch;
}

template std::span<const float> Tensor::readValues(Index, std::span<float>) const;
template std::span<const double> Tensor::readValues(Index, std::span<double>) const;

std::string Tensor::formatValue(Index flatIndex) const {
  if (type_ == TensorType::i64) return formatStoredInteger<std::int64_t>(getAddress(flatIndex));
  if (type_ == TensorType::u64) return formatStoredInteger<std::uint64_t>(getAddress(flatIndex));
  const double value = getValue(flatIndex);
  if (std::isnan(value)) return "nan";
  if (getElementSize(type_) >= 4 && getTraits(type_).component == TensorType::f32)
    return fmt::format("{}", static_cast<float>(value));
  return isInteger(type_) || getElementSize(type_) >= 8 ? fmt::format("{}", value) : fmt::format("{:.5g}", value);
}

}  // namespace blascope
