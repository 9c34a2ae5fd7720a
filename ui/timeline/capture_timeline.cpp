#include <ranges>

#include "engine/core/base/text.h"
#include "engine/frontend/capture/capture_summary.h"
#include "engine/frontend/capture/resolved_call.h"
#include "engine/frontend/capture/source_locations.h"
#include "engine/frontend/import/import.h"
#include "engine/frontend/program/source_text.h"
#include "ui/timeline/timeline.h"

namespace blascope {
namespace {

/// Each step is a distinct call of the capture.
class CaptureTimeline : public Timeline {
 public:
  CaptureTimeline(capture::Capture source, const TaskContext& task) : Timeline(std::move(source)) {
    capture::CallValidator validator;
    validator.validateAll(capture, task);
    validations_ = std::move(validator.validations);
    loadSources();
    buildTree(std::ssize(capture.calls));
    fillReport(capture::summarizeCapture(capture, validations_));
  }

  StepSummary getStep(Index index) const override {
    const capture::CapturedCall& call = capture.calls[index];
    StepSummary summary{call.start.routine, std::string(getName(validations_[index]->verdict)),
                        capture::formatSizes(call.start), capture::formatSite(capture, call.start.site)};
    if (call.repeatCount > 0) summary.description += fmt::format(", {} times", formatInteger(call.repeatCount + 1));
    summary.isComputation = true;
    const auto location = capture.locations.find(call.start.site);
    if (location == capture.locations.end()) return summary;
    summary.file = fileIndices_.at(location->second.file);
    summary.line = location->second.line;
    return summary;
  }

  std::vector<std::string> listRemarks(Index index) const override {
    const capture::CallStart& start = capture.calls[index].start;
    const capture::CallValidation& validation = *validations_[index];
    std::vector<std::string> remarks;
    if (!std::ranges::contains(report.findings, index, &capture::RunFinding::step))
      for (const Finding& finding : validation.findings) remarks.push_back(formatMessage(finding));
    remarks.append_range(validation.remarks);
    if (validation.verdict == capture::CallVerdict::consistent)
      remarks.emplace_back(
          "The result is what these arguments ask for. To see if they ask for what you expect, state it below.");
    if (start.dataStatus != capture::DataStatus::recorded)
      remarks.push_back(fmt::format("Its values were not captured: {}.", describeDataStatus(start.dataStatus)));
    remarks.push_back(fmt::format("Call {}: {}", formatInteger(start.number), capture::formatCall(start)));
    return remarks;
  }

  Index countPages(Index step) const override {
    const capture::CallStart& start = capture.calls[step].start;
    const auto variant = findRoutineByName(start.routine);
    if (!variant || variant->routine->family->params.size() != start.arguments.size() ||
        !variant->routine->family->hasParam(Param::batchCount))
      return 1;
    return std::max<Index>(1, start.arguments[variant->routine->family->getParamIndex(Param::batchCount)].value);
  }

  std::vector<StepBuffer> loadBuffers(Index step, Index page) const override {
    const capture::CapturedCall& captured = capture.calls[step];
    if (captured.start.dataStatus != capture::DataStatus::recorded)
      throw InputError("its values were not captured: {}", describeDataStatus(captured.start.dataStatus));
    const capture::ResolvedCall resolved(capture, captured, {});
    if (resolved.analysis->rejection || resolved.analysis->exceedsGuardLimit)
      throw InputError("its arguments do not describe arrays");
    std::vector<StepBuffer> buffers;
    for (const ArrayParameter& array : getRoutineSemantics(resolved.getCall()).arrays)
      if (const Pointer pointer = resolved.getCall()[array.pointer].pointer;
          array.isUsed && pointer.buffer >= 0 &&
          (getParamKind(array.pointer) != ParamKind::scalar || array.form != ArrayParameter::Form::scalar ||
           array.written))
        buffers.push_back(loadArray(step, resolved, array, page));
    return buffers;
  }

