#pragma once

#include "engine/device/simulator/launch.h"
#include "engine/device/simulator/lowering/program.h"

namespace blascope::simulator {

/// An object that a kernel can address.
struct Region {
  MemoryObject description;
  Address address = 0;  ///< A multiple of 16.
  Allocation::Kind kind = Allocation::Kind::device;
  std::byte* bytes = nullptr;        ///< Null for shared and local objects, which each block stores.
  Word* initializedBytes = nullptr;  ///< Null if all are, or the block tracks them.
  Index storageOffset = 0;           ///< Within the block's shared memory or the thread's frame.
  int index = 0;                     ///< In LaunchLayout::regions.
  /// Races are tracked in granules of 2^granuleShift bytes, and no store is narrower. -1 if there is no
  /// store.
  int granuleShift = -1;
  bool startsInitialized = false;  ///< All its bytes are known to be, before the launch.
};

/// One thread at one of Program::locations.
struct CompactSite {
  Index blockOrdinal = 0;
  int thread = 0, location = 0;
  std::optional<AccessKind> access;
};

/// The threads of a launch. A block's ordinal is its position among the blocks that run.
struct LaunchShape {
  Dim3 grid, block;
  std::vector<Dim3> chosenBlocks;
  Index blockCount = 0;
  bool stopsAtEstimate = false;  ///< The launch ends as soon as the blocks so far suggest that it exceeds its budget.

  int getThreadCount() const { return static_cast<int>(block[0] * block[1] * block[2]); }
  int getWarpCount() const { return static_cast<int>(ceilDiv(getThreadCount(), laneCount)); }
  Dim3 getBlockIndex(Index ordinal) const {
    return chosenBlocks.empty() ? unflattenIndex(ordinal, grid) : chosenBlocks[ordinal];
  }
  ThreadIndex getThreadIndex(Index ordinal, Index thread) const {
    return {getBlockIndex(ordinal), unflattenIndex(thread, block)};
  }
  static Dim3 unflattenIndex(Index index, const Dim3& size) {
    return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
  }
};

struct LaunchLayout {
  const Program& program;
  LaunchShape shape;
  Index sharedBytes = 0;  ///< Static and dynamic.
  std::vector<std::byte> arguments;
  std::vector<Region> regions;  ///< By address.

  Site expandSite(const CompactSite& site) const {
    return {shape.getThreadIndex(site.blockOrdinal, site.thread), program.locations[site.location], site.access};
  }
};

}  // namespace blascope::simulator
