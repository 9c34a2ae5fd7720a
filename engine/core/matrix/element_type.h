#pragma once

#include <array>
#include <complex>
#include <optional>
#include <string_view>

#include "engine/core/base/index.h"

namespace blascope {

using Complex = std::complex<double>;

/// `i64` is what the `_64` forms of iamax write, and the size of an entry in an array of pointers.
enum class ElementType { f16, bf16, f32, f64, cf32, cf64, i8, i32, i64, f8e4m3, f8e5m2 };

struct ElementTraits {
  std::string_view name;
  std::string_view cName;
  Index size;
  ElementType component;  ///< The type of a real or imaginary part.
  double roundoff;        ///< The maximum relative rounding error; 0 for integers.
  double minNormal;
  double maxValue;
};

inline constexpr std::array<ElementTraits, 11> elementTraits{{
    {"f16", "__half", 2, ElementType::f16, 0x1p-11, 0x1p-14, 65504},
    {"bf16", "__nv_bfloat16", 2, ElementType::bf16, 0x1p-8, 0x1p-126, 0x1.fep127},
    {"f32", "float", 4, ElementType::f32, 0x1p-24, 0x1p-126, 0x1.fffffep127},
    {"f64", "double", 8, ElementType::f64, 0x1p-53, 0x1p-1022, 0x1.fffffffffffffp1023},
    {"cf32", "cuComplex", 8, ElementType::f32, 0x1p-24, 0x1p-126, 0x1.fffffep127},
    {"cf64", "cuDoubleComplex", 16, ElementType::f64, 0x1p-53, 0x1p-1022, 0x1.fffffffffffffp1023},
    {"i8", "int8_t", 1, ElementType::i8, 0, 0, 127},
    {"i32", "int", 4, ElementType::i32, 0, 0, 2147483647},
    {"i64", "int64_t", 8, ElementType::i64, 0, 0, 0x1.fffffffffffffp62},
    {"f8e4m3", "__nv_fp8_e4m3", 1, ElementType::f8e4m3, 0x1p-4, 0x1p-6, 448},
    {"f8e5m2", "__nv_fp8_e5m2", 1, ElementType::f8e5m2, 0x1p-3, 0x1p-14, 57344},
}};

constexpr const ElementTraits& getTraits(ElementType type) { return elementTraits[static_cast<int>(type)]; }
constexpr std::string_view getName(ElementType type) { return getTraits(type).name; }
constexpr Index getElementSize(ElementType type) { return getTraits(type).size; }
constexpr bool isComplex(ElementType type) { return getTraits(type).component != type; }
constexpr bool isInteger(ElementType type) { return getTraits(type).roundoff == 0; }
constexpr bool isFloat8(ElementType type) { return type == ElementType::f8e4m3 || type == ElementType::f8e5m2; }
/// The double-precision type that holds any value of `type`.
constexpr ElementType toDoublePrecision(ElementType type) {
  return isComplex(type) ? ElementType::cf64 : ElementType::f64;
}

constexpr std::optional<ElementType> findElementTypeByName(std::string_view text) {
  for (std::size_t i = 0; i < elementTraits.size(); ++i)
    if (elementTraits[i].name == text) return static_cast<ElementType>(i);
  return std::nullopt;
}

}  // namespace blascope
