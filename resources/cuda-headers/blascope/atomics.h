#pragma once

#define __BLASCOPE_ATOMIC(name, operation, T, t)                                                  \
  __BLASCOPE_DEVICE T name(T* address, T value) {                                                 \
    asm volatile("atom." operation " %0, [%1], %0;" : "+" #t(value) : "l"(address) : "memory");   \
    return value;                                                                                 \
  }
#define __BLASCOPE_ATOMIC_CAS(operation, T, t)                                                    \
  __BLASCOPE_DEVICE T atomicCAS(T* address, T expected, T value) {                                \
    asm volatile("atom." operation " %0, [%1], %2, %0;"                                           \
                 : "+" #t(value) : "l"(address), #t(expected) : "memory");                        \
    return value;                                                                                 \
  }
#define __BLASCOPE_INTEGER_ATOMICS(T, t, sign, bits)    \
  __BLASCOPE_ATOMIC(atomicMin, "min." #sign #bits, T, t) \
  __BLASCOPE_ATOMIC(atomicMax, "max." #sign #bits, T, t) \
  __BLASCOPE_ATOMIC(atomicAnd, "and.b" #bits, T, t)     \
  __BLASCOPE_ATOMIC(atomicOr, "or.b" #bits, T, t)       \
  __BLASCOPE_ATOMIC(atomicXor, "xor.b" #bits, T, t)
#define __BLASCOPE_WORD_ATOMICS(T, t, sign, bits)       \
  __BLASCOPE_INTEGER_ATOMICS(T, t, sign, bits)          \
  __BLASCOPE_ATOMIC(atomicAdd, "add.u" #bits, T, t)     \
  __BLASCOPE_ATOMIC(atomicExch, "exch.b" #bits, T, t)   \
  __BLASCOPE_ATOMIC_CAS("cas.b" #bits, T, t)
__BLASCOPE_WORD_ATOMICS(int, r, s, 32)
__BLASCOPE_WORD_ATOMICS(unsigned, r, u, 32)
__BLASCOPE_WORD_ATOMICS(unsigned long long, l, u, 64)
__BLASCOPE_INTEGER_ATOMICS(long long, l, s, 64)
__BLASCOPE_ATOMIC_CAS("cas.b16", unsigned short, h)
__BLASCOPE_ATOMIC(atomicAdd, "add.f32", float, f)
__BLASCOPE_ATOMIC(atomicAdd, "add.f64", double, d)
__BLASCOPE_ATOMIC(atomicExch, "exch.b32", float, f)
__BLASCOPE_ATOMIC(atomicInc, "inc.u32", unsigned, r)
__BLASCOPE_ATOMIC(atomicDec, "dec.u32", unsigned, r)
#undef __BLASCOPE_WORD_ATOMICS
#undef __BLASCOPE_INTEGER_ATOMICS
#undef __BLASCOPE_ATOMIC_CAS
#undef __BLASCOPE_ATOMIC

__BLASCOPE_DEVICE int atomicSub(int* address, int value) { return atomicAdd(address, int(0U - value)); }
__BLASCOPE_DEVICE unsigned atomicSub(unsigned* address, unsigned value) { return atomicAdd(address, 0U - value); }
