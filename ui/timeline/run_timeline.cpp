#include <cmath>
#include <ranges>

#include "engine/analysis/diagnose/message_format.h"
#include "engine/core/base/text.h"
#include "engine/frontend/program/specification/recorded_run.h"
#include "ui/timeline/timeline.h"

namespace blascope {
namespace {

std::string describeResult(const capture::RunOutput& output) {
  return output.formula.empty() ? output.summary : fmt::format("Against {}: {}", output.formula, output.summary);
}

class RunTimeline : public Timeline {
 public:
  explicit RunTimeline(capture::Capture source) : Timeline(std::move(source)), run_(capture.run.value()) {
    files = run_.files;
    for (const capture::RunOutput& output : run_.outputs) outputs_.try_emplace(output.step, &output);
    buildTree(std::ssize(capture.steps));
    fillReport();
    findFirstLaunches();
    const auto hasShape = [](const capture::RunBuffer& buffer) { return buffer.rows > 0; };
    const auto isRowMajor = [](const capture::RunOutput& output) { return output.formula.ends_with(", row-major"); };
    if (std::ranges::none_of(run_.buffers, hasShape) || std::ranges::any_of(run_.outputs, isRowMajor))
      displayOrder = Order::row;
  }

  StepSummary getStep(Index index) const override {
    const capture::RunStep& step = capture.steps[index];
    StepSummary summary{step.name, step.verdict, step.description};
    summary.isComputation = step.isComputation();
    // A finding marks only its first occurrence, so the step that returns a result has that result's verdict.
    if (const auto output = outputs_.find(index);
        output != outputs_.end() && getVerdictColorRole(step.verdict) == ColorRole::muted)
      summary.verdict = output->second->verdict;
    if (step.site < 0 || run_.sites[step.site].file < 0) return summary;
    summary.file = run_.sites[step.site].file;
    summary.line = run_.sites[step.site].line;
    summary.location = formatLocation(files[summary.file].path, summary.line);
    return summary;
  }

  std::vector<std::string> listRemarks(Index index) const override {
    const capture::RunStep& step = capture.steps[index];
    const program::RecordedRun recorded(capture);
    std::vector<std::string> values, remarks;
    for (std::size_t position = 0; position < step.arguments.size(); ++position)
      if (const std::string text = recorded.getArgumentText(step, position);
          program::isIntegerArgument(step, position) && !text.empty())
        if (std::string value = fmt::format("{} = {}", text, step.arguments[position].value);
            text != std::to_string(step.arguments[position].value) && !std::ranges::contains(values, value))
          values.push_back(std::move(value));
    if (const auto output = outputs_.find(index); output != outputs_.end())
      remarks.push_back(describeResult(*output->second));
    if (!values.empty()) remarks.push_back(joinStrings(values, ", "));
    if (step.stream != 0) remarks.push_back(fmt::format("It runs in stream {}.", step.stream));
    return remarks;
  }

  Index countPages(Index step) const override {
    return std::max<Index>(1, ceilDiv(std::ssize(listAccesses(step)), buffersPerPage));
  }

  std::vector<StepBuffer> loadBuffers(Index step, Index page) const override {
    std::vector<StepBuffer> buffers;
    for (const capture::BufferAccess* access :
         listAccesses(step) | std::views::drop(page * buffersPerPage) | std::views::take(buffersPerPage))
      buffers.push_back(loadBuffer(*access));
    std::ranges::stable_sort(buffers, {}, &StepBuffer::isWritten);
    return buffers;
  }

 private:
  static constexpr Index buffersPerPage = 4;

  /// Symbols and pointer arrays come last. Those with no elements, such as threadIdx, are omitted.
  std::vector<const capture::BufferAccess*> listAccesses(Index step) const {
    std::vector<const capture::BufferAccess*> accesses;
    for (const capture::BufferAccess& access : capture.steps[step].accesses)
      if (program::RecordedRun(capture).countElements(access.buffer) > 0) accesses.push_back(&access);
    std::ranges::stable_sort(accesses, {}, [&](const capture::BufferAccess* access) {
      const capture::RunBuffer& buffer = run_.buffers[access->buffer];
      return buffer.space == capture::RunBuffer::Space::symbol || (buffer.type == "i64" && !access->isWritten);
    });
    return accesses;
  }

