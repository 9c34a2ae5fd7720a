"""For each kind of built-in kernel: what it should compute, the sizes to try, and its cuBLAS baseline."""

import ctypes
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kernel_case import CUDA_MAJOR, call_function, to_argument
from torch import Tensor, float32

CUBLAS = f"libcublas.so.{CUDA_MAJOR}"
N, T = 0, 1  # cublasOperation_t
LEFT = 0  # cublasSideMode_t
R_32F, R_16F, COMPUTE_32F, DEFAULT_ALGORITHM = 0, 2, 68, -1
ONE, ZERO = ctypes.byref(ctypes.c_float(1)), ctypes.byref(ctypes.c_float(0))
GIB = 2**28  # In floats.


@functools.cache
def get_handle() -> ctypes.c_void_p:
    cublas_handle = ctypes.c_void_p()
    call_function(CUBLAS, "cublasCreate_v2", ctypes.byref(cublas_handle))
    return cublas_handle


def call_cublas(routine: str, *args: Any) -> None:
    values = [to_argument(value) if isinstance(value, (int, Tensor)) else value for value in args]
    call_function(CUBLAS, "cublas" + routine, get_handle(), *values)


def run_sasum(n: int, x: Tensor, total: Tensor, **_: Any) -> None:
    call_cublas("SetPointerMode_v2", 1)  # A result on the device, as the kernel's is.
    call_cublas("Sasum_v2", n, x, 1, total)
    call_cublas("SetPointerMode_v2", 0)


def run_gemm(m: int, n: int, k: int, A: Tensor, B: Tensor, C: Tensor, lda: int, ldb: int, ldc: int, **_: Any) -> None:
    if A.dtype == float32:
        call_cublas("Sgemm_v2", N, N, n, m, k, ONE, B, ldb, A, lda, ZERO, C, ldc)
    else:
        inputs = (B, R_16F, ldb, A, R_16F, lda)
        call_cublas("GemmEx", N, N, n, m, k, ONE, *inputs, ZERO, C, R_32F, ldc, COMPUTE_32F, DEFAULT_ALGORITHM)


def run_batched_gemm(n: int, batch: int, A: Tensor, B: Tensor, C: Tensor, ld: int, stride: int, **_: Any) -> None:
    call_cublas("SgemmStridedBatched", N, N, n, n, n, ONE, B, ld, stride, A, ld, stride, ZERO, C, ld, stride, batch)


@dataclass
class Operation:
    """The functions take the case's sizes and operands by name."""

    output: str
    reference: Callable
    count_terms: Callable  # The number of terms summed per element.
    edge_sizes: list
    timed_sizes: list
    baseline: Callable
    count_moved_floats: Callable | None = None  # Floats read and written, for memory-bound operations.


def make_sizes(names: str, *rows: list[int]) -> list[dict]:
    return [dict(zip(names.split(), row)) for row in rows]


LENGTHS = make_sizes("n", [1], [3], [4], [1023], [1024], [8193], [1_000_003])
OPERATIONS = {
    "elementwise": Operation(
        "z", lambda x, y, **_: x * y, lambda **_: 1, LENGTHS, [{"n": GIB}],
        lambda n, x, y, z, **_: call_cublas("Sdgmm", LEFT, n, 1, x, n, y, 1, z, n), lambda n, **_: 3 * n,
    ),
    "scal": Operation(
        "x", lambda x, **_: 2.5 * x, lambda **_: 1, LENGTHS, [{"n": GIB}],
        lambda n, x, **_: call_cublas("Sscal_v2", n, ctypes.byref(ctypes.c_float(2.5)), x, 1), lambda n, **_: 2 * n,
    ),
    "asum": Operation(
        "total", lambda x, **_: x.abs().sum(), lambda **_: 16, LENGTHS, [{"n": GIB}], run_sasum, lambda n, **_: n
    ),
    "transpose": Operation(
        "B", lambda A, **_: A.T, lambda **_: 0,
        make_sizes("m n", [1, 1], [1, 300], [300, 1], [64, 128], [1001, 777]), make_sizes("m n", [16384, 16384]),
        lambda m, n, A, B, lda, ldb, **_: call_cublas("Sgeam", T, N, m, n, ONE, A, lda, ZERO, B, ldb, B, ldb),
        lambda m, n, **_: 2 * m * n,
    ),
    "row": Operation(
        "y", lambda A, x, **_: A @ x, lambda n, **_: n,
        make_sizes("m n", [1, 1], [1024, 4], [100_003, 5], [77, 301]), make_sizes("m n", [2**24, 5]),
        lambda m, n, A, x, y, lda, **_: call_cublas("Sgemv_v2", T, n, m, ONE, A, lda, x, 1, ZERO, y, 1),
        lambda m, n, **_: m * n + m,
    ),
    "batched": Operation(
        "C", lambda A, B, **_: A @ B, lambda n, **_: n,
        make_sizes("batch n", [1, 1], [1, 3], [1001, 3], [1001, 4], [1001, 8], [77, 5], [3, 37])
        + make_sizes("batch n stride", [99, 4, 51]),
        make_sizes("batch n", [2**21, 3], [2**21, 4], [2**20, 8]), run_batched_gemm, lambda batch, n, **_: 3 * batch * n * n,
    ),
    "gemm": Operation(
        "C", lambda A, B, **_: A @ B, lambda k, **_: k,
        make_sizes("m n k", [1, 1, 1], [1, 300, 7], [300, 1, 65], [256, 512, 128], [257, 384, 72], [1153, 515, 1027]),
        make_sizes("m n k", [4096, 4096, 4096]), run_gemm,
    ),
}  # fmt: skip


def find_operation(name: str) -> Operation:
    return OPERATIONS[name.split("-")[0]]
