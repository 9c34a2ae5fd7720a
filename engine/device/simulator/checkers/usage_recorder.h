#pragma once

#include "engine/device/simulator/checkers/checker.h"

namespace blascope::simulator {

class WriterMap;

/// What all blocks have done to one allocation.
struct RegionUsage {
  explicit RegionUsage(const Region& region);

  /// Moves the masks out. The result does not refer to `layout`.
  AllocationUsage takeUsage(const LaunchLayout& layout);

  ByteMask read, written, raced;
  std::atomic<int> readLocation, writeLocation, narrowestStore;
  std::shared_ptr<WriterMap> writers;
};

/// By Region::index; null for regions other than device allocations.
using UsageTable = std::vector<std::unique_ptr<RegionUsage>>;

/// Records which bytes are read and written, and by which threads they are written.
class UsageRecorder final : public Checker {
 public:
  explicit UsageRecorder(const UsageTable& usage) : usage_(usage) {}

  void onBlockStart(Index ordinal) override { blockOrdinal_ = ordinal; }
  void onAccess(const MemoryAccess& access) override;

 private:
  const UsageTable& usage_;
  Index blockOrdinal_ = 0;
};

}  // namespace blascope::simulator
