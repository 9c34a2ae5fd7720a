#include "engine/device/simulator/semantics/float_format.h"

#include <algorithm>
#include <cmath>

namespace blascope::simulator {
namespace {

bool roundsAwayFromZero(Rounding rounding, bool isNegative) {
  return rounding == (isNegative ? Rounding::down : Rounding::up);
}

/// significand / 2^shift
Word shiftAndRound(Word significand, int shift, bool isNegative, Rounding rounding) {
  if (shift <= 0) return significand << -shift;
  const Word quotient = shift < 64 ? significand >> shift : 0;
  const Word fraction = shift <= 64 ? significand << (64 - shift) : 1;  // In units of 2^-64.
  constexpr Word half = Word{1} << 63;
  switch (rounding) {
    case Rounding::nearestEven: return quotient + (fraction > half || (fraction == half && quotient % 2 == 1));
    case Rounding::nearestAway: return quotient + (fraction >= half);
    default: return quotient + (fraction != 0 && roundsAwayFromZero(rounding, isNegative));
  }
}

}  // namespace

double FloatFormat::decode(Word bits) const {
  if (*this == f64Format) return std::bit_cast<double>(bits);
  const Word magnitude = (bits & (getSignBit() - 1)) >> paddingBits;
  const bool isNegative = (bits & getSignBit()) != 0;
  // In the fields of a double, the value is too small by the difference of the two biases.
  const Word maxExponent = getLowBits(exponentBits);
  const Word widened = magnitude << (52 - fractionBits);
  const double value = magnitude >> fractionBits == maxExponent
                           ? std::bit_cast<double>(widened | Word{0x7ff} << 52)
                           : std::bit_cast<double>(widened) * std::bit_cast<double>((2046 - maxExponent / 2) << 52);
  return isNegative ? -value : value;
}

Word FloatFormat::encode(double value, Rounding rounding) const {
  const auto bits = std::bit_cast<Word>(value);
  if (*this == f64Format) return bits;
  if (std::isnan(value)) return (getSignBit() - 1) >> paddingBits << paddingBits;
  const auto exponent = static_cast<int>(bits >> 52 & 0x7ff);
  const Word significand = (bits & getLowBits(52)) | Word{exponent != 0} << 52;
  return encodeScaled(std::signbit(value), significand, std::max(exponent, 1) - 1075,
                      std::isinf(value) ? Rounding::nearestEven : rounding);
}

Word FloatFormat::encodeScaled(bool isNegative, Word significand, int exponent, Rounding rounding) const {
  const Word sign = isNegative ? getSignBit() : 0;
  if (significand == 0) return sign;
  const int bias = (1 << (exponentBits - 1)) - 1;
  const int leadingExponent = std::max(exponent + std::bit_width(significand) - 1, 1 - bias);
  // The leading bit, and any carry from rounding, add to the exponent field.
  const Word magnitude = (static_cast<Word>(leadingExponent + bias - 1) << fractionBits) +
                         shiftAndRound(significand, leadingExponent - fractionBits - exponent, isNegative, rounding);
  const Word infinity = getLowBits(exponentBits) << fractionBits;
  const bool overflowsToInfinity = rounding == Rounding::nearestEven || rounding == Rounding::nearestAway ||
                                   roundsAwayFromZero(rounding, isNegative);
  return sign | std::min(magnitude, overflowsToInfinity ? infinity : infinity - 1) << paddingBits;
}

Word FloatFormat::flushSubnormal(Word bits) const {
  return (bits >> (fractionBits + paddingBits) & getLowBits(exponentBits)) == 0 ? bits & getSignBit() : bits;
}

}  // namespace blascope::simulator
