#pragma once

#include "engine/device/simulator/execution/block_state.h"

namespace blascope::simulator {

/// Schedules the warps of one block at a time, in a fixed order.
class BlockRunner {
 public:
  BlockRunner(LaunchState& launch, Index& memoryVersion) : block_(launch, memoryVersion) {}

  void start(Index ordinal);
  /// Returns true once the block has ended and its result is handed in; false if it seems to wait for another
  /// block. Throws RestartRequest, BlockAbandoned and Cancelled.
  bool run();
  /// Whether it is proved to loop until another block changes global memory.
  bool isStuck() const { return stuckVersion_ == block_.memoryVersion; }
  /// Aborts the launch; run() then ends the block.
  void reportEndlessLoop();

 private:
  bool runRound();
  bool sampleState();
  std::size_t hashState() const;
  CompactSite findRunningSite() const;

  BlockState block_;
  Index roundCount_ = 0;
  // Brent's cycle detection, over the states sampled since global memory last changed.
  Index sampledVersion_ = -1, stuckVersion_ = -1, sampleCount_ = 0;
  std::size_t savedHash_ = 0;
};

/// Runs every block, until one stops the launch. Throws RestartRequest and Cancelled.
void runBlocks(LaunchState& launch);

}  // namespace blascope::simulator
