#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <iterator>

namespace blascope::simulator {

inline constexpr int laneCount = 32;

/// A register of one thread. The bits above the width of its type are arbitrary: each reader discards them.
using Word = std::uint64_t;
struct alignas(64) LaneValues : std::array<Word, laneCount> {};

using LaneMask = std::uint32_t;
inline constexpr LaneMask allLanes = ~LaneMask{0};

constexpr LaneMask getLaneBit(int lane) { return LaneMask{1} << lane; }
constexpr bool hasLane(LaneMask mask, int lane) { return (mask >> lane & 1) != 0; }
constexpr int getFirstLane(LaneMask mask) { return std::countr_zero(mask); }
/// `count` is from 1 to 64.
constexpr Word getLowBits(int count) { return ~Word{0} >> (64 - count); }

/// The lanes of a mask, as a range.
struct Lanes {
  LaneMask mask;

  Lanes begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  int operator*() const { return getFirstLane(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(std::default_sentinel_t) const { return mask == 0; }
};

/// The same as a loop over Lanes, but faster for a full mask.
template <class Visit>
[[gnu::flatten]] void forEachLane(LaneMask mask, const Visit& visit) {
  if (mask == allLanes)
    for (int lane = 0; lane < laneCount; ++lane) visit(lane);
  else
    for (const int lane : Lanes{mask}) visit(lane);
}

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] auto runWithAvx2(const Loop& loop) {
  return loop();
}
#endif

/// Runs `loop`, compiled for AVX2 where the processor has it. The results are the same.
template <class Loop>
auto runVectorized(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v3")) return runWithAvx2(loop);
#endif
  return loop();
}

/// The lanes for which `predicate(lane)` holds.
template <class Predicate>
LaneMask findLanes(const Predicate& predicate) {
  return runVectorized([&] {
    const Predicate local = predicate;  // No store can alias a copy.
    Word mask = 0;
#pragma omp simd reduction(| : mask)
    for (Word lane = 0; lane < laneCount; ++lane) mask |= static_cast<Word>(local(lane)) << lane;
    return static_cast<LaneMask>(mask);
  });
}

inline LaneMask findTrueLanes(const LaneValues& predicates) {
  return findLanes([&](Word lane) { return predicates[lane] & 1; });
}

}  // namespace blascope::simulator
