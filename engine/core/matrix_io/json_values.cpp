#include "engine/core/matrix_io/json_values.h"

#include <fmt/core.h>

#include "engine/core/matrix/number.h"
#include "engine/core/matrix_io/nested_text.h"

namespace blascope {
namespace {

std::string formatJsonComponent(double component) {
  return std::isinf(component) ? fmt::format("\"{}\"", component) : fmt::format("{}", component);
}

}  // namespace

std::string formatValuesAsJson(const Matrix& matrix, int rank, const std::function<bool(const ElementIndex&)>& isNull) {
  return formatNestedList(matrix.getShape(), rank, {}, [&](const ElementIndex& element) -> std::string {
    const Complex value = matrix.at(element);
    if (isNan(value) || (isNull && isNull(element))) return "null";
    if (!isComplex(matrix.view.type)) return formatJsonComponent(value.real());
    return fmt::format("[{}, {}]", formatJsonComponent(value.real()), formatJsonComponent(value.imag()));
  });
}

}  // namespace blascope
