#pragma once

#include <condition_variable>

#include "engine/device/simulator/checkers/access_counter.h"
#include "engine/device/simulator/checkers/block_tracer.h"
#include "engine/device/simulator/checkers/race_detector.h"

namespace blascope::simulator {

/// A launch starts with the cheapest assumptions: blocks run in parallel, and nothing is written. When one
/// fails, this is thrown, memory is restored, and the launch starts again.
struct RestartRequest : std::exception {
  int regionIndex = -1;  ///< It needs granules of `granuleShift`. If -1, blocks must run on one core.
  int granuleShift = 0;

  RestartRequest() = default;
  RestartRequest(int index, int shift) : regionIndex(index), granuleShift(shift) {}
};

/// Unwinds a block whose result is not needed, since an earlier block has stopped the launch.
struct BlockAbandoned : std::exception {};

/// The original contents of the pages of a region that have been written.
class UndoLog {
 public:
  explicit UndoLog(const Region& region);

  void savePages(const MemoryAccess& access);
  void restorePages() const;

 private:
  void copyPage(Index page, bool restores) const;

  const Region& region_;
  ZeroedArray<bool> isSaved_;
  ZeroedArray<std::byte> bytes_;
  ByteMask initializedBytes_;
  PageLocks locks_;
};

struct BlockResult {
  AccessTotals accessTotals;
  FaultLog faults;
  std::string output;
  Index instructionCount = 0;
  LaunchStatus status = LaunchStatus::completed;
  std::optional<CompactSite> stopSite;
};

inline constexpr std::size_t maxOutputBytes = 1 << 20;

/// Merges the results of blocks in the order of their ordinals, whatever order they finish in.
class BlockSequencer {
 public:
  BlockSequencer(const LaunchLayout& layout, const LaunchOptions& options, const TaskContext& task)
      : total{AccessTotals(layout.program)},
        blockCount_(layout.shape.blockCount),
        stopsAtEstimate_(layout.shape.stopsAtEstimate),
        options_(options),
        task_(task) {}

  /// The next block to run, if there is one.
  std::optional<Index> claimBlock();
  void finishBlock(Index ordinal, BlockResult result);
  /// Throws BlockAbandoned.
  void waitForEarlierBlocks(Index ordinal);
  bool isNeeded(Index ordinal) const { return ordinal < endOrdinal_; }
  void abandonAllBlocks();

  BlockResult total;
  Index completedCount = 0;

 private:
  void mergeResult(const BlockResult& result);
  bool isOverBudget() const;

  const Index blockCount_;
  const bool stopsAtEstimate_;
  const LaunchOptions& options_;
  const TaskContext& task_;
  std::atomic<Index> nextOrdinal_ = 0, endOrdinal_ = blockCount_;
  std::mutex mutex_;
  std::condition_variable hasAdvanced_;
  std::map<Index, BlockResult> pendingResults_;
  Index mergedCount_ = 0;
};

/// What the blocks of one attempt at a launch share.
struct LaunchState {
  LaunchState(const LaunchLayout& launchLayout, const LaunchOptions& launchOptions, const TaskContext& launchTask,
              bool runsInParallel);

  const LaunchLayout& layout;
  const LaunchOptions& options;
  const TaskContext& task;
  const bool isParallel;
  BlockSequencer sequencer;
  std::vector<std::unique_ptr<UndoLog>> undoLogs;  ///< By Region::index.
  UsageTable usage;
  RaceShadowTable raceShadows;
  ReleaseLog releases;
  std::unique_ptr<BlockTracer> tracer;
};

}  // namespace blascope::simulator
