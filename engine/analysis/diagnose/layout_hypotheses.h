#pragma once

#include "engine/analysis/diagnose/candidate_evaluator.h"
#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

/// Fills in the hypotheses that reproduce the case's observed values, within their printed precision.
void explainObserved(const CheckResult& outcome, CandidateEvaluator& evaluator, Diagnosis& diagnosis);

}  // namespace blascope
