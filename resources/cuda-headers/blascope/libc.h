// The parts of the C library that device code can use.
#pragma once

typedef __SIZE_TYPE__ size_t;

extern "C" {
__device__ int printf(const char*, ...);
__device__ void* malloc(size_t) noexcept;
__device__ void free(void*) noexcept;
__device__ void __assertfail(const char* expression, const char* file, unsigned line, const char* function,
                             size_t characterSize);
}
__BLASCOPE_DEVICE void __assert_fail(const char* expression, const char* file, unsigned line,
                                     const char* function) {
  __assertfail(expression, file, line, function, 1);
}
__BLASCOPE_DEVICE void* memcpy(void* to, const void* from, size_t size) {
  for (size_t i = 0; i < size; ++i) __builtin_memcpy((char*)to + i, (const char*)from + i, 1);
  return to;
}
__BLASCOPE_DEVICE void* memset(void* to, int value, size_t size) {
  for (size_t i = 0; i < size; ++i) ((char*)to)[i] = value;
  return to;
}
__BLASCOPE_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
__BLASCOPE_DEVICE long clock() { return __nvvm_read_ptx_sreg_clock(); }

#ifdef __BLASCOPE_FREESTANDING__
#include <freestanding.h>
#endif
