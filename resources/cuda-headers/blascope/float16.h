// One 16-bit floating-point type and its pair. cuda_fp16.h and cuda_bf16.h each include this file, with
// __SCALAR and __PAIR as the types, __NATIVE as clang's type, __PTX as PTX's, and __NAME to build names.

struct __SCALAR;
__BLASCOPE_HOST_DEVICE float __NAME(__, 2float)(__SCALAR);

struct __SCALAR {
  unsigned short __bits;

  __SCALAR() = default;
  template <class T, __blascope::EnableIfArithmetic<T> = 0>
  __host__ __device__ __SCALAR(T value) {
#ifdef __CUDA_ARCH__
    if constexpr (__is_same(T, float)) asm("cvt.rn." __PTX ".f32 %0, %1;" : "=h"(__bits) : "f"(value));
    else asm("cvt.rn." __PTX ".f64 %0, %1;" : "=h"(__bits) : "d"(double(value)));
#else
    __bits = __builtin_bit_cast(unsigned short, __NATIVE(value));
#endif
  }
  __host__ __device__ operator float() const { return __NAME(__, 2float)(*this); }
};

struct __align__(4) __PAIR {
  __SCALAR x, y;

  __PAIR() = default;
  __host__ __device__ __PAIR(__SCALAR x, __SCALAR y) : x(x), y(y) {}
};

__BLASCOPE_HOST_DEVICE float __NAME(__, 2float)(__SCALAR a) {
#ifdef __CUDA_ARCH__
  float result;
  asm("cvt.f32." __PTX " %0, %1;" : "=f"(result) : "h"(a.__bits));
  return result;
#else
  return __builtin_bit_cast(__NATIVE, a.__bits);
#endif
}
__BLASCOPE_HOST_DEVICE __SCALAR __NAME(__float2, )(float a) { return a; }
__BLASCOPE_HOST_DEVICE __SCALAR __NAME(__float2, _rn)(float a) { return a; }
__BLASCOPE_HOST_DEVICE __SCALAR __NAME(__double2, )(double a) { return a; }
__BLASCOPE_HOST_DEVICE __SCALAR __NAME(__int2, _rn)(int a) { return a; }
__BLASCOPE_HOST_DEVICE __SCALAR __NAME(__uint2, _rn)(unsigned a) { return a; }
__BLASCOPE_HOST_DEVICE __SCALAR __NAME(__ushort_as_, )(unsigned short a) { return __builtin_bit_cast(__SCALAR, a); }
__BLASCOPE_HOST_DEVICE __SCALAR __NAME(__short_as_, )(short a) { return __builtin_bit_cast(__SCALAR, a); }
__BLASCOPE_HOST_DEVICE unsigned short __NAME(__, _as_ushort)(__SCALAR a) { return a.__bits; }
__BLASCOPE_HOST_DEVICE short __NAME(__, _as_short)(__SCALAR a) { return a.__bits; }
__BLASCOPE_DEVICE int __NAME(__, 2int_rn)(__SCALAR a) { return __float2int_rn(a); }

