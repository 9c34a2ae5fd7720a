#!/usr/bin/env python3
"""Checks correct and incorrect kernels on a real GPU, or with --cpu on the simulator."""
import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gpu_presence import exit_without_driver


def format_operand(name: str, shape: list, fill: object = None, kind: str = "f32", extra_keys: str = "") -> str:
    keys = [f'type = "{kind}"', f"shape = {json.dumps(shape)}"]
    keys += ['order = "row"'] if len(shape) > 1 and "order" not in extra_keys else []
    keys += [f"fill = {json.dumps(fill)}"] if fill is not None else []
    return f"{name} = {{ {', '.join(keys + ([extra_keys] if extra_keys else []))} }}\n"


def make_product_case(m: int, n: int, k: int, fill: object = "random", kind: str = "f32", a: str = "", c: str = "") -> tuple:
    return "C = A*B", (format_operand("A", [m, k], fill, kind, a) + format_operand("B", [k, n], fill, kind)
                       + format_operand("C", [m, n], None, kind, c))


def make_scaling_case(n: int, kind: str = "f32", x: str = "", y: str = "") -> tuple:
    return "y = 2*x", format_operand("x", [n], "random", kind, x) + format_operand("y", [n], None, kind, y)


def make_sum_case(n: int, start: object = 0, fill: object = "random") -> tuple:
    return "t = sum(x)", format_operand("x", [n], fill) + format_operand("t", [], start)


GEMM = """template <class T>
__global__ void gemm(const T* a, const T* b, T* c, int m, int n, int k) {
  int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= m || j >= n) return;
  T sum = 0;
  for (int p = 0; p < k; ++p) sum += a[i * k + p] * b[p * n + j];
  c[i * n + j] = sum;
}"""
TILED = """#include <stdio.h>
template <int W>
__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float as[W][W], bs[W][W];
  int x = threadIdx.x, y = threadIdx.y, i = blockIdx.y * W + y, j = blockIdx.x * W + x;
  float sum = 0;
  for (int t = 0; t < k; t += W) {
    as[y][x] = i < m && t + x < k ? a[i * k + t + x] : 0;
    bs[y][x] = t + y < k && j < n ? b[(t + y) * n + j] : 0;
    __syncthreads();
    for (int p = 0; p < W; ++p) sum += as[y][p] * bs[p][x];
    __syncthreads();  // second
  }
  if (i < m && j < n) c[i * n + j] = sum;
}"""
SCALE_BY_TWO = """extern "C" __global__ void twice(const float* __restrict__ x, float* y, size_t n) {
  size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}"""
