#pragma once

#include "engine/device/simulator/checkers/fault_log.h"
#include "engine/device/simulator/checkers/happens_before.h"
#include "engine/device/simulator/checkers/usage_recorder.h"

namespace blascope::simulator {

/// For each granule of a region: the last plain write, two plain reads, and two atomic accesses. Each has an
/// array of its own, so those that a kernel never needs use no memory.
class RaceShadow {
 public:
  enum Plane { writer, firstReader, secondReader, firstAtomic, secondAtomic };

  RaceShadow(const Region& region, const Program& program)
      : granuleCount_((region.description.size >> region.granuleShift) + 1),
        stamps_(granuleCount_ * (program.hasSynchronizingAccesses ? 5 : 3)) {}

  Stamp& getStamp(Plane plane, Index granule) const { return stamps_[plane * granuleCount_ + granule]; }
  void clear() const { std::ranges::fill(stamps_.getSpan(), 0); }

  PageLocks locks;  ///< For global memory.

 private:
  Index granuleCount_;
  ZeroedArray<Stamp> stamps_;
};

/// By Region::index; null for regions that are not tracked.
using RaceShadowTable = std::vector<std::unique_ptr<RaceShadow>>;
RaceShadowTable makeRaceShadows(const LaunchLayout& layout, AddressSpace space);

/// Reports two accesses of a byte by different threads that nothing orders, where one writes and one is not
/// atomic. A volatile load counts as atomic, and so does a volatile store after a fence.
class RaceDetector final : public Checker {
 public:
  RaceDetector(const LaunchLayout& layout, const RaceShadowTable& globalShadows, ReleaseLog& deviceReleases,
               const UsageTable& usage, FaultLog& faults);

  void onBlockStart(Index ordinal) override;
  void onAccess(const MemoryAccess& access) override;
  void onCopyComplete(const MemoryAccess& access) override { onAccess(access); }
  void onBarrier() override { order_.passBarrier(); }
  void onWarpSync(int warp, LaneMask lanes, bool isWholeWarp) override {
    order_.synchronizeWarp(warp, lanes, isWholeWarp);
  }
  void onFence(int warp, LaneMask lanes, FenceScope scope) override { order_.passFence(warp, lanes, scope); }

  bool hasFoundRaceBetweenBlocks() const { return hasRaceBetweenBlocks_; }
  bool isClockExhausted() const { return order_.isClockExhausted(); }

 private:
  template <bool writes, bool isAtomic>
  void checkLanes(const MemoryAccess& access, RaceShadow& shadow);
  template <bool writes, bool isAtomic>
  Stamp updateGranule(const RaceShadow& shadow, Index granule, Stamp stamp, int thread) const;
  void keepConcurrent(Stamp& first, Stamp& second, Stamp stamp, int thread) const;
  void reportRace(const MemoryAccess& access, int lane, Stamp other);

  const RaceShadowTable& globalShadows_;
  RaceShadowTable sharedShadows_;
  const UsageTable& usage_;
  FaultLog& faults_;
  HappensBefore order_;
  Index blockOrdinal_ = 0;
  bool tracksAtomics_, hasRaceBetweenBlocks_ = false;
};

}  // namespace blascope::simulator
