#include "engine/device/simulator/checkers/race_detector.h"

namespace blascope::simulator {

RaceShadowTable makeRaceShadows(const LaunchLayout& layout, AddressSpace space) {
  RaceShadowTable shadows(layout.regions.size());
  for (const Region& region : layout.regions)
    if (region.description.space == space && region.granuleShift >= 0)
      shadows[region.index] = std::make_unique<RaceShadow>(region, layout.program);
  return shadows;
}

RaceDetector::RaceDetector(const LaunchLayout& layout, const RaceShadowTable& globalShadows, ReleaseLog& deviceReleases,
                           const UsageTable& usage, FaultLog& faults)
    : globalShadows_(globalShadows),
      sharedShadows_(makeRaceShadows(layout, AddressSpace::shared)),
      usage_(usage),
      faults_(faults),
      order_(layout, deviceReleases),
      tracksAtomics_(layout.program.hasSynchronizingAccesses) {}

void RaceDetector::onBlockStart(Index ordinal) {
  blockOrdinal_ = ordinal;
  order_.startBlock(ordinal);
  for (const auto& shadow : sharedShadows_)
    if (shadow) shadow->clear();
}

/// Of all accesses that nothing orders, keeps the two that are farthest apart: in different blocks, or else
/// in different warps. Whatever races with any of them then races with one of the two.
inline void RaceDetector::keepConcurrent(Stamp& first, Stamp& second, Stamp stamp, int thread) const {
  const auto getDistance = [&](Stamp other) {
    const Stamp difference = first ^ other;
    return order_.format.getBlockOrdinal(difference) != 0 ? 2
                                                          : (order_.format.getThread(difference) >= laneCount ? 1 : 0);
  };
  // An atomic read must not displace an atomic write, with which a plain read can race.
  const auto canReplace = [&](Stamp other) { return StampFormat::isWrite(stamp) || !StampFormat::isWrite(other); };
  if (order_.isOrdered(first, thread) && canReplace(first))
    first = stamp;
  else if (canReplace(second) && (order_.isOrdered(second, thread) || getDistance(stamp) > getDistance(second) ||
                                  StampFormat::isWrite(stamp) > StampFormat::isWrite(second)))
    second = stamp;
}

/// Returns an earlier access that races with this one, or 0.
template <bool writes, bool isAtomic>
inline Stamp RaceDetector::updateGranule(const RaceShadow& shadow, Index granule, Stamp stamp, int thread) const {
  using enum RaceShadow::Plane;
  Stamp conflict = 0;
  const auto check = [&](RaceShadow::Plane plane) {
    const Stamp other = shadow.getStamp(plane, granule);
    if ((writes || StampFormat::isWrite(other)) && !order_.isOrdered(other, thread)) conflict = other;
  };
  if (!isAtomic && tracksAtomics_) check(secondAtomic), check(firstAtomic);
  if (writes) check(secondReader), check(firstReader);
  check(writer);
  if (writes && !isAtomic)
    shadow.getStamp(writer, granule) = stamp;
  else
    keepConcurrent(shadow.getStamp(isAtomic ? firstAtomic : firstReader, granule),
                   shadow.getStamp(isAtomic ? secondAtomic : secondReader, granule), stamp, thread);
  return conflict;
}

template <bool writes, bool isAtomic>
void RaceDetector::checkLanes(const MemoryAccess& access, RaceShadow& shadow) {
  const Region& region = access.region;
  const AddressSpace space = region.description.space;
  const Stamp warpStamp = order_.makeStamp(access.instruction.location, writes);
  const int shift = region.granuleShift, granuleCount = std::max(access.getByteCount() >> shift, 1);
  const auto checkLane = [&] [[gnu::always_inline]] (int lane) {
    const int thread = access.getThread(lane);
    const Word offset = access.offsets[lane];
    if (isAtomic && access.kind != AccessKind::store) order_.acquire(thread, region.address + offset, space);
    Stamp conflict = 0;
    for (int index = granuleCount - 1; index >= 0; --index)
      if (const Stamp other = updateGranule<writes, isAtomic>(shadow, (offset >> shift) + index,
                                                              warpStamp | order_.format.getThreadBits(thread), thread))
        conflict = other;
    if (conflict != 0) reportRace(access, lane, conflict);
    if (isAtomic && writes) order_.release(thread, region.address + offset, space);
  };
  if (space == AddressSpace::global) return shadow.locks.visitLanes(access, checkLane);
  for (const int lane : Lanes{access.lanes}) checkLane(lane);
}

void RaceDetector::onAccess(const MemoryAccess& access) {
  const bool isShared = access.region.description.space == AddressSpace::shared;
  RaceShadow* const shadow = (isShared ? sharedShadows_ : globalShadows_)[access.region.index].get();
  if (shadow == nullptr) return;
  const bool writes = access.kind != AccessKind::load;
  const bool isAtomic =
      access.instruction.isAtomic || (access.instruction.isVolatile && (!writes || order_.hasFenced()));
  if (writes)
    isAtomic ? checkLanes<true, true>(access, *shadow) : checkLanes<true, false>(access, *shadow);
  else
    isAtomic ? checkLanes<false, true>(access, *shadow) : checkLanes<false, false>(access, *shadow);
}

void RaceDetector::reportRace(const MemoryAccess& access, int lane, Stamp other) {
  const StampFormat& format = order_.format;
  hasRaceBetweenBlocks_ |= format.getBlockOrdinal(other) != blockOrdinal_;
  faults_.add(
      {.kind = FaultKind::race,
       .site = {blockOrdinal_, access.getThread(lane), access.instruction.location, access.kind},
       .otherSite = CompactSite{format.getBlockOrdinal(other), format.getThread(other), format.getLocation(other),
                                StampFormat::isWrite(other) ? AccessKind::store : AccessKind::load},
       .region = &access.region,
       .offset = static_cast<Index>(access.offsets[lane]),
       .byteCount = access.getByteCount()});
  if (const auto& usage = usage_[access.region.index])
    markBytes(usage->raced.getWords().data(), access.offsets, getLaneBit(lane), access.getByteCount());
}

}  // namespace blascope::simulator
