#pragma once

#include "engine/math/compare/comparison.h"

// The one decision of whether a result passes.
namespace blascope {

/// Runs compareElements(), then tests the array as a whole, and sets `isMatch`. A systematic error fails even within
/// the bounds. A solve with a small residual, or the index of a near-tie, passes even outside them.
void compareArrays(Comparison& comparison, CompareRules rules, const TaskContext& task);

/// Compares `result` with the value of `formula`. `tolerance` is not yet bound. A failure has a mismatched element.
Comparison compareWithFormula(const Formula& formula, const std::vector<Matrix>& inputs, const Matrix& result,
                              Tolerance tolerance, const TaskContext& task);

/// The same for one element of every tile. `formula` has no solve or index reduction. Sets only `elementCount`,
/// `mismatchCount`, `excessError` and `isMatch`.
Comparison compareSampledElements(const Formula& formula, const std::vector<Matrix>& inputs, const Matrix& result,
                                  Tolerance tolerance, const TaskContext& task);

}  // namespace blascope
