#include "engine/analysis/diagnose/kernel_diagnosis.h"

#include "engine/analysis/check/budget.h"
#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/finding_list.h"
#include "engine/analysis/diagnose/formula_variants.h"
#include "engine/analysis/diagnose/hazard_findings.h"
#include "engine/analysis/diagnose/kernel_accumulators.h"
#include "engine/analysis/diagnose/kernel_exponentials.h"
#include "engine/analysis/diagnose/kernel_hazard_findings.h"
#include "engine/analysis/diagnose/kernel_layout_hypotheses.h"
#include "engine/analysis/diagnose/kernel_repair.h"
#include "engine/analysis/diagnose/kernel_sizes.h"
#include "engine/analysis/diagnose/warnings.h"
#include "engine/analysis/diagnose/weak_test.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/device/worker/racecheck.h"
#include "engine/model/kernel/source.h"

namespace blascope {
namespace {

Finding makeProbeFinding(const ResolvedCase& resolved, const FailedProbe& probe) {
  const ResolvedOperand& operand = resolved.operands[probe.operand];
  const std::string example = fmt::format("{} is {}, not {}", formatElement(operand.name, operand.rank, probe.element),
                                          formatRounded(probe.result, 9), formatRounded(probe.reference, 9));
  if (probe.kind == FailedProbe::Kind::moderate && probe.isLogicError())
    return makeFinding(
        FindingKind::routine, probe.operand,
        fmt::format("The kernel does not compute {}: on generated values, where rounding cannot explain it, {}.",
                    trimWhitespace(resolved.source.mean), example));
  if (probe.kind == FailedProbe::Kind::moderate)
    return makeFinding(
        FindingKind::type, probe.operand,
        fmt::format(
            "On generated values of moderate size, {}. Look for a variable or a function that is less precise than {}.",
            example, getTraits(operand.view.type).cName));
  if (probe.kind == FailedProbe::Kind::integers)
    return makeFinding(FindingKind::routine, probe.operand,
                       fmt::format("The kernel does not compute {}: on small integers, where nothing rounds, {}.",
                                   trimWhitespace(resolved.source.mean), example));
  return makeFinding(
      FindingKind::type, probe.operand,
      fmt::format(
          "The kernel is correct on integers, but on fractions {}. Look for a variable or a "
          "cast that is {}.",
          example,
          probe.isLogicError() ? "an integer" : fmt::format("narrower than {}", getTraits(operand.view.type).cName)));
}

/// Finds the causes of one failed run, and its fix.
class KernelExplainer {
 public:
  KernelExplainer(const CheckResult& outcome, const TaskContext& task)
      : outcome_(outcome),
        resolved_(*outcome.resolved),
        kernel_(*outcome.kernel),
        task_(task),
        outline_(resolved_.source.kernel),
        inputs_(outcome.verdict == Verdict::inaccurate ? std::nullopt : compareInputs(outcome, task)) {}

  void findRepair(Checker& checker) { repair_ = repairKernelCase(outcome_, outline_, inputs_, checker, task_); }
  std::optional<Fix> getFix() const {
    return repair_.transform([](const KernelRepair& repair) { return repair.fix; });
  }

  /// Root cause first.
  std::vector<Finding> collectFindings() const {
    if (outcome_.verdict == Verdict::inaccurate) return {explainArithmetic()};
    FindingList list;
    list.add(listLaunchErrorFindings(outcome_));
    list.add(listPrimaryFindings(outcome_));
    const std::vector<Finding> storageFindings =
        transformToVector(listKernelStorageEdits(outcome_), &StorageEdit::cause);
    list.add(storageFindings);
    const bool hasCause = repair_ && repair_->cause;
    if (hasCause) list.add({*repair_->cause});
    // Exchanging the indices of a square input and of the output also gives softmax along the other axis.
    const bool prefersVariant =
        anyNode(resolved_.specification, [](const Formula& node) { return node.op == Formula::Op::softmax; });
    const auto addVariant = [&] {
      if (const auto variant = list.findings.empty() ? findComputedVariant(outcome_, task_) : std::nullopt)
        list.add({*variant});
    };
    if (prefersVariant) addVariant();
    if (storageFindings.empty()) list.add(listLayoutFindings());
    if (!prefersVariant) addVariant();
    const bool isExplained = !list.findings.empty();
    list.add(listKernelHazardFindings(outcome_));
    if (!hasCause || repair_->fix.kernelChange) list.add(listUnwrittenFindings(outcome_));
    list.add(listHazardFindings(outcome_));
    if (!isExplained) list.add(listInputFindings(list.findings));
    if (list.findings.empty()) {
      const Finding arithmetic = explainArithmetic();
      if (arithmetic.kind == FindingKind::routine) list.add(findKernelResultPattern(outcome_, task_));
      list.add({arithmetic});
    }
    addFixedLine(list.findings[0]);
    return list.findings;
  }

