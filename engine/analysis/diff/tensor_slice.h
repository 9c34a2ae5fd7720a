#pragma once

#include "engine/analysis/diff/tensor_diff.h"

// Matrices cut from tensors, for drawing.
namespace blascope {

/// Two axes of a tensor vary, and the others are fixed.
struct TensorSlice {
  int rowAxis = -1, columnAxis = -1;  ///< -1 if the tensor has too few axes. A vector is one row.
  Extents index;                      ///< Its entries for the two axes are ignored.

  /// The last two axes, at `index`.
  static TensorSlice fromIndex(Extents index);
  Shape getMatrixShape(const Extents& shape) const;
  Extents getTensorIndex(const ElementIndex& element) const;
  ElementIndex getElementIndex(const Extents& tensorIndex) const;
  /// "[2, :, :]", or nothing if no axis is fixed.
  std::string formatSubscript() const;
};

/// The last two axes of expected, through the worst element if there is one.
TensorSlice getWorstSlice(const TensorDiff& diff);

/// A type that ElementType lacks is widened. `tensor` has elements.
Matrix extractSlice(const Tensor& tensor, const TensorSlice& slice, const TaskContext& task = {});

/// The slice with the statuses and tolerances of `scan`.
Comparison compareSlice(const DiffScan& scan, const TensorSlice& slice, const TaskContext& task = {});

/// A row-major image in which each pixel shows the worst element of a block. Complex values give their modulus.
struct SliceThumbnail {
  Index columnCount = 0;
  std::vector<double> expected, actual;
  std::vector<double> errorRatios;  ///< The error over the tolerance; 0 for a match.
};
SliceThumbnail computeThumbnail(const DiffScan& scan, const TensorSlice& slice, Index maxExtent);

}  // namespace blascope
