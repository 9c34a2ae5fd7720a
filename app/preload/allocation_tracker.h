#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "engine/frontend/capture/format.h"

namespace blascope::capture {

/// Tracks the written bytes of each device allocation, conservatively counting bytes as written. Thread-safe.
class AllocationTracker {
 public:
  void recordAllocation(Index base, Index size);
  void recordFree(Index base);
  void recordWrite(const Copy& copy);
  /// Records work, such as a kernel launch, that may have written to any allocation.
  void recordUntrackedWrite() { ++untrackedWriteCount_; }

  /// Sets `region.writeTracking` and `region.copies`.
  void describeRegion(Region& region);

 private:
  struct Allocation {
    Index size;
    Index initialUntrackedCount;
    std::vector<Copy> copies;
  };
  std::mutex mutex_;
  std::map<Index, Allocation> allocations_;
  std::atomic<Index> untrackedWriteCount_ = 0;
};

}  // namespace blascope::capture
