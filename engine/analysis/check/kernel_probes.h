#pragma once

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/check/tolerance.h"

namespace blascope {

/// The worst-case rounding error of a kernel for `assignment`. It is not yet bound to a formula.
Tolerance computeKernelTolerance(const ResolvedCase& resolved, const Assignment& assignment,
                                 const KernelTraits& kernel);

/// The same for observed values of unknown code, which may compute in the narrowest type of the operands.
Tolerance computeUnknownCodeTolerance(const ResolvedCase& resolved, const Assignment& assignment);

/// The typical rounding error, for a kernel that has already failed a probe.
Tolerance computeTypicalTolerance(ElementType output, std::shared_ptr<const Magnitude> magnitude);

/// A kernel has no CPU model, and the worst-case bound can mask a missing term. So it is also run on small integers,
/// whose sums are exact in any order, and on sparse fractions that use every mantissa bit. A formula with
/// a smooth function or a quotient is run on random values near 1 instead, where nothing overflows.
std::optional<FailedProbe> probeKernel(const ResolvedCase& resolved, const RunRequest& request,
                                       const KernelTraits& kernel, Device& device, const TaskContext& task);

}  // namespace blascope
