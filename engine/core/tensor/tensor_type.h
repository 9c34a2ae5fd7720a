#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string_view>

#include "engine/core/base/index.h"

namespace blascope {

/// The types that tensor libraries store: a superset of ElementType, which has those of cuBLAS.
enum class TensorType {
  boolean,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  f8e4m3,
  f8e5m2,
  f8e4m3fnuz,
  f8e5m2fnuz,
  f8e8m0,
  f16,
  bf16,
  f32,
  f64,
  cf16,
  cf32,
  cf64
};

struct TensorTypeTraits {
  std::string_view name;  ///< The same as that of the equivalent ElementType.
  Index size;
  TensorType component;  ///< The type of a real or imaginary part.
  double maxValue;
  double roundoff = 0;  ///< The maximum relative rounding error; 0 for integers.
  double minNormal = 0;
};

inline constexpr auto tensorTypeTraits = std::to_array<TensorTypeTraits>({
    {"bool", 1, TensorType::boolean, 1},
    {"i8", 1, TensorType::i8, 127},
    {"u8", 1, TensorType::u8, 255},
    {"i16", 2, TensorType::i16, 32767},
    {"u16", 2, TensorType::u16, 65535},
    {"i32", 4, TensorType::i32, 0x1p31 - 1},
    {"u32", 4, TensorType::u32, 0x1p32 - 1},
    {"i64", 8, TensorType::i64, 0x1p63},
    {"u64", 8, TensorType::u64, 0x1p64},
    {"f8e4m3", 1, TensorType::f8e4m3, 448, 0x1p-4, 0x1p-6},
    {"f8e5m2", 1, TensorType::f8e5m2, 57344, 0x1p-3, 0x1p-14},
    {"f8e4m3fnuz", 1, TensorType::f8e4m3fnuz, 240, 0x1p-4, 0x1p-7},
    {"f8e5m2fnuz", 1, TensorType::f8e5m2fnuz, 57344, 0x1p-3, 0x1p-15},
    {"f8e8m0", 1, TensorType::f8e8m0, 0x1p127, 0x1p-1, 0x1p-127},
    {"f16", 2, TensorType::f16, 65504, 0x1p-11, 0x1p-14},
    {"bf16", 2, TensorType::bf16, 0x1.fep127, 0x1p-8, 0x1p-126},
    {"f32", 4, TensorType::f32, 0x1.fffffep127, 0x1p-24, 0x1p-126},
    {"f64", 8, TensorType::f64, std::numeric_limits<double>::max(), 0x1p-53, 0x1p-1022},
    {"cf16", 4, TensorType::f16, 65504, 0x1p-11, 0x1p-14},
    {"cf32", 8, TensorType::f32, 0x1.fffffep127, 0x1p-24, 0x1p-126},
    {"cf64", 16, TensorType::f64, std::numeric_limits<double>::max(), 0x1p-53, 0x1p-1022},
});

constexpr const TensorTypeTraits& getTraits(TensorType type) { return tensorTypeTraits[static_cast<int>(type)]; }
constexpr std::string_view getName(TensorType type) { return getTraits(type).name; }
constexpr Index getElementSize(TensorType type) { return getTraits(type).size; }
constexpr bool isComplex(TensorType type) { return getTraits(type).component != type; }
constexpr bool isInteger(TensorType type) { return getTraits(type).roundoff == 0; }

/// Looks up `name` in a table of one library's names for the types.
template <std::size_t Count>
constexpr std::optional<TensorType> findTensorType(
    const std::array<std::pair<std::string_view, TensorType>, Count>& table, std::string_view name) {
  for (const auto& [typeName, type] : table)
    if (typeName == name) return type;
  return std::nullopt;
}

/// Accepts the dtype names of NumPy, PyTorch and ml_dtypes, such as "float32" and "float8_e4m3fn".
std::optional<TensorType> findTensorTypeByDtype(std::string_view dtype);

/// The value of the real `type` that is nearest to `value`. The exponent has no upper limit.
double roundToTensorType(TensorType type, double value);

}  // namespace blascope