 private:
  /// Several layouts may reproduce one result, so beside a fix only one on the fixed line counts.
  std::vector<Finding> listLayoutFindings() const {
    if (repair_ && !(repair_->cause && repair_->fix.kernelChange)) return {};
    std::vector<Finding> findings = findKernelLayoutErrors(outcome_, task_);
    if (repair_)
      std::erase_if(findings,
                    [&](const Finding& finding) { return finding.kernelLines != repair_->cause->kernelLines; });
    return findings;
  }

  /// After a race or a divergent barrier, the inputs are arbitrary.
  std::vector<Finding> listInputFindings(const std::vector<Finding>& earlier) const {
    const bool isUnsynchronized = std::ranges::any_of(earlier, [](const Finding& finding) {
      return finding.kind == FindingKind::race || finding.kind == FindingKind::barrier;
    });
    // After any other fault, a missing input is likely its effect.
    const bool hasWrongInput = inputs_ && !inputs_->unexpected.empty();
    if (isUnsynchronized || (!earlier.empty() && (repair_ || !hasWrongInput))) return {};
    std::vector<Finding> unread;
    if (outcome_.status == Status::success && earlier.empty()) unread = listUnreadFindings(outcome_);
    if (!inputs_ || !inputs_->hasDifference()) return unread;
    // An operand that no thread reads has no wrong index.
    const bool isOperandUnread =
        inputs_->unexpected.empty() && !unread.empty() && unread[0].kind != FindingKind::dimension;
    return isOperandUnread ? unread : std::vector{makeInputFinding(resolved_, outline_, *inputs_)};
  }

  Finding explainArithmetic() const {
    if (auto finding = findExponentOverflow(outcome_)) return *finding;
    const bool isExactOnIntegers =
        !kernel_.probe || kernel_.probe->kind == FailedProbe::Kind::fractions || !kernel_.probe->isLogicError();
    if (isExactOnIntegers && (kernel_.probe || outcome_.verdict == Verdict::inaccurate))
      if (auto finding = findNarrowAccumulator(outcome_, outline_)) return *finding;
    if (kernel_.probe) return makeProbeFinding(resolved_, *kernel_.probe);
    if (!kernel_.modelOutputs.empty() && std::ranges::all_of(kernel_.modelOutputs, &Comparison::isMatch))
      return {FindingKind::precision,
              "The simulator's result matches, and the GPU's does not. Look for approximate intrinsics, for code that "
              "depends on the architecture, and for sums that cancel."};
    if (outcome_.verdict == Verdict::inaccurate) return makeInaccuracyFinding(outcome_);
    return {FindingKind::routine, fmt::format("The kernel's accesses show nothing wrong, but it does not compute {}.",
                                              trimWhitespace(resolved_.source.mean))};
  }

