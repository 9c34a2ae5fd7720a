#include "engine/device/simulator/execution/block_runner.h"

#include <algorithm>
#include <climits>

#include "engine/device/simulator/execution/instructions.h"

namespace blascope::simulator {
namespace {

constexpr Index roundsPerSample = 64;
/// Hashing a block is slow, so short blocks are spared it.
constexpr Index minInstructionsBeforeHashing = 1'000'000;
/// A long block that has a fault is usually in a loop with wrong bounds, and its result is undefined in any case.
constexpr Index maxFaultyBlockInstructions = 10'000'000;

}  // namespace

void BlockRunner::start(Index ordinal) {
  block_.start(ordinal);
  roundCount_ = 0;
  sampledVersion_ = stuckVersion_ = -1;
}

/// Gives each warp a time slice. Returns false when all threads have exited.
bool BlockRunner::runRound() {
  auto& warps = block_.warps;
  for (Warp& warp : warps) runWarp(block_, warp);
  if (block_.result.status != LaunchStatus::completed || std::ranges::any_of(warps, &Warp::getRunnableLanes))
    return true;
  if (std::ranges::none_of(warps, &Warp::live)) return false;
  if (std::ranges::none_of(warps, &Warp::atCollective))
    releaseBarrier(block_);
  else
    for (Warp& warp : warps) resumeCollectives(block_, warp, true);
  return true;
}

bool BlockRunner::run() {
  LaunchState& launch = block_.launch;
  BlockResult& result = block_.result;
  const Index budget = std::min(launch.options.maxBlockInstructions, launch.options.maxInstructions);
  for (bool isLive = true; isLive && result.status == LaunchStatus::completed;) {
    launch.task.throwIfStopped();
    if (!launch.sequencer.isNeeded(block_.ordinal)) throw BlockAbandoned();
    isLive = runRound();
    // Which access of a race comes first would depend on the cores' timing.
    if (launch.isParallel && block_.raceDetector.hasFoundRaceBetweenBlocks()) throw RestartRequest();
    if (result.status != LaunchStatus::completed) break;
    const Index limit = result.faults.empty() ? budget : std::min(budget, maxFaultyBlockInstructions);
    if ((isLive && result.instructionCount > limit) || block_.raceDetector.isClockExhausted()) {
      result.status = LaunchStatus::budgetExceeded;
      result.stopSite = findRunningSite();
    } else if (isLive && ++roundCount_ % roundsPerSample == 0 && sampleState()) {
      return false;
    }
  }
  launch.sequencer.finishBlock(block_.ordinal, std::move(result));
  return true;
}

/// Returns whether the block polls global memory and changes none of it.
bool BlockRunner::sampleState() {
  const bool pollsGlobalMemory = std::exchange(block_.hasPolledGlobalMemory, false);
  if (std::exchange(sampledVersion_, block_.memoryVersion) != block_.memoryVersion) {
    sampleCount_ = 0;
    return false;
  }
  if (pollsGlobalMemory || block_.result.instructionCount >= minInstructionsBeforeHashing) {
    const std::size_t hash = hashState();
    if (sampleCount_ > 0 && hash == savedHash_) stuckVersion_ = block_.memoryVersion;
    if (std::has_single_bit(static_cast<Word>(++sampleCount_))) savedHash_ = hash;
  }
  if (isStuck() && !pollsGlobalMemory) reportEndlessLoop();
  return pollsGlobalMemory;
}

std::size_t BlockRunner::hashState() const {
  std::size_t hash = 0;
  const auto addBytes = [&](const auto& elements) {
    const auto bytes = std::as_bytes(std::span(elements));
    hash = hash * 0x9e3779b97f4a7c15 +
           std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  };
  for (const Warp& warp : block_.warps) {
    addBytes(warp.values);
    addBytes(warp.pcs);
    addBytes(std::array{warp.live, warp.atBarrier, warp.atCollective, warp.deferred});
  }
  addBytes(block_.shared.bytes.getSpan());
  addBytes(block_.local.bytes.getSpan());
  return hash;
}

/// The runnable thread with the lowest pc; those further on wait for it to leave its loop.
CompactSite BlockRunner::findRunningSite() const {
  std::pair<int, int> lowest{INT_MAX, 0};
  for (const Warp& warp : block_.warps)
    for (const int lane : Lanes{warp.getRunnableLanes()})
      lowest = std::min(lowest, {warp.pcs[lane], warp.getThread(lane)});
  return block_.getSite(block_.warps[lowest.second / laneCount], lowest.second % laneCount);
}

void BlockRunner::reportEndlessLoop() { block_.abortLaunch({FaultKind::endlessLoop, findRunningSite()}); }

}  // namespace blascope::simulator
