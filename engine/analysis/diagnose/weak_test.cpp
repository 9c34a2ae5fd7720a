#include "engine/analysis/diagnose/weak_test.h"

#include <algorithm>
#include <numeric>

#include "engine/analysis/diagnose/finding_ranking.h"
#include "engine/analysis/diagnose/fix_summary.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"

namespace blascope {
namespace {

/// Tries sizes of 2 and 3, which keep operands two-dimensional, smallest first.
ResolvedCase findSmallestFailure(const ResolvedCase& resolved, ResolvedCase knownFailure,
                                 CandidateEvaluator& evaluator) {
  const std::size_t sizeCount = getShapeSizeNames(resolved.source).size();
  const Index multiple = getSizeMultiple(resolved);
  std::multimap<Index, std::vector<Index>> candidates;
  for (unsigned pattern = 0; pattern < 1U << sizeCount; ++pattern) {
    std::vector<Index> sizes;
    for (std::size_t i = 0; i < sizeCount; ++i) sizes.push_back(multiple * (2 + (pattern >> (sizeCount - 1 - i) & 1)));
    candidates.emplace(std::reduce(sizes.begin(), sizes.end()), sizes);
  }
  for (const auto& candidate : candidates)
    if (auto variant = resizeCase(resolved, candidate.second);
        variant && evaluator.evaluate(*variant) == CandidateEvaluator::Result::incorrect)
      return std::move(*variant);
  return knownFailure;
}

struct WeakTestFailure {
  ResolvedCasePtr failingCase;  ///< The smallest case found that fails.
  std::string description;      ///< "Matches at m = n = 4, but mismatches at m = 2, n = 3"
  bool isAtOtherSizes = false;
};

/// Formats a cause that holds at any size, unlike the finding's numbers: "lda is m and needs to be k".
std::string formatSymbolicCause(const Repair& repair) {
  std::vector<std::string> clauses;
  for (const StorageEdit& edit : repair.storage) clauses.push_back(edit.symbolicCause);
  for (const ArgumentChange& change : repair.code.changes) {
    const bool isValueArgument = change.param != Param::none && getParamKind(change.param) != ParamKind::array;
    clauses.push_back(isValueArgument
                          ? fmt::format("{} is given {} and needs {}", getName(change.param), change.from, change.to)
                          : "");
  }
  const bool isComplete = repair.code.kind <= CodeEdit::Kind::arguments && !repair.code.routine;
  return isComplete && clauses.size() <= 3 && !std::ranges::contains(clauses, "") ? joinStrings(clauses, "; ") : "";
}

std::optional<WeakTestFailure> findWeakTestFailure(const CheckResult& outcome, Checker& checker,
                                                   CandidateEvaluator& evaluator) {
  const ResolvedCase& resolved = *outcome.resolved;
  if (resolved.isDerived && resolved.source.arguments.empty()) return std::nullopt;
  if (!outcome.isProved) {
    std::optional<ResolvedCase> failingCase = evaluator.findGenericDataFailure(resolved);
    if (Case genericCase = applyGenericData(resolved);
        !failingCase && CandidateEvaluator::isTooCostly(resolved) && genericCase.operands != resolved.source.operands) {
      genericCase.code = resolved.program.code;
      genericCase.arguments.clear();
      if (checker.check(genericCase, evaluator.getTask())->verdict < Verdict::inaccurate)
        failingCase = CandidateEvaluator::tryResolve(genericCase);
    }
    if (failingCase)
      return WeakTestFailure{std::make_shared<const ResolvedCase>(std::move(*failingCase)),
                             "Matches for these values, but mismatches for random ones"};
  }
  for (ResolvedCase& variant : CandidateEvaluator::makeSizeVariants(resolved)) {
    if (evaluator.evaluate(variant) != CandidateEvaluator::Result::incorrect) continue;
    const auto failingCase =
        std::make_shared<const ResolvedCase>(findSmallestFailure(resolved, std::move(variant), evaluator));
    return WeakTestFailure{failingCase, formatFailingSizes(resolved, *failingCase), true};
  }
  return std::nullopt;
}

/// "m = 4, n = 5"
std::string formatShapeSizes(const ResolvedCase& resolved) {
  const std::vector<std::string> names = getShapeSizeNames(resolved.source);
  const Index first = resolved.sizes.at(names[0]);
  if (std::ranges::all_of(names, [&](const std::string& size) { return resolved.sizes.at(size) == first; }))
    return fmt::format("{} = {}", joinStrings(names, " = "), first);
  return joinStrings(
      transformToVector(names,
                        [&](const std::string& size) { return fmt::format("{} = {}", size, resolved.sizes.at(size)); }),
      ", ");
}

}  // namespace

std::string formatFailingSizes(const ResolvedCase& matchingCase, const ResolvedCase& failingCase) {
  return fmt::format("Matches at {}, but mismatches at {}", formatShapeSizes(matchingCase),
                     formatShapeSizes(failingCase));
}

void explainWeakLibraryTest(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator,
                            Diagnosis& diagnosis) {
  const std::optional<WeakTestFailure> weakTest = findWeakTestFailure(outcome, checker, evaluator);
  if (!weakTest) return;
  Diagnosis failure;
  std::optional<Repair> repair =
      explainMismatch(*checker.check(weakTest->failingCase, evaluator.getTask()), checker, evaluator, failure);
  Finding cause = failure.findings.at(0);
  const std::string symbolicCause =
      repair && weakTest->isAtOtherSizes && cause.kind != FindingKind::order ? formatSymbolicCause(*repair) : "";
  if (!symbolicCause.empty()) cause = {cause.kind, symbolicCause + ".", cause.arguments, cause.operand};
  diagnosis.findings.push_back(makeWeakTestFinding(std::move(cause), weakTest->description));
  diagnosis.failingCase = weakTest->failingCase->toExplicitCase();
  diagnosis.failingCase->title = "The smallest case that fails";
  diagnosis.failingCase->lesson.clear();

  if (!repair) return;
  repair->repaired = applyRepair(*outcome.resolved, *repair);
  if (auto repaired = CandidateEvaluator::tryResolve(repair->repaired);
      repaired &&
      checker.check(std::make_shared<const ResolvedCase>(std::move(*repaired)), evaluator.getTask())->verdict ==
          Verdict::match)
    diagnosis.fix = makeFix(*outcome.resolved, *repair);
}

}  // namespace blascope
