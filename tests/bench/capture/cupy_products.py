"""Correct CuPy products of many kinds. Prints a digest of every result."""

import hashlib

import cupy
import cupy.cublas
import numpy

random = numpy.random.default_rng(0)
digest = hashlib.sha256()


def hash_result(result: cupy.ndarray) -> None:
    digest.update(cupy.asnumpy(result).tobytes())


for dtype in ("float32", "float64", "float16", "complex64"):
    a, b = (cupy.asarray(random.standard_normal(shape).astype(dtype)) for shape in ((4, 300, 520), (4, 520, 200)))
    hash_result(a[0] @ b[0])
    hash_result(b[1].T @ a[1].T)
    hash_result(a @ b)
    hash_result(a[0] @ b[0, 0:520, 0:1])
    if dtype != "float16":
        x, y = a[0, 0], a[0, 1]
        hash_result(cupy.cublas.nrm2(x))
        hash_result(cupy.cublas.iamax(x))
        hash_result(cupy.cublas.geam("N", "T", 2, a[0, :200], 1, b[0]))
        cupy.cublas.axpy(2, x, y)
        hash_result(y)
print(digest.hexdigest())
