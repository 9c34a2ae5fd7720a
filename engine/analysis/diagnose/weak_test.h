#pragma once

#include "engine/analysis/diagnose/candidate_evaluator.h"
#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

/// "Matches at m = n = 4, but mismatches at m = 2, n = 3"
std::string formatFailingSizes(const ResolvedCase& matchingCase, const ResolvedCase& failingCase);

/// Rechecks a matching case on generic data and, if its sizes are named, at tall and wide shapes. On failure, adds a
/// note, the smallest failing case, and a fix.
void explainWeakLibraryTest(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator,
                            Diagnosis& diagnosis);

}  // namespace blascope
