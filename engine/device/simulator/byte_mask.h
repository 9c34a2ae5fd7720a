#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/device/simulator/zeroed_array.h"

namespace blascope::simulator {

/// One bit for each byte of a buffer: byte i is bit i % 64 of word i / 64.
class ByteMask {
 public:
  ByteMask() = default;
  explicit ByteMask(Index byteCount) : words_(ceilDiv(byteCount, 64)) {}

  std::span<std::uint64_t> getWords() const { return words_.getSpan(); }
  bool contains(Index offset) const {
    return offset >= 0 && offset / 64 < words_.size() && (words_[offset / 64] >> offset % 64 & 1) != 0;
  }
  void assignRange(Index offset, Index byteCount, bool value) {
    for (const Index end = offset + byteCount; offset < end; offset = offset / 64 * 64 + 64) {
      const std::uint64_t bits = ~0ULL >> (64 - std::min<Index>(end - offset, 64)) << offset % 64;
      words_[offset / 64] = value ? words_[offset / 64] | bits : words_[offset / 64] & ~bits;
    }
  }

 private:
  ZeroedArray<std::uint64_t> words_;
};

}  // namespace blascope::simulator
