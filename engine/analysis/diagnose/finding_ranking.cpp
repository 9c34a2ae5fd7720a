#include "engine/analysis/diagnose/finding_ranking.h"

#include <algorithm>

#include "engine/analysis/check/tolerance.h"
#include "engine/analysis/diagnose/finding_list.h"
#include "engine/analysis/diagnose/fix_summary.h"
#include "engine/analysis/diagnose/hazard_findings.h"
#include "engine/analysis/diagnose/misplaced_arguments.h"
#include "engine/analysis/diagnose/order.h"
#include "engine/analysis/diagnose/root_causes.h"
#include "engine/analysis/diagnose/warnings.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

using Findings = std::vector<Finding>;

Findings findUninitializedInputs(const ResolvedCase& resolved) {
  Findings findings;
  for (const Assignment& assignment : getSpecificationToCompute(resolved))
    for (int index = 0; index < std::ssize(resolved.operands); ++index)
      if (const ResolvedOperand& operand = resolved.operands[index];
          operand.isReadBySpecification && !operand.isInitialized && !operand.view.shape.empty() &&
          containsSymbol(assignment.value, index))
        findings.push_back(makeFinding(
            FindingKind::unset, index,
            fmt::format("{} reads {}, which is uninitialized.", trimWhitespace(resolved.source.mean), operand.name)));
  return findings;
}

std::optional<Finding> findOneBasedIndex(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  if (resolved.program.sites.empty() || !resolved.program.sites.back().getFamily().hasParam(Param::result))
    return std::nullopt;
  for (const Comparison& output : outcome.outputs)
    if (isInteger(output.result.view.type) && output.elementCount == 1 &&
        output.result.at({}) == output.reference.at({}) + 1.0)
      return makeFinding(
          FindingKind::offset, output.operand,
          fmt::format("{} counts from 1, as Fortran does: subtract 1 from {} before using it as an index.",
                      resolved.program.sites.back().variant.routine->name, resolved.names[output.operand]));
  return std::nullopt;
}

/// Used when neither a repair nor the access analysis identifies the error.
Finding makeFallbackFinding(const CheckResult& outcome, const std::string& computedFormula) {
  if (outcome.status == Status::timeout || !outcome.fault.empty())
    return {FindingKind::routine,
            FindingText::fromClause("the access analysis found no error, but on this GPU the run failed: {}.",
                                    outcome.fault)};
  if (const auto rejection = outcome.trace->rejection ? makeRejectionFinding(outcome) : std::nullopt) return *rejection;
  return findOneBasedIndex(outcome).value_or(Finding{
      FindingKind::routine, FindingText::fromClause("the code computes {}, not {}.",
                                                    computedFormula.empty() ? "something else" : computedFormula,
                                                    trimWhitespace(outcome.resolved->source.mean))});
}

/// Merges the library's rejection into the finding that explains it directly, or else appends it.
void addRejection(Finding rejection, Status status, FindingList& list) {
  if (list.findings.empty() || (rejection.arguments.empty() && list.findings[0].kind != rejection.kind))
    return list.add({rejection});
  if (std::ranges::contains(list.findings, Finding::Role::rejectionCause, &Finding::role)) return;
  Finding& first = list.findings[0];
  // cublasLt supports a transpose flag or not, depending on the layout's order.
  const bool isUnsupportedOrder =
      status == Status::notSupported && first.kind == FindingKind::order && rejection.kind == FindingKind::transpose;
  const bool isOrderAttribute =
      first.arguments.size() == 1 && getParamKind(first.arguments[0].param) == ParamKind::order;
  const bool isDirectCause = first.kind == FindingKind::dimension || isUnsupportedOrder ||
                             (first.kind == rejection.kind && first.kind != FindingKind::type);
  if (!isDirectCause) {
    rejection.role = Finding::Role::rejection;
    return list.add({rejection});
  }
  if (isUnsupportedOrder && !isOrderAttribute) first.kind = rejection.kind;
  first.role = Finding::Role::rejectionCause;
  first.preamble = formatMessage(rejection);
  first.arguments.append_range(rejection.arguments);
}

bool changesLayout(const StorageEdit& edit) {
  return edit.cause.kind <= FindingKind::triangle || edit.cause.kind == FindingKind::alignment;
}

/// The causes in the code, without the changes that only follow from a root cause.
Findings findCodeCauses(const CheckResult& outcome, const Repair& repair, bool hasOrderError,
                        const std::string& computedFormula) {
  if (!outcome.resolved->program.overflows.empty()) return {};
  Findings causes = findRootCauses(outcome, repair, computedFormula);
  std::erase_if(causes, [&](const Finding& cause) {
    const bool followsStorage = std::ranges::any_of(repair.storage, [&](const StorageEdit& edit) {
      return changesLayout(edit) && (edit.operand == cause.operand || edit.cause.kind == FindingKind::order);
    });
    const bool describesLayout = cause.kind <= FindingKind::triangle || cause.kind == FindingKind::routine;
    return (hasOrderError && describesLayout) ||
           (followsStorage && (describesLayout || cause.kind == FindingKind::offset));
  });
  return causes;
}

