#pragma once

#define __BLASCOPE_AXIS(special, axis)                                                      \
  __declspec(property(get = __get_##axis)) unsigned axis;                                   \
  static __attribute__((always_inline, nodebug)) __device__ unsigned __get_##axis() {       \
    return __nvvm_read_ptx_sreg_##special##_##axis();                                       \
  }
#define __BLASCOPE_BUILT_IN(name, special)                                                  \
  struct __blascope_##name {                                                                \
    __BLASCOPE_AXIS(special, x) __BLASCOPE_AXIS(special, y) __BLASCOPE_AXIS(special, z)     \
    __device__ operator uint3() const { return {x, y, z}; }                                 \
    __device__ operator dim3() const { return {x, y, z}; }                                  \
  };                                                                                        \
  extern const __device__ __attribute__((weak)) __blascope_##name name;
__BLASCOPE_BUILT_IN(threadIdx, tid)
__BLASCOPE_BUILT_IN(blockIdx, ctaid)
__BLASCOPE_BUILT_IN(blockDim, ntid)
__BLASCOPE_BUILT_IN(gridDim, nctaid)
#undef __BLASCOPE_BUILT_IN
#undef __BLASCOPE_AXIS

constexpr int warpSize = 32;