#define __DIRECTED(suffix, mode)                                          \
  __BLASCOPE_DEVICE __SCALAR __NAME(__float2, suffix)(float a) {          \
    __SCALAR result;                                                      \
    asm("cvt." #mode "." __PTX ".f32 %0, %1;" : "=h"(result.__bits) : "f"(a)); \
    return result;                                                        \
  }                                                                       \
  __BLASCOPE_DEVICE int __NAME(__, 2int##suffix)(__SCALAR a) { return __float2int##suffix(a); }
__DIRECTED(_rz, rz) __DIRECTED(_rd, rm) __DIRECTED(_ru, rp)
#undef __DIRECTED

__BLASCOPE_HOST_DEVICE __PAIR __NAME(make_, 2)(__SCALAR a, __SCALAR b) { return {a, b}; }
__BLASCOPE_HOST_DEVICE __PAIR __NAME(__halves2, 2)(__SCALAR a, __SCALAR b) { return {a, b}; }
__BLASCOPE_HOST_DEVICE __PAIR __NAME(__floats2, 2_rn)(float a, float b) { return {a, b}; }
__BLASCOPE_HOST_DEVICE __PAIR __NAME(__float2, 2_rn)(float a) { return {a, a}; }
__BLASCOPE_HOST_DEVICE __PAIR __NAME(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }
__BLASCOPE_HOST_DEVICE __PAIR __NAME(__low2, 2)(__PAIR a) { return {a.x, a.x}; }
__BLASCOPE_HOST_DEVICE __PAIR __NAME(__high2, 2)(__PAIR a) { return {a.y, a.y}; }
__BLASCOPE_HOST_DEVICE __PAIR __NAME(__lows2, 2)(__PAIR a, __PAIR b) { return {a.x, b.x}; }
__BLASCOPE_HOST_DEVICE __PAIR __NAME(__highs2, 2)(__PAIR a, __PAIR b) { return {a.y, b.y}; }
__BLASCOPE_HOST_DEVICE __PAIR __lowhigh2highlow(__PAIR a) { return {a.y, a.x}; }
__BLASCOPE_HOST_DEVICE __SCALAR __NAME(__low2, )(__PAIR a) { return a.x; }
__BLASCOPE_HOST_DEVICE __SCALAR __NAME(__high2, )(__PAIR a) { return a.y; }
__BLASCOPE_HOST_DEVICE float __low2float(__PAIR a) { return a.x; }
__BLASCOPE_HOST_DEVICE float __high2float(__PAIR a) { return a.y; }
__BLASCOPE_HOST_DEVICE float2 __NAME(__, 22float2)(__PAIR a) { return {a.x, a.y}; }

#ifdef __CUDA_ARCH__
#define __ROUND(opcode, symbol) asm(opcode "." __PTX " %0, %0, %1;" : "+h"(a.__bits) : "h"(b.__bits))
#else
#define __ROUND(opcode, symbol) a = float(a) symbol float(b)
#endif
#define __OPERATOR(T, name, symbol)                                                \
  __BLASCOPE_HOST_DEVICE T operator symbol(T a, T b) { return name(a, b); }        \
  __BLASCOPE_HOST_DEVICE T& operator symbol##=(T& a, T b) { return a = name(a, b); }
#define __ARITHMETIC(name, pairName, symbol, statement)                                                    \
  __BLASCOPE_HOST_DEVICE __SCALAR name(__SCALAR a, __SCALAR b) {                                           \
    statement;                                                                                             \
    return a;                                                                                              \
  }                                                                                                        \
  __BLASCOPE_HOST_DEVICE __PAIR pairName(__PAIR a, __PAIR b) { return {name(a.x, b.x), name(a.y, b.y)}; }  \
  __OPERATOR(__SCALAR, name, symbol) __OPERATOR(__PAIR, pairName, symbol)
__ARITHMETIC(__hadd, __hadd2, +, __ROUND("add", +))
__ARITHMETIC(__hsub, __hsub2, -, __ROUND("sub", -))
__ARITHMETIC(__hmul, __hmul2, *, __ROUND("mul", *))
__ARITHMETIC(__hdiv, __h2div, /, a = float(a) / float(b))
#undef __ARITHMETIC
#undef __OPERATOR
#undef __ROUND

__BLASCOPE_DEVICE __SCALAR __hfma(__SCALAR a, __SCALAR b, __SCALAR c) {
  asm("fma.rn." __PTX " %0, %0, %1, %2;" : "+h"(a.__bits) : "h"(b.__bits), "h"(c.__bits));
  return a;
}
__BLASCOPE_DEVICE __PAIR __hfma2(__PAIR a, __PAIR b, __PAIR c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

#define __EXTREMUM(name)                                                                             \
  __BLASCOPE_DEVICE __SCALAR __h##name(__SCALAR a, __SCALAR b) { return f##name##f(a, b); }          \
  __BLASCOPE_DEVICE __PAIR __h##name##2(__PAIR a, __PAIR b) {                                        \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                                               \
  }
__EXTREMUM(min) __EXTREMUM(max)
#undef __EXTREMUM

#define __COMPARISON(name, symbol, expression)                                                               \
  __BLASCOPE_HOST_DEVICE bool operator symbol(__SCALAR a, __SCALAR b) { return float(a) symbol float(b); }   \
  __BLASCOPE_HOST_DEVICE bool __h##name(__SCALAR a, __SCALAR b) { return expression; }                       \
  __BLASCOPE_HOST_DEVICE __PAIR __h##name##2(__PAIR a, __PAIR b) {                                           \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                                                       \
  }
__COMPARISON(eq, ==, a == b) __COMPARISON(lt, <, a < b) __COMPARISON(le, <=, a <= b)
__COMPARISON(gt, >, a > b) __COMPARISON(ge, >=, a >= b) __COMPARISON(ne, !=, a < b || a > b)
#undef __COMPARISON
__BLASCOPE_DEVICE bool __hisnan(__SCALAR a) { return isnan(float(a)); }
__BLASCOPE_DEVICE int __hisinf(__SCALAR a) { return isinf(float(a)) ? (float(a) < 0 ? -1 : 1) : 0; }

#define __UNARY(name, pairName, function)                                           \
  __BLASCOPE_DEVICE __SCALAR name(__SCALAR a) { return function(float(a)); }        \
  __BLASCOPE_DEVICE __PAIR pairName(__PAIR a) { return {name(a.x), name(a.y)}; }
#define __FUNCTION(name) __UNARY(h##name, h2##name, name)
__UNARY(__hneg, __hneg2, -) __UNARY(__habs, __habs2, fabs) __UNARY(hrcp, h2rcp, 1 /)
__FUNCTION(sqrt) __FUNCTION(rsqrt) __FUNCTION(exp) __FUNCTION(exp2) __FUNCTION(exp10) __FUNCTION(log)
__FUNCTION(log2) __FUNCTION(log10) __FUNCTION(sin) __FUNCTION(cos) __FUNCTION(tanh) __FUNCTION(ceil)
__FUNCTION(floor) __FUNCTION(trunc) __FUNCTION(rint)
#undef __FUNCTION
#undef __UNARY
__BLASCOPE_HOST_DEVICE __SCALAR operator-(__SCALAR a) { return -float(a); }
__BLASCOPE_HOST_DEVICE __PAIR operator-(__PAIR a) { return {-a.x, -a.y}; }

__BLASCOPE_DEVICE __SCALAR atomicAdd(__SCALAR* address, __SCALAR value) {
  asm volatile("atom.add.noftz." __PTX " %0, [%1], %0;" : "+h"(value.__bits) : "l"(address) : "memory");
  return value;
}
__BLASCOPE_DEVICE __PAIR atomicAdd(__PAIR* address, __PAIR value) {
  unsigned word = __builtin_bit_cast(unsigned, value);
  asm volatile("atom.add.noftz." __PTX "x2 %0, [%1], %0;" : "+r"(word) : "l"(address) : "memory");
  return __builtin_bit_cast(__PAIR, word);
}

#undef __SCALAR
#undef __PAIR
#undef __NATIVE
#undef __PTX
#undef __NAME
