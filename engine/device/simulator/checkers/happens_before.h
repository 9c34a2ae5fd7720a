#pragma once

#include <unordered_map>

#include "engine/device/simulator/checkers/checker.h"

namespace blascope::simulator {

/// A block's logical time. It advances at each barrier, warp synchronization and fence.
using Clock = Word;

/// One access. 0 is none.
using Stamp = Word;

/// From the top bit: block ordinal, clock, thread, location, and whether it writes. The clock gets the bits
/// that the others leave. The stamps of a block are thus consecutive, and ordered by clock.
class StampFormat {
 public:
  explicit StampFormat(const LaunchLayout& layout)
      : threadShift_(std::bit_width(layout.program.locations.size()) + 1),
        clockShift_(threadShift_ + 10),
        blockShift_(64 - std::bit_width(static_cast<Word>(layout.shape.blockCount))) {}

  Stamp makeStamp(Index blockOrdinal, Clock clock, int thread = 0, int location = 0, bool writes = false) const {
    return static_cast<Word>(blockOrdinal) << blockShift_ | clock << clockShift_ | getThreadBits(thread) |
           static_cast<Word>(location) << 1 | Word{writes};
  }
  Word getThreadBits(int thread) const { return static_cast<Word>(thread) << threadShift_; }
  Index getBlockOrdinal(Stamp stamp) const { return static_cast<Index>(stamp >> blockShift_); }
  Clock getClock(Stamp stamp) const { return stamp >> clockShift_ & getMaxClock(); }
  int getThread(Stamp stamp) const { return static_cast<int>(stamp >> threadShift_ & 1023); }
  int getLocation(Stamp stamp) const { return static_cast<int>((stamp & getLowBits(threadShift_)) >> 1); }
  static bool isWrite(Stamp stamp) { return stamp % 2 == 1; }
  Clock getMaxClock() const { return getLowBits(blockShift_ - clockShift_); }

 private:
  int threadShift_, clockShift_, blockShift_;
};

/// A release is an atomic write after a fence; it publishes earlier accesses. Releases are numbered in order
/// of execution. A thread that reads one atomically acquires it and all with lower numbers, which may hide a
/// race behind an unrelated flag, but never invents one.
class ReleaseLog {
 public:
  /// The clocks before which the accesses of the thread, of its warp and of its block are published.
  struct Extent {
    Clock thread, warp, block;
  };

  bool isEmpty() const { return releaseCount_ == 0; }
  void release(Address address, Index blockOrdinal, int thread, const Extent& extent);
  /// The number of the last release at `address`, or 0.
  Index acquire(Address address) const;
  bool isPublished(Index blockOrdinal, int thread, Clock clock, Index acquiredNumber) const;

 private:
  static std::array<Index, 3> getGroupKeys(Index blockOrdinal, int thread);

  Index releaseCount_ = 0;
  std::unordered_map<Address, Index> lastReleases_;
  std::unordered_map<Index, std::map<Clock, Index>> numbersByGroup_;
};

/// Which earlier accesses are ordered before the current instruction of each thread of a block.
class HappensBefore {
 public:
  /// Only a block whose predecessors have all finished, or that runs alone, may touch `deviceReleases`.
  HappensBefore(const LaunchLayout& layout, ReleaseLog& deviceReleases);

  void startBlock(Index ordinal);
  void passBarrier();
  void synchronizeWarp(int warp, LaneMask lanes, bool isWholeWarp);
  void passFence(int warp, LaneMask lanes, FenceScope scope);
  /// For an atomic or volatile access.
  void acquire(int thread, Address address, AddressSpace space);
  void release(int thread, Address address, AddressSpace space);
  bool hasFenced() const { return lastFence_[0] != 0; }

  Stamp makeStamp(int location, bool writes) const { return format.makeStamp(ordinal_, clock_, 0, location, writes); }
  bool isOrdered(Stamp earlier, int thread) const {
    return earlier == 0 || earlier - blockStart_ < barrierSpan_ ||
           (format.getBlockOrdinal(earlier) == ordinal_ && format.getThread(earlier) == thread) ||
           (mayBeSynchronized_ && isSynchronized(earlier, thread));
  }
  bool isClockExhausted() const { return clock_ == format.getMaxClock(); }

  const StampFormat format;

 private:
  /// Arrays of two are by FenceScope.
  struct ThreadState {
    std::array<Clock, 2> lastFence{};
    std::array<Index, 2> acquired{};
  };
  struct WarpState {
    Clock lastSync = 0;
    /// After a sync of only some lanes: [a][b] is the clock before which lane a has seen lane b's accesses.
    std::vector<std::array<Clock, laneCount>> seenByLane;
  };

  bool isSynchronized(Stamp earlier, int thread) const;
  Clock advanceClock();
  void shareAcquisitions(std::ranges::forward_range auto threads);
  static int getScopeCount(AddressSpace space) { return space == AddressSpace::global ? 2 : 1; }

  ReleaseLog blockReleases_;
  std::array<ReleaseLog*, 2> releases_;
  std::vector<ThreadState> threads_;
  std::vector<WarpState> warps_;
  std::array<Clock, 2> lastFence_{};
  Index ordinal_ = 0;
  Clock clock_ = 1, lastBarrier_ = 0;
  Stamp blockStart_ = 0, barrierSpan_ = 0;
  bool mayBeSynchronized_ = false, hasAcquired_ = false;
};

}  // namespace blascope::simulator
