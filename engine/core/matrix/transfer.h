#pragma once

#include <span>

#include "engine/core/matrix/matrix.h"

// Copies elements between any view and a tile: a contiguous column-major array of double or Complex.
namespace blascope {

/// If `T` is double, the imaginary part is discarded.
template <class T, class Value>
T convertValue(Value value) {
  if constexpr (std::is_same_v<T, double>)
    return std::real(value);
  else
    return value;
}

/// If `T` is double, imaginary parts are discarded.
template <class T>
void gatherTile(const Matrix& matrix, const Rect& rect, T* tile);

/// Rounds to the view's type. Skips elements that `view` does not store or that lie outside `memory`.
template <class T>
void scatterTile(const T* tile, const View& view, const Rect& rect, std::span<std::byte> memory);

}  // namespace blascope
