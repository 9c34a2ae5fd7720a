#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __builtin_assume_aligned(pointer, ...) ((void*)(pointer))

#ifdef __cplusplus
#define __CUDACC__ 1
#define __BLASCOPE_DEVICE __device__ inline
#define __BLASCOPE_HOST_DEVICE __host__ __device__ inline
#define __BLASCOPE_UNSUPPORTED __attribute__((unavailable))

// Programs are compiled as C++17, which has no concepts.
namespace __blascope {
template <bool>
struct Condition {};
template <>
struct Condition<true> { using Type = int; };
template <bool isTrue>
using EnableIf = typename Condition<isTrue>::Type;
template <class... T>
using EnableIfArithmetic = EnableIf<((__is_arithmetic(T) || __is_enum(T)) && ...)>;
}
#else
#define __BLASCOPE_HOST_DEVICE static inline
#endif