Findings rankRootCauses(const CheckResult& outcome, const Repair* repair, CandidateEvaluator& evaluator,
                        std::string& computedFormula) {
  const ResolvedCase& resolved = *outcome.resolved;
  const auto orderError =
      resolved.program.overflows.empty() ? findOrderError(outcome, repair, evaluator) : std::nullopt;
  Findings causes =
      repair != nullptr ? findCodeCauses(outcome, *repair, orderError.has_value(), computedFormula) : Findings();
  if (computedFormula.empty() && orderError && !orderError->accessDescription.empty() &&
      outcome.status == Status::success)
    computedFormula =
        fmt::format("{}, but with {}", trimWhitespace(resolved.source.mean), orderError->accessDescription);

  Findings primaryFindings = listPrimaryFindings(outcome);
  std::vector<StorageEdit> storage = repair != nullptr ? repair->storage : listRequiredEdits(outcome);
  if (repair != nullptr && repair->code.routine) {
    const Routine& actualRoutine = *resolved.program.sites[repair->code.site].variant.routine;
    const Routine& expectedRoutine = *repair->code.routine->routine;
    const auto isRoutine = [](const Finding& finding) { return finding.kind == FindingKind::routine; };
    // Another routine of the same type needs other operand types only because it is a different operation.
    if (actualRoutine.type == expectedRoutine.type && actualRoutine.family->params == expectedRoutine.family->params &&
        std::ranges::any_of(causes, isRoutine))
      std::erase_if(primaryFindings, [](const Finding& finding) { return finding.kind == FindingKind::type; });
    // A strided routine avoids an incorrect array of pointers, which is still the root cause.
    if (const std::vector<StorageEdit> pointerEdits = listPointerArrayEdits(outcome);
        !pointerEdits.empty() && expectedRoutine.family->batching != Batching::pointers) {
      storage.append_range(pointerEdits);
      std::erase_if(causes, isRoutine);
    }
    if (actualRoutine.family->batching == Batching::pointers && outcome.trace->status == Status::crash &&
        actualRoutine.family->params != expectedRoutine.family->params)
      std::erase_if(causes, isRoutine);
  }
  if (repair != nullptr) removePointerSymptoms(resolved, *repair, primaryFindings);
  // A scalar that is read as an incorrect type may still hold the correct value.
  std::erase_if(causes, [&](const Finding& cause) {
    return cause.kind == FindingKind::scalar && !cause.arguments.empty() &&
           std::ranges::any_of(primaryFindings, [&](const Finding& finding) {
             return finding.kind == FindingKind::type && std::ranges::contains(finding.arguments, cause.arguments[0]);
           });
  });
  FindingList list;
  list.add(primaryFindings);
  list.add(findUninitializedInputs(resolved));
  if (orderError) list.add({orderError->finding});
  Findings storageFindings;
  for (const StorageEdit& edit : storage)
    if (!isNote(edit.cause.kind)) storageFindings.push_back(edit.cause);
  list.add(storageFindings);
  list.add(causes);
  return std::move(list.findings);
}

std::string formatNoFixReason(const CheckResult& outcome, bool isDataMissing) {
  if (isDataMissing) return "There is no fix: the data itself is missing.";
  if (outcome.verdict == Verdict::mismatch && findOneBasedIndex(outcome))
    return "No call counts from 0, so the fix belongs in the code that uses the result.";
  return "No fix was found.";
}

}  // namespace

std::optional<Repair> explainMismatch(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator,
                                      Diagnosis& diagnosis) {
  const ResolvedCase& resolved = *outcome.resolved;
  const bool isDataMissing = !findUninitializedInputs(resolved).empty();
  std::optional<Repair> repair = isDataMissing ? std::nullopt : findRepair(outcome, checker, evaluator);
  if (repair)
    diagnosis.fix = makeFix(resolved, *repair);
  else
    diagnosis.noFixReason = formatNoFixReason(outcome, isDataMissing);
  if (outcome.verdict == Verdict::inaccurate) {
    diagnosis.findings = {makeInaccuracyFinding(outcome)};
    return repair;
  }

  diagnosis.computedFormula = describeComputation(outcome);
  FindingList list;
  list.add(rankRootCauses(outcome, repair ? &*repair : nullptr, evaluator, diagnosis.computedFormula));
  if (const auto rejection = isRejection(outcome.status) ? makeRejectionFinding(outcome) : std::nullopt)
    addRejection(*rejection, outcome.status, list);
  if (repair && !list.findings.empty())
    list.addConsequence(listHazardFindings(outcome));
  else
    list.add(listHazardFindings(outcome));
  if (list.findings.empty()) list.add({makeFallbackFinding(outcome, diagnosis.computedFormula)});
  diagnosis.findings = std::move(list.findings);
  for (const StorageEdit& edit : repair ? repair->storage : std::vector<StorageEdit>())
    if (isNote(edit.cause.kind)) diagnosis.findings.push_back(edit.cause);
  return repair;
}

}  // namespace blascope
