#!/usr/bin/env python3
"""Times entire `blascope check --device cpu` commands on a naive product, against Oclgrind on the same kernel. Prints CSV.

Usage: simulator.py BLASCOPE. Needs Debian's oclgrind. Times include child processes, such as clang.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BODY = """
  if (i >= n || j >= n) return;
  float sum = 0;
  for (int p = 0; p < n; ++p) sum += a[i * n + p] * b[p * n + j];
  c[i * n + j] = sum;
}
"""
CUDA_KERNEL = """__global__ void product(const float* a, const float* b, float* c, int n) {
  int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;""" + BODY
OPENCL_KERNEL = """kernel void product(global const float* a, global const float* b, global float* c, int n) {
  int i = get_global_id(1), j = get_global_id(0);""" + BODY
# It has the operands of a product, for the peak memory, at a fraction of the work.
ELEMENTWISE_KERNEL = CUDA_KERNEL.replace("for (int p = 0; p < n; ++p) sum += a[i * n + p] * b[p * n + j]", "sum = a[i * n + j] * b[i * n + j]")
CASE = """format = 1
mean = "{formula}"
code = "product<<<dim3((n + 15) / 16, (n + 15) / 16), dim3(16, 16)>>>(A, B, C, n);"
kernel = '''
{kernel}'''
sizes = {{ n = {size} }}
[operands]
A = {{ type = "f32", shape = ["n", "n"], order = "row", fill = "random" }}
B = {{ type = "f32", shape = ["n", "n"], order = "row", fill = "random" }}
C = {{ type = "f32", shape = ["n", "n"], order = "row" }}
"""


def measure_command(name: str, size: int, command: list[str], directory: str) -> bytes:
    """Prints one row, and returns the command's output."""
    start_time = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=directory)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{name} failed: {output.decode()[:1000]}")
    print(f"{name},{size},{time.perf_counter() - start_time:.2f},{usage.ru_utime + usage.ru_stime:.2f},"
          f"{usage.ru_maxrss / 1024:.0f},{3 * 4 * size**2 / 2**20:.1f}", flush=True)
    return output


def measure_blascope(name: str, size: int, formula: str, kernel: str, directory: str) -> None:
    Path(directory, "case.toml").write_text(CASE.format(formula=formula, kernel=kernel, size=size))
    command = [os.path.abspath(sys.argv[1]), "check", "case.toml", "--device", "cpu", "--json"]
    assert json.loads(measure_command(name, size, command, directory))["verdict"] == "match"


def measure_oclgrind(size: int, directory: str) -> None:
    buffers = "".join(f"<size={4 * size**2} float fill={value}>\n" for value in (1, 1, 0))
    Path(directory, "product.cl").write_text(OPENCL_KERNEL)
    Path(directory, "product.sim").write_text(f"product.cl\nproduct\n{size} {size} 1\n16 16 1\n{buffers}<size=4 int> {size}\n")
    errors = measure_command("oclgrind product", size, ["oclgrind-kernel", "--data-races", "--uninitialized", "product.sim"], directory)
    assert not errors.strip(), errors


def main() -> None:
    print("run,size,wall_seconds,cpu_seconds,peak_mib,operand_mib")
    with tempfile.TemporaryDirectory() as directory:
        measure_blascope("blascope product", 192, "C = A*B", CUDA_KERNEL, directory)
        measure_blascope("blascope elementwise", 1024, "C = A .* B", ELEMENTWISE_KERNEL, directory)
        measure_oclgrind(192, directory)
        measure_blascope("blascope product", 512, "C = A*B", CUDA_KERNEL, directory)


if __name__ == "__main__":
    main()
