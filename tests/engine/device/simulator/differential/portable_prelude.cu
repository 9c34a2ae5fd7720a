// Precedes the generated kernels, each of which is one warp. A host compiler takes it too.
typedef unsigned long long u64;
typedef long long s64;
#define LANE threadIdx.x

// ---- Inputs, from a seed and the lane ----

__device__ __noinline__ u64 makeRandom(unsigned seed) {
  u64 bits = (seed * 32ULL + LANE + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 29;
}
// Half of them are near a power of two or its negation.
__device__ __noinline__ u64 makeInteger(unsigned seed, int width) {
  const u64 bits = makeRandom(seed), edge = (1ULL << (bits >> 8) % width) + (bits >> 20) % 3 - 1;
  return bits % 2 ? makeRandom(~seed) : bits & 2 ? edge : 0 - edge;
}
// Zeros, subnormals, infinities, NaN, ties, small and large exponents, and arbitrary bits.
__device__ __noinline__ u64 makeFloatBits(unsigned seed, int exponentBits, int fractionBits) {
  const u64 bits = makeRandom(seed), maxExponent = (1 << exponentBits) - 1, kind = bits % 16;
  u64 fraction = makeRandom(~seed) >> (64 - fractionBits), exponent = maxExponent / 2 - 4 + (bits >> 8) % 12;
  if (kind < 2) exponent = kind * maxExponent;
  if (kind == 2 || kind == 3) exponent = (bits >> 8) % maxExponent;
  if (kind == 4 && exponentBits > 5) exponent = maxExponent / 2 + (bits >> 8) % 66;
  if (bits >> 32 & 1) fraction &= ~0ULL << (kind < 2 ? fractionBits : (bits >> 40) % fractionBits + 1);
  return (bits >> 63 << exponentBits | exponent) << fractionBits | fraction;
}
__device__ float makeFloat(unsigned seed) { return __uint_as_float(makeFloatBits(seed, 8, 23)); }
__device__ double makeDouble(unsigned seed) { return __longlong_as_double(makeFloatBits(seed, 11, 52)); }
// In [0.5, 2).
__device__ float makePositive(unsigned seed) { return __uint_as_float(0x3f000000 + (makeRandom(seed) >> 40)); }

// ---- Results. All NaNs compare equal. ----

template <class T>
__device__ u64 toBits(T value) { return value; }
__device__ u64 toBits(float value) { return value != value ? ~0ULL : __float_as_uint(value); }
__device__ u64 toBits(double value) { return value != value ? ~0ULL : __double_as_longlong(value); }

// ---- For the random programs ----

struct Record { unsigned a; unsigned char b; u64 c; short d[3]; };
__constant__ unsigned constants[4] = {3, 0x80000000, 77, 0xfffffffe};
__device__ Record mixRecord(Record record, unsigned& value) {
  record.b += value, record.c ^= record.a + (u64(value) << 20), record.d[value % 3] -= record.b;
  if (value % 4 == 0) return record;
  value += record.d[1];
  return record;
}
