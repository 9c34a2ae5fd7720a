#include "engine/analysis/diagnose/repair.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/diagnose/lt_findings.h"
#include "engine/analysis/diagnose/per_call_repair.h"
#include "engine/analysis/diagnose/suspects.h"
#include "engine/analysis/synthesis/derive.h"
#include "engine/analysis/synthesis/symbolic.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/model/blas/arithmetic.h"

namespace blascope {
namespace {

constexpr int maxDeviceRunCount = 6;
constexpr std::size_t maxFallbackSiteCount = 2, maxFallbackSetCount = 48;

class RepairSearch {
 public:
  RepairSearch(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator)
      : outcome_(outcome),
        original_(*outcome.resolved),
        checker_(checker),
        evaluator_(evaluator),
        suspects_(findSuspects(outcome)) {
    for (const CallSite& site : original_.program.sites)
      if (!std::ranges::contains(usedFamilies_, &site.getFamily())) usedFamilies_.push_back(&site.getFamily());
    for (const Family& family : getFamilies()) {
      const auto hasSameSignature = [&](const Family* used) { return used->params == family.params; };
      if (std::ranges::contains(usedFamilies_, &family) || family.usesDescriptors) continue;
      (std::ranges::any_of(usedFamilies_, hasSameSignature) ? compatibleFamilies_ : otherFamilies_).push_back(&family);
    }
    compatibleFamilies_.insert(compatibleFamilies_.begin(), usedFamilies_.begin(), usedFamilies_.end());
  }

  std::optional<Repair> find() {
    requiredEdits_ = addEditsForOtherSizes(original_, listRequiredEdits(outcome_));
    if (!useStorage({})) return std::nullopt;
    if (!(tryArgumentEdits() || tryStructuralEdits() || tryRewrite(false) || fallback_ || tryOptionalEdits()))
      tryFallbackEdits();
    if (!result_ && fallback_) verifyRepair(std::move(*fallback_));
    return result_;
  }

 private:
  using EditSets = std::vector<std::vector<StorageEdit>>;

  bool tryOptionalEdits() {
    EditSets sets = listOptionalEdits(outcome_);
    std::erase_if(sets, [&](const std::vector<StorageEdit>& edits) {
      return std::ranges::none_of(edits, [&](const StorageEdit& edit) { return suspects_.operands[edit.operand]; });
    });
    if (tryUnchangedCode(sets)) return true;
    for (const std::vector<StorageEdit>& edits : sets)
      if (useStorage(edits) && tryArgumentEdits()) return true;
    if (fallback_ || (useStorage({}) && tryRewrite(true))) return true;
    return std::ranges::any_of(sets, [&](const std::vector<StorageEdit>& edits) {
      return edits.size() == 1 && useStorage(edits) && tryRewrite(false);
    });
  }

  /// Several changes of storage may allow some call, so one that allows the user's call comes first.
  bool tryUnchangedCode(const EditSets& sets) {
    const CodeEdit unchanged{.code = original_.program.code};
    if (usesLt(original_.program))
      return std::ranges::any_of(
          sets, [&](const std::vector<StorageEdit>& edits) { return useStorage(edits) && tryEdit(unchanged); });
    return std::ranges::any_of(listSingleEdits(outcome_), [&](const StorageEdit& edit) {
      return suspects_.operands[edit.operand] && useStorage({edit}) &&
             provesFormula(*currentCase_, analyzeAccesses(*currentCase_, evaluator_.getTask())) && tryEdit(unchanged);
    });
  }

  void tryFallbackEdits() {
    if (original_.program.sites.size() > maxFallbackSiteCount) return;
    for (const std::vector<StorageEdit>& edits : listFallbackEdits(outcome_) | std::views::take(maxFallbackSetCount))
      if (useStorage(edits) && (tryArgumentEdits() || tryRewrite(false))) return;
  }

