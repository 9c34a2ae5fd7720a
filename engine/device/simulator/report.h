#pragma once

#include <functional>
#include <optional>

#include "engine/device/simulator/byte_mask.h"
#include "engine/device/simulator/module.h"

namespace blascope::simulator {

/// One thread at one source line.
struct Site {
  ThreadIndex thread;
  SourceLocation location;
  std::optional<AccessKind> access;  ///< Set if it is a memory access.
};

enum class FaultKind {
  outOfBounds,
  misaligned,
  nullPointer,
  invalidAddress,  ///< Near no object.
  hostMemory,
  freedMemory,
  constantWrite,
  race,           ///< `otherSite` is the earlier access.
  unawaitedCopy,  ///< An access to the destination of a cp.async before its wait.
  // The next four are reported where the undefined value is stored to global memory, printed, branched on or
  // used as an address. `otherSite`, `object` and `offset` tell where it came from.
  uninitializedMemory,
  uninitializedVariable,
  inactiveLaneRead,  ///< A shuffle read a lane that did not take part.
  divisionByZero,
  divergentBarrier,  ///< `otherSite` is a thread that bypassed the barrier, or waits at another.
  warpMask,          ///< `otherSite` is a lane of the mask that did not arrive, if there is one.
  // The next three abort the launch.
  endlessLoop,  ///< Proved: the block's state repeats.
  assertion,
  trap,
};

/// The first occurrence, in block order, of one kind at one pair of source lines and one object.
struct Fault {
  FaultKind kind;
  Site site;
  std::optional<Site> otherSite;
  std::optional<MemoryObject> object;
  Index offset = 0;       ///< Bytes from the start of `object`; the address if there is no object.
  Index byteCount = 0;    ///< Of the access.
  Index maxDistance = 0;  ///< For outOfBounds: the most bytes outside `object`, over all occurrences.
  Index count = 0;        ///< Of occurrences, by thread.
  std::string detail;     ///< A variable's name, a warp mask, or the expression of an assertion.
};

/// For one source line, address space and direction.
struct AccessCounters {
  SourceLocation location;
  AddressSpace space = AddressSpace::global;
  AccessKind access = AccessKind::load;
  Index requests = 0;
  Index sectors = 0;     ///< In global memory.
  Index wavefronts = 0;  ///< In shared memory.
};

struct Writers {
  Index count = 0;  ///< Of threads. Beyond the first four, a thread that writes again counts again.
  bool usedAtomics = false;
  std::vector<Site> sites;  ///< The first four.
};

struct AllocationUsage {
  ByteMask read, written, raced;               ///< `written` and `raced` may have no words if there was no store.
  SourceLocation readLocation, writeLocation;  ///< The first such line in the source.
  int narrowestStore = 0;                      ///< Bytes; 0 if there was no store.
  /// The threads that wrote the byte at an offset.
  std::function<Writers(Index offset)> findWriters = [](Index) { return Writers(); };
};

/// One warp's request to global or shared memory.
struct TracedAccess {
  int interval = 0;  ///< How many barriers the block had passed.
  int warp = 0;
  int locationIndex = 0, objectIndex = 0;  ///< In BlockTrace.
  AccessKind access = AccessKind::load;
  int byteCount = 0;
  std::uint32_t lanes = 0;
  int transactionCount = 0;         ///< Sectors in global memory, and wavefronts in shared memory.
  int laneGroupSize = 32;           ///< In shared memory: how many consecutive lanes can share a wavefront.
  std::array<Index, 32> offsets{};  ///< By lane.
};

/// A load from global or constant memory. One that is out of bounds gave 0.
struct InputLoad {
  int locationIndex = 0, objectIndex = 0;
  int thread = 0;  ///< Linear index in the block.
  Index offset = 0;
  int byteCount = 0;
};

struct BlockTrace {
  std::vector<SourceLocation> locations;
  std::vector<MemoryObject> objects;
  std::vector<TracedAccess> accesses;  ///< In order of execution.
  bool isAccessListTruncated = false, areInputsTruncated = false;
  /// The loads whose values flowed into the block's last store to a byte, in order of execution. Values used
  /// only as addresses or to branch on are left out.
  std::function<std::vector<InputLoad>(int allocationIndex, Index offset)> findInputs;
};

enum class LaunchStatus {
  completed,       ///< Every block of the grid ran to its end. There may be faults.
  partial,         ///< The same for the chosen or sampled blocks, which are not the whole grid.
  rejected,        ///< A GPU would not start it: see `launchError`.
  aborted,         ///< By the last fault.
  budgetExceeded,  ///< `stopSite` is where a block was when it exceeded its own budget.
};

struct LaunchReport {
  LaunchStatus status = LaunchStatus::completed;
  std::string launchError;
  std::optional<Site> stopSite;
  Index completedBlockCount = 0, instructionCount = 0;
  KernelTraits traits;
  std::vector<Fault> faults;                 ///< In order of first occurrence.
  std::vector<AccessCounters> memoryAccess;  ///< By location.
  std::vector<AllocationUsage> usage;        ///< By allocation; empty if the launch was rejected.
  std::string output;                        ///< Of printf, in block order, up to 1 MiB.
  std::optional<BlockTrace> trace;
};

}  // namespace blascope::simulator
