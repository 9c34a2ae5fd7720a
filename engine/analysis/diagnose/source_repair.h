#pragma once

#include "engine/analysis/diagnose/kernel_dataflow.h"
#include "engine/analysis/diagnose/kernel_repair.h"

namespace blascope {

/// Searches for a small edit of the kernel's source, within limits on the work that do not depend on time. Candidates
/// run on the simulator, and the one that is returned has also matched on `checker`'s device. Throws Cancelled.
std::optional<KernelRepair> repairKernelSource(const CheckResult& outcome, const KernelOutline& outline,
                                               const std::optional<InputComparison>& inputs, Checker& checker,
                                               const TaskContext& task);

}  // namespace blascope