  /// Applies the required edits and `optionalEdits` to the candidates that follow.
  bool useStorage(const std::vector<StorageEdit>& optionalEdits) {
    evaluator_.getTask().throwIfStopped();
    Case source = original_.toExplicitCase();
    storage_ = mergeEdits(original_, requiredEdits_, optionalEdits);
    for (const StorageEdit& edit : storage_) edit.apply(source.operands[edit.operand]);
    currentCase_ = CandidateEvaluator::tryResolve(source);
    return currentCase_.has_value() && deviceRunCount_ < maxDeviceRunCount;
  }

  /// Tries edits that keep the user's routine, or use one with the same signature.
  bool tryArgumentEdits() {
    const ResolvedCase& resolved = *currentCase_;
    const EditVisitor tryCandidate = [this](const CodeEdit& edit) { return tryEdit(edit); };
    const EditVisitor tryLoopRemoval = [this](const CodeEdit& edit) {
      return edit.changes.empty() && !edit.routine && tryEdit(edit);
    };
    return (!storage_.empty() && tryEdit({.code = resolved.program.code})) ||
           visitDeletions(resolved, suspects_.sites, tryCandidate) ||
           visitProvedEdits(resolved, suspects_.sites, compatibleFamilies_, false, tryCandidate) ||
           visitProvedEdits(resolved, suspects_.sites, usedFamilies_, true, tryLoopRemoval) ||
           visitPerCallRepairs(resolved, tryCandidate);
  }

  bool tryStructuralEdits() {
    const ResolvedCase& resolved = *currentCase_;
    const EditVisitor tryCandidate = [this](const CodeEdit& edit) { return tryEdit(edit); };
    // Heuristic edits are screened at small sizes, where they are cheap and cannot match by coincidence.
    const std::vector<ResolvedCase> variants = CandidateEvaluator::makeSizeVariants(resolved);
    const ResolvedCase& screeningCase = variants.empty() ? resolved : variants[0];
    const EditVisitor tryHeuristicEdit = [&](const CodeEdit& edit) {
      return evaluator_.hasHeuristicBudget() &&
             evaluator_.isCorrect(CandidateEvaluator::tryBindCode(screeningCase, edit.code)) && tryEdit(edit);
    };
    const auto calls = listActions<Call>(resolved.program.steps);
    const bool isComposite = resolved.program.sites.size() > 1 ||
                             std::ranges::any_of(calls, [&](const Call& call) { return call != calls[0].get(); });
    return (isComposite && visitSmallEdits(resolved, suspects_.sites, tryHeuristicEdit)) ||
           visitProvedEdits(resolved, suspects_.sites, otherFamilies_, false, tryCandidate) ||
           visitProvedEdits(resolved, suspects_.sites, compatibleFamilies_, true, tryCandidate) ||
           (!isComposite && !hasOnlyPointerArrayFault() &&
            visitSmallEdits(resolved, suspects_.sites, tryHeuristicEdit));
  }

  /// An incorrect array of pointers cannot be resized, so a heuristic edit of its call could match by coincidence.
  bool hasOnlyPointerArrayFault() {
    const Repair repair{mergeEdits(original_, requiredEdits_, listPointerArrayEdits(outcome_)),
                        {.code = original_.program.code}};
    return repair.storage.size() > requiredEdits_.size() &&
           evaluator_.isCorrect(CandidateEvaluator::tryResolve(applyRepair(original_, repair)));
  }

  bool tryRewrite(bool usesHelpers) {
    const std::vector<CallSite>& sites = original_.program.sites;
    const auto derived = deriveCode(*currentCase_, usedFamilies_.empty() ? nullptr : usedFamilies_.back(),
                                    sites.empty() ? "h" : sites[0].handle);
    return derived && derived->auxiliaryOperands.empty() != usesHelpers &&
           tryEdit({.kind = CodeEdit::Kind::rewrite, .code = derived->code, .helpers = derived->auxiliaryOperands});
  }

