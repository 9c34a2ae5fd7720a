#pragma once

// The arithmetic of the named fills. NVRTC compiles this file too, so that a GPU generates the same bits as the host.
#ifndef __CUDACC_RTC__
#include <cmath>
#endif

namespace blascope {

enum class FillPattern {
  ramp,
  random,
  integers,
  identity,
  row,
  col,
  positive,
  cancelling,
  wideRange,
  wellConditioned,
  hilbert,
  withNan,
  withInf
};

/// SplitMix64's finaliser. Saved cases depend on these bits: never change them.
constexpr unsigned long long mixBits(unsigned long long bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// The real or the imaginary component of a matrix being filled.
struct FillComponent {
  unsigned long long seed;
  long long rowCount, colCount;
  double maxBelowOne;  ///< The largest representable value below 1.
  bool isIntegral;
  bool isImaginary;

  /// The value before rounding to the element type.
  [[gnu::always_inline]] double generateValue(FillPattern pattern, long long batchIndex, long long row,
                                              long long col) const {
    const long long index = (batchIndex * rowCount + row) * colCount + col;
    const long long maxExtent = rowCount > colCount ? rowCount : colCount;
    const unsigned long long bits =
        mixBits(seed + static_cast<unsigned long long>(2 * index + isImaginary) * 0x9e3779b97f4a7c15);
    switch (pattern) {
      case FillPattern::ramp: return zeroIfImaginary(static_cast<double>(index + 1));
      case FillPattern::random: return toRandom(bits);
      case FillPattern::integers: return toSmallInteger(bits);
      case FillPattern::identity: return zeroIfImaginary(row == col);
      case FillPattern::row: return zeroIfImaginary(static_cast<double>(row));
      case FillPattern::col: return zeroIfImaginary(static_cast<double>(col));
      case FillPattern::positive: return fabs(toRandom(bits));
      case FillPattern::cancelling: return ((row + col) % 2 == 0 ? 1 : -1) + toUniform(bits) / 64;
      case FillPattern::wideRange: return ldexp(toUniform(bits), static_cast<int>(bits % 21) - 16);
      case FillPattern::wellConditioned:
        if (row == col) return isImaginary ? toUniform(bits) / 4 : 1.5 + toUniform(bits) / 2;
        return toUniform(bits) / (2 * sqrt(static_cast<double>(maxExtent)));
      case FillPattern::hilbert: return zeroIfImaginary(1.0 / static_cast<double>(row + col + 1));
      case FillPattern::withNan:
      case FillPattern::withInf: break;
    }
    // The first element is not finite, and about one more in each row.
    if (index != 0 && bits % (4 * maxExtent) != 0) return toRandom(bits);
    return __builtin_bit_cast(double, pattern == FillPattern::withNan ? 0x7ff8ULL << 48 : 0x7ff0ULL << 48);
  }

  double toUniform(unsigned long long bits) const {
    const double value = static_cast<double>(static_cast<long long>(bits >> 11)) * 0x1p-52 - 1;
    return maxBelowOne < value ? maxBelowOne : value;
  }
  static double toSmallInteger(unsigned long long bits) { return static_cast<int>(bits % 9) - 4; }
  double toRandom(unsigned long long bits) const { return isIntegral ? toSmallInteger(bits) : toUniform(bits); }
  double zeroIfImaginary(double value) const { return isImaginary ? 0 : value; }
};

}  // namespace blascope
