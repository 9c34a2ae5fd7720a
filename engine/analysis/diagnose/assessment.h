#pragma once

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/diagnose/interpretations.h"

// A Checker treats every value in a case as certain. These functions account for where the values came from.
namespace blascope {

struct OpenAssumptions {
  CheckResultPtr asWritten;         ///< The result with every assumption treated as certain.
  bool isFaultConditional = false;  ///< `asWritten` has a fault that other plausible values avoid.
  /// The choices that the user can confirm. Empty unless the verdict is `consistent`.
  std::vector<Interpretation> interpretations;
};

/// Checks a case, and applies its host faults, failed copies and assumptions to the verdict.
CheckResultPtr assessCase(Checker& checker, ResolvedCasePtr resolved, const TaskContext& task = {},
                          const CheckOptions& options = {});

/// Diagnoses a result of assessCase().
Diagnosis diagnoseAssessment(const CheckResult& outcome, const Checker& checker, const TaskContext& task = {});

}  // namespace blascope
