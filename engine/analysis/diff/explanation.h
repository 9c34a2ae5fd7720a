#pragma once

#include "engine/analysis/diff/pattern.h"
#include "engine/analysis/diff/scan.h"

namespace blascope {

/// Scans under the rounding of the stored types and `extra`.
DiffScan scanWithRounding(const Tensor& actual, const Tensor& expected, const ExtraRounding& extra,
                          const TaskContext& task);

/// The findings for a `scan` from scanWithRounding() that is no match, the cause first. There is at least one.
std::vector<Pattern> explainDifference(const DiffScan& scan, const ExtraRounding& extra, const TaskContext& task);

}  // namespace blascope
