#pragma once

#include <string>
#include <vector>

#include "engine/core/base/host_buffer.h"
#include "engine/core/matrix/view.h"

namespace blascope {

/// Immutable bytes and the view that reads them. Copies share the bytes.
struct Matrix {
  ConstHostBufferPtr bytes;  ///< May be null or too short for `view`: out-of-bounds elements read as NaN.
  View view;

  const Shape& getShape() const { return view.shape; }
  Complex at(const ElementIndex& element) const;
  Matrix getTransposed() const { return {bytes, view.getTransposed()}; }

  /// `values` is in row-major order. The type is f64, or cf64 if any value has an imaginary part.
  static Matrix fromValues(Shape shape, const std::vector<Complex>& values);
  static Matrix fromNumber(Complex value) { return fromValues({}, {value}); }
};

/// Converts between a shape and the extents `[]`, `[n]`, `[rows, cols]` or `[batch, rows, cols]`.
Shape makeShape(const std::vector<Index>& extents);
std::vector<Index> getExtents(const Shape& shape, int rank);

/// "2×3", "4 of 2×3"
std::string formatShape(const Shape& shape);
/// "C[1,2]", "x[4]", "total"
std::string formatElement(std::string_view name, int rank, const ElementIndex& element);

}  // namespace blascope
