#pragma once

#include <atomic>
#include <mutex>

#include "engine/device/simulator/checkers/launch_layout.h"

namespace blascope::simulator {

/// The lanes of one instruction that access one region, within its bounds.
struct MemoryAccess {
  const Instruction& instruction;
  const Region& region;
  AccessKind kind;
  int warp;
  LaneMask lanes;
  const LaneValues& offsets;
  bool isFirstRegion = true;  ///< Of this instruction.

  int getByteCount() const { return instruction.getAccessBytes(); }
  int getThread(int lane) const { return warp * laneCount + lane; }
};

/// Observes one block at a time, and changes nothing that the kernel can see.
class Checker {
 public:
  virtual ~Checker() = default;

  virtual void onBlockStart(Index /*ordinal*/) {}
  /// For global, constant and shared memory.
  virtual void onAccess(const MemoryAccess& access) = 0;
  /// The wait for a cp.async, whose store onAccess() has seen.
  virtual void onCopyComplete(const MemoryAccess&) {}
  virtual void onBarrier() {}
  /// `isWholeWarp` if the other lanes have exited.
  virtual void onWarpSync(int /*warp*/, LaneMask, bool /*isWholeWarp*/) {}
  virtual void onFence(int /*warp*/, LaneMask, FenceScope) {}
};

/// The bits of an aligned access in its word of a ByteMask.
inline Word getByteBits(Word offset, int byteCount) { return getLowBits(byteCount) << offset % 64; }

/// Sets the accessed bytes in a mask that other threads update too.
inline void markBytes(Word* words, const LaneValues& offsets, LaneMask lanes, int byteCount) {
  const auto flush = [&](Word index, Word bits) {
    const std::atomic_ref word(words[index]);
    if ((word.load(std::memory_order_relaxed) & bits) != bits) word.fetch_or(bits, std::memory_order_relaxed);
  };
  // Most bytes are read many times, so usually there is nothing to set.
  const Word missingBits = runVectorized([=, from = offsets.data()] {
    Word bits = 0;
    forEachLane(lanes, [&](int lane) {
      bits |= ~std::atomic_ref(words[from[lane] / 64]).load(std::memory_order_relaxed) >> from[lane] % 64;
    });
    return bits & getLowBits(byteCount);
  });
  if (missingBits == 0) return;
  Word index = offsets[getFirstLane(lanes)] / 64, bits = 0;
  for (const int lane : Lanes{lanes}) {
    if (offsets[lane] / 64 != index) flush(std::exchange(index, offsets[lane] / 64), std::exchange(bits, 0));
    bits |= getByteBits(offsets[lane], byteCount);
  }
  flush(index, bits);
}

/// Guards state that is kept for each page of a region, which blocks on several cores update.
class PageLocks {
 public:
  static constexpr Index pageBytes = 4096;
  static constexpr int lockCount = 64;

  static int getLockIndex(Word offset) { return static_cast<int>(offset / pageBytes % lockCount); }

  /// Calls `visit(lane)` for each lane, while it holds the lock of that lane's page.
  template <class Visit>
  void visitLanes(const MemoryAccess& access, const Visit& visit) {
    for (Lanes lanes{access.lanes}; lanes.mask != 0;) {
      const int index = getLockIndex(access.offsets[*lanes]);
      const std::scoped_lock lock(mutexes_[index]);
      for (; lanes.mask != 0 && getLockIndex(access.offsets[*lanes]) == index; ++lanes) visit(*lanes);
    }
  }

 private:
  std::array<std::mutex, lockCount> mutexes_;
};

}  // namespace blascope::simulator
