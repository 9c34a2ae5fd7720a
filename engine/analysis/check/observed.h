#pragma once

#include "engine/analysis/check/tolerance.h"

namespace blascope {

/// The observed values, with the shape and the stored triangle of `view`.
Matrix makeObservedMatrix(const Values& observed, const View& view);

/// The rounding error that printing may have added to `observed`.
Tolerance computePrintTolerance(const Values& observed);

/// True if observed values outside `tolerance` could result from the expected formula at lower precision or with
/// worst-case rounding.
bool resemblesRounding(const Comparison& output, Tolerance tolerance, const TaskContext& task);

}  // namespace blascope
