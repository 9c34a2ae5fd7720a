// The 8-bit floating-point types. They convert in integer arithmetic, on the device and on the host.
#pragma once

#include <cuda_bf16.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

__BLASCOPE_HOST_DEVICE __nv_fp8_storage_t __nv_cvt_double_to_fp8(double value, __nv_saturation_t saturation,
                                                                 __nv_fp8_interpretation_t format) {
  const int mantissaBits = format == __NV_E4M3 ? 3 : 2, minExponent = 1023 - (format == __NV_E4M3 ? 6 : 14);
  const unsigned long long maxCode = format == __NV_E4M3 ? 0x7e : 0x7b, hiddenBit = 1ULL << 52;
  const auto bits = __builtin_bit_cast(unsigned long long, value);
  const int exponent = bits >> 52 & 0x7ff;
  const int excess = exponent - minExponent;  // It is negative for a subnormal result.
  const int shift = 52 - mantissaBits + (excess >= 0 ? 0 : (excess < -8 ? 8 : -excess));
  const unsigned long long significand = (bits & (hiddenBit - 1)) | hiddenBit;
  unsigned long long code = (significand + (1ULL << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
  code += excess > 0 ? excess << mantissaBits : 0;
  if (code > maxCode) code = maxCode + (saturation == __NV_NOSAT);  // NaN in e4m3, and infinity in e5m2.
  return value != value ? 0x7f : (bits >> 56 & 0x80) | code;
}
__BLASCOPE_HOST_DEVICE __nv_fp8_storage_t __nv_cvt_float_to_fp8(float value, __nv_saturation_t saturation,
                                                                __nv_fp8_interpretation_t format) {
  return __nv_cvt_double_to_fp8(value, saturation, format);
}
__BLASCOPE_HOST_DEVICE __nv_fp8x2_storage_t __nv_cvt_float2_to_fp8x2(float2 value, __nv_saturation_t saturation,
                                                                     __nv_fp8_interpretation_t format) {
  return __nv_cvt_float_to_fp8(value.x, saturation, format) | __nv_cvt_float_to_fp8(value.y, saturation, format) << 8;
}

namespace __blascope {
template <__nv_fp8_interpretation_t format>
__BLASCOPE_HOST_DEVICE float decodeFloat8(unsigned bits) {
  const unsigned code = bits & 0x7f, sign = (bits & 0x80) << 24;
  if (code > (format == __NV_E4M3 ? 0x7e : 0x7b))
    return __builtin_bit_cast(float, sign | (code == 0x7c ? 0x7f800000U : 0x7fffffffU));
  // The code's exponent lands in the lowest bits of a double's, so a power of two restores it.
  const auto doubleBits = (unsigned long long)sign << 32 | (unsigned long long)code << (format == __NV_E4M3 ? 49 : 50);
  return float(__builtin_bit_cast(double, doubleBits) * (format == __NV_E4M3 ? 0x1p1016 : 0x1p1008));
}
}

#define __BLASCOPE_FLOAT8(suffix, format)                                                                          \
  struct __nv_fp8_##suffix {                                                                                       \
    __nv_fp8_storage_t __x;                                                                                        \
    __nv_fp8_##suffix() = default;                                                                                 \
    template <class T, __blascope::EnableIfArithmetic<T> = 0>                                                      \
    explicit __host__ __device__ __nv_fp8_##suffix(T value)                                                        \
        : __x(__nv_cvt_double_to_fp8(double(value), __NV_SATFINITE, format)) {}                                    \
    explicit __host__ __device__ __nv_fp8_##suffix(__half value) : __nv_fp8_##suffix(float(value)) {}              \
    explicit __host__ __device__ __nv_fp8_##suffix(__nv_bfloat16 value) : __nv_fp8_##suffix(float(value)) {}       \
    template <class T, __blascope::EnableIfArithmetic<T> = 0>                                                      \
    explicit __host__ __device__ operator T() const { return T(__blascope::decodeFloat8<format>(__x)); }           \
    explicit __host__ __device__ operator __half() const { return float(*this); }                                  \
    explicit __host__ __device__ operator __nv_bfloat16() const { return float(*this); }                           \
  };                                                                                                               \
  struct __align__(2) __nv_fp8x2_##suffix {                                                                        \
    __nv_fp8x2_storage_t __x;                                                                                      \
    __nv_fp8x2_##suffix() = default;                                                                               \
    explicit __host__ __device__ __nv_fp8x2_##suffix(float2 values)                                                \
        : __x(__nv_cvt_float2_to_fp8x2(values, __NV_SATFINITE, format)) {}                                         \
    explicit __host__ __device__ operator float2() const {                                                         \
      return {__blascope::decodeFloat8<format>(__x), __blascope::decodeFloat8<format>(__x >> 8)};                  \
    }                                                                                                              \
  };                                                                                                               \
  struct __align__(4) __nv_fp8x4_##suffix {                                                                        \
    __nv_fp8x4_storage_t __x;                                                                                      \
    __nv_fp8x4_##suffix() = default;                                                                               \
    explicit __host__ __device__ __nv_fp8x4_##suffix(float4 values)                                                \
        : __x(__nv_cvt_float2_to_fp8x2({values.x, values.y}, __NV_SATFINITE, format) |                             \
              unsigned(__nv_cvt_float2_to_fp8x2({values.z, values.w}, __NV_SATFINITE, format)) << 16) {}           \
    explicit __host__ __device__ operator float4() const {                                                         \
      return {__blascope::decodeFloat8<format>(__x), __blascope::decodeFloat8<format>(__x >> 8),                   \
              __blascope::decodeFloat8<format>(__x >> 16), __blascope::decodeFloat8<format>(__x >> 24)};           \
    }                                                                                                              \
  };
__BLASCOPE_FLOAT8(e4m3, __NV_E4M3)
__BLASCOPE_FLOAT8(e5m2, __NV_E5M2)
#undef __BLASCOPE_FLOAT8