ADD = """__global__ void add(const float* x, float* t, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(t, x[i]);
}"""
TREE = """__global__ void add(const float* x, float* t, int n) {
  extern __shared__ float s[];
  int me = threadIdx.x, i = blockIdx.x * blockDim.x + me;
  s[me] = i < n ? x[i] : 0;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (me < half) s[me] += s[me + half];
  }
  if (me == 0) atomicAdd(t, s[0]);
}"""
IN_GLOBAL = """__global__ void add(const float* x, float* s, float* t) {
  int me = threadIdx.x;
  s[me] = x[me];
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (me < half) s[me] += s[me + half];
  }
  if (me == 0) *t = s[0];
}"""
HALF_PRECISION = """__global__ void twice(const __half* x, __half* y, __half factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = __hmul(factor, x[i]);
}"""
COMPLEX = """__device__ int calls;
__constant__ float two[1] = {2};
__device__ __noinline__ float read(const float* p) { return *p; }
__global__ void twice(const cuComplex* x, cuComplex* y, int n) {
  int i = threadIdx.x / 2;
  atomicAdd(&calls, 1);
  if (i == 0) printf("%d", n);
  (threadIdx.x % 2 ? y[i].y : y[i].x) = read(two) * read(threadIdx.x % 2 ? &x[i].y : &x[i].x);
}"""
TRANSPOSE = """__global__ void flip(float* a, int n) {
  a[threadIdx.x * n + threadIdx.y] = a[threadIdx.y * n + threadIdx.x];
}"""
VECTORS = """__global__ void twice(const float* x, float* y) {
  float4 v = reinterpret_cast<const float4*>(x)[threadIdx.x];
  reinterpret_cast<float4*>(y)[threadIdx.x] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
}"""
BLOCK_SUM = """__global__ void add(const float* x, float* t, int n) {
  __shared__ float own;
  if (threadIdx.x == 0) own = 0;
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&own, x[i]);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(t, own);
}"""
GROUPS = """#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void add(const float* x, float* t, int n) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  float sum = 0;
  for (int i = cg::this_grid().thread_rank(); i < n; i += cg::this_grid().size()) sum += x[i];
  sum = cg::reduce(warp, sum, cg::plus<float>());
  if (warp.thread_rank() == 0) atomicAdd(t, sum);
}"""
LAST_BLOCK = """__device__ unsigned finished;
__global__ void add(const float* x, volatile float* s, float* t) {
  float sum = 0;
  for (int i = 0; i < 16; ++i) sum += x[blockIdx.x * 16 + i];
  s[blockIdx.x] = sum;
  __threadfence();
  if (atomicInc(&finished, gridDim.x - 1) != gridDim.x - 1) return;
  sum = 0;
  for (int i = 0; i < gridDim.x; ++i) sum += s[i];
  *t = sum;
}"""
BATCHED = """#include <cuda_runtime.h>
#include <cstdint>
#include <iostream>
#include <algorithm>
using namespace std;
#define AT(p, rows, cols, i, j) p[(blockIdx.z * (rows) + (i)) * (cols) + (j)]
namespace mine {
__global__ void gemm(const double* a, const double* b, double* c, uint32_t m, int64_t n, short k) {
  unsigned i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= m || j >= n) return;
  double sum = 0.0;
  for (int p = 0; p < k; p++) sum = fma(AT(a, m, k, i, p), AT(b, k, n, p, j), sum);
  AT(c, m, n, i, j) = sum;
}
}
using mine::gemm;"""
FRAGMENTS = """#include <mma.h>
using namespace nvcuda;
__global__ void gemm(const half* a, const half* b, float* c) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> x;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> y;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> z;
  wmma::fill_fragment(z, 0.0f);
  wmma::load_matrix_sync(x, a, 16);
  wmma::load_matrix_sync(y, b, 16);
  wmma::mma_sync(z, x, y, z);
  wmma::store_matrix_sync(c, z, 16, wmma::mem_row_major);
}"""
NORM = """#include <assert.h>
__global__ void length(const float* x, float* t, int n) {
  assert(n > 0);
  float squares[4] = {};
  for (int i = 0; i < n; ++i) squares[i % 4] += powf(x[i], 2);
  *t = sqrtf(squares[0] + squares[1] + squares[2] + squares[3]);
}"""
SLOW_PRODUCER = """__global__ void twice(const float* x, volatile float* y, int stores) {
  __shared__ unsigned long long barrier;
  unsigned address = __cvta_generic_to_shared(&barrier), done = 0;
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(address));
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int i = 0; i < stores; ++i) y[0] = 0;
    asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" :: "r"(address) : "memory");
  }
  while (!done) asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                             : "=r"(done) : "r"(address) : "memory");
  y[threadIdx.x] = 2 * x[threadIdx.x];
}"""
ASYNC_COPY = """__global__ void twice(const float* x, float* y, int n) {
  __shared__ float s[128];
  int i = threadIdx.x;
  asm volatile("{ .reg .pred skip; setp.ge.s32 skip, %2, %3; cp.async.ca.shared.global [%0], [%1], 4, skip; }"
               :: "r"((unsigned)__cvta_generic_to_shared(s + i)), "l"(x + i), "r"(i), "r"(n) : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  if (i < n) y[i] = 2 * s[i];
}"""
PREFETCH = SCALE_BY_TWO.replace("  if (i < n)", """#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], 16;" :: "l"(x));
#endif
  if (i < n)""")
STANDARD_NAMES = "#include <limits>\n#include <type_traits>\n" + SCALE_BY_TWO.replace(
    "2 * x[i]", "std::exp(0.f) * int(M_PI - 1) * std::fmin(x[i], std::numeric_limits<float>::max()) * (n < UINT_MAX)")
