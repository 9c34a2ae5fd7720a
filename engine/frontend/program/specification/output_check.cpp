#include "engine/frontend/program/specification/output_check.h"

#include <ranges>

#include "engine/core/base/text.h"
#include "engine/frontend/program/source_text.h"
#include "engine/frontend/program/specification/reference_check.h"
#include "engine/frontend/program/specification/stated_formula.h"

namespace blascope::program {
namespace {

constexpr std::size_t maxCheckedOutputCount = 32;

class OutputChecker {
 public:
  OutputChecker(capture::Capture& capture, Device& device, const TaskContext& task)
      : run_(*capture.run),
        recorded_(capture),
        device_(device),
        task_(task),
        firstFaultStep_(run_.findings.empty() ? -1 : std::max<Index>(0, run_.findings[0].step)) {}

  bool check(const std::deque<Download>& allDownloads, const Answers& answers) {
    const std::vector<const Download*> downloads = listDistinctDownloads(allDownloads);
    const std::vector<const Download*> checkedDownloads(std::from_range,
                                                        downloads | std::views::take(maxCheckedOutputCount));
    if (answers.contains({Question::Kind::mean, ""})) stated_.emplace(recorded_, answers);
    const std::set<Index> targets = stated_ ? stated_->getTargetBuffers() : std::set<Index>();
    // A formula with one target is checked at each of its downloads; any other, once.
    const bool isCheckedOnce =
        stated_ && (stated_->getStep() || targets.size() != 1 ||
                    !std::ranges::contains(checkedDownloads, *targets.begin(), &Download::buffer));
    if (isCheckedOnce) statedResult_ = stated_->check(std::ssize(recorded_.steps), device_, task_);

    const ReferenceChecker references(recorded_, allDownloads, checkedDownloads);
    std::vector<std::optional<SpecificationResult>> results(downloads.size());
    std::set<capture::Snapshot> specifiedContents;
    for (const auto& [download, result] : std::views::zip(checkedDownloads, results)) {
      if (targets.contains(download->buffer)) result = checkStatedFormula(*download);
      if (!result) result = references.check(*download, device_, task_);
      if (result) specifiedContents.insert(download->deviceContents);
    }
    for (const auto& [download, result] : std::views::zip(downloads, results)) {
      if (!result && !download->deviceContents.empty() && specifiedContents.contains(download->deviceContents))
        continue;
      if (!result && std::ranges::contains(checkedDownloads, download))
        result = references.compareWithSimilarArray(*download, task_);
      addOutput(download->buffer, download->step, result);
    }
    if (isCheckedOnce && !std::ranges::contains(run_.outputs, statedResult_->formula, &capture::RunOutput::formula))
      addOutput(targets.empty() ? -1 : *targets.begin(), stated_->getStep().value_or(-1), statedResult_);
    addHostResults(stated_ ? stated_->getStep() : std::nullopt);
    return stated_ || std::ranges::any_of(checkedDownloads, [&](const Download* download) {
             return references.hasCandidates(*download);
           });
  }

 private:
  /// Empty if the formula is of other contents of the download's buffer.
  std::optional<SpecificationResult> checkStatedFormula(const Download& download) const {
    const Index endStep = stated_->getStep() ? *stated_->getStep() + 1 : std::ssize(recorded_.steps);
    if (statedResult_ && recorded_.findContents(download.buffer, endStep) != download.deviceContents)
      return std::nullopt;
    SpecificationResult result = statedResult_ ? *statedResult_ : stated_->check(download.step + 1, device_, task_);
    checkCopiedExtent(download, result);
    return result;
  }

  std::vector<const Download*> listDistinctDownloads(const std::deque<Download>& downloads) const {
    std::vector<const Download*> distinct;
    std::set<std::pair<capture::Snapshot, Index>> contents;  // With the site of the download.
    for (const Download& download : downloads)
      if ((download.isRead || download.copyCount > 0) &&
          (download.deviceContents.empty() ||
           contents.emplace(download.deviceContents, recorded_.steps[download.step].site).second))
        distinct.push_back(&download);
    return distinct;
  }

