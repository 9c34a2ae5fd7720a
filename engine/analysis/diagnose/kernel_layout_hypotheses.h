#pragma once

#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

/// Searches for strides, an order or a factor under which the expected formula reproduces the kernel's result.
std::vector<Finding> findKernelLayoutErrors(const CheckResult& outcome, const TaskContext& task);

/// The pattern, if any, of the error in the elements that the kernel wrote without a race.
std::vector<Finding> findKernelResultPattern(const CheckResult& outcome, const TaskContext& task);

/// The extents and strides of the operands, which a kernel may have confused.
std::vector<Index> listExtentsAndStrides(const ResolvedCase& resolved);

}  // namespace blascope
