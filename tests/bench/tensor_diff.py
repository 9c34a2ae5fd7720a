"""Times blascope.assert_close against NumPy and PyTorch, and measures the memory that each adds.

Usage: PYTHONPATH=build/python python tests/bench/tensor_diff.py [SIZE]. It needs NumPy and PyTorch.
"""

import contextlib
import re
import sys
import time
from pathlib import Path

import blascope
import numpy as np
import torch


def read_status_mebibytes(key):
    return int(re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure_call(function, repeat_count):
    """Returns the best wall and CPU times in ms, and the growth of the peak resident memory in MiB."""
    Path("/proc/self/clear_refs").write_text("5")
    initial_memory = read_status_mebibytes("VmRSS")
    wall_times, cpu_times = [], []
    for _ in range(repeat_count):
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        with contextlib.suppress(AssertionError):
            function()
        wall_times.append(time.perf_counter() - wall_start)
        cpu_times.append(time.process_time() - cpu_start)
    return 1000 * min(wall_times), 1000 * min(cpu_times), read_status_mebibytes("VmHWM") - initial_memory


def print_timings(label, actual, expected, repeat_count):
    tensors = torch.from_numpy(actual), torch.from_numpy(expected)
    functions = {
        "blascope.assert_close": lambda: blascope.assert_close(*tensors),
        "numpy.allclose": lambda: np.allclose(actual, expected, rtol=1.3e-6, atol=1e-5),
        "torch.testing.assert_close": lambda: torch.testing.assert_close(*tensors),
    }
    report = blascope.diff(actual, expected)
    print(f"{label}: {report.verdict} {[finding.kind for finding in report.findings]}")
    for name, function in functions.items():
        print("  {:28}{:10.3f} ms wall{:10.3f} ms CPU{:8.0f} MiB".format(name, *measure_call(function, repeat_count)))


def print_shape_timings(rng):
    """Each shape as a match, with its last slice unwritten, scaled, and with two axes exchanged."""
    for shape, dtype in (((3,), np.float32), ((2000003, 5), np.float32), ((3, 3000017), np.float64),
                         ((1531, 1277), np.complex64), ((100003, 7, 9), np.float16), ((13, 31, 61, 307), np.float32)):
        expected = rng.standard_normal(shape).astype(dtype)
        if dtype == np.complex64:
            expected.imag = rng.standard_normal(shape)
        unwritten = expected.copy()
        unwritten[-1] = 0
        variants = {"matching": expected.copy(), "last slice unwritten": unwritten, "scaled": expected * dtype(2),
                    "reversed axes": expected.T.reshape(shape).copy()}
        for name, actual in variants.items():
            print_timings(f"{shape} {np.dtype(dtype)}, {name}", actual, expected, 200 if expected.size < 100 else 2)


def main():
    rng = np.random.default_rng(0)
    for size, repeat_count in ((int(sys.argv[1]) if len(sys.argv) > 1 else 8192, 3), (64, 200)):
        expected = rng.standard_normal((size, size), dtype=np.float32)
        actual = expected + np.float32(2e-7) * rng.standard_normal((size, size), dtype=np.float32)
        print_timings(f"{size}², matching", actual, expected, repeat_count)
        tile = slice(size // 2, size // 2 + min(128, size // 4))
        actual[tile, tile] += rng.standard_normal(actual[tile, tile].shape, dtype=np.float32)
        print_timings(f"{size}², one tile differs", actual, expected, repeat_count)
    print_shape_timings(rng)


if __name__ == "__main__":
    main()
