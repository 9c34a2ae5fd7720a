#pragma once

#include "engine/device/simulator/execution/launch_state.h"

namespace blascope::simulator {

/// The instruction that produced an undefined value.
struct Origin {
  int pc = -1;  ///< -1 for a register that was never written.
  int thread = 0;
  Address address = 0;  ///< For a load.
};

/// Lanes that jumped over a barrier since the block last passed one.
struct BarrierBypass {
  int pc;
  LaneMask lanes;
};

/// A cp.async that has not been waited for.
struct PendingCopy {
  LaneValues offsets;
  const Instruction* instruction;
  const Region* region;
  LaneMask lanes;
  std::array<int, laneCount> laterCommitCounts{};
};

struct Warp {
  int index = 0;
  std::vector<LaneValues> values;    ///< By register.
  std::vector<LaneMask> undefined;   ///< By register.
  std::array<int, laneCount> pcs{};  ///< Current for the lanes that are not `active`.
  int pc = 0;                        ///< Of the active lanes.
  LaneMask live = 0, active = 0, atBarrier = 0, atCollective = 0;
  LaneMask deferred = 0;  ///< They are spinning, so other lanes run first.
  std::vector<BarrierBypass> bypasses;
  std::vector<PendingCopy> pendingCopies;
  std::vector<std::array<Origin, laneCount>> origins;  ///< By register; empty until a value is undefined.

  int getThread(int lane) const { return index * laneCount + lane; }
  LaneMask getRunnableLanes() const { return live & ~atBarrier & ~atCollective; }
  Origin& getOrigin(Register source, int lane) {
    origins.resize(values.size());
    return origins[source][lane];
  }
  void markDefined(Register output, LaneMask lanes) { undefined[output] &= ~lanes; }
  void markUndefined(Register output, int lane, Origin origin) {
    undefined[output] |= getLaneBit(lane);
    getOrigin(output, lane) = origin;
  }
};

/// A block's shared memory, or the frames of its threads.
struct BlockStorage {
  explicit BlockStorage(Index size) : bytes(size), initializedBytes(size) {}

  ZeroedArray<std::byte> bytes;
  ByteMask initializedBytes;
  std::unordered_map<Index, Origin> origins;  ///< Of the bytes to which an undefined value was stored.
};

/// A running block. It is reused for one block after another.
struct BlockState {
  /// `version` counts the changes that this block can observe in global memory.
  BlockState(LaunchState& launchState, Index& version);

  void start(Index blockOrdinal);

  CompactSite getSite(const Warp& warp, int lane, std::optional<AccessKind> access = {}) const;
  /// Reports those of `lanes` in which `source` is undefined, and returns them.
  LaneMask requireDefined(Warp& warp, Register source, LaneMask lanes, std::optional<AccessKind> access = {});
  void reportUndefined(const CompactSite& site, const Origin& origin);
  /// Gives a lane's `output` the undefined state and the dependencies of `parts`.
  void propagate(Warp& warp, int lane, Register output, std::span<const ValuePart> parts) const;
  void abortLaunch(const FaultRecord& fault);
  /// Makes the order of atomics between blocks that of their ordinals.
  void waitForEarlierBlocks();
  /// The region that holds `address` or is nearest to it; null if it is far from all.
  const Region* findRegion(Address address) const;

  LaunchState& launch;
  const Program& program;
  Index& memoryVersion;
  Index ordinal = 0;
  BlockResult result;
  std::vector<Warp> warps;
  BlockStorage shared, local;
  ByteMask pendingCopyBytes;
  Index pendingCopyCount = 0;
  std::vector<const Region*> lastRegions;  ///< By instruction.

  RaceDetector raceDetector;
  UsageRecorder usageRecorder;
  AccessCounter accessCounter;
  BlockTracer* tracer = nullptr;
  std::vector<Checker*> checkers;

  bool hasWaitedForEarlierBlocks = false;
  /// A poll is an atomic or volatile access that changes nothing.
  bool hasPolled = false, hasPolledGlobalMemory = false;
};

}  // namespace blascope::simulator
