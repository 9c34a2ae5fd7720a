#pragma once

#include "engine/analysis/diagnose/repair.h"

namespace blascope {

/// Derives findings from the difference between the user's code and `repair`, root cause first. `computedFormula` is
/// the formula of the user's code, or empty.
std::vector<Finding> findRootCauses(const CheckResult& outcome, const Repair& repair,
                                    const std::string& computedFormula);

}  // namespace blascope
