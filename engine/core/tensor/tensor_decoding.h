#pragma once

#include <cstddef>
#include <span>

#include "engine/core/tensor/tensor_type.h"

// Conversions from the bytes of each TensorType, at any alignment. A complex type gives its real part.
namespace blascope {

using ValueLoader = double (*)(const std::byte*);
ValueLoader getValueLoader(TensorType type);

/// Fills `values` from the elements that start at `source`, `stride` elements apart. `Real` is float or double.
template <class Real>
void decodeValues(TensorType type, const std::byte* source, Index stride, std::span<Real> values);

}  // namespace blascope
