#include "engine/core/matrix/matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "engine/core/matrix/number.h"

namespace blascope {

Complex Matrix::at(const ElementIndex& element) const {
  ElementIndex source = element;
  bool conjugate = view.conjugated;
  if (!view.isStored(element.row, element.col)) {
    if (view.unitDiagonal && element.row == element.col) return 1;
    if (view.mirror == Mirror::none || !view.isStored(element.col, element.row)) return 0;
    std::swap(source.row, source.col);
    conjugate ^= view.mirror == Mirror::hermitian;
  }
  const Index address = view.getAddress(source);
  if (!bytes || address < 0 || address + getElementSize(view.type) > bytes->size())
    return std::numeric_limits<double>::quiet_NaN();
  const Complex value = loadElement(view.type, bytes->data() + address);
  if (view.mirror == Mirror::hermitian && element.row == element.col) return value.real();
  return conjugate ? std::conj(value) : value;
}

Matrix Matrix::fromValues(Shape shape, const std::vector<Complex>& values) {
  const bool complex = std::ranges::any_of(values, [](Complex value) { return value.imag() != 0; });
  const ElementType type = complex ? ElementType::cf64 : ElementType::f64;
  const auto buffer = HostBuffer::allocate(std::ssize(values) * getElementSize(type));
  for (Index i = 0; i < std::ssize(values); ++i)
    storeElement(type, values[i], buffer->data() + i * getElementSize(type));
  return {buffer, View::makeContiguous(type, shape, Order::row)};
}

Shape makeShape(const std::vector<Index>& extents) {
  switch (extents.size()) {
    case 0: return {};
    case 1: return {1, extents[0], 1};
    case 2: return {1, extents[0], extents[1]};
    default: return {extents[0], extents[1], extents[2]};
  }
}

std::vector<Index> getExtents(const Shape& shape, int rank) {
  switch (rank) {
    case 0: return {};
    case 1: return {shape.rows};
    case 2: return {shape.rows, shape.cols};
    default: return {shape.batch, shape.rows, shape.cols};
  }
}

std::string formatShape(const Shape& shape) {
  const std::string dimensions = fmt::format("{}×{}", shape.rows, shape.cols);
  return shape.batch == 1 ? dimensions : fmt::format("{} of {}", shape.batch, dimensions);
}

std::string formatElement(std::string_view name, int rank, const ElementIndex& element) {
  switch (rank) {
    case 0: return std::string(name);
    case 1: return fmt::format("{}[{}]", name, element.row);
    case 2: return fmt::format("{}[{},{}]", name, element.row, element.col);
    default: return fmt::format("{}[{},{},{}]", name, element.batchIndex, element.row, element.col);
  }
}

}  // namespace blascope
