#pragma once

#include <limits>
#include <vector>

#include "engine/core/tensor/tensor.h"

namespace blascope {

/// The typical magnitudes of a tensor's values. A sum that cancels keeps the rounding error of its terms, and its
/// neighbors are the only evidence of their size. The real components are cut into segments: one row each, unless rows
/// are very short or very long.
struct ValueScales {
  Index segmentLength = 1;
  std::vector<double> columns;  ///< By index in a segment. Positive, and no less than most columns' root mean square.
  double typical = 0;           ///< Of the whole tensor; 0 if no sampled value is finite and nonzero.
  /// Magnitudes from here up are a mask, such as -1e9 in attention scores, and count toward no scale.
  double maskLimit = std::numeric_limits<double>::max();
  bool segmentsAreRows = true;
};

/// Estimates the scales from a sample of the segments. `tensor` has elements.
ValueScales estimateValueScales(const Tensor& tensor);

}  // namespace blascope
