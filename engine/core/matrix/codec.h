#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "engine/core/matrix/element_type.h"

// Conversions between double and the bits of each element type, inlined into the loops over elements.
namespace blascope::codec {

/// Rounds to odd, so that a second rounding to a narrower type gives what a single rounding would.
inline std::uint32_t roundToOddFloatBits(double value) {
  const auto nearest = static_cast<float>(value);
  const auto bits = std::bit_cast<std::uint32_t>(nearest);
  if (nearest == value || std::isnan(value)) return bits;
  return (std::abs(nearest) > std::abs(value) ? bits - 1 : bits) | 1;
}

constexpr std::uint32_t shiftAndRoundToEven(std::uint32_t bits, int shift) {
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

struct Half {
  using Bits = std::uint16_t;
  static double decode(Bits bits) {
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    const std::uint32_t magnitudeBits = (bits & 0x7fffU) << 13;
    if ((bits & 0x7c00) == 0x7c00) return std::bit_cast<float>(sign | magnitudeBits | 0x7f800000U);
    return static_cast<double>(std::bit_cast<float>(sign | magnitudeBits)) * 0x1p112;
  }
  static Bits encode(double value) {
    const Bits sign = std::signbit(value) ? 0x8000 : 0;
    const double magnitude = std::abs(value);
    if (std::isnan(value)) return 0x7fff;
    if (magnitude >= 65520) return sign | 0x7c00;
    if (magnitude < 0x1p-14) return sign | static_cast<Bits>(std::nearbyint(magnitude * 0x1p24));
    return sign | shiftAndRoundToEven(roundToOddFloatBits(magnitude) - (112U << 23), 13);
  }
};

struct Bfloat {
  using Bits = std::uint16_t;
  static double decode(Bits bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16); }
  static Bits encode(double value) {
    return std::isnan(value) ? 0x7fff : shiftAndRoundToEven(roundToOddFloatBits(value), 16);
  }
};

/// The value of the low seven bits of a finite 8-bit float.
constexpr double decodeFloat8Magnitude(int bits, double roundoff, double minNormal) {
  const int mantissaCount = static_cast<int>(0.5 / roundoff);
  const int exponent = (bits & 0x7f) / mantissaCount;
  const double fraction = static_cast<double>(bits % mantissaCount) / mantissaCount;
  return minNormal * (exponent == 0 ? fraction : (1 + fraction) * static_cast<double>(1U << (exponent - 1)));
}

/// A finite value saturates, as in CUDA's conversions. f8e4m3 has no infinity, so that saturates too.
template <ElementType Type>
struct Float8 {
  using Bits = std::uint8_t;
  static double decode(Bits bits) { return values[bits]; }
  static Bits encode(double value) {
    const Bits sign = std::signbit(value) ? 0x80 : 0;
    if (std::isnan(value)) return 0x7f;
    if (hasInfinity && std::isinf(value)) return sign | infinityBits;
    const double magnitude = std::min(std::abs(value), traits.maxValue);
    if (magnitude < traits.minNormal)
      return sign | static_cast<Bits>(std::nearbyint(magnitude / (2 * traits.roundoff * traits.minNormal)));
    constexpr auto exponentOffset = std::bit_cast<std::uint32_t>(static_cast<float>(traits.minNormal / 2));
    return sign | shiftAndRoundToEven(roundToOddFloatBits(magnitude) - exponentOffset, hasInfinity ? 21 : 20);
  }

 private:
  static constexpr ElementTraits traits = getTraits(Type);
  static constexpr bool hasInfinity = Type == ElementType::f8e5m2;
  static constexpr Bits infinityBits = 0x7c;
  static constexpr std::array<double, 256> values = [] {
    std::array<double, 256> table{};
    for (int bits = 0; bits < 0x80; ++bits) {
      table[bits] = decodeFloat8Magnitude(bits, traits.roundoff, traits.minNormal);
      if (table[bits] > traits.maxValue) table[bits] = std::numeric_limits<double>::quiet_NaN();
      if (hasInfinity && bits == infinityBits) table[bits] = std::numeric_limits<double>::infinity();
      table[bits | 0x80] = -table[bits];
    }
    return table;
  }();
};

template <class Real>
struct FloatingPoint {
  using Bits = Real;
  static double decode(Bits bits) { return bits; }
  static Bits encode(double value) { return static_cast<Real>(value); }
};

template <class Real>
struct ComplexPair {
  struct Bits {
    Real real, imag;
  };
  static Complex decode(Bits bits) { return {bits.real, bits.imag}; }
  static Bits encode(Complex value) { return {static_cast<Real>(value.real()), static_cast<Real>(value.imag())}; }
};

/// Wraps on overflow, as integer sums on the GPU do. NaN becomes the bit pattern of uninitialized memory.
template <class Int>
struct Integer {
  using Bits = Int;
  static double decode(Bits bits) { return static_cast<double>(bits); }
  static Bits encode(double value) { return std::abs(value) < 0x1p63 ? static_cast<Int>(std::llrint(value)) : Int{-1}; }
};

template <class Visitor>
decltype(auto) visit(ElementType type, Visitor&& visitor) {
  switch (type) {
    case ElementType::f16: return visitor(Half{});
    case ElementType::bf16: return visitor(Bfloat{});
    case ElementType::f32: return visitor(FloatingPoint<float>{});
    case ElementType::f64: return visitor(FloatingPoint<double>{});
    case ElementType::cf32: return visitor(ComplexPair<float>{});
    case ElementType::cf64: return visitor(ComplexPair<double>{});
    case ElementType::i8: return visitor(Integer<std::int8_t>{});
    case ElementType::i32: return visitor(Integer<std::int32_t>{});
    case ElementType::f8e4m3: return visitor(Float8<ElementType::f8e4m3>{});
    case ElementType::f8e5m2: return visitor(Float8<ElementType::f8e5m2>{});
    case ElementType::i64: break;
  }
  return visitor(Integer<std::int64_t>{});
}

}  // namespace blascope::codec