  StepBuffer loadBuffer(const capture::BufferAccess& access) const {
    const capture::RunBuffer& source = run_.buffers[access.buffer];
    const program::RecordedRun recorded(capture);
    StepBuffer buffer{source.name, std::string(getName(recorded.getType(access.buffer))), access.isRead,
                      access.isWritten, access.previousWriter};
    if (source.type.empty()) buffer.typeName += "?";
    if (!access.before.empty() || access.previousWriter < 0)
      buffer.before = program::loadBufferContents(capture, access.buffer, access.before);
    if (access.isWritten && !access.after.empty())
      buffer.after = program::loadBufferContents(capture, access.buffer, access.after);
    const Index count = recorded.countElements(access.buffer);
    buffer.index = access.buffer;
    const bool hasShape = source.rows > 0 && count % source.rows == 0;
    buffer.lineLength = hasShape ? source.rows : guessLineLength(access.buffer, count);
    buffer.isShapeGuessed = !hasShape && buffer.lineLength < count;
    return buffer;
  }

  /// An integer argument of the buffer's first launch, if its product with another is the element count. The launch is
  /// taken for a row-major product, whose first matrix has the second's row count as its row length.
  std::optional<Index> findRowLength(Index buffer) const {
    if (firstLaunches_[buffer] == nullptr) return std::nullopt;
    std::vector<Index> sizes, buffers;
    for (const capture::StepArgument& argument : firstLaunches_[buffer]->arguments)
      if (argument.buffer >= 0)
        buffers.push_back(argument.buffer);
      else if (argument.value > 1)
        sizes.push_back(argument.value);
    const auto isExtent = [&](Index size, Index matrix) {
      const Index count = program::RecordedRun(capture).countElements(matrix);
      return count % size == 0 && std::ranges::contains(sizes, count / size);
    };
    std::optional<Index> length;
    for (const Index size : sizes) {
      if (!isExtent(size, buffer)) continue;
      length = size;
      if (buffers.size() > 2 && (buffer == buffers[0] ? isExtent(size, buffers[1]) : !isExtent(size, buffers[0])))
        break;
    }
    return length;
  }

  /// Without a launch's sizes, the squarest shape.
  Index guessLineLength(Index buffer, Index count) const {
    constexpr Index maxVectorLength = 32;
    if (const auto length = findRowLength(buffer)) return *length;
    if (count <= maxVectorLength) return std::max<Index>(1, count);
    auto lineCount = static_cast<Index>(std::sqrt(count));
    while (count % lineCount != 0) --lineCount;
    return count / lineCount;
  }

  void findFirstLaunches() {
    firstLaunches_.resize(run_.buffers.size());
    for (const capture::RunStep& step : capture.steps | std::views::reverse)
      for (const capture::BufferAccess& access : step.accesses)
        if (step.action == capture::RunStep::Action::launch) firstLaunches_[access.buffer] = &step;
  }

  void fillReport() {
    const ColorRole role = getVerdictColorRole(run_.verdict);
    report = {role == ColorRole::muted ? ColorRole::accent : role, run_.summary, {}, run_.findings, run_.fix};
    if (!run_.findings.empty())
      report.headline =
          fmt::format("{}: {} in {}.", capitalize(run_.verdict), formatCount(std::ssize(run_.findings), "finding"),
                      formatCount(run_.stepCount, "step"));
    report.subtitle = fmt::format("Device: {}{}.", run_.deviceName, run_.isGpu ? "" : ", not a GPU");
    if (!run_.findings.empty() && !run_.stopReason.empty())
      report.subtitle += fmt::format(" The run is incomplete: {}.", run_.stopReason);
    report.notes = run_.notes;
    for (const capture::RunOutput& output : run_.outputs) {
      const std::string name = output.buffer >= 0 ? run_.buffers[output.buffer].name
                               : output.step >= 0 ? "The result of " + capture.steps[output.step].name
                                                  : "The result";
      report.results.push_back({output.step, name, output.verdict, describeResult(output)});
    }
  }

  const capture::Run& run_;
  std::map<Index, const capture::RunOutput*> outputs_;  ///< By step.
  std::vector<const capture::RunStep*> firstLaunches_;  ///< By buffer; may be null.
};

}  // namespace

TimelinePtr makeRunTimeline(capture::Capture run) { return std::make_shared<RunTimeline>(std::move(run)); }

}  // namespace blascope
