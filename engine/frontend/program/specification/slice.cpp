#include "engine/frontend/program/specification/slice.h"

#include <algorithm>

namespace blascope::program {
namespace {

using capture::BufferAccess;
using capture::RunStep;

/// True for a later iteration of a timing loop, which changes nothing.
bool isIdleRepeat(const RecordedRun& recorded, const RunStep& step) {
  return std::ranges::all_of(step.accesses, [&](const BufferAccess& access) {
    return !access.isWritten || (!access.after.empty() && access.before == access.after && access.previousWriter >= 0 &&
                                 recorded.steps[access.previousWriter].site == step.site &&
                                 std::ranges::equal(recorded.steps[access.previousWriter].arguments, step.arguments, {},
                                                    &capture::StepArgument::value, &capture::StepArgument::value));
  });
}

}  // namespace

capture::Snapshot Slice::getInput(const RecordedRun& recorded, Index buffer) const {
  if (writtenBuffers.contains(buffer)) return initialContents.at(buffer);
  return recorded.findContents(buffer, readBuffers.contains(buffer) ? steps.back() + 1 : endStep);
}

double Slice::getFloat8Roundoff(const RecordedRun& recorded) const {
  double roundoff = 0;
  for (const Index buffer : readBuffers)
    if (const ElementType type = recorded.getType(buffer); isFloat8(type))
      roundoff = std::max(roundoff, getTraits(type).roundoff);
  return roundoff;
}

bool Slice::hasLaunches(const RecordedRun& recorded) const {
  return std::ranges::any_of(steps, [&](Index step) { return recorded.steps[step].action == RunStep::Action::launch; });
}

Slice makeSlice(const RecordedRun& recorded, std::vector<Index> steps, Index endStep) {
  Slice slice{std::move(steps), endStep};
  std::map<Index, capture::Snapshot> contents;
  for (const Index step : slice.steps)
    for (const BufferAccess& access : recorded.steps[step].accesses) {
      slice.initialContents.try_emplace(access.buffer, access.before);
      const auto [entry, isNew] = contents.try_emplace(access.buffer, access.before);
      if (entry->second != access.before && (access.isRead || !access.isOverwritten)) slice.isReplayable = false;
      entry->second = access.after;
      if (access.isRead) slice.readBuffers.insert(access.buffer);
      if (access.isWritten) slice.writtenBuffers.insert(access.buffer);
    }
  return slice;
}

Slice findSlice(const RecordedRun& recorded, std::set<Index> buffers, Index endStep) {
  std::vector<Index> steps;
  bool hasResultCopy = false;
  for (Index index = endStep; index-- > 0 && !buffers.empty();) {
    const RunStep& step = recorded.steps[index];
    const auto writesResult = [&](const BufferAccess& access) {
      return access.isWritten && buffers.contains(access.buffer);
    };
    if (std::ranges::none_of(step.accesses, writesResult) || (step.isComputation() && isIdleRepeat(recorded, step)))
      continue;
    if (step.isComputation()) steps.push_back(index);
    for (const BufferAccess& access : step.accesses)
      if (access.isOverwritten) buffers.erase(access.buffer);
    if (step.action == RunStep::Action::upload) continue;
    for (const BufferAccess& access : step.accesses) {
      if (!access.isRead) continue;
      buffers.insert(access.buffer);
      hasResultCopy = hasResultCopy || (!step.isComputation() && access.previousWriter >= 0 &&
                                        recorded.steps[access.previousWriter].isComputation());
    }
  }
  std::ranges::reverse(steps);
  Slice slice = makeSlice(recorded, std::move(steps), endStep);
  slice.isReplayable = slice.isReplayable && !hasResultCopy;
  return slice;
}

}  // namespace blascope::program
