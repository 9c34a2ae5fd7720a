// wmma. CUDA leaves a fragment's layout unspecified. Here it is a row-major grid of the tiles that mma.sync takes.
#pragma once

#include <cuda_bf16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision {
struct tf32;
}

template <class T>
struct __storage { using type = T; };
template <>
struct __storage<precision::tf32> { using type = float; };

template <class Use, int m, int n, int k, class T, class Layout = void>
struct fragment {
  using element_type = T;
  using storage_element_type = typename __storage<T>::type;
  static constexpr int __rows = __is_same(Use, matrix_b) ? k : m, __columns = __is_same(Use, matrix_a) ? k : n;
  static constexpr int num_elements = __rows * __columns / 32, num_storage_elements = num_elements;
  // A lane holds `__run` adjacent elements of each tile: in a row, or in a column for matrix_b.
  static constexpr int __run = __is_same(Use, accumulator) ? 2 : sizeof(storage_element_type) > 4 ? 1 : 4 / sizeof(storage_element_type);

  alignas(8) storage_element_type x[num_elements];

  // A tile has 8 lines of 4 runs.
  static __device__ size_t __get_offset(int element, size_t ld, bool isRowMajor) {
    constexpr int tilesPerLine = (__is_same(Use, matrix_b) ? k : __columns) / (4 * __run);
    const int lane = __nvvm_read_ptx_sreg_laneid(), tile = element / __run;
    const int line = tile / tilesPerLine * 8 + lane / 4;
    const int position = (tile % tilesPerLine * 4 + lane % 4) * __run + element % __run;
    return isRowMajor != __is_same(Use, matrix_b) ? line * ld + position : position * ld + line;
  }
};

// The whole warp must take part, and each line of the matrix must start at a multiple of 16 bytes.
template <class T>
__device__ void __check_access(const T* pointer, unsigned ld) {
#ifdef __BLASCOPE_SIMULATOR__
  asm volatile("blascope.converge; blascope.align [%0], 16; blascope.align [%1], 16;" : : "l"(pointer), "l"(pointer + ld));
#endif
}

template <class Fragment, class T>
__device__ void fill_fragment(Fragment& fragment, const T& value) {
  for (int i = 0; i < Fragment::num_elements; ++i) fragment.x[i] = value;
}

template <class Fragment>
__device__ void load_matrix_sync(Fragment& fragment, const typename Fragment::storage_element_type* pointer,
                                 unsigned ld, layout_t layout) {
  __check_access(pointer, ld);
  for (int i = 0; i < Fragment::num_elements; ++i)
    fragment.x[i] = pointer[Fragment::__get_offset(i, ld, layout == mem_row_major)];
  __syncwarp();
}

template <class Use, int m, int n, int k, class T, class Layout, __blascope::EnableIf<!__is_same(Use, accumulator)> = 0>
__device__ void load_matrix_sync(fragment<Use, m, n, k, T, Layout>& operand,
                                 const typename __storage<T>::type* pointer, unsigned ld) {
  load_matrix_sync(operand, pointer, ld, __is_same(Layout, row_major) ? mem_row_major : mem_col_major);
}

template <int m, int n, int k, class T>
__device__ void store_matrix_sync(T* pointer, const fragment<accumulator, m, n, k, T>& sums, unsigned ld,
                                  layout_t layout) {
  __check_access(pointer, ld);
  for (int i = 0; i < sums.num_elements; ++i) pointer[sums.__get_offset(i, ld, layout == mem_row_major)] = sums.x[i];
  __syncwarp();
}

__BLASCOPE_ASM1(__float_to_tf32, "cvt.rna.tf32.f32", float, f, float, f)

// sums (8×8) += a (8×k) * b (k×8), as the upper half of a 16-row mma.sync.
template <class T, class Sum>
__device__ void __multiply_tile(Sum* sums, const unsigned* a, const unsigned* b) {
#define __BLASCOPE_MMA(types, constraint, ...)                                                           \
  asm volatile("{ .reg .b32 zero, t, u; mov.b32 zero, 0; mma.sync.aligned." types ", " __VA_ARGS__ "; }" \
               : "+" constraint(sums[0]), "+" constraint(sums[1]) : "r"(a[0]), "r"(a[1]), "r"(b[0]), "r"(b[1]))
#define __BLASCOPE_WIDE(types, constraint) \
  __BLASCOPE_MMA(types " {%0, %1, t, u}", constraint, "{%2, zero, %3, zero}, {%4, %5}, {%0, %1, zero, zero}")
  if constexpr (__is_same(T, half) && __is_same(Sum, half)) {
    asm volatile("{ .reg .b32 zero, t; mov.b32 zero, 0; mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 "
                 "{%0, t}, {%1, zero, %2, zero}, {%3, %4}, {%0, zero}; }"
                 : "+r"(*(unsigned*)sums) : "r"(a[0]), "r"(a[1]), "r"(b[0]), "r"(b[1]));
  } else if constexpr (__is_same(T, half)) {
    __BLASCOPE_WIDE("m16n8k16.row.col.f32.f16.f16.f32", "f");
  } else if constexpr (__is_same(T, nv_bfloat16)) {
    __BLASCOPE_WIDE("m16n8k16.row.col.f32.bf16.bf16.f32", "f");
  } else if constexpr (__is_same(T, precision::tf32)) {
    __BLASCOPE_WIDE("m16n8k8.row.col.f32.tf32.tf32.f32", "f");
  } else if constexpr (__is_same(T, double)) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sums[0]), "+d"(sums[1]) : "d"(*(const double*)a), "d"(*(const double*)b));
  } else if constexpr (__is_same(T, signed char)) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(sums[0]), "+r"(sums[1]) : "r"(a[0]), "r"(b[0]));
  } else {
    static_assert(__is_same(T, unsigned char), "wmma has no such element type");
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(sums[0]), "+r"(sums[1]) : "r"(a[0]), "r"(b[0]));
  }
#undef __BLASCOPE_WIDE
#undef __BLASCOPE_MMA
}

template <int m, int n, int k, class T, class Sum, class LayoutA, class LayoutB>
__device__ void mma_sync(fragment<accumulator, m, n, k, Sum>& d, const fragment<matrix_a, m, n, k, T, LayoutA>& a,
                         const fragment<matrix_b, m, n, k, T, LayoutB>& b,
                         const fragment<accumulator, m, n, k, Sum>& c) {
  d = c;
  for (int row = 0; row < m / 8; ++row)
    for (int column = 0; column < n / 8; ++column)
      __multiply_tile<T>(&d.x[2 * (row * n / 8 + column)], (const unsigned*)&a.x[row * k / 4],
                         (const unsigned*)&b.x[column * k / 4]);
}

}  // namespace nvcuda::wmma
