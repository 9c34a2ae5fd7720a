#pragma once

#include "engine/analysis/diagnose/candidate_evaluator.h"
#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

/// If the code mismatches because it runs the `;`-separated assignments of `mean` sequentially, adds a finding that
/// suggests `then`, and returns true.
bool explainSequence(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator, Diagnosis& diagnosis);

}  // namespace blascope
