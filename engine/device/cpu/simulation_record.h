#pragma once

#include <deque>

#include "engine/device/device.h"
#include "engine/device/simulator/report.h"
#include "engine/model/access/launch_access.h"

namespace blascope {

ThreadAccess toThreadAccess(const simulator::Site& site);

struct LaunchFault : simulator::Fault {
  int step = -1;  ///< -1 if only the lines are known, and neither the launch nor the threads.
};

/// One block of the launch at a step.
struct LaunchBlock {
  int step = 0;
  Dim3 block{};

  auto operator<=>(const LaunchBlock&) const = default;
};

/// A launch that exceeded the simulator's budget. No later step has run.
struct PartialLaunch {
  int step = 0;
  Index completedBlockCount = 0;
  std::optional<ThreadAccess> runningThread;  ///< Set if a single block was too long.
  bool hasFinalValues = false;                ///< A complete run would leave the written elements as they are.
};

/// What the simulator saw in all the launches of one run.
struct SimulationRecord {
  std::vector<KernelOperandAccess> bufferAccesses;  ///< By buffer.
  std::vector<LaunchFault> faults;                  ///< In order of first occurrence.
  std::vector<simulator::AccessCounters> accessCounters;
  Index instructionCount = 0;
  std::optional<PartialLaunch> partialLaunch;
  std::optional<simulator::BlockTrace> trace;  ///< An allocation index is a buffer index.
};

/// Merges the reports of a run's launches, and tracks which bytes are initialized from one step to the next.
class SimulationRecorder {
 public:
  explicit SimulationRecorder(const std::vector<Buffer>& buffers);

  /// For simulator::Allocation::initializedBytes.
  std::span<std::uint64_t> getInitializedMask(int buffer) { return buffers_[buffer].initialized; }
  void addCallWrite(int buffer, const View& view);
  void addLaunch(int step, simulator::LaunchReport report);

  SimulationRecord takeRecord();

 private:
  /// A bit for each byte.
  using Mask = std::vector<std::uint64_t>;
  struct LaunchWriters {
    int step;
    std::function<simulator::Writers(Index)> findWriters;
  };
  struct BufferState {
    Index size;
    Mask initialized, everInitialized, read, written, raced;
    std::deque<LaunchWriters> launchWriters;  ///< The latest first.
  };

  void addUsage(int step, int buffer, simulator::AllocationUsage usage);
  void addFault(int step, const simulator::Fault& fault);
  void addCounters(const simulator::AccessCounters& counters);

  std::vector<BufferState> buffers_;
  SimulationRecord record_;
};

}  // namespace blascope
