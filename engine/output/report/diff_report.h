#pragma once

#include <string>

#include "engine/analysis/diff/tensor_set_diff.h"

namespace blascope {

std::string formatDiffAsText(const TensorSetDiff& diff);
std::string formatDiffAsJson(const TensorSetDiff& diff);
/// For a forum post or a pull request. It names no files.
std::string formatDiffAsMarkdown(const TensorSetDiff& diff);

/// "Compared 4×8 bf16 against f32. The error is 2.5e-4 of the norm, and at most 0.1 in an element."
std::string formatErrorSummary(const TensorDiff& diff);
/// "It would pass with atol=0.0012, or with rtol=0.31." Empty for equal tensors and for different shapes.
std::string formatPassingTolerance(const TensorDiff& diff);

}  // namespace blascope
