#pragma once

#include "engine/analysis/check/check_result.h"
#include "engine/analysis/diagnose/finding.h"
#include "engine/analysis/diagnose/kernel_outline.h"

namespace blascope {

/// The `type` finding for a variable that sums array elements in a loop, in a type too narrow for the result. It is a
/// cause only where the kernel's indices are known to be correct.
std::optional<Finding> findNarrowAccumulator(const CheckResult& outcome, const KernelOutline& outline);

}  // namespace blascope
