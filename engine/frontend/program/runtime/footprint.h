#pragma once

#include <memory>

#include "engine/core/matrix/byte_set.h"

namespace blascope::program {

/// The bytes of one allocation that a step accesses.
struct Footprint {
  Range extent;
  std::shared_ptr<const ByteSet> bytes;  ///< Null if it is all of `extent`.

  static Footprint fromByteSet(ByteSet set);
  /// `height` runs of `width` bytes, `pitch` apart, in an allocation of `size` bytes.
  static Footprint fromRows(Index offset, Index width, Index height, Index pitch, Index size);

  bool empty() const { return extent.empty(); }
  bool covers(Range range) const { return !bytes && range.isWithin(extent); }
  bool overlaps(const Footprint& other) const;
  void forEachRange(const std::function<void(Range)>& visit) const;
};

}  // namespace blascope::program
