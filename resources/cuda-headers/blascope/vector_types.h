#pragma once

#include <blascope/keywords.h>

#define __BLASCOPE_VECTORS(name, T)                                                                    \
  typedef struct name##1 { T x; } name##1;                                                             \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                                 \
  typedef struct name##3 { T x, y, z; } name##3;                                                       \
  typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4;      \
  __BLASCOPE_HOST_DEVICE name##1 make_##name##1(T x) { return (name##1){x}; }                          \
  __BLASCOPE_HOST_DEVICE name##2 make_##name##2(T x, T y) { return (name##2){x, y}; }                  \
  __BLASCOPE_HOST_DEVICE name##3 make_##name##3(T x, T y, T z) { return (name##3){x, y, z}; }          \
  __BLASCOPE_HOST_DEVICE name##4 make_##name##4(T x, T y, T z, T w) { return (name##4){x, y, z, w}; }
__BLASCOPE_VECTORS(char, signed char)
__BLASCOPE_VECTORS(uchar, unsigned char)
__BLASCOPE_VECTORS(short, short)
__BLASCOPE_VECTORS(ushort, unsigned short)
__BLASCOPE_VECTORS(int, int)
__BLASCOPE_VECTORS(uint, unsigned)
__BLASCOPE_VECTORS(long, long)
__BLASCOPE_VECTORS(ulong, unsigned long)
__BLASCOPE_VECTORS(longlong, long long)
__BLASCOPE_VECTORS(ulonglong, unsigned long long)
__BLASCOPE_VECTORS(float, float)
__BLASCOPE_VECTORS(double, double)
#undef __BLASCOPE_VECTORS

#ifdef __cplusplus
struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }
};
#endif
