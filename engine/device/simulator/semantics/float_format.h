#pragma once

#include "engine/device/simulator/semantics/lanes.h"

namespace blascope::simulator {

enum class Rounding { nearestEven, towardZero, down, up, nearestAway };

/// An IEEE 754 binary format. `paddingBits` zeros follow the fraction, as in TF32.
struct FloatFormat {
  int exponentBits = 0, fractionBits = 0, paddingBits = 0;

  bool operator==(const FloatFormat&) const = default;

  double decode(Word bits) const;
  /// Rounds once. Any NaN becomes the GPU's canonical one.
  Word encode(double value, Rounding rounding = Rounding::nearestEven) const;
  /// Rounds ±significand · 2^exponent.
  Word encodeScaled(bool isNegative, Word significand, int exponent, Rounding rounding) const;
  /// A subnormal value becomes a zero of its sign.
  Word flushSubnormal(Word bits) const;
  Word getSignBit() const { return Word{1} << (exponentBits + fractionBits + paddingBits); }
};

inline constexpr FloatFormat f16Format{5, 10}, bf16Format{8, 7}, tf32Format{8, 10, 13}, f32Format{8, 23},
    f64Format{11, 52};

}  // namespace blascope::simulator