BATCHED_CASE = ("C = A*B", format_operand("A", [3, 9, 4], "random", "f64") + format_operand("B", [3, 4, 11], "random", "f64")
          + format_operand("C", [3, 9, 11], None, "f64"))
BATCHED_LAUNCH = "gemm<<<dim3(2, 2, 3), dim3(8, 8)>>>(A, B, C, 9, 11, 4);"
MIXED_CASE = ("C = A*B", format_operand("A", [16, 16], "random", "f16") + format_operand("B", [16, 16], "random", "f16") + format_operand("C", [16, 16]))
SQUARE_CASE = ("C = A*B", format_operand("A", ["m", "k"], "random") + format_operand("B", ["k", "n"], "random") + format_operand("C", ["m", "n"])
          + "[sizes]\nm = 32\nn = 32\nk = 32\n")
NAMED_SIZE_LAUNCH = "gemm<<<dim3((n + 15) / 16, (m + 15) / 16), dim3(16, 16)>>>(A, B, C, m, n, k);"
SMALL_LAUNCH = "gemm<<<dim3(2, 3), dim3(16, 16)>>>(A, B, C, 37, 21, 50);"
LONG_SUM_LAUNCH = "gemm<<<1, dim3(2, 2)>>>(A, B, C, 2, 2, 20000);"
SCRATCH_CASE = ("t = sum(x)", make_sum_case(256, None)[1] + format_operand("s", [256]))

