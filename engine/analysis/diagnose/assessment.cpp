#include "engine/analysis/diagnose/assessment.h"

#include <algorithm>

#include "engine/analysis/diagnose/fault_certainty.h"
#include "engine/analysis/diagnose/hazard_findings.h"
#include "engine/core/base/text.h"
#include "engine/model/case/assumptions.h"

namespace blascope {
namespace {

struct HostFinding {
  Verdict verdict;
  Finding finding;
};

/// The failed copies and host faults, with the verdict that each implies.
std::vector<HostFinding> listHostFindings(const ResolvedCase& resolved) {
  constexpr std::array<std::pair<Verdict, FindingKind>, hostFaultNames.size()> classifications{
      {{Verdict::rejected, FindingKind::copy},
       {Verdict::undefined, FindingKind::copy},
       {Verdict::undefined, FindingKind::lifetime},
       {Verdict::rejected, FindingKind::routine},
       {Verdict::undefined, FindingKind::routine},
       {Verdict::mismatch, FindingKind::leadingDimension}}};
  std::vector<HostFinding> findings;
  for (int index = 0; index < std::ssize(resolved.operands); ++index)
    for (const bool isUpload : {true, false})
      if (const ResolvedOperand& operand = resolved.operands[index];
          (isUpload ? operand.failedUploadBytes : operand.failedDownloadBytes) > 0)
        findings.push_back({Verdict::rejected, makeShortCopyFinding(resolved, index, isUpload)});
  for (const HostFault& fault : resolved.source.hostFaults) {
    const auto [verdict, kind] = classifications.at(std::to_underlying(fault.kind));
    findings.push_back({verdict, {.kind = kind, .message = fault.message, .lines = {fault.line}}});
  }
  return findings;
}

std::string formatConsistentSummary(const Case& source, const std::vector<Interpretation>& interpretations) {
  std::string summary = fmt::format("No fault was found, but this is assumed: {}.", describeAssumptions(source));
  std::vector<std::string> descriptions;
  for (const Interpretation& interpretation : interpretations)
    if (!interpretation.computedFormula.empty()) descriptions.push_back(formatInterpretation(interpretation));
  if (descriptions.empty()) return summary;
  return fmt::format("{} The code computes{}{}.", summary, interpretations[0].label.empty() ? " " : ", ",
                     joinStrings(descriptions, "; "));
}

/// Sets the verdict to `consistent` unless the fault occurs for every plausible choice of the assumed values.
void applyAssumptions(CheckResult& outcome, std::vector<Interpretation>& interpretations, const Checker& checker,
                      const TaskContext& task) {
  const ResolvedCase& resolved = *outcome.resolved;
  if (resolved.source.assumed.empty() || outcome.verdict == Verdict::rejected || outcome.verdict == Verdict::inaccurate)
    return;
  std::vector<Interpretation> candidates = findInterpretations(outcome, checker, task);
  const bool hasFault = isFault(outcome.verdict);
  if (hasFault && std::ranges::all_of(candidates, &Interpretation::hasFault) && !mayFollowFromAssumptions(outcome))
    return;
  const Case asWritten = resolved.toExplicitCase();
  const bool isCovered = hasFault ? std::ranges::contains(candidates, asWritten, &Interpretation::confirmed)
                                  : !std::ranges::all_of(candidates, &Interpretation::hasFault);
  const std::string skippedChecks = outcome.verdict == Verdict::consistent ? " " + outcome.summary : "";
  if (!isCovered)
    candidates.push_back(
        {"as assumed", hasFault ? "" : std::string(trimWhitespace(asWritten.mean)), hasFault, asWritten});
  outcome.verdict = Verdict::consistent;
  outcome.summary = formatConsistentSummary(resolved.source, candidates) + skippedChecks;
  const auto isHostCode = [](const std::string& entry) { return entry == assumedHostCode; };
  if (!std::ranges::all_of(resolved.source.assumed, isHostCode)) interpretations = std::move(candidates);
}

/// A fix of the case does not cover host code, so this adds findings for the host lines to correct.
void addHostFindings(const CheckResult& outcome, Diagnosis& diagnosis) {
  const ResolvedCase& resolved = *outcome.resolved;
  std::vector<Finding> findings;
  for (const HostFinding& hostFinding : listHostFindings(resolved))
    if (!containsFault(diagnosis.findings, hostFinding.finding)) findings.push_back(hostFinding.finding);
  const auto firstNote =
      std::ranges::find_if(diagnosis.findings, [](const Finding& finding) { return isNote(finding.kind); });
  if (firstNote == diagnosis.findings.begin()) {
    diagnosis.fix.reset();
    diagnosis.failingCase.reset();
    diagnosis.noFixReason = "The fix belongs in the host code.";
  }
  // An undersized allocation causes a failed copy, and a call in a kernel is explained by its effect.
  const bool isRootCause = std::ranges::any_of(
      resolved.source.hostFaults, [](const HostFault& fault) { return fault.kind != HostFault::Kind::deviceCall; });
  diagnosis.findings.insert_range(isRootCause ? diagnosis.findings.begin() : firstNote, findings);
  if (!diagnosis.fix) return;
  for (const HostFault& fault : std::exchange(diagnosis.fix->repaired.hostFaults, {}))
    diagnosis.fix->storageChanges.push_back(fmt::format("Also correct line {} of the source.", fault.line));
}

}  // namespace

CheckResultPtr assessCase(Checker& checker, ResolvedCasePtr resolved, const TaskContext& task,
                          const CheckOptions& options) {
  const std::vector<HostFinding> hostFindings = listHostFindings(*resolved);
  CheckResultPtr asWritten = checker.check(std::move(resolved), task, options);
  if (asWritten->resolved->source.assumed.empty() && hostFindings.empty()) return asWritten;
  auto outcome = std::make_shared<CheckResult>(*asWritten);
  auto assumptions = std::make_shared<OpenAssumptions>(asWritten);
  applyAssumptions(*outcome, assumptions->interpretations, checker, task);
  assumptions->isFaultConditional = isFault(asWritten->verdict) && !isFault(outcome->verdict);
  for (const HostFinding& hostFinding : hostFindings) {
    assumptions->interpretations.clear();
    if (hostFinding.verdict >= outcome->verdict) continue;
    outcome->verdict = hostFinding.verdict;
    outcome->summary =
        hostFinding.verdict == Verdict::rejected ? "CUDA rejects the host code." : "The host code has a fault.";
  }
  outcome->assumptions = std::move(assumptions);
  return outcome;
}

Diagnosis diagnoseAssessment(const CheckResult& outcome, const Checker& checker, const TaskContext& task) {
  if (!outcome.assumptions) return diagnose(outcome, checker, task);
  const CheckResult& asWritten = *outcome.assumptions->asWritten;
  Diagnosis diagnosis = diagnose(asWritten, checker, task);
  if (outcome.assumptions->isFaultConditional)
    diagnosis = {.conditionalFault = fmt::format("If {} is expected, on the assumed layout: {}",
                                                 trimWhitespace(outcome.resolved->source.mean), diagnosis.headline)};
  if (!listHostFindings(*outcome.resolved).empty()) addHostFindings(outcome, diagnosis);
  if (outcome.verdict == asWritten.verdict && isFault(outcome.verdict) && outcome.resolved->source.hostFaults.empty())
    return diagnosis;
  diagnosis.headline = outcome.summary;
  if (!diagnosis.findings.empty() && (isFault(outcome.verdict) || diagnosis.findings[0].kind == FindingKind::weakTest))
    diagnosis.headline += " " + formatMessage(diagnosis.findings[0]);
  return diagnosis;
}

}  // namespace blascope