  bool tryEdit(const CodeEdit& edit) {
    if (deviceRunCount_ >= maxDeviceRunCount || (storage_.empty() && edit.code == original_.program.code)) return false;
    Repair repair{storage_, edit};
    repair.repaired = applyRepair(original_, repair);
    std::optional<ResolvedCase> resolved = edit.helpers.empty()
                                               ? CandidateEvaluator::tryBindCode(*currentCase_, edit.code)
                                               : CandidateEvaluator::tryResolve(repair.repaired);
    if (!resolved || evaluator_.evaluate(*resolved) == CandidateEvaluator::Result::incorrect) return false;
    // Without fixed byte counts, only the code is tested at other sizes.
    for (Operand& operand : resolved->source.operands) operand.resetByteCounts();
    if (evaluator_.isCorrectInGeneral(*resolved)) return verifyRepair(std::move(repair));
    if (!fallback_ && edit.kind == CodeEdit::Kind::none) fallback_ = std::move(repair);
    return false;
  }

  /// On the CPU model, running proved code at large sizes would only recompute the reference.
  bool canRunAtSmallSizes(const ResolvedCase& resolved) const {
    if (outcome_.outputs.empty()) return true;
    const auto isFullPrecision = [](const Call& call) { return getArithmetic(call).reducedPrecision.empty(); };
    const auto isFarFromOverflow = [](const Comparison& output) {
      return output.range.getMaxAbs() < std::sqrt(getTraits(output.result.view.type).maxValue);
    };
    return !checker_.getDevice().getInfo().isGpu && outcome_.verdict != Verdict::inaccurate &&
           CandidateEvaluator::isTooCostly(resolved) &&
           std::ranges::all_of(listActions<Call>(resolved.program.steps), isFullPrecision) &&
           std::ranges::all_of(outcome_.outputs, isFarFromOverflow) &&
           provesFormula(resolved, analyzeAccesses(resolved, evaluator_.getTask()));
  }

  bool verifyRepair(Repair repair) {
    ++deviceRunCount_;
    std::optional<ResolvedCase> resolved = CandidateEvaluator::tryResolve(repair.repaired);
    std::optional<ResolvedCase> smallCase =
        resolved && canRunAtSmallSizes(*resolved) ? resizeToPrimes(*resolved) : std::nullopt;
    const bool isTooLargeToRun = smallCase || outcome_.outputs.empty();
    if (isTooLargeToRun) resolved = std::move(smallCase);
    if (!resolved) return false;
    try {
      if (checker_.check(std::make_shared<const ResolvedCase>(std::move(*resolved)), evaluator_.getTask())->verdict !=
          Verdict::match)
        return false;
    } catch (const InputError&) {
      return false;  // The case exceeds the available memory.
    }
    const DeviceInfo& device = checker_.getDevice().getInfo();
    repair.proof =
        fmt::format("{} on {}{}: it matches.",
                    isTooLargeToRun ? "Proved by its structure at these sizes, and run at small ones" : "Run",
                    device.isGpu ? "" : "the ", device.name);
    result_ = std::move(repair);
    return true;
  }

  const CheckResult& outcome_;
  const ResolvedCase& original_;
  Checker& checker_;
  CandidateEvaluator& evaluator_;
  const Suspects suspects_;
  std::vector<const Family*> usedFamilies_, compatibleFamilies_, otherFamilies_;
  std::vector<StorageEdit> requiredEdits_, storage_;
  std::optional<ResolvedCase> currentCase_;  ///< The user's code, on the storage being tried.
  std::optional<Repair> fallback_;  ///< The user's code on corrected storage, if it matches only at these sizes.
  std::optional<Repair> result_;
  int deviceRunCount_ = 0;
};

}  // namespace

std::optional<Repair> findRepair(const CheckResult& outcome, Checker& checker, CandidateEvaluator& evaluator) {
  return RepairSearch(outcome, checker, evaluator).find();
}

Case applyRepair(const ResolvedCase& resolved, const Repair& repair) {
  Case repaired = resolved.toExplicitCase();
  for (const StorageEdit& edit : repair.storage) edit.apply(repaired.operands[edit.operand]);
  repaired.code = repair.code.code;
  repaired.operands.append_range(repair.code.helpers);
  return repaired;
}

}  // namespace blascope
