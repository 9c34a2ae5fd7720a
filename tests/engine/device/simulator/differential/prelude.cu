// Follows portable_prelude.cu, for nvcc and the simulator.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>
namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;
typedef nv_bfloat16 bf16;
#define TILE(size) cg::tiled_partition<size>(cg::this_thread_block())

// ---- Inputs and results of CUDA's own types ----

__device__ half makeHalf(unsigned seed) { return __ushort_as_half(makeFloatBits(seed, 5, 10)); }
__device__ bf16 makeBfloat(unsigned seed) { return __ushort_as_bfloat16(makeFloatBits(seed, 8, 7)); }
__device__ u64 toBits(half value) { return __hisnan(value) ? ~0ULL : __half_as_ushort(value); }
__device__ u64 toBits(bf16 value) { return __hisnan(value) ? ~0ULL : __bfloat16_as_ushort(value); }
__device__ u64 toBits(half2 value) { return toBits(value.x) * 65599 + toBits(value.y); }
__device__ u64 toBits(nv_bfloat162 value) { return toBits(value.x) * 65599 + toBits(value.y); }
__device__ u64 toBits(float2 value) { return toBits(value.x) * 65599 + toBits(value.y); }

// ---- Inline PTX ----

#define PTX(R, constraint, text, ...) [&] { R r; asm(text : "=" constraint(r) : __VA_ARGS__); return r; }()

// ---- Atomics ----

__device__ u64 globalWords[32];
// The old and the new value of a word of each lane's own.
template <class T, class Update>
__device__ u64 runAtomic(bool isShared, T initial, Update update) {
  __shared__ u64 sharedWords[32];
  T* word = (T*)(isShared ? &sharedWords[LANE] : &globalWords[LANE]);
  __syncwarp();
  *word = initial;
  __syncwarp();
  const T old = update(word);
  __threadfence();
  return toBits(old) * 31 + toBits(*word);
}
#define ATOMIC(initial, call) runAtomic(makeRandom(__LINE__) % 2, initial, [&](auto* word) { return call; })

// ---- Tensor cores. Small integers keep every sum exact. ----

template <class T>
__device__ T makeSmall(unsigned seed) { return T(float(int(makeRandom(seed) % 9) - 4)); }
template <>
__device__ unsigned char makeSmall(unsigned seed) { return makeRandom(seed); }
template <class T>
__device__ unsigned makePacked(unsigned seed) {
  alignas(4) T parts[4 / sizeof(T)];
  for (unsigned i = 0; i < 4 / sizeof(T); ++i) parts[i] = makeSmall<T>(seed * 4 + i);
  unsigned word;
  memcpy(&word, parts, 4);
  return word;
}
// Adding 0 removes the sign of a zero.
template <class T>
__device__ u64 hashValues(const T* values, int count, int stride = 1) {
  u64 hash = 0;
  for (int i = 0; i < count; ++i) hash = hash * 1000003 + toBits(float(values[i * stride]) + 0.0f);
  return hash;
}

#define MMA(T, Sum, constraint, seed, form, operands) [&] {                                              \
    Sum d[4];                                                                                           \
    for (int i = 0; i < 4; ++i) d[i] = makeSmall<Sum>(seed + i);                                        \
    asm volatile("mma.sync.aligned." form " " operands ";"                                              \
        : "+" constraint(d[0]), "+" constraint(d[1]), "+" constraint(d[2]), "+" constraint(d[3])        \
        : "r"(makePacked<T>(seed + 4)), "r"(makePacked<T>(seed + 5)), "r"(makePacked<T>(seed + 6)),     \
          "r"(makePacked<T>(seed + 7)), "r"(makePacked<T>(seed + 8)), "r"(makePacked<T>(seed + 9)));    \
    return hashValues(d, 4);                                                                            \
  }()
#define DEEP "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}"
#define SHALLOW "{%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3}"

__shared__ __align__(32) char tiles[3][1024];
template <class>
constexpr bool isRowMajor = false;
template <>
constexpr bool isRowMajor<wmma::row_major> = true;

template <int m, int n, int k, class Element, class T, class Sum, class LayoutA, class LayoutB>
__device__ __noinline__ u64 runWmma(unsigned seed) {
  T *a = (T*)tiles[0], *b = (T*)tiles[1];
  Sum* c = (Sum*)tiles[2];
  __syncwarp();
  for (int i = LANE; i < m * k; i += 32) a[i] = makeSmall<T>(seed + i);
  for (int i = LANE; i < k * n; i += 32) b[i] = makeSmall<T>(seed + 1000 + i);
  for (int i = LANE; i < m * n; i += 32) c[i] = makeSmall<Sum>(seed + 2000 + i);
  __syncwarp();
  wmma::fragment<wmma::matrix_a, m, n, k, Element, LayoutA> left;
  wmma::fragment<wmma::matrix_b, m, n, k, Element, LayoutB> right;
  wmma::fragment<wmma::accumulator, m, n, k, Sum> sums;
  wmma::load_matrix_sync(left, a, isRowMajor<LayoutA> ? k : m);
  wmma::load_matrix_sync(right, b, isRowMajor<LayoutB> ? n : k);
  if (seed % 2) wmma::fill_fragment(sums, Sum(1.0f));
  else wmma::load_matrix_sync(sums, c, m, wmma::mem_col_major);
  wmma::mma_sync(sums, left, right, sums);
  __syncwarp();
  wmma::store_matrix_sync(c, sums, n, wmma::mem_row_major);
  __syncwarp();
  return hashValues(c + LANE, m * n / 32, 32);
}

__device__ unsigned getTileAddress(int offset) { return __cvta_generic_to_shared(tiles[0] + offset); }

#define LDMATRIX(seed, form, outputs) [&] {                                                             \
    __syncwarp();                                                                                       \
    for (int i = LANE; i < 128; i += 32) ((u64*)tiles[0])[i] = makeRandom(seed + i);                    \
    __syncwarp();                                                                                       \
    unsigned r[4] = {};                                                                                 \
    asm volatile("ldmatrix.sync.aligned.m8n8." form ".shared.b16 " outputs ", [%4];"                    \
        : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3]) : "r"(getTileAddress(makeRandom(seed) % 64 * 16)) : "memory"); \
    return ((r[0] * 1000003ULL + r[1]) * 1000003 + r[2]) * 1000003 + r[3];                              \
  }()

__device__ __align__(16) u64 copySource[64];
template <int size>
__device__ u64 runAsyncCopy(unsigned seed) {
  u64* to = (u64*)tiles[0] + 2 * LANE;
  __syncwarp();
  for (int i = 0; i < 2; ++i) copySource[2 * LANE + i] = makeRandom(seed + i), to[i] = 7;
  __threadfence();
  __syncwarp();
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3; cp.async.commit_group; cp.async.wait_group 0;"
               :: "r"(getTileAddress(16 * LANE)), "l"(&copySource[2 * (LANE ^ 5)]), "n"(size),
                  "r"(unsigned(makeRandom(seed + 2) % (size + 1))) : "memory");
  return to[0] * 31 + to[1];
}
