#pragma once

#include <functional>
#include <string>

#include "engine/core/matrix/matrix.h"

namespace blascope {

/// Formats the exact values as JSON, nested row-major to depth `rank`. A value of a complex type is `[re, im]`,
/// infinities are "inf" and "-inf", and NaN and the elements for which `isNull` is true are null.
std::string formatValuesAsJson(const Matrix& matrix, int rank,
                               const std::function<bool(const ElementIndex&)>& isNull = {});

}  // namespace blascope
