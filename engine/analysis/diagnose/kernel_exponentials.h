#pragma once

#include "engine/analysis/check/check_result.h"
#include "engine/analysis/diagnose/finding.h"

namespace blascope {

/// For a kernel with the right formula and a non-finite result: the call of exp whose argument leaves the type's range.
std::optional<Finding> findExponentOverflow(const CheckResult& outcome);

}  // namespace blascope
