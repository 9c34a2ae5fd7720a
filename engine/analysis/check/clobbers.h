#pragma once

#include "engine/analysis/check/check_result.h"

namespace blascope {

/// The elements that `operand` stores, without those that mirror them.
View getStoredView(const ResolvedOperand& operand);

/// Adds to `outcome` the padding that the code wrote, and an output for each changed operand that the formula does not
/// assign. `resultBuffers` has each operand's bytes after the run, or null.
void findClobbers(CheckResult& outcome, const std::vector<ConstHostBufferPtr>& resultBuffers, const TaskContext& task);

}  // namespace blascope