  void addFixedLine(Finding& finding) const {
    if (!repair_ || !repair_->fix.kernelChange || repair_->fix.kernelChange->before.empty()) return;
    if (const int line = repair_->fix.kernelChange->line; !std::ranges::contains(finding.kernelLines, line))
      finding.kernelLines.push_back(line);
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
  const KernelCheckResult& kernel_;
  const TaskContext& task_;
  const KernelOutline outline_;
  const std::optional<InputComparison> inputs_;
  std::optional<KernelRepair> repair_;
};

Finding findFirstCause(const CheckResult& outcome, const TaskContext& task) {
  return KernelExplainer(outcome, task).collectFindings()[0];
}

/// For a launch that exceeds the simulator's budget: checks every block at reduced sizes, where the sizes can change.
void checkAtReducedSizes(const CheckResult& outcome, Checker& checker, Diagnosis& diagnosis, const TaskContext& task) {
  const ResolvedCasePtr reduced = reduceSizes(*outcome.resolved);
  if (!reduced) return;
  const CheckResultPtr result = checker.check(reduced, task);
  if (result->kernel->partialLaunch && !isFault(result->verdict)) return;
  if (result->verdict == Verdict::inaccurate && !result->kernel->probe) return;  // Random terms may cancel by chance.
  if (!isFault(result->verdict))
    return diagnosis.findings.push_back(
        {FindingKind::weakTest,
         fmt::format("No fault was found. The result matches at {}, where every block ran.", formatSizes(*reduced))});
  KernelExplainer explainer(*result, task);
  explainer.findRepair(checker);
  diagnosis.findings.push_back(
      makeWeakTestFinding(explainer.collectFindings()[0], fmt::format("Fails at {}", formatSizes(*reduced))));
  diagnosis.failingCase = reduced->toExplicitCase();
  diagnosis.failingCase->lesson.clear();
  diagnosis.fix = explainer.getFix();
  if (!diagnosis.fix || !diagnosis.fix->kernelChange) return diagnosis.fix.reset();
  Case repaired = outcome.resolved->toExplicitCase();
  repaired.kernel = diagnosis.fix->repaired.kernel;
  diagnosis.fix->repaired = std::move(repaired);
  diagnosis.fix->proof =
      fmt::format("At {}, not at the case's own sizes. {}", formatSizes(*reduced), diagnosis.fix->proof);
}

void explainWeakTest(const CheckResult& outcome, Checker& checker, Diagnosis& diagnosis, const TaskContext& task) {
  const FailedProbe& probe = *outcome.kernel->probe;
  const CheckResultPtr failingResult = checker.check(*probe.source, task);
  Finding cause = !isFault(failingResult->verdict) ? makeProbeFinding(*outcome.resolved, probe)
                                                   : findFirstCause(*failingResult, task);
  cause.kind = FindingKind::weakTest;
  cause.preamble = "Correct only for these values.";
  diagnosis.findings.push_back(std::move(cause));
  constexpr double maxListedWorkload = 1e5;
  if (estimateWorkload(*outcome.resolved) <= maxListedWorkload) diagnosis.failingCase = *probe.source;
}

/// Equal sizes hide an incorrect stride, and multiples of the block size hide a missing bounds check.
void tryOtherSizes(const CheckResult& outcome, Device& device, Diagnosis& diagnosis, const TaskContext& task) {
  NoRacecheckDevice deviceWithoutRacecheck(device);
  Checker checker(deviceWithoutRacecheck);
  for (ResolvedCase& variant : CandidateEvaluator::makeSizeVariants(*outcome.resolved)) {
    CheckResultPtr failingResult;
    try {
      failingResult =
          checker.check(std::make_shared<const ResolvedCase>(std::move(variant)), task, {.matchOnly = true});
      // Only the full check distinguishes wrong values from rounding.
      if (failingResult->verdict == Verdict::inaccurate) failingResult = checker.check(failingResult->resolved, task);
    } catch (const InputError&) {  // A size may be a template argument.
      continue;
    }
    if (failingResult->verdict >= Verdict::inaccurate) continue;
    diagnosis.findings.push_back(makeWeakTestFinding(findFirstCause(*failingResult, task),
                                                     formatFailingSizes(*outcome.resolved, *failingResult->resolved)));
    diagnosis.failingCase = failingResult->resolved->toExplicitCase();
    diagnosis.failingCase->lesson.clear();
    return;
  }
}

/// The worker opts in to large shared memory for every launch; the user's host code must do so explicitly.
std::optional<Finding> findSharedMemoryOptIn(const CheckResult& outcome) {
  constexpr Index defaultLimitBytes = Index{48} * 1024;
  const KernelReport& report = outcome.kernel->report;
  if (report.failedLaunch >= 0) return std::nullopt;
  for (const Launch& launch : listActions<Launch>(outcome.resolved->program.steps)) {
    const auto staticBytes = report.staticSharedBytes.find(launch.name);
    const Index totalBytes =
        launch.sharedBytes + (staticBytes == report.staticSharedBytes.end() ? 0 : staticBytes->second);
    if (launch.sharedBytes > 0 && totalBytes > defaultLimitBytes)
      return Finding{FindingKind::portability,
                     fmt::format("{} uses {} of shared memory per block, over the default limit of 48 KiB. Blascope "
                                 "opted in for it; your launch fails unless the host first calls {}.",
                                 launch.name, formatCount(totalBytes, "byte"),
                                 formatSharedMemoryOptIn(outcome.resolved->source.kernel, launch,
                                                         std::to_string(launch.sharedBytes)))};
  }
  return std::nullopt;
}

}  // namespace

void explainKernel(const CheckResult& outcome, Checker& checker, Diagnosis& diagnosis, const TaskContext& task) {
  const KernelCheckResult& kernel = *outcome.kernel;
  if (!isFault(outcome.verdict)) {
    diagnosis.roundingNote = formatRoundingNote(outcome);
    if (kernel.nondeterministicOperand >= 0)
      diagnosis.roundingNote +=
          fmt::format(" The last digits of {} change between runs, since atomics add in any order.",
                      outcome.resolved->names[kernel.nondeterministicOperand]);
    if (kernel.partialLaunch)
      checkAtReducedSizes(outcome, checker, diagnosis, task);
    else if (kernel.probe)
      explainWeakTest(outcome, checker, diagnosis, task);
    else
      tryOtherSizes(outcome, checker.getDevice(), diagnosis, task);
  } else {
    KernelExplainer explainer(outcome, task);
    explainer.findRepair(checker);
    diagnosis.findings = explainer.collectFindings();
    diagnosis.fix = explainer.getFix();
    if (!diagnosis.fix)
      diagnosis.noFixReason = "No change to the launch, the storage or one line of the source was found to fix it.";
  }
  if (const std::string& reducedType = kernel.report.traits.reducedPrecision;
      !reducedType.empty() && !isFault(outcome.verdict))
    diagnosis.findings.push_back(
        {FindingKind::precision,
         fmt::format("The kernel holds values in {}, so it is allowed that type's rounding.", reducedType)});
  if (const auto note = findSharedMemoryOptIn(outcome)) diagnosis.findings.push_back(*note);
}

}  // namespace blascope
