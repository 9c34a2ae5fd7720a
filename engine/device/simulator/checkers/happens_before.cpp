#include "engine/device/simulator/checkers/happens_before.h"

#include <algorithm>
#include <ranges>

namespace blascope::simulator {

std::array<Index, 3> ReleaseLog::getGroupKeys(Index blockOrdinal, int thread) {
  const Index base = blockOrdinal * 2048;
  return {base + thread, base + 1024 + thread / laneCount, base + 2047};
}

void ReleaseLog::release(Address address, Index blockOrdinal, int thread, const Extent& extent) {
  lastReleases_[address] = ++releaseCount_;
  for (const auto& [key, clock] :
       std::views::zip(getGroupKeys(blockOrdinal, thread), std::array{extent.thread, extent.warp, extent.block}))
    if (clock != 0) numbersByGroup_[key].try_emplace(clock, releaseCount_);
}

Index ReleaseLog::acquire(Address address) const {
  const auto found = lastReleases_.find(address);
  return found == lastReleases_.end() ? 0 : found->second;
}

bool ReleaseLog::isPublished(Index blockOrdinal, int thread, Clock clock, Index acquiredNumber) const {
  return acquiredNumber != 0 && std::ranges::any_of(getGroupKeys(blockOrdinal, thread), [&](Index key) {
           const auto group = numbersByGroup_.find(key);
           if (group == numbersByGroup_.end()) return false;
           const auto release = group->second.upper_bound(clock);
           return release != group->second.end() && release->second <= acquiredNumber;
         });
}

HappensBefore::HappensBefore(const LaunchLayout& layout, ReleaseLog& deviceReleases)
    : format(layout),
      releases_{&blockReleases_, &deviceReleases},
      threads_(layout.shape.getThreadCount()),
      warps_(layout.shape.getWarpCount()) {}

void HappensBefore::startBlock(Index ordinal) {
  if (hasFenced() || hasAcquired_) std::ranges::fill(threads_, ThreadState());
  std::ranges::fill(warps_, WarpState());
  blockReleases_ = {};
  lastFence_ = {};
  ordinal_ = ordinal;
  clock_ = 1;
  blockStart_ = format.makeStamp(ordinal, 0);
  lastBarrier_ = barrierSpan_ = 0;
  mayBeSynchronized_ = hasAcquired_ = false;
}

Clock HappensBefore::advanceClock() { return clock_ = std::min(clock_ + 1, format.getMaxClock()); }

void HappensBefore::shareAcquisitions(std::ranges::forward_range auto threads) {
  if (!hasAcquired_) return;
  for (int scope = 0; scope < 2; ++scope) {
    Index latest = 0;
    for (const int thread : threads) latest = std::max(latest, threads_[thread].acquired[scope]);
    for (const int thread : threads) threads_[thread].acquired[scope] = latest;
  }
}

void HappensBefore::passBarrier() {
  lastBarrier_ = advanceClock();
  barrierSpan_ = format.makeStamp(0, lastBarrier_);
  mayBeSynchronized_ = hasAcquired_;
  shareAcquisitions(std::views::iota(0, static_cast<int>(threads_.size())));
}

void HappensBefore::synchronizeWarp(int warp, LaneMask lanes, bool isWholeWarp) {
  mayBeSynchronized_ = true;
  shareAcquisitions(std::views::iota(warp * laneCount, (warp + 1) * laneCount) |
                    std::views::filter([=](int thread) { return hasLane(lanes, thread % laneCount); }));
  WarpState& state = warps_[warp];
  const Clock clock = advanceClock();
  if (isWholeWarp) {
    state.lastSync = clock;
    return;
  }
  state.seenByLane.resize(laneCount);
  std::array<Clock, laneCount> seen{};
  for (const int lane : Lanes{lanes}) {
    std::ranges::transform(seen, state.seenByLane[lane], seen.begin(), std::ranges::max);
    seen[lane] = clock;
  }
  for (const int lane : Lanes{lanes}) state.seenByLane[lane] = seen;
}

void HappensBefore::passFence(int warp, LaneMask lanes, FenceScope scope) {
  const Clock clock = advanceClock();
  for (int index = 0; index <= std::to_underlying(scope); ++index) {
    lastFence_[index] = clock;
    for (const int lane : Lanes{lanes}) threads_[warp * laneCount + lane].lastFence[index] = clock;
  }
}

void HappensBefore::acquire(int thread, Address address, AddressSpace space) {
  for (int scope = 0; scope < getScopeCount(space); ++scope) {
    if (releases_[scope]->isEmpty()) continue;
    Index& acquired = threads_[thread].acquired[scope];
    acquired = std::max(acquired, releases_[scope]->acquire(address));
    mayBeSynchronized_ = hasAcquired_ = true;
  }
}

void HappensBefore::release(int thread, Address address, AddressSpace space) {
  // The fence may be another thread's, before the barrier or warp synchronization that this thread has
  // passed.
  for (int scope = 0; scope < getScopeCount(space); ++scope)
    if (const Clock fence = lastFence_[scope]; fence != 0)
      releases_[scope]->release(address, ordinal_, thread,
                                {threads_[thread].lastFence[scope],
                                 std::min(fence, warps_[thread / laneCount].lastSync), std::min(fence, lastBarrier_)});
}

bool HappensBefore::isSynchronized(Stamp earlier, int thread) const {
  const Index ordinal = format.getBlockOrdinal(earlier);
  const int otherThread = format.getThread(earlier);
  const Clock clock = format.getClock(earlier);
  if (ordinal == ordinal_ && otherThread / laneCount == thread / laneCount) {
    const WarpState& warp = warps_[thread / laneCount];
    if (clock < warp.lastSync) return true;
    if (!warp.seenByLane.empty() && clock < warp.seenByLane[thread % laneCount][otherThread % laneCount]) return true;
  }
  return releases_[0]->isPublished(ordinal, otherThread, clock, threads_[thread].acquired[0]) ||
         releases_[1]->isPublished(ordinal, otherThread, clock, threads_[thread].acquired[1]);
}

}  // namespace blascope::simulator
