#include "engine/core/matrix_io/text/printed_array.h"

#include "engine/core/matrix/number.h"
#include "engine/core/matrix_io/size_limits.h"

namespace blascope {

void PrintedArray::setValues(const std::vector<Index>& extents, const std::vector<Complex>& values) {
  const ElementType type = style.isComplex ? ElementType::cf64 : ElementType::f64;
  const Shape shape = validateShape(extents, getElementSize(type));
  const auto buffer = HostBuffer::allocate(std::ssize(values) * getElementSize(type));
  for (Index i = 0; i < std::ssize(values); ++i)
    storeElement(type, values[i], buffer->data() + i * getElementSize(type));
  matrix = {buffer, View::makeContiguous(type, shape, Order::row)};
  rank = static_cast<int>(extents.size());
}

NamedMatrix PrintedArray::toNamedMatrix(const std::string& name) const {
  NamedMatrix array{.name = name, .rank = rank, .matrix = matrix, .printedPrecision = style.getPrecision()};
  array.summary = formatArraySummary(array, source, notes);
  return array;
}

}  // namespace blascope
