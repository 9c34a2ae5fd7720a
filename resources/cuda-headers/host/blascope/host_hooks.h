// Blascope inserts calls of these functions into a program's host code. It defines the constants.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif
extern __thread unsigned blascopeSite __attribute__((tls_model("initial-exec")));
long long blascopeCall(unsigned function, unsigned argumentCount, const unsigned long long* arguments);
void blascopeCheckAccess(unsigned long address, unsigned long size, unsigned char isWrite, unsigned site)
    __attribute__((cold, nothrow));
void blascopeReportPoison(unsigned long address, unsigned site) __attribute__((cold, nothrow));
void blascopeRecordComparison(double actual, double expected, unsigned char isInteger) __attribute__((cold, nothrow));

#ifndef __CUDA_ARCH__
#define __BLASCOPE_HOOK __attribute__((weak, always_inline, nodebug, nothrow)) void

__BLASCOPE_HOOK blascopeHookSite(unsigned site) { blascopeSite = site; }

__BLASCOPE_HOOK blascopeHookAccess(const void* pointer, unsigned long size, unsigned isWrite, unsigned site) {
  const unsigned long address = (unsigned long)pointer;
  const unsigned long* const watched = (const unsigned long*)__BLASCOPE_CONTROL_ADDRESS;
  if ((address - __BLASCOPE_DEVICE_BASE < __BLASCOPE_DEVICE_SIZE) | (address - watched[0] < watched[1]))
    blascopeCheckAccess(address, size, isWrite, site);
}

__BLASCOPE_HOOK blascopeHookLoad(const void* pointer, unsigned long size, unsigned site) {
  typedef unsigned __attribute__((may_alias)) Word;
  blascopeHookAccess(pointer, size, 0, site);
  const char* const word = (const char*)pointer - (size < 4 ? (unsigned long)pointer % 4 : 0);
  if (*(const Word*)word == __BLASCOPE_POISON) blascopeReportPoison((unsigned long)pointer, site);
}

__BLASCOPE_HOOK blascopeHookRange(const void* pointer, unsigned long size, unsigned isWrite, unsigned site) {
  const unsigned long address = (unsigned long)pointer;
  if (address - __BLASCOPE_DEVICE_BASE < __BLASCOPE_DEVICE_SIZE || ((const unsigned long*)__BLASCOPE_CONTROL_ADDRESS)[1])
    blascopeCheckAccess(address, size, isWrite, site);
}

// clang converts to bf16 through these, which libgcc has only from GCC 13. The result is the low half of the register.
__attribute__((weak, nodebug, nothrow)) float __truncsfbf2(float value) {
  const unsigned bits = __builtin_bit_cast(unsigned, value);
  const unsigned isNan = (bits & 0x7fffffff) > 0x7f800000;
  return __builtin_bit_cast(float, isNan ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
// Rounding to odd first avoids rounding twice.
__attribute__((weak, nodebug, nothrow)) float __truncdfbf2(double value) {
  const float nearest = (float)value;
  const unsigned truncated = __builtin_bit_cast(unsigned, nearest) - (__builtin_fabs(nearest) > __builtin_fabs(value));
  return __truncsfbf2(__builtin_bit_cast(float, truncated | (nearest != value)));
}

#define __BLASCOPE_COMPARISON_HOOK(name, Type, isInteger)                                                           \
  __BLASCOPE_HOOK name(Type actual, Type expected) {                                                                \
    if (((const unsigned long*)__BLASCOPE_CONTROL_ADDRESS)[1]) blascopeRecordComparison(actual, expected, isInteger); \
  }
__BLASCOPE_COMPARISON_HOOK(blascopeHookComparison_float, float, 0)
__BLASCOPE_COMPARISON_HOOK(blascopeHookComparison_double, double, 0)
__BLASCOPE_COMPARISON_HOOK(blascopeHookComparison_i32, int, 1)
#undef __BLASCOPE_COMPARISON_HOOK
#undef __BLASCOPE_HOOK
#endif
#ifdef __cplusplus
}
#endif

// Declares a function that Blascope runs. Its arguments are passed as 64-bit integers.
#ifdef __cplusplus
#define __BLASCOPE_API extern "C" __attribute__((nodebug)) inline
#define __BLASCOPE_DEFAULT(value) = value
#else
#define __BLASCOPE_API __attribute__((nodebug)) static inline
#define __BLASCOPE_DEFAULT(value)
#endif
#ifdef __CUDA_ARCH__
// Compiling the kernels needs no host function's body.
#define __BLASCOPE_FORWARD(...) ;
#else
#define __BLASCOPE_FORWARD(Result, function, ...)                                    \
  {                                                                                  \
    const unsigned long long __arguments[] = {__VA_ARGS__};                          \
    return (Result)blascopeCall(function, sizeof __arguments / 8, __arguments);      \
  }
#endif
