#pragma once

// A function that is one PTX instruction. Each type is followed by its constraint letter.
#define __BLASCOPE_ASM1(name, opcode, R, r, A, a)                                  \
  __BLASCOPE_DEVICE R name(A x) {                                                  \
    R result;                                                                      \
    asm(opcode " %0, %1;" : "=" #r(result) : #a(x));                               \
    return result;                                                                 \
  }
#define __BLASCOPE_ASM2(name, opcode, T, t)                                        \
  __BLASCOPE_DEVICE T name(T x, T y) {                                             \
    asm(opcode " %0, %0, %1;" : "+" #t(x) : #t(y));                                \
    return x;                                                                      \
  }
#define __BLASCOPE_ASM3(name, opcode, T, t)                                        \
  __BLASCOPE_DEVICE T name(T x, T y, T z) {                                        \
    asm(opcode " %0, %0, %1, %2;" : "+" #t(x) : #t(y), #t(z));                     \
    return x;                                                                      \
  }

#define __BLASCOPE_ROUNDED_TYPE(suffix, mode, letter, T, t, type)                                    \
  __BLASCOPE_ASM2(__##letter##add_##suffix, "add." #mode "." #type, T, t)                            \
  __BLASCOPE_ASM2(__##letter##sub_##suffix, "sub." #mode "." #type, T, t)                            \
  __BLASCOPE_ASM2(__##letter##mul_##suffix, "mul." #mode "." #type, T, t)                            \
  __BLASCOPE_ASM2(__##letter##div_##suffix, "div." #mode "." #type, T, t)                            \
  __BLASCOPE_ASM1(__##letter##rcp_##suffix, "rcp." #mode "." #type, T, t, T, t)                      \
  __BLASCOPE_ASM1(__##letter##sqrt_##suffix, "sqrt." #mode "." #type, T, t, T, t)                    \
  __BLASCOPE_ASM1(__##T##2int_##suffix, "cvt." #mode "i.s32." #type, int, r, T, t)                   \
  __BLASCOPE_ASM1(__##T##2uint_##suffix, "cvt." #mode "i.u32." #type, unsigned, r, T, t)             \
  __BLASCOPE_ASM1(__##T##2ll_##suffix, "cvt." #mode "i.s64." #type, long long, l, T, t)              \
  __BLASCOPE_ASM1(__##T##2ull_##suffix, "cvt." #mode "i.u64." #type, unsigned long long, l, T, t)    \
  __BLASCOPE_ASM1(__int2##T##_##suffix, "cvt." #mode "." #type ".s32", T, t, int, r)                 \
  __BLASCOPE_ASM1(__uint2##T##_##suffix, "cvt." #mode "." #type ".u32", T, t, unsigned, r)           \
  __BLASCOPE_ASM1(__ll2##T##_##suffix, "cvt." #mode "." #type ".s64", T, t, long long, l)            \
  __BLASCOPE_ASM1(__ull2##T##_##suffix, "cvt." #mode "." #type ".u64", T, t, unsigned long long, l)
#define __BLASCOPE_ROUNDED(suffix, mode)                                                             \
  __BLASCOPE_ROUNDED_TYPE(suffix, mode, f, float, f, f32)                                            \
  __BLASCOPE_ROUNDED_TYPE(suffix, mode, d, double, d, f64)                                           \
  __BLASCOPE_ASM3(__fmaf_##suffix, "fma." #mode ".f32", float, f)                                    \
  __BLASCOPE_ASM3(__fma_##suffix, "fma." #mode ".f64", double, d)                                    \
  __BLASCOPE_ASM1(__double2float_##suffix, "cvt." #mode ".f32.f64", float, f, double, d)
__BLASCOPE_ROUNDED(rn, rn)
__BLASCOPE_ROUNDED(rz, rz)
__BLASCOPE_ROUNDED(rd, rm)
__BLASCOPE_ROUNDED(ru, rp)
#undef __BLASCOPE_ROUNDED
#undef __BLASCOPE_ROUNDED_TYPE

__BLASCOPE_ASM1(__sinf, "sin.approx.f32", float, f, float, f)
__BLASCOPE_ASM1(__cosf, "cos.approx.f32", float, f, float, f)
__BLASCOPE_ASM1(__tanhf, "tanh.approx.f32", float, f, float, f)
__BLASCOPE_ASM1(__log2f, "lg2.approx.f32", float, f, float, f)
__BLASCOPE_ASM1(__blascope_exp2, "ex2.approx.f32", float, f, float, f)
__BLASCOPE_ASM1(__saturatef, "cvt.sat.f32.f32", float, f, float, f)
__BLASCOPE_ASM2(__fdividef, "div.approx.f32", float, f)
__BLASCOPE_DEVICE float __expf(float x) { return __blascope_exp2(x * 1.442695041f); }
__BLASCOPE_DEVICE float __exp10f(float x) { return __blascope_exp2(x * 3.321928095f); }
__BLASCOPE_DEVICE float __logf(float x) { return __log2f(x) * 0.693147181f; }
__BLASCOPE_DEVICE float __log10f(float x) { return __log2f(x) * 0.301029996f; }
__BLASCOPE_DEVICE float __powf(float x, float y) { return __blascope_exp2(y * __log2f(x)); }
__BLASCOPE_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
__BLASCOPE_DEVICE float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }
__BLASCOPE_DEVICE void __sincosf(float x, float* sine, float* cosine) { *sine = __sinf(x), *cosine = __cosf(x); }

__BLASCOPE_ASM1(__float_as_int, "mov.b32", int, r, float, f)
__BLASCOPE_ASM1(__float_as_uint, "mov.b32", unsigned, r, float, f)
__BLASCOPE_ASM1(__int_as_float, "mov.b32", float, f, int, r)
__BLASCOPE_ASM1(__uint_as_float, "mov.b32", float, f, unsigned, r)
__BLASCOPE_ASM1(__double_as_longlong, "mov.b64", long long, l, double, d)
__BLASCOPE_ASM1(__longlong_as_double, "mov.b64", double, d, long long, l)
__BLASCOPE_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__BLASCOPE_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__BLASCOPE_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((long long)high << 32 | unsigned(low));
}

__BLASCOPE_ASM1(__popc, "popc.b32", int, r, unsigned, r)
__BLASCOPE_ASM1(__popcll, "popc.b64", int, r, unsigned long long, l)
__BLASCOPE_ASM1(__clz, "clz.b32", int, r, int, r)
__BLASCOPE_ASM1(__clzll, "clz.b64", int, r, long long, l)
__BLASCOPE_ASM1(__brev, "brev.b32", unsigned, r, unsigned, r)
__BLASCOPE_ASM1(__brevll, "brev.b64", unsigned long long, l, unsigned long long, l)
__BLASCOPE_ASM2(__mulhi, "mul.hi.s32", int, r)
__BLASCOPE_ASM2(__umulhi, "mul.hi.u32", unsigned, r)
__BLASCOPE_ASM2(__mul64hi, "mul.hi.s64", long long, l)
__BLASCOPE_ASM2(__umul64hi, "mul.hi.u64", unsigned long long, l)
__BLASCOPE_ASM2(__mul24, "mul24.lo.s32", int, r)
__BLASCOPE_ASM2(__umul24, "mul24.lo.u32", unsigned, r)
__BLASCOPE_ASM3(__sad, "sad.s32", int, r)
__BLASCOPE_ASM3(__usad, "sad.u32", unsigned, r)
__BLASCOPE_ASM3(__dp4a, "dp4a.s32.s32", int, r)
__BLASCOPE_ASM3(__dp4a, "dp4a.u32.u32", unsigned, r)
__BLASCOPE_ASM3(__funnelshift_l, "shf.l.wrap.b32", unsigned, r)
__BLASCOPE_ASM3(__funnelshift_r, "shf.r.wrap.b32", unsigned, r)
__BLASCOPE_ASM3(__funnelshift_lc, "shf.l.clamp.b32", unsigned, r)
__BLASCOPE_ASM3(__funnelshift_rc, "shf.r.clamp.b32", unsigned, r)
__BLASCOPE_ASM3(__blascope_permute, "prmt.b32", unsigned, r)
__BLASCOPE_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  return __blascope_permute(x, y, selector & 0x7777);
}
__BLASCOPE_DEVICE int __ffs(int x) { return 32 - __clz(x & (0U - x)); }
__BLASCOPE_DEVICE int __ffsll(long long x) { return 64 - __clzll(x & (0ULL - x)); }
__BLASCOPE_DEVICE int __hadd(int x, int y) { return ((long long)x + y) >> 1; }
__BLASCOPE_DEVICE int __rhadd(int x, int y) { return ((long long)x + y + 1) >> 1; }
__BLASCOPE_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return ((long long)x + y) >> 1; }
__BLASCOPE_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return ((long long)x + y + 1) >> 1; }

#define __BLASCOPE_SPACE(name, space)                                                         \
  __BLASCOPE_ASM1(__cvta_generic_to_##name, "cvta.to." #space ".u64", size_t, l, const void*, l) \
  __BLASCOPE_ASM1(__cvta_##name##_to_generic, "cvta." #space ".u64", void*, l, size_t, l)
__BLASCOPE_SPACE(global, global)
__BLASCOPE_SPACE(shared, shared)
#undef __BLASCOPE_SPACE

// Cache hints change no result.
#define __BLASCOPE_LOAD(name) \
  template <class T>          \
  __device__ T name(const T* address) { return *address; }
#define __BLASCOPE_STORE(name) \
  template <class T, class U>  \
  __device__ void name(T* address, U value) { *address = value; }
__BLASCOPE_LOAD(__ldg) __BLASCOPE_LOAD(__ldca) __BLASCOPE_LOAD(__ldcg) __BLASCOPE_LOAD(__ldcs)
__BLASCOPE_LOAD(__ldlu) __BLASCOPE_LOAD(__ldcv)
__BLASCOPE_STORE(__stwb) __BLASCOPE_STORE(__stcg) __BLASCOPE_STORE(__stcs) __BLASCOPE_STORE(__stwt)
#undef __BLASCOPE_LOAD
#undef __BLASCOPE_STORE

__BLASCOPE_DEVICE void __trap() { asm volatile("trap;"); }
__BLASCOPE_DEVICE void __nanosleep(unsigned) {}
