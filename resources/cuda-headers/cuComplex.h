#pragma once

#include <blascope/vector_types.h>
#ifndef __CUDA_ARCH__
#include <math.h>
#endif

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

// `f` is the suffix of the single-precision names.
#define __BLASCOPE_COMPLEX(C, T, f)                                                                           \
  __BLASCOPE_HOST_DEVICE C make_##C(T real, T imaginary) { return (C){real, imaginary}; }                     \
  __BLASCOPE_HOST_DEVICE T cuCreal##f(C a) { return a.x; }                                                    \
  __BLASCOPE_HOST_DEVICE T cuCimag##f(C a) { return a.y; }                                                    \
  __BLASCOPE_HOST_DEVICE C cuConj##f(C a) { return (C){a.x, -a.y}; }                                          \
  __BLASCOPE_HOST_DEVICE C cuCadd##f(C a, C b) { return (C){a.x + b.x, a.y + b.y}; }                          \
  __BLASCOPE_HOST_DEVICE C cuCsub##f(C a, C b) { return (C){a.x - b.x, a.y - b.y}; }                          \
  __BLASCOPE_HOST_DEVICE C cuCmul##f(C a, C b) { return (C){a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }  \
  __BLASCOPE_HOST_DEVICE C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }                 \
  __BLASCOPE_HOST_DEVICE T cuCabs##f(C a) { return hypot##f(a.x, a.y); }                                      \
  __BLASCOPE_HOST_DEVICE C cuCdiv##f(C a, C b) {                                                              \
    const T magnitude = cuCabs##f(b);                                                                         \
    const C rotated = cuCmul##f(a, (C){b.x / magnitude, -b.y / magnitude});                                   \
    return (C){rotated.x / magnitude, rotated.y / magnitude};                                                 \
  }
__BLASCOPE_COMPLEX(cuFloatComplex, float, f)
__BLASCOPE_COMPLEX(cuDoubleComplex, double, )
#undef __BLASCOPE_COMPLEX

__BLASCOPE_HOST_DEVICE cuComplex make_cuComplex(float real, float imaginary) { return make_float2(real, imaginary); }
__BLASCOPE_HOST_DEVICE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
__BLASCOPE_HOST_DEVICE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2(a.x, a.y); }
