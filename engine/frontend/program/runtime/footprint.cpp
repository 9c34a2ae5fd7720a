#include "engine/frontend/program/runtime/footprint.h"

namespace blascope::program {

Footprint Footprint::fromByteSet(ByteSet set) {
  Footprint footprint;
  Index rangeCount = 0;
  set.forEachRange(
      [&](Range range) { footprint.extent = {rangeCount++ == 0 ? range.begin : footprint.extent.begin, range.end}; });
  if (rangeCount > 1) footprint.bytes = std::make_shared<const ByteSet>(std::move(set));
  return footprint;
}

Footprint Footprint::fromRows(Index offset, Index width, Index height, Index pitch, Index size) {
  if (height == 1 || width == pitch) return {{offset, offset + width * height}};
  ByteSet set(size, 1);
  for (Index row = 0; row < height; ++row) set.add({offset + row * pitch, offset + row * pitch + width});
  return fromByteSet(std::move(set));
}

bool Footprint::overlaps(const Footprint& other) const {
  const Range common = extent.intersect(other.extent);
  if (common.empty() || (!bytes && !other.bytes)) return !common.empty();
  if (!bytes || !other.bytes) return (bytes ? bytes : other.bytes)->countBytes(common) > 0;
  bool hasOverlap = false;
  bytes->forEachRange([&](Range range) { hasOverlap = hasOverlap || other.bytes->countBytes(range) > 0; });
  return hasOverlap;
}

void Footprint::forEachRange(const std::function<void(Range)>& visit) const {
  if (bytes) return bytes->forEachRange(visit);
  if (!empty()) visit(extent);
}

}  // namespace blascope::program
