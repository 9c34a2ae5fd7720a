#include "engine/analysis/diagnose/diagnosis.h"

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/finding_ranking.h"
#include "engine/analysis/diagnose/formula_variants.h"
#include "engine/analysis/diagnose/kernel_diagnosis.h"
#include "engine/analysis/diagnose/layout_hypotheses.h"
#include "engine/analysis/diagnose/sequence.h"
#include "engine/analysis/diagnose/warnings.h"
#include "engine/analysis/diagnose/weak_test.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

std::string formatHeadline(const CheckResult& outcome, const Diagnosis& diagnosis) {
  if (diagnosis.findings.empty()) return outcome.summary;
  const Finding& first = diagnosis.findings[0];
  if (first.kind == FindingKind::weakTest)
    return formatMessage(first) + (outcome.kernel ? outcome.kernel->formatSkippedChecks() : "");
  const bool needsFixSummary = diagnosis.fix && !(first.includesFix && diagnosis.fix->hasOneChangePerCall);
  return fmt::format("{} {}{}", outcome.summary, formatMessage(first),
                     needsFixSummary ? " " + diagnosis.fix->summary : "");
}

}  // namespace

Diagnosis diagnose(const CheckResult& outcome, const Checker& checker, const TaskContext& task) {
  task.beginStage("Diagnosing");
  const bool hasCode = outcome.resolved->referenceOnlyReason.empty();
  if (!hasCode && !outcome.comparesObserved) return {.headline = outcome.summary};
  Diagnosis diagnosis;
  Checker auxiliaryChecker = checker.cloneWithCache();
  CandidateEvaluator evaluator(task);
  if (explainSequence(outcome, auxiliaryChecker, evaluator, diagnosis) ||
      explainGeluForm(outcome, auxiliaryChecker, diagnosis, task))
    diagnosis.noFixReason = "No fix is offered, since the formula may be what needs to change.";
  else if (outcome.kernel && !outcome.comparesObserved)
    explainKernel(outcome, auxiliaryChecker, diagnosis, task);
  else if (outcome.verdict == Verdict::match)
    diagnosis.roundingNote = formatRoundingNote(outcome),
    explainWeakLibraryTest(outcome, auxiliaryChecker, evaluator, diagnosis);
  else if (outcome.comparesObserved)
    diagnosis.noFixReason = hasCode ? "The case has no code to fix. The call shown is correct for this storage."
                                    : "The case has no code to fix.";
  else
    explainMismatch(outcome, auxiliaryChecker, evaluator, diagnosis);
  explainObserved(outcome, evaluator, diagnosis);
  for (const Finding& note : collectWarnings(outcome))
    if (outcome.verdict != Verdict::inaccurate || note.kind != diagnosis.findings[0].kind)
      diagnosis.findings.push_back(note);
  diagnosis.headline = formatHeadline(outcome, diagnosis);
  return diagnosis;
}

Case applyFix(const Case& source, const Fix& fix) {
  if (!trimWhitespace(source.code).empty()) return fix.repaired;
  Case derivedCase = fix.repaired;
  derivedCase.code.clear();
  std::erase_if(derivedCase.operands,
                [&](const Operand& operand) { return source.findOperand(operand.name) == nullptr; });
  try {
    resolveCase(derivedCase);
    return derivedCase;
  } catch (const InputError&) {
    return fix.repaired;
  }
}

}  // namespace blascope
