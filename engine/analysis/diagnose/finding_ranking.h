#pragma once

#include "engine/analysis/diagnose/repair.h"

namespace blascope {

/// Fills in the findings, the formula and the fix, for library calls that do not match.
std::optional<Repair> explainMismatch(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator,
                                      Diagnosis& diagnosis);

}  // namespace blascope
