#include "engine/api/analyze_case.h"

#include "engine/analysis/benchmark/layout_note.h"
#include "engine/analysis/diagnose/assessment.h"

namespace blascope {

CaseAnalysis analyzeCase(Checker& checker, ResolvedCasePtr resolved, const AnalysisOptions& options,
                         const TaskContext& task) {
  const CheckOptions checkOptions{.uninitializedFill = options.uninitializedFill,
                                  .onProvisionalResult = options.onResult,
                                  .getVisibleRegion = options.getVisibleRegion};
  CaseAnalysis analysis{assessCase(checker, std::move(resolved), task, checkOptions)};
  if (options.onResult) options.onResult(analysis.outcome);
  if (!options.shouldDiagnose) return analysis;
  analysis.diagnosis = diagnoseAssessment(*analysis.outcome, checker, task);
  if (const auto note = findLayoutWarning(*analysis.outcome, checker.getDevice(), task))
    analysis.diagnosis.findings.push_back(*note);
  return analysis;
}

}  // namespace blascope
