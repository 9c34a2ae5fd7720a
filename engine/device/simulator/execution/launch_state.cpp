#include "engine/device/simulator/execution/launch_state.h"

#include <cstring>

namespace blascope::simulator {

UndoLog::UndoLog(const Region& region)
    : region_(region),
      isSaved_(ceilDiv(region.description.size, PageLocks::pageBytes)),
      bytes_(region.description.size),
      initializedBytes_(region.description.size) {}

void UndoLog::copyPage(Index page, bool restores) const {
  const Index start = page * PageLocks::pageBytes,
              size = std::min(PageLocks::pageBytes, region_.description.size - start);
  std::memcpy((restores ? region_.bytes : bytes_.data()) + start, (restores ? bytes_.data() : region_.bytes) + start,
              size);
  if (region_.initializedBytes == nullptr) return;
  for (Index index = start / 64; index < ceilDiv(start + size, 64); ++index) {
    Word& saved = initializedBytes_.getWords()[index];
    if (restores)
      region_.initializedBytes[index] = saved;
    else
      saved = region_.initializedBytes[index];
  }
}

void UndoLog::savePages(const MemoryAccess& access) {
  locks_.visitLanes(access, [&](int lane) {
    const Index page = static_cast<Index>(access.offsets[lane]) / PageLocks::pageBytes;
    if (!std::exchange(isSaved_[page], true)) copyPage(page, false);
  });
}

void UndoLog::restorePages() const {
  for (Index page = 0; page < isSaved_.size(); ++page)
    if (isSaved_[page]) copyPage(page, true);
}

std::optional<Index> BlockSequencer::claimBlock() {
  const Index ordinal = nextOrdinal_++;
  return isNeeded(ordinal) ? std::optional(ordinal) : std::nullopt;
}

bool BlockSequencer::isOverBudget() const {
  constexpr Index estimateBudgetDivisor = 1024;
  if (total.instructionCount > options_.maxInstructions) return true;
  return stopsAtEstimate_ && total.instructionCount > options_.maxInstructions / estimateBudgetDivisor &&
         total.instructionCount / completedCount > options_.maxInstructions / blockCount_;
}

void BlockSequencer::mergeResult(const BlockResult& result) {
  total.accessTotals.append(result.accessTotals);
  total.faults.append(result.faults);
  total.output.append(result.output, 0, maxOutputBytes - total.output.size());
  total.instructionCount += result.instructionCount;
  total.status = result.status;
  total.stopSite = result.stopSite;
  ++mergedCount_;
  if (result.status != LaunchStatus::completed) return;
  if (++completedCount < blockCount_ && isOverBudget()) {
    total.status = LaunchStatus::budgetExceeded;
    endOrdinal_ = mergedCount_;
  }
}

void BlockSequencer::finishBlock(Index ordinal, BlockResult result) {
  std::unique_lock lock(mutex_);
  if (!isNeeded(ordinal)) return;
  if (result.status != LaunchStatus::completed) endOrdinal_ = ordinal + 1;
  const Index previousCount = mergedCount_;
  pendingResults_.emplace(ordinal, std::move(result));
  while (isNeeded(mergedCount_) && pendingResults_.contains(mergedCount_))
    mergeResult(pendingResults_.extract(mergedCount_).mapped());
  const Index mergedCount = mergedCount_;
  lock.unlock();
  hasAdvanced_.notify_all();
  constexpr Index progressSteps = 256;
  if (mergedCount * progressSteps / blockCount_ != previousCount * progressSteps / blockCount_)
    task_.reportProgress(static_cast<double>(mergedCount) / static_cast<double>(blockCount_));
}

void BlockSequencer::waitForEarlierBlocks(Index ordinal) {
  std::unique_lock lock(mutex_);
  hasAdvanced_.wait(lock, [&] { return mergedCount_ == ordinal || !isNeeded(ordinal); });
  if (!isNeeded(ordinal)) throw BlockAbandoned();
}

void BlockSequencer::abandonAllBlocks() {
  const std::scoped_lock lock(mutex_);
  endOrdinal_ = 0;
  hasAdvanced_.notify_all();
}

LaunchState::LaunchState(const LaunchLayout& launchLayout, const LaunchOptions& launchOptions,
                         const TaskContext& launchTask, bool runsInParallel)
    : layout(launchLayout),
      options(launchOptions),
      task(launchTask),
      isParallel(runsInParallel),
      sequencer(layout, options, task),
      undoLogs(layout.regions.size()),
      usage(layout.regions.size()),
      raceShadows(makeRaceShadows(layout, AddressSpace::global)),
      tracer(options.tracedBlock ? std::make_unique<BlockTracer>(layout) : nullptr) {
  for (const Region& region : layout.regions) {
    if (raceShadows[region.index]) undoLogs[region.index] = std::make_unique<UndoLog>(region);
    if (region.description.allocationIndex >= 0 && region.kind == Allocation::Kind::device)
      usage[region.index] = std::make_unique<RegionUsage>(region);
  }
}

}  // namespace blascope::simulator
