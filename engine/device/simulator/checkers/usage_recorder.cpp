#include "engine/device/simulator/checkers/usage_recorder.h"

#include <algorithm>
#include <climits>
#include <unordered_map>

namespace blascope::simulator {

/// The first writer of each granule takes one word. Further writers, which are rare, are in hash tables.
class WriterMap {
 public:
  struct Writer {
    Word blockOrdinal : 32, thread : 10, location : 16, isAtomic : 1, isPresent : 1;
  };

  explicit WriterMap(const Region& region)
      : granuleShift_(region.granuleShift), firstWriters_((region.description.size >> granuleShift_) + 1) {}

  void add(const MemoryAccess& access, Index blockOrdinal) {
    Writer writer{static_cast<std::uint32_t>(blockOrdinal), 0, static_cast<std::uint16_t>(access.instruction.location),
                  access.kind == AccessKind::atomic, 1};
    locks_.visitLanes(access, [&](int lane) {
      writer.thread = access.getThread(lane);
      for (int byte = 0; byte < access.getByteCount(); byte += 1 << granuleShift_)
        addWriter(access.offsets[lane] + byte, writer);
    });
  }

  /// Returns the first four, and sets `count`.
  std::vector<Writer> findWriters(Index offset, Index& count) const {
    const Index granule = offset >> granuleShift_;
    if (offset < 0 || granule >= firstWriters_.size() || !firstWriters_[granule].isPresent) return {};
    std::vector<Writer> writers{firstWriters_[granule]};
    count = 1;
    const auto& table = laterWriters_[PageLocks::getLockIndex(offset)];
    if (const auto found = table.find(granule); found != table.end()) {
      writers.append_range(std::span(found->second.listed).first(std::min<Index>(found->second.count, 3)));
      count += found->second.count;
    }
    return writers;
  }

 private:
  struct LaterWriters {
    std::array<Writer, 3> listed{};
    Index count = 0;
  };

  void addWriter(Word offset, const Writer& writer) {
    const auto isSameThread = [&](const Writer& other) {
      return other.isPresent && other.blockOrdinal == writer.blockOrdinal && other.thread == writer.thread;
    };
    Writer& first = firstWriters_[offset >> granuleShift_];
    if (!first.isPresent) first = writer;
    first.isAtomic |= writer.isAtomic;
    if (isSameThread(first)) return;
    LaterWriters& later = laterWriters_[PageLocks::getLockIndex(offset)][offset >> granuleShift_];
    if (std::ranges::any_of(later.listed, isSameThread)) return;
    if (later.count < std::ssize(later.listed)) later.listed[later.count] = writer;
    ++later.count;
  }

  int granuleShift_;
  ZeroedArray<Writer> firstWriters_;
  std::array<std::unordered_map<Index, LaterWriters>, PageLocks::lockCount> laterWriters_;
  PageLocks locks_;
};

namespace {

void lowerTo(std::atomic<int>& minimum, int value) {
  for (int current = minimum; value < current && !minimum.compare_exchange_weak(current, value);) continue;
}

}  // namespace

RegionUsage::RegionUsage(const Region& region)
    : read(region.description.size), readLocation(INT_MAX), writeLocation(INT_MAX), narrowestStore(INT_MAX) {
  if (region.granuleShift < 0) return;
  written = ByteMask(region.description.size);
  raced = ByteMask(region.description.size);
  writers = std::make_shared<WriterMap>(region);
}

AllocationUsage RegionUsage::takeUsage(const LaunchLayout& layout) {
  const auto& locations = layout.program.locations;
  const auto getLocation = [&](int index) { return index == INT_MAX ? SourceLocation() : locations[index]; };
  AllocationUsage usage{
      std::move(read),           std::move(written),         std::move(raced),
      getLocation(readLocation), getLocation(writeLocation), narrowestStore == INT_MAX ? 0 : narrowestStore.load()};
  if (!writers) return usage;
  usage.findWriters = [map = writers, shape = layout.shape, locations](Index offset) {
    Writers found;
    for (const WriterMap::Writer& writer : map->findWriters(offset, found.count)) {
      found.usedAtomics |= writer.isAtomic != 0;
      found.sites.push_back({shape.getThreadIndex(writer.blockOrdinal, writer.thread), locations[writer.location],
                             writer.isAtomic ? AccessKind::atomic : AccessKind::store});
    }
    return found;
  };
  return usage;
}

void UsageRecorder::onAccess(const MemoryAccess& access) {
  RegionUsage* const usage = usage_[access.region.index].get();
  if (usage == nullptr) return;
  if (access.kind != AccessKind::store) {
    markBytes(usage->read.getWords().data(), access.offsets, access.lanes, access.getByteCount());
    lowerTo(usage->readLocation, access.instruction.location);
  }
  if (access.kind == AccessKind::load) return;
  markBytes(usage->written.getWords().data(), access.offsets, access.lanes, access.getByteCount());
  lowerTo(usage->writeLocation, access.instruction.location);
  lowerTo(usage->narrowestStore, access.getByteCount());
  usage->writers->add(access, blockOrdinal_);
}

}  // namespace blascope::simulator
