#pragma once

#include "engine/analysis/check/check_result.h"

namespace blascope {

/// True if every fault in `outcome` could follow from an assumed formula or layout alone: the code may work
/// on blocks of its operands, or be a kernel with any formula. findInterpretations() enumerates neither.
bool mayFollowFromAssumptions(const CheckResult& outcome);

}  // namespace blascope