# name: (formula and operands, code, kernel, verdict or exit status, first finding, whether it has a fix)
CASES = {
    "deduced-template": (make_product_case(37, 21, 50, kind="f64"), SMALL_LAUNCH, GEMM, "match", None, False),
    "integers": (make_product_case(37, 21, 50, kind="i32"), SMALL_LAUNCH, GEMM, "match", None, False),
    "large": (make_product_case(1024, 1024, 1024), ("dim3 b(16, 16), g(1024 / b.x, 1024 / b.y);\n"
              "gemm<float><<<g, b>>>(A, B, C, 1024, 1024, 1024);"), GEMM, "match", None, False),
    "long-sum": (make_product_case(2, 2, 20000, "positive"), LONG_SUM_LAUNCH, GEMM, "match", None, False),
    "one-term-short": (make_product_case(2, 2, 20000, "positive"), LONG_SUM_LAUNCH, GEMM.replace("p < k", "p < k - 1"), "mismatch", "index", True),
    "int-accumulator": (make_product_case(37, 21, 50), SMALL_LAUNCH, GEMM.replace("T sum", "int sum"), "mismatch", "type", False),
    "int-accumulator-on-integers": (make_product_case(37, 21, 50, "integers"), SMALL_LAUNCH, GEMM.replace("T sum", "int sum"), "match", "weak-test", False),
    "float-accumulator": (make_product_case(37, 21, 50, kind="f64"), SMALL_LAUNCH, GEMM.replace("T sum", "float sum"), "inaccurate", "type", False),
    "column-major-data": (make_product_case(37, 21, 50, a='order = "col"'), SMALL_LAUNCH, GEMM, "mismatch", "index", True),
    "pitch-ignored": (make_product_case(37, 21, 50, a="ld = 52"), SMALL_LAUNCH, GEMM, "undefined", "leading-dimension", False),
    "output-stride": (make_product_case(37, 21, 50), SMALL_LAUNCH, GEMM.replace("c[i * n", "c[i * m"), "undefined", "index", True),
    "sizes-exchanged": (make_product_case(37, 21, 50), SMALL_LAUNCH.replace("21, 50", "50, 21"), GEMM, "undefined", "dimension", True),
    "adds-to-unset": (make_product_case(37, 21, 50), SMALL_LAUNCH, GEMM.replace("] = sum", "] += sum"), "undefined", "unset", False),
    "block-too-large": (make_product_case(37, 21, 50), "gemm<<<1, dim3(64, 64)>>>(A, B, C, 37, 21, 50);", GEMM, "mismatch", "launch", True),
    "flat-block": (make_product_case(37, 21, 50), "gemm<<<4, 256>>>(A, B, C, 37, 21, 50);", GEMM, "mismatch", "launch", True),
    "tiled": (make_product_case(37, 21, 50), SMALL_LAUNCH.replace("gemm", "gemm<16>"), TILED, "match", None, False),
    "tiled-lacks-barrier": (make_product_case(37, 21, 50), SMALL_LAUNCH.replace("gemm", "gemm<16>"), TILED.replace("__syncthreads();  // second", ""), "undefined", "race", True),
    "rounded-down": (make_scaling_case(1000), "int n = 1000; dim3 grid(n / 256);\ntwice<<<grid, 256>>>(x, y, n);", SCALE_BY_TWO, "mismatch", "launch", True),
    "no-bounds-test": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO.replace("if (i < n)", ""), "undefined", "overrun", True),
    "short-allocation": (make_scaling_case(1000, y="alloc_bytes = 1000"), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO, "undefined", "overrun", True),
    "short-download": (make_scaling_case(1000, y="download_bytes = 1000"), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO, "mismatch", "short-copy", True),
    "host-operand": (make_scaling_case(1000, x='memory = "host"'), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO, "undefined", "memory-space", True),
    "double-data": (make_scaling_case(1000, "f64"), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO, "mismatch", "type", True),
    "wrong-factor": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO.replace("2 *", "3 *"), "mismatch", "scalar", False),
    "null": (make_scaling_case(1000), "twice<<<4, 256>>>(NULL, y, 1000);", SCALE_BY_TWO, "undefined", "memory-space", False),
    "halves": (make_scaling_case(1000, "f16"), "twice<<<4, 256>>>(x, y, 2.0f, 1000);", HALF_PRECISION, "match", "precision", False),
    "complex-and-variables": (make_scaling_case(100, "cf32"), "twice<<<1, 200>>>(x, y, 100);", COMPLEX, "match", None, False),
    "vectors": (make_scaling_case(128), "twice<<<1, 32>>>(x, y);", VECTORS, "match", None, False),
    "misaligned": (make_scaling_case(128, x="offset = 1"), "twice<<<1, 32>>>(x + 1, y);", VECTORS, "undefined", "alignment", False),
    "atomics": (make_sum_case(5000), "add<<<20, 256>>>(x, t, 5000);", ADD, "match", None, False),
    "atomics-on-unset": (make_sum_case(5000, None), "add<<<20, 256>>>(x, t, 5000);", ADD, "undefined", "unset", False),
    "plain-add": (make_sum_case(5000), "add<<<20, 256>>>(x, t, 5000);", ADD.replace("atomicAdd(t, x[i])", "*t += x[i]"), "undefined", "race", True),
    "cleared-in-kernel": (make_sum_case(5000, None), "add<<<20, 256>>>(x, t, 5000);", ADD.replace("  if (i < n)", "  if (i == 0) *t = 0;\n  if (i < n)"), "undefined", "race", False),
    "tree": (make_sum_case(5000), "add<<<20, 256, 100000>>>(x, t, 5000);", TREE, "match", "portability", False),
    "tree-lacks-memory": (make_sum_case(5000), "add<<<20, 256>>>(x, t, 5000);", TREE, "undefined", "launch", True),
    "tree-memory-in-elements": (make_sum_case(5000), "add<<<5, 1024, 1024>>>(x, t, 5000);", TREE, "undefined", "launch", True),
    "barriers-order-global": (SCRATCH_CASE, "add<<<1, 256>>>(x, s, t);", IN_GLOBAL, "match", None, False),
    "no-barriers-in-global": (SCRATCH_CASE, "add<<<1, 256>>>(x, s, t);", IN_GLOBAL.replace("__syncthreads();", ""), "undefined", "race", False),
    "transpose-in-place": (("A = A^T", format_operand("A", [4, 4], "ramp")), "flip<<<1, dim3(4, 4)>>>(A, 4);", TRANSPOSE, "undefined", "race", False),
    "among-calls": (("y = 12*x", make_scaling_case(1000)[1] + format_operand("s", [1000])),
                    "twice<<<4, 256>>>(x, s, 1000);\ncublasSscal(h, 1000, 3, s, 1);\ntwice<<<4, 256>>>(s, y, 1000);", SCALE_BY_TWO, "match", None, False),
    "never-cleared-sum": (make_product_case(37, 21, 50), SMALL_LAUNCH, GEMM.replace("T sum = 0", "T sum"), "undefined", "unset", True),
    "block-sum": (make_sum_case(5000), "add<<<20, 256>>>(x, t, 5000);", BLOCK_SUM, "match", None, False),
    "never-cleared-shared": (make_sum_case(5000), "add<<<20, 256>>>(x, t, 5000);", BLOCK_SUM.replace("own = 0;", ";"), "undefined", "unset", False),
    "tree-reads-unset-tail": (make_sum_case(5000), "add<<<20, 256, 1024>>>(x, t, 5000);", TREE.replace("s[me] = i < n ? x[i] : 0", "if (i < n) s[me] = x[i]"), "undefined", "unset", False),
    "cooperative-groups": (make_sum_case(5000), "add<<<4, 128>>>(x, t, 5000);", GROUPS, "match", None, False),
    "last-block-adds": (SCRATCH_CASE, "add<<<16, 1>>>(x, s, t);", LAST_BLOCK, "consistent", None, False),
    "counter-never-reset": (SCRATCH_CASE, "add<<<16, 1>>>(x, s, t);", LAST_BLOCK.replace("atomicInc(&finished, gridDim.x - 1)", "atomicAdd(&finished, 1)"), "consistent", None, False),
    "three-axes": (BATCHED_CASE, BATCHED_LAUNCH, BATCHED, "match", None, False),
    "third-axis-missing": (BATCHED_CASE, BATCHED_LAUNCH.replace("2, 2, 3", "2, 2"), BATCHED, "mismatch", "launch", True),
    "fragments": (MIXED_CASE, "gemm<<<1, 32>>>(A, B, C);", FRAGMENTS, "consistent", None, False),
    "fragments-by-columns": (MIXED_CASE, "gemm<<<1, 32>>>(A, B, C);", FRAGMENTS.replace("mem_row_major", "mem_col_major"), "mismatch", "order", False),
    "local-array": (("t = norm(x)", make_sum_case(100, None)[1]), "length<<<1, 1>>>(x, t, 100);", NORM, "match", None, False),
    "failed-assert": (("t = norm(x)", make_sum_case(100, None)[1]), "length<<<1, 1>>>(x, t, 100);", NORM.replace("n > 0", "n < 0"), "undefined", "overrun", False),
    "named-sizes": (SQUARE_CASE, NAMED_SIZE_LAUNCH, GEMM, "match", None, False),
    "right-only-when-square": (SQUARE_CASE, NAMED_SIZE_LAUNCH, GEMM.replace("a[i * k", "a[i * n"), "match", "weak-test", False),
    "right-only-in-whole-blocks": (SQUARE_CASE, NAMED_SIZE_LAUNCH, GEMM.replace("if (i >= m || j >= n) return;", ""), "match", "weak-test", False),
    "changes-its-input": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO.replace("const float* __restrict__", "float*").replace("2 * x[i]", "x[i] *= 2"), "mismatch", "clobber", False),
    "wild-pointer": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO.replace("y[i] =", "y[i << 36] ="), "undefined", "overrun", False),
    "one-too-far": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO.replace("i < n", "i <= n"), "undefined", "overrun", True),
    "endless-stores": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO.replace("if (i < n) y[i]", "while (i < n) ((volatile float*)y)[i]"), "undefined", "launch", False),
    "grid-and-block-exchanged": (make_scaling_case(100000), "twice<<<64, 1563>>>(x, y, 100000);", SCALE_BY_TWO, "mismatch", "launch", True),
    "few-registers": (make_scaling_case(1000), "twice<<<1, 1024>>>(x, y, 1000);", SCALE_BY_TWO.replace("void", "void __launch_bounds__(1024, 2)"), "match", None, False),
    "endless": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO.replace("if (i < n)", "while (clock64() > 0);"), "undefined", "launch", False),
    "waits-past-the-deadline": (make_scaling_case(64), "twice<<<1, 64>>>(x, y, 2000000);", SLOW_PRODUCER, "consistent", None, False),
    "async-copy-skips-the-tail": (make_scaling_case(100), "twice<<<1, 128>>>(x, y, 100);", ASYNC_COPY, "match", None, False),
    "async-copy-reads-too-far": (make_scaling_case(100), "twice<<<1, 128>>>(x, y, 100);", ASYNC_COPY.replace("setp.ge", "setp.gt"), "undefined", "overrun", True),
    "bulk-prefetch": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", PREFETCH, "match", None, False),
    "standard-names": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", STANDARD_NAMES, "match", None, False),
    "fix-with-a-skipped-check": (make_scaling_case(1000), "twice<<<3, 256>>>(x, y, 1000);", SCALE_BY_TWO.replace("  if (i < n)", "  __threadfence();\n  if (i < n)"), "mismatch", "launch", True),
    "syntax-error": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO.replace("x[i];", "z[i];"), 2, "kernel, line 3", False),
    "unknown-name": (make_scaling_case(1000), "thrice<<<4, 256>>>(x, y, 1000);", SCALE_BY_TWO, 2, "The source has twice", False),
    "argument-missing": (make_scaling_case(1000), "twice<<<4, 256>>>(x, y);", SCALE_BY_TWO, 2, "takes 3 arguments", False),
}
# The simulator's outcome, where it differs: it skips no check, and refuses what it cannot run.
SIMULATED_OUTCOMES = {
    "last-block-adds": ("match", None, False),
    "counter-never-reset": ("match", None, False),
    "fragments": ("match", "precision", False),
    "failed-assert": ("undefined", "launch", False),
    "waits-past-the-deadline": (3, "is not simulated", False),
}
TOO_SLOW_TO_SIMULATE = {"large", "endless"}  # The second polls the clock, so only the budget ends it.


