#include "engine/core/tensor/tensor_type.h"

#include <algorithm>
#include <cmath>

namespace blascope {

std::optional<TensorType> findTensorTypeByDtype(std::string_view dtype) {
  using enum TensorType;
  static constexpr auto dtypes =
      std::to_array<std::pair<std::string_view, TensorType>>({{"bool", boolean},
                                                              {"int8", i8},
                                                              {"uint8", u8},
                                                              {"int16", i16},
                                                              {"uint16", u16},
                                                              {"int32", i32},
                                                              {"uint32", u32},
                                                              {"int64", i64},
                                                              {"uint64", u64},
                                                              {"float8_e4m3fn", f8e4m3},
                                                              {"float8_e5m2", f8e5m2},
                                                              {"float8_e4m3fnuz", f8e4m3fnuz},
                                                              {"float8_e5m2fnuz", f8e5m2fnuz},
                                                              {"float8_e8m0fnu", f8e8m0},
                                                              {"float16", f16},
                                                              {"bfloat16", bf16},
                                                              {"float32", f32},
                                                              {"float64", f64},
                                                              {"complex32", cf16},
                                                              {"complex64", cf32},
                                                              {"complex128", cf64}});
  return findTensorType(dtypes, dtype);
}

double roundToTensorType(TensorType type, double value) {
  if (!std::isfinite(value) || type == TensorType::f64) return value;
  if (isInteger(type)) return std::nearbyint(value);
  const TensorTypeTraits& traits = getTraits(type);
  const double spacing = std::ldexp(2 * traits.roundoff, std::ilogb(std::max(std::abs(value), traits.minNormal)));
  return std::nearbyint(value / spacing) * spacing;
}

}  // namespace blascope
