#!/usr/bin/env python3
"""Times `blascope check` of whole programs: against nvcc's compile time, and as the number of steps grows."""

import argparse
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
SMALL_PROGRAMS = ["gemm-column-major.ok.cu", "square-row-major.bug.cu", "matmul-missing-sync.ok.cu", "stream-wrapper-copy.ok.cu"]
# Each step changes the data, so none is replayed from the cache.
LOOP_SOURCE = """
#include <cublas_v2.h>
__global__ void increment(float* x) { x[threadIdx.x] += 1; }
int main(int, char** argv) {
  float host[32] = {1}, *x, *y, alpha = 0.5f;
  cudaMalloc(&x, sizeof host), cudaMalloc(&y, sizeof host);
  cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice), cudaMemset(y, 0, sizeof host);
  cublasHandle_t handle;
  cublasCreate(&handle);
  for (int step = 0, count = atoi(argv[1]); step < count; step += 4) {
    increment<<<1, 32>>>(x);
    cublasSaxpy(handle, 32, &alpha, x, 1, y, 1);
    cublasSscal(handle, 32, &alpha, y, 1);
    cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
  }
}
"""


def measure_command(command, repeat_count):
    """Returns the median wall time and CPU time, in seconds."""
    wall_times, cpu_times = [], []
    for _ in range(repeat_count):
        usage, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        wall_times.append(time.perf_counter() - start)
        cpu_times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(usage[:2]))
        if process.returncode not in (0, 1, 4):
            raise SystemExit(f"{command} failed: {process.stderr}")
    return statistics.median(wall_times), statistics.median(cpu_times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blascope")
    parser.add_argument("--repeat", type=int, default=5)
    options = parser.parse_args()
    check = [options.blascope, "check", "--device", "cpu"]
    with tempfile.TemporaryDirectory() as directory:
        for name in SMALL_PROGRAMS if shutil.which("nvcc") else []:
            ours = measure_command([*check, PROGRAMS / name], options.repeat)
            nvcc = measure_command(["nvcc", PROGRAMS / name, "-lcublas", "-o", Path(directory, "program")], options.repeat)
            print(f"{name}: check {ours[0]:.2f} s (CPU {ours[1]:.2f}), nvcc {nvcc[0]:.2f} s (CPU {nvcc[1]:.2f})")
        source = Path(directory, "loop.cu")
        source.write_text(LOOP_SOURCE)
        for step_count in (0, 10_000, 100_000):
            wall_time, cpu_time = measure_command([*check, source, "--", str(step_count)], options.repeat)
            print(f"{step_count:,} steps: {wall_time:.2f} s (CPU {cpu_time:.2f})")


if __name__ == "__main__":
    main()