def check(name: str, blascope: str, device: str) -> bool:
    (formula, operands), code, kernel = CASES[name][:3]
    verdict, first_finding, fixable = SIMULATED_OUTCOMES[name] if device == "cpu" and name in SIMULATED_OUTCOMES else CASES[name][3:]
    start_time = time.monotonic()
    with tempfile.TemporaryDirectory() as directory:
        case = Path(directory, "case.toml")
        case.write_text(f"format = 1\nmean = '{formula}'\ncode = '''\n{code}\n'''\nkernel = '''\n{kernel}\n'''\n[operands]\n{operands}")
        process = subprocess.run([blascope, "check", case, "--json", "--device", device], capture_output=True, text=True, check=False)
    if process.returncode in (0, 1, 4):
        report = json.loads(process.stdout)
        findings = report["findings"]
        passed = (report["verdict"], findings[0]["kind"] if findings else None, "fix" in report) == (verdict, first_finding, fixable)
        messages = [report["verdict"], *(f"[{finding['kind']}] {finding['message']}" for finding in findings), *report.get("not_checked", [])]
        messages += [report["fix"]["summary"], report["fix"]["code"].strip()] if "fix" in report else []
    else:
        passed, messages = process.returncode == verdict and str(first_finding) in process.stderr, [f"exit {process.returncode}: {process.stderr.strip()}"]
    print(f"{'ok' if passed else 'FAILED'} {name} ({time.monotonic() - start_time:.1f} s): " + "\n    ".join(messages), flush=True)
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", dest="device", action="store_const", const="cpu", default="gpu")
    parser.add_argument("blascope")
    parser.add_argument("pattern", nargs="?", default="")
    options = parser.parse_args()
    names = [name for name in CASES if re.search(options.pattern, name)]
    if options.device == "gpu":
        exit_without_driver(options.blascope)
    else:
        names = [name for name in names if name not in TOO_SLOW_TO_SIMULATE]
    with ThreadPoolExecutor(8 if options.device == "gpu" else os.cpu_count()) as pool:
        results = list(pool.map(lambda name: check(name, options.blascope, options.device), names))
    print(f"{sum(results)} of {len(results)} passed")
    sys.exit(0 if all(results) else 1)
