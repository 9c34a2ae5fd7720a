#include "engine/core/matrix_io/named_tensor.h"

#include "engine/core/base/error.h"
#include "engine/core/matrix/transfer.h"
#include "engine/core/matrix_io/size_limits.h"

namespace blascope {
namespace {

ElementType selectWiderType(TensorType type) {
  switch (type) {
    case TensorType::boolean: return ElementType::i8;
    case TensorType::u32: return ElementType::i64;
    case TensorType::u64: return ElementType::f64;
    case TensorType::cf16: return ElementType::cf32;
    default: return isInteger(type) ? ElementType::i32 : ElementType::f32;
  }
}

Matrix widenTensor(const Tensor& tensor) {
  const ElementType type = selectWiderType(tensor.getType());
  const Shape shape = validateShape(tensor.getShape(), getElementSize(type));
  const Tensor components = tensor.viewAsReal();
  const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(type));
  const Index count = components.getElementCount();
  const View column = View::makeContiguous(getTraits(type).component, {1, count, 1});
  std::array<double, 4096> scratch;
  for (Index start = 0; start < count; start += std::ssize(scratch)) {
    const auto values =
        components.readValues(start, std::span<double>(scratch).first(std::min(std::ssize(scratch), count - start)));
    scatterTile(values.data(), column, {0, start, 0, std::ssize(values), 1}, buffer->getBytes());
  }
  return {buffer, View::makeContiguous(type, shape, Order::row)};
}

Matrix viewAsMatrix(const Tensor& tensor, ElementType type) {
  View view = View::makeContiguous(type, validateShape(tensor.getShape(), 0), Order::row);
  view.origin = tensor.getData() - tensor.getBuffer()->data();
  if (tensor.isContiguous()) return {tensor.getBuffer(), view};
  const Shape strides = makeShape(tensor.getStrides());
  if (view.shape.batch > 1) view.batchStride = strides.batch;
  view.rowStride = strides.rows;
  view.colStride = strides.cols;
  return {tensor.getBuffer(), view};
}

}  // namespace

Index validateTensorShape(const Extents& shape, TensorType type) {
  requireDimensionCount(shape, maxTensorRank);
  requireArrayMemory(shape, getElementSize(type));
  return computeElementCount(shape) * getElementSize(type);
}

NamedMatrix convertToMatrix(NamedTensor array, std::string name) {
  const Tensor& tensor = array.tensor;
  const std::optional<ElementType> type = findElementTypeByName(getName(tensor.getType()));
  if (!type) array.notes.insert(array.notes.begin(), fmt::format("converted from {}", getName(tensor.getType())));
  NamedMatrix result{std::move(name), tensor.getRank(), type ? viewAsMatrix(tensor, *type) : widenTensor(tensor)};
  result.summary = formatArraySummary(result, array.source, array.notes);
  return result;
}

}  // namespace blascope
