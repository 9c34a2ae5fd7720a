#pragma once

#include "engine/core/tensor/tensor.h"
#include "engine/frontend/program/specification/specification_check.h"

// A host array that differs from a result, and that no formula explains, may still be its CPU reference.
namespace blascope::program {

/// Unrelated arrays with the same continuous distribution have about half of this.
inline constexpr double minReferenceSimilarity = 0.5;

/// The fraction of `actual` that is at most half as far from its `expected` element as the mean of those is. 0 if
/// there are too few elements to tell.
double computeSimilarity(std::span<const Complex> actual, std::span<const Complex> expected);

/// Names the pattern in which the vector `actual`, the result of `slice` in `buffer`, differs from `expected`. The
/// verdict is `mismatch` if the program ended with a failure of its own. Empty if rounding explains the difference.
std::optional<SpecificationResult> explainDifference(const RecordedRun& recorded, const Slice& slice, Index buffer,
                                                     const Tensor& actual, const Tensor& expected,
                                                     const TaskContext& task);

}  // namespace blascope::program
