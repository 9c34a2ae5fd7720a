#include "engine/core/matrix/number.h"

#include <gtest/gtest.h>

namespace blascope {
namespace {

TEST(Number, ReadsRealAndComplexText) {
  EXPECT_EQ(parseNumber("-1.5e3"), Complex(-1500));
  EXPECT_EQ(parseNumber("1-2i"), Complex(1, -2));
  EXPECT_EQ(parseNumber(" +1 + 2j "), Complex(1, 2));
  EXPECT_EQ(parseNumber("4i"), Complex(0, 4));
  EXPECT_EQ(parseNumber("-inf"), Complex(-INFINITY));
  for (const char* invalid : {"", "ramp", "1 2", "--1", "1+2", "2i+1", "1e999", "1,5"})
    EXPECT_FALSE(parseNumber(invalid)) << invalid;
}

TEST(Number, WritesTheShortestTextOfItsType) {
  EXPECT_EQ(formatNumber(roundToType(ElementType::f32, 0.1), ElementType::f32), "0.1");
  EXPECT_EQ(formatNumber(roundToType(ElementType::f16, 0.3), ElementType::f16), "0.3");
  EXPECT_EQ(formatNumber({200000, -0.5}), "200000-0.5i");
}

TEST(Number, RoundsDoubleToHalfOnce) {
  // Converting through float gives a tie, which rounds down.
  EXPECT_EQ(roundToType(ElementType::f16, 1 + 0x1p-11 + 0x1p-40).real(), 1 + 0x1p-10);
  EXPECT_EQ(roundToType(ElementType::bf16, 1 + 0x1p-8 + 0x1p-40).real(), 1 + 0x1p-7);
  EXPECT_EQ(roundToType(ElementType::f16, 1 + 0x1p-11).real(), 1);
  EXPECT_EQ(roundToType(ElementType::f16, 65519).real(), 65504);
  EXPECT_EQ(roundToType(ElementType::f16, 65520).real(), INFINITY);
}

TEST(Number, EveryHalfValueRoundTrips) {
  for (const ElementType type : {ElementType::f16, ElementType::bf16})
    for (unsigned pattern = 0; pattern < 0x10000; ++pattern) {
      const auto bits = static_cast<std::uint16_t>(pattern);
      const Complex value = loadElement(type, reinterpret_cast<const std::byte*>(&bits));
      std::uint16_t roundTripBits = 0;
      storeElement(type, value, reinterpret_cast<std::byte*>(&roundTripBits));
      ASSERT_TRUE(isNan(value) || roundTripBits == bits) << pattern;
    }
}

TEST(Float8, StoresRoundToNearestEvenAndSaturate) {
  for (const ElementType type : {ElementType::f8e4m3, ElementType::f8e5m2}) {
    const auto decode = [&](int bits) {
      const auto byte = static_cast<std::byte>(bits);
      return loadElement(type, &byte).real();
    };
    const double maxValue = getTraits(type).maxValue;
    for (int bits = 0; decode(bits) < maxValue; ++bits) {
      const double lower = decode(bits), upper = decode(bits + 1), middle = (lower + upper) / 2;
      EXPECT_EQ(roundToType(type, -lower), decode(bits | 0x80));
      EXPECT_EQ(roundToType(type, middle), bits % 2 == 0 ? lower : upper);
      EXPECT_EQ(roundToType(type, std::nextafter(middle, 0)), lower);
      EXPECT_EQ(roundToType(type, std::nextafter(middle, maxValue)), upper);
    }
    EXPECT_EQ(roundToType(type, -1e9), -maxValue);
    EXPECT_TRUE(isNan(decode(0xff)));
    EXPECT_EQ(decode(1), type == ElementType::f8e4m3 ? 0x1p-9 : 0x1p-16);
  }
}

}  // namespace
}  // namespace blascope
