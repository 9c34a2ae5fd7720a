#pragma once

#include "engine/analysis/check/check_result.h"

namespace blascope {

/// Sets `verdict` and `summary` from the other fields of `outcome`.
void assignVerdict(CheckResult& outcome);

}  // namespace blascope