 private:
  StepBuffer loadArray(Index step, const capture::ResolvedCall& resolved, const ArrayParameter& array,
                       Index batchIndex) const {
    const capture::CapturedCall& captured = capture.calls[step];
    const Call& call = resolved.getCall();
    StepBuffer buffer{std::string(getName(array.pointer)), std::string(getName(array.type)), !array.written,
                      array.written};
    Pointer pointer = call[array.pointer].pointer;
    if (array.isPointerArray && pointer.buffer >= 0) {
      const std::vector<Pointer>& entries = resolved.resolved->operands[pointer.buffer].pointers;
      pointer = batchIndex < std::ssize(entries) ? entries[batchIndex] : Pointer{};
    }
    if (pointer.buffer < 0 || pointer.buffer >= std::ssize(captured.start.regions)) return buffer;
    View view = makeView(array, call, pointer.offset);
    if (!array.isPointerArray) view.origin += batchIndex * view.batchStride * getElementSize(view.type);
    view.shape.batch = 1;
    const capture::Region& region = captured.start.regions[pointer.buffer];
    const auto loadContents = [&](const capture::Snapshot& snapshot) -> std::optional<program::BufferContents> {
      const ConstHostBufferPtr bytes = capture.loadSnapshot(snapshot, region.size);
      return bytes ? std::optional(program::BufferContents{{bytes, view}}) : std::nullopt;
    };
    buffer.before = region.writeTracking == capture::Region::WriteTracking::complete && region.copies.empty()
                        ? program::BufferContents{{nullptr, view}, view.shape.getElementCount()}
                        : loadContents(region.inputSnapshot);
    if (captured.end && pointer.buffer < std::ssize(captured.end->outputSnapshots))
      buffer.after = loadContents(captured.end->outputSnapshots[pointer.buffer]);
    buffer.previousWriter = findPreviousWriter(step, region);
    return buffer;
  }

  /// The last recorded call whose output overlaps `region`, or -1.
  Index findPreviousWriter(Index step, const capture::Region& region) const {
    const capture::Id process = capture.calls[step].start.process;
    while (step-- > 0) {
      const capture::CapturedCall& call = capture.calls[step];
      if (!call.end || call.start.process != process) continue;
      for (const auto& [written, snapshot] : std::views::zip(call.start.regions, call.end->outputSnapshots))
        if (!snapshot.empty() && written.address < region.address + region.size &&
            region.address < written.address + written.size)
          return step;
    }
    return -1;
  }

  /// A capture holds no source, so the files that its debug information names are read.
  void loadSources() {
    for (const capture::SourceLocation& location : std::views::values(capture.locations)) {
      const auto [entry, isNew] = fileIndices_.try_emplace(location.file, -1);
      std::error_code ignored;
      if (!isNew || !isSourceFile(location.file) || !std::filesystem::is_regular_file(location.file, ignored)) continue;
      try {
        files.push_back({location.file, program::readSourceFile(location.file)});
        entry->second = std::ssize(files) - 1;
      } catch (const InputError&) {  // The calls are shown without this file.
        continue;
      }
    }
  }

  void fillReport(const capture::CaptureSummary& summary) {
    report.colorRole = summary.faultyCallCount > 0 ? ColorRole::error
                       : summary.isPassing()       ? ColorRole::accent
                                                   : ColorRole::warning;
    report.headline = summary.headline;
    report.subtitle = joinStrings(summary.notes, " ");
    report.notes = summary.notes;
    for (const capture::CallSiteSummary& site : summary.sites) {
      const auto index = static_cast<Index>(site.firstWorstIndex);
      const StepSummary step = getStep(index);
      report.results.push_back(
          {index, fmt::format("{} at {}", site.routine, site.site), step.verdict,
           fmt::format("{}, {}: {}.", formatCount(site.getCallCount(), "call"), site.sizes, site.formatVerdicts())});
      for (const Finding& finding : validations_[index]->findings)
        report.findings.push_back(
            {std::string(getName(finding.kind)), step.verdict, formatMessage(finding), index, step.file, {step.line}});
    }
    std::ranges::stable_sort(report.findings, {}, &capture::RunFinding::step);
  }

  std::vector<capture::CallValidationPtr> validations_;
  std::map<std::string, Index> fileIndices_;  ///< By path; -1 if the file cannot be read.
};

}  // namespace

TimelinePtr makeCaptureTimeline(capture::Capture calls, const TaskContext& task) {
  return std::make_shared<CaptureTimeline>(std::move(calls), task);
}

}  // namespace blascope
