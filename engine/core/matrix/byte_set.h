#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/core/matrix/view.h"

namespace blascope {

/// A set of the bytes of one allocation, stored as equally spaced runs or else as one bit per granule. Bytes outside
/// the allocation are ignored.
class ByteSet {
 public:
  ByteSet() = default;
  /// `granule` is a power of two that divides every address and element size used with the set.
  ByteSet(Index size, Index granule);

  /// `bits` has one bit per granule, as does the result of toBitmap().
  ByteSet(Index size, Index granule, std::span<const std::uint64_t> bits);
  std::vector<std::uint64_t> toBitmap() const;
  /// Visits the maximal ranges in ascending order.
  void forEachRange(const std::function<void(Range)>& visit) const;

  /// Both overloads return the number of added bytes that were already in the set.
  Index add(Range bytes);
  Index add(const View& view);
  void remove(Range bytes);
  void remove(const View& view);

  // NOLINTNEXTLINE(readability-container-contains)
  bool contains(Index byte) const { return countBytes({byte, byte + 1}) > 0; }
  /// The number of `bytes` in the set. A partial granule counts as a full one.
  Index countBytes(Range bytes) const;

  struct Coverage {
    Index insideBytes = 0,
          outsideBytes = 0;  ///< Bytes of the view, within the allocation, that are and are not in the set.
    Range outsideSpan;       ///< From the first to the last byte that is not in the set.
  };
  Coverage computeCoverage(const View& view) const;

  /// True if nothing was ever added.
  bool empty() const { return words_.empty() && runs_.length == 0; }

 private:
  /// `count` runs of `length` granules, one every `period` from `begin`. Several runs have gaps between them.
  struct Runs {
    Index begin = 0, length = 0, period = 1, count = 1;

    Range getExtent() const { return {begin, begin + (count - 1) * period + length}; }
    Index countGranulesBelow(Index end) const;
    bool contains(const Runs& other) const;
  };

  /// Empty unless the elements of `view` are equally spaced runs inside the allocation.
  std::optional<Runs> findRuns(const View& view) const;
  /// Converts `bytes` to granule indices, clamped to the allocation.
  Range toGranuleRange(Range bytes) const;
  void convertToBitmap();

  Index size_ = 0;
  int shift_ = 0;
  Runs runs_;                         ///< The set, while it has this form.
  std::vector<std::uint64_t> words_;  ///< The set as a bitmap, once it does not.
};

}  // namespace blascope
