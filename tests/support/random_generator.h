#pragma once

#include <initializer_list>
#include <random>
#include <string_view>

#include "engine/core/base/index.h"

namespace blascope {

/// A seeded generator that, unlike the standard distributions, gives the same values with every standard library.
class RandomGenerator {
 public:
  explicit RandomGenerator(std::uint64_t seed) : engine_(seed) {}

  /// Both `low` and `high` are inclusive.
  Index drawInteger(Index low, Index high) { return low + static_cast<Index>(engine_() % (high - low + 1)); }
  bool drawOneIn(Index count) { return drawInteger(1, count) == 1; }
  template <class T>
  T pickOne(std::initializer_list<T> choices) {
    return choices.begin()[drawInteger(0, std::ssize(choices) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

/// FNV-1a, for seeds and digests that are stored in files.
constexpr std::uint64_t computeStableHash(std::string_view bytes, std::uint64_t hash = 0xcbf29ce484222325) {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace blascope
