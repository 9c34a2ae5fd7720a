// FP4 as host code stores it. No call or kernel that computes with it is simulated.
#pragma once

#include <cuda_fp8.h>

typedef unsigned char __nv_fp4_storage_t, __nv_fp4x2_storage_t;

struct __nv_fp4_e2m1 {
  __nv_fp4_storage_t __x;

  __nv_fp4_e2m1() = default;
  /// Rounds to nearest even, and saturates. NaN becomes the largest value.
  explicit __nv_fp4_e2m1(double __value) : __x(0) {
    for (const double __magnitude = __builtin_fabs(__value); __x < 7; ++__x)
      if (const double __tie = (__decode(__x) + __decode(__x + 1)) / 2; __magnitude < __tie || (__magnitude == __tie && __x % 2 == 0))
        break;
    if (__value == __value && __builtin_signbit(__value)) __x |= 8;
  }
  explicit operator float() const { return __x & 8 ? -__decode(__x & 7) : __decode(__x & 7); }

 private:
  static float __decode(int __code) { return __code < 5 ? 0.5f * __code : __code < 7 ? __code - 2 : 6; }
};

struct __nv_fp4x2_e2m1 {
  __nv_fp4x2_storage_t __x;

  __nv_fp4x2_e2m1() = default;
  explicit __nv_fp4x2_e2m1(float2 __pair) : __x(__nv_fp4_e2m1(__pair.x).__x | __nv_fp4_e2m1(__pair.y).__x << 4) {}
};
