#include <algorithm>

#include "engine/core/base/parallel.h"
#include "engine/device/simulator/execution/block_runner.h"

namespace blascope::simulator {
namespace {

/// Each core runs one block at a time to its end.
void runParallelWorker(LaunchState& launch) {
  try {
    Index memoryVersion = 0;
    std::optional<BlockRunner> runner;
    while (const auto ordinal = launch.sequencer.claimBlock()) {
      if (!runner) runner.emplace(launch, memoryVersion);
      runner->start(*ordinal);
      if (!runner->run()) throw RestartRequest();
    }
  } catch (const BlockAbandoned&) {
    return;
  } catch (...) {
    launch.sequencer.abandonAllBlocks();
    throw;
  }
}

/// Runs blocks in order on one core. One that waits for another stays resident while later ones start.
class SerialScheduler {
 public:
  explicit SerialScheduler(LaunchState& launch) : launch_(launch) {}

  void run() {
    while (true) {
      const auto ordinal =
          std::ssize(residents_) < getMaxResidentCount() ? launch_.sequencer.claimBlock() : std::nullopt;
      if (!ordinal && residents_.empty()) return;
      if (ordinal && !runNewBlock(*ordinal)) continue;
      if (!ordinal && std::ranges::all_of(residents_, &BlockRunner::isStuck)) residents_.front()->reportEndlessLoop();
      for (auto& runner : residents_)
        if (resumeBlock(*runner)) runner.reset();
      std::erase(residents_, nullptr);
    }
  }

 private:
  /// As many as an H100 holds: 132 multiprocessors, each with 32 blocks or 64 warps.
  Index getMaxResidentCount() const { return 132 * std::min(32, 64 / launch_.layout.shape.getWarpCount()); }

  static bool resumeBlock(BlockRunner& runner) {
    try {
      return runner.run();
    } catch (const BlockAbandoned&) {
      return true;
    }
  }

  /// Returns whether it has ended.
  bool runNewBlock(Index ordinal) {
    if (!idleRunner_) idleRunner_ = std::make_unique<BlockRunner>(launch_, memoryVersion_);
    idleRunner_->start(ordinal);
    if (resumeBlock(*idleRunner_)) return true;
    residents_.push_back(std::move(idleRunner_));
    const LaunchLayout& layout = launch_.layout;
    const Index threadBytes = std::ssize(layout.program.registers) * Index{sizeof(Word)} + layout.program.frameBytes;
    if (std::ssize(residents_) * (layout.shape.getThreadCount() * threadBytes + layout.sharedBytes) > Index{1} << 30)
      throw UnsupportedError("a launch with over 1 GiB of blocks that wait for each other", {});
    return false;
  }

  LaunchState& launch_;
  Index memoryVersion_ = 0;
  std::unique_ptr<BlockRunner> idleRunner_;
  std::vector<std::unique_ptr<BlockRunner>> residents_;
};

}  // namespace

void runBlocks(LaunchState& launch) {
  if (!launch.isParallel) return SerialScheduler(launch).run();
  parallelFor(std::min<Index>(getThreadCount(), launch.layout.shape.blockCount),
              [&](Index) { runParallelWorker(launch); });
}

}  // namespace blascope::simulator
