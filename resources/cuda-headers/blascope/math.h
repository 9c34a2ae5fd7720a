// The math library. A function with an assembler name is computed by the simulator.
// These overloads precede <cmath>, so that device code prefers them to its constexpr functions.
#pragma once

#define __BLASCOPE_UNARY(name)                                             \
  __device__ float name##f(float) __asm__("__nv_" #name "f");              \
  __device__ float name(float) __asm__("__nv_" #name "f");                 \
  __device__ double name(double) __asm__("__nv_" #name);                   \
  template <class T, __blascope::EnableIfArithmetic<T> = 0>                \
  __device__ double name(T x) { return name(double(x)); }                  \
  namespace std { using ::name, ::name##f; }
#define __BLASCOPE_BINARY(name)                                            \
  __device__ float name##f(float, float) __asm__("__nv_" #name "f");       \
  __device__ float name(float, float) __asm__("__nv_" #name "f");          \
  __device__ double name(double, double) __asm__("__nv_" #name);           \
  template <class T, class U, __blascope::EnableIfArithmetic<T, U> = 0>    \
  __device__ double name(T x, U y) { return name(double(x), double(y)); }  \
  namespace std { using ::name, ::name##f; }
__BLASCOPE_UNARY(acos) __BLASCOPE_UNARY(acosh) __BLASCOPE_UNARY(asin) __BLASCOPE_UNARY(asinh)
__BLASCOPE_UNARY(atan) __BLASCOPE_UNARY(atanh) __BLASCOPE_UNARY(cbrt) __BLASCOPE_UNARY(ceil)
__BLASCOPE_UNARY(cos) __BLASCOPE_UNARY(cosh) __BLASCOPE_UNARY(cospi) __BLASCOPE_UNARY(erf)
__BLASCOPE_UNARY(erfc) __BLASCOPE_UNARY(exp) __BLASCOPE_UNARY(exp10) __BLASCOPE_UNARY(exp2)
__BLASCOPE_UNARY(expm1) __BLASCOPE_UNARY(fabs) __BLASCOPE_UNARY(floor) __BLASCOPE_UNARY(lgamma)
__BLASCOPE_UNARY(log) __BLASCOPE_UNARY(log10) __BLASCOPE_UNARY(log1p) __BLASCOPE_UNARY(log2)
__BLASCOPE_UNARY(logb) __BLASCOPE_UNARY(nearbyint) __BLASCOPE_UNARY(normcdf) __BLASCOPE_UNARY(rcbrt)
__BLASCOPE_UNARY(rint) __BLASCOPE_UNARY(round) __BLASCOPE_UNARY(rsqrt) __BLASCOPE_UNARY(sin)
__BLASCOPE_UNARY(sinh) __BLASCOPE_UNARY(sinpi) __BLASCOPE_UNARY(sqrt) __BLASCOPE_UNARY(tan)
__BLASCOPE_UNARY(tanh) __BLASCOPE_UNARY(tgamma) __BLASCOPE_UNARY(trunc)
__BLASCOPE_BINARY(atan2) __BLASCOPE_BINARY(copysign) __BLASCOPE_BINARY(fdim) __BLASCOPE_BINARY(fmax)
__BLASCOPE_BINARY(fmin) __BLASCOPE_BINARY(fmod) __BLASCOPE_BINARY(hypot) __BLASCOPE_BINARY(nextafter)
__BLASCOPE_BINARY(pow) __BLASCOPE_BINARY(remainder) __BLASCOPE_BINARY(rhypot)
#undef __BLASCOPE_UNARY
#undef __BLASCOPE_BINARY

// The functions with other signatures, named with `suffix`. `symbol` is the suffix of their assembler names.
#define __BLASCOPE_FUNCTIONS(T, suffix, symbol)                                                       \
  __device__ T ldexp##suffix(T, int) __asm__("__nv_ldexp" #symbol);                                   \
  __device__ int ilogb##suffix(T) __asm__("__nv_ilogb" #symbol);                                      \
  __device__ long long llrint##suffix(T) __asm__("__nv_llrint" #symbol);                              \
  __BLASCOPE_DEVICE long lrint##suffix(T x) { return llrint##suffix(x); }                             \
  __BLASCOPE_DEVICE long long llround##suffix(T x) { return llrint##suffix(round(x)); }               \
  __BLASCOPE_DEVICE long lround##suffix(T x) { return llround##suffix(x); }                           \
  __BLASCOPE_DEVICE T scalbn##suffix(T x, int exponent) { return ldexp##suffix(x, exponent); }        \
  __BLASCOPE_DEVICE T fma##suffix(T x, T y, T z) { return __builtin_fma##symbol(x, y, z); }           \
  __BLASCOPE_DEVICE void sincos##suffix(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); } \
  __BLASCOPE_DEVICE void sincospi##suffix(T x, T* sine, T* cosine) {                                  \
    *sine = sinpi(x), *cosine = cospi(x);                                                             \
  }                                                                                                   \
  __BLASCOPE_DEVICE T modf##suffix(T x, T* integer) {                                                 \
    *integer = trunc(x);                                                                              \
    return copysign(__builtin_isinf(x) ? T(0) : x - *integer, x);                                     \
  }                                                                                                   \
  __BLASCOPE_DEVICE T frexp##suffix(T x, int* exponent) {                                             \
    *exponent = x == 0 || !__builtin_isfinite(x) ? 0 : ilogb##suffix(x) + 1;                          \
    return ldexp##suffix(x, -*exponent);                                                              \
  }
__BLASCOPE_FUNCTIONS(float, f, f)
__BLASCOPE_FUNCTIONS(float, , f)
__BLASCOPE_FUNCTIONS(double, , )
#undef __BLASCOPE_FUNCTIONS

#define __BLASCOPE_CLASSIFY(name)                                          \
  __BLASCOPE_DEVICE bool name(float x) { return __builtin_##name(x); }     \
  __BLASCOPE_DEVICE bool name(double x) { return __builtin_##name(x); }
__BLASCOPE_CLASSIFY(isnan) __BLASCOPE_CLASSIFY(isinf) __BLASCOPE_CLASSIFY(isfinite) __BLASCOPE_CLASSIFY(signbit)
#undef __BLASCOPE_CLASSIFY

__BLASCOPE_DEVICE float pow(float x, int y) { return powf(x, y); }
__BLASCOPE_DEVICE float fdividef(float x, float y) { return x / y; }
__BLASCOPE_DEVICE float norm3df(float x, float y, float z) { return hypot(hypot(double(x), y), z); }
__BLASCOPE_DEVICE int abs(int x) { return x < 0 ? 0U - x : x; }
__BLASCOPE_DEVICE long abs(long x) { return x < 0 ? 0UL - x : x; }
__BLASCOPE_DEVICE long long abs(long long x) { return abs(long(x)); }
__BLASCOPE_DEVICE long labs(long x) { return abs(x); }
__BLASCOPE_DEVICE long long llabs(long long x) { return abs(x); }
__BLASCOPE_DEVICE float abs(float x) { return fabs(x); }
__BLASCOPE_DEVICE double abs(double x) { return fabs(x); }

#define __BLASCOPE_EXTREMUM(name, comparison)                                                   \
  template <class T, class U, __blascope::EnableIfArithmetic<T, U> = 0>                         \
  __BLASCOPE_HOST_DEVICE auto name(T x, U y) { return x comparison y ? +x : +y; }               \
  __BLASCOPE_HOST_DEVICE float name(float x, float y) { return __builtin_f##name##f(x, y); }    \
  __BLASCOPE_HOST_DEVICE double name(double x, double y) { return __builtin_f##name(x, y); }    \
  __BLASCOPE_HOST_DEVICE int name(int x, int y) { return __builtin_elementwise_##name(x, y); }  \
  __BLASCOPE_HOST_DEVICE unsigned u##name(unsigned x, unsigned y) { return name(x, y); }        \
  __BLASCOPE_HOST_DEVICE long long ll##name(long long x, long long y) { return name(x, y); }    \
  __BLASCOPE_HOST_DEVICE unsigned long long ull##name(unsigned long long x, unsigned long long y) { \
    return name(x, y);                                                                          \
  }
__BLASCOPE_EXTREMUM(min, <)
__BLASCOPE_EXTREMUM(max, >)
#undef __BLASCOPE_EXTREMUM

namespace std {
using ::abs, ::labs, ::llabs, ::fma, ::fmaf, ::frexp, ::frexpf, ::ilogb, ::ldexp, ::ldexpf, ::modf, ::modff;
using ::isfinite, ::isinf, ::isnan, ::signbit, ::llrint, ::llround, ::lrint, ::lround, ::scalbn;
}