  /// A program may download only the part that it needs, but then its array has that size.
  void checkCopiedExtent(const Download& download, SpecificationResult& result) const {
    const capture::RunBuffer& buffer = run_.buffers[download.buffer];
    const Index copiedBytes = download.copiedBytes.countBytes({0, buffer.size});
    const Index operandBytes = result.resultBytes;
    if (isFault(result.verdict) || copiedBytes >= operandBytes || std::cmp_less(download.hostArray.size, operandBytes))
      return;
    result.verdict = Verdict::mismatch;
    result.summary = "The device has the right values, but the host does not get them all.";
    result.findings = {
        makeSliceFinding(recorded_, {.endStep = download.step + 1}, "short-copy",
                         fmt::format("Only {} of the {} of {} are copied to the host.", formatInteger(copiedBytes),
                                     formatCount(operandBytes, "byte"), buffer.name))};
  }

  /// Results such as a dot product's reach the host without a copy.
  void addHostResults(std::optional<Index> checkedStep) {
    std::set<Index> sites;
    for (const auto& [index, step] : std::views::enumerate(recorded_.steps))
      if (step.action == capture::RunStep::Action::call && index != checkedStep && step.pointerMode == 0 &&
          std::ranges::contains(findRoutineByName(step.name)->routine->family->params, ParamKind::result,
                                getParamKind) &&
          sites.insert(step.site).second)
        addOutput(-1, index, std::nullopt);
  }

  void addOutput(Index buffer, Index step, const std::optional<SpecificationResult>& result) {
    constexpr std::size_t maxOutputCount = 256;
    const SpecificationResult& checked = result.value_or(SpecificationResult{.summary = "It has no specification."});
    if (run_.outputs.size() < maxOutputCount)
      run_.outputs.push_back({buffer, step, std::string(getName(checked.verdict)), checked.formula, checked.summary});
    if (!isFault(checked.verdict)) return;
    const bool precedesFaults = firstFaultStep_ < 0 || (step >= 0 && step < firstFaultStep_);
    precedesFaults ? addMismatch(checked) : explainFirstFault(checked);
  }

  void addMismatch(const SpecificationResult& checked) {
    if (checked.fix && mismatchFindingCount_ == 0) run_.fix = *checked.fix;
    for (const capture::RunFinding& finding : checked.findings) {
      const auto same = std::ranges::find_if(run_.findings, [&](const capture::RunFinding& other) {
        return other.kind == finding.kind && other.file == finding.file && other.lines == finding.lines;
      });
      if (same == run_.findings.end())
        run_.findings.insert(run_.findings.begin() + mismatchFindingCount_++, finding);
      else if (same->step != finding.step)
        ++same->repeatCount;
    }
  }

  /// A mismatch after a fault is its consequence. But a fix of the same step shows the cause of both.
  void explainFirstFault(const SpecificationResult& checked) {
    if (!checked.fix || checked.findings.empty() || checked.findings[0].step != firstFaultStep_ ||
        mismatchFindingCount_ > 0 || !run_.fix.summary.empty())
      return;
    run_.fix = *checked.fix;
    capture::RunFinding cause = checked.findings[0];
    capture::RunFinding& first = run_.findings[0];
    if (cause.kind == first.kind ||
        isAnyOf(first.kind, {"race", "barrier", "synchronization", "lifetime", "short-copy"}))
      return;
    cause.verdict = first.verdict;
    cause.consequences = first.consequences;
    cause.consequences.insert(cause.consequences.begin(), first.message);
    first = std::move(cause);
  }

  capture::Run& run_;
  RecordedRun recorded_;
  std::optional<StatedFormula> stated_;
  std::optional<SpecificationResult> statedResult_;  ///< Set if the formula is checked once.
  Device& device_;
  const TaskContext& task_;
  Index firstFaultStep_;  ///< Of the faults that the run itself found, or -1.
  Index mismatchFindingCount_ = 0;
};

}  // namespace

bool checkOutputs(capture::Capture& capture, const std::deque<Download>& downloads, const Answers& answers,
                  Device& device, const TaskContext& task) {
  return OutputChecker(capture, device, task).check(downloads, answers);
}

}  // namespace blascope::program
