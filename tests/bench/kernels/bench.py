#!/usr/bin/env python3
"""Checks the kernels in resources/kernels at edge-case sizes, and times them beside cuBLAS and a device copy.

Needs a GPU, the CUDA Toolkit and PyTorch. Exits with 1 if any result is wrong.
"""

import argparse
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import torch
from kernel_case import KernelCase, Run
from operations import GIB, Operation, find_operation

ROUNDOFF = 2.0**-24
LAYOUTS = [(0, 0), (3, 0), (8, 0), (0, 1)]  # Padding of each ld, and offset of each operand.


def measure_milliseconds(launch: Callable, sample_count: int = 11) -> float:
    """The median of back-to-back runs, after two to warm up."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(sample_count + 1)]
    launch()
    for event in events:
        launch()
        event.record()
    torch.cuda.synchronize()
    return statistics.median(start.elapsed_time(end) for start, end in pairwise(events))


def compute_max_error(operation: Operation, run: Run, launch: Callable) -> float:
    """In roundoffs of the sum of the terms' magnitudes. NaN if an element is unexpectedly NaN or unwritten."""
    exact = {name: operand.double() for name, operand in run.operands.items()}
    reference = operation.reference(**exact)
    magnitude = operation.reference(**{name: operand.abs() for name, operand in exact.items()})
    launch()
    result = run.operands[operation.output].double()
    is_equal = (result == reference) | (result.isnan() & reference.isnan())
    return float(torch.where(is_equal, 0, (result - reference).abs() / magnitude).max()) / ROUNDOFF


def is_correct(operation: Operation, run: Run) -> bool:
    error = compute_max_error(operation, run, run)
    if error <= operation.count_terms(**run.sizes) + 4 and run.is_padding_intact():
        return True
    print(f"WRONG at {run.sizes}: error {error:.3g}, or an out-of-bounds write")
    return False


def check_kernel(name: str, case: KernelCase) -> bool:
    operation = find_operation(name)
    size_sets: list[dict] = [{}, *operation.edge_sizes]
    results = [is_correct(operation, case.prepare(sizes, *layout)) for sizes in size_sets for layout in LAYOUTS]
    print(f"{name}: right in {sum(results)} of {len(results)} sizes and layouts")
    return all(results)


def compare_with_cublas(name: str, case: KernelCase, copy_rate: float) -> bool:
    operation = find_operation(name)
    passed = True
    for sizes in operation.timed_sizes:
        run = case.prepare(sizes)
        names = run.sizes | run.operands
        baseline = measure_milliseconds(partial(operation.baseline, **names))
        measured = measure_milliseconds(run)
        if operation.count_moved_floats:
            rate = 4 * operation.count_moved_floats(**names) / measured / 1e6
            rate_text = f"{rate:.0f} GB/s, {rate / copy_rate:.1%} of a copy"
        else:
            rate_text = f"{2 * sizes['m'] * sizes['n'] * sizes['k'] / measured / 1e9:.1f} TFLOP/s"
        print(f"{name} {sizes}: {measured:.3f} ms, {rate_text}; cuBLAS {baseline:.3f} ms; {baseline / measured:.2f}x")
        passed &= is_correct(operation, case.prepare(sizes))
    return passed


def scale_randomly(x: torch.Tensor, max_exponent: int, *shape: int) -> torch.Tensor:
    """Multiplies `x` by powers of two, drawn for each element of `shape`, and returns them."""
    factors = torch.randint(-max_exponent, max_exponent + 1, shape, device="cuda").float().exp2()
    x.mul_(factors)
    return factors


INPUT_TRANSFORMS: dict[str, Callable] = {
    "uniform": lambda a, b: None,
    "normal": lambda a, b: (a.normal_(), b.normal_()),
    "positive": lambda a, b: (a.abs_(), b.abs_()),
    "constant 0.1": lambda a, b: (a.fill_(0.1), b.fill_(0.1)),
    "rows and columns scaled by 2^±50": lambda a, b: (scale_randomly(a, 50, len(a), 1), scale_randomly(b, 50, b.shape[1])),
    "elements scaled by 2^±20": lambda a, b: (scale_randomly(a, 20, *a.shape), scale_randomly(b, 20, *b.shape)),
    "A scaled by 2^±40 along k, B inversely": lambda a, b: b.div_(scale_randomly(a, 40, len(b))[:, None]),
    "subnormal A": lambda a, b: (a.mul_(2.0**-130), b.mul_(2.0**100)),
    "identity A": lambda a, b: a.zero_().fill_diagonal_(1),
    "an infinity and a NaN": lambda a, b: (a[5, 7].fill_(torch.inf), b[9, 3].fill_(torch.nan)),
}


def compare_errors(name: str, case: KernelCase, sizes: dict) -> bool:
    operation = find_operation(name)
    passed = True
    for kind, transform in INPUT_TRANSFORMS.items():
        run = case.prepare(sizes)
        transform(run.operands["A"], run.operands["B"])
        measured = compute_max_error(operation, run, run)
        baseline = compute_max_error(operation, run, partial(operation.baseline, **run.sizes, **run.operands))
        print(f"{name} {sizes}, {kind}: error {measured:.2f}, cuBLAS {baseline:.2f}; {measure_milliseconds(run, 1):.2f} ms")
        passed &= measured <= sizes["k"] + 4
    return passed


def measure_copy_rate() -> float:
    source = torch.rand(GIB, device="cuda")
    target = torch.empty_like(source)
    return 8 * GIB / measure_milliseconds(lambda: target.copy_(source)) / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="CASE")
    files = parser.parse_args().files or sorted((Path(__file__).resolve().parents[3] / "resources/kernels").glob("*.toml"))
    major, minor = torch.cuda.get_device_capability()
    architecture = f"sm_{major}{minor}{'a' if major == 9 else ''}"
    with ThreadPoolExecutor() as pool:
        cases = [pool.submit(KernelCase, file.read_text(), architecture) for file in files]
    torch.manual_seed(1)
    rate = measure_copy_rate()
    print(f"{torch.cuda.get_device_name()}: a device copy moves {rate:.0f} GB/s")
    passed = True
    for file, case in zip(files, cases):
        if case.exception():
            print(f"{file.stem}: {case.exception()}")
            passed = False
            continue
        passed &= check_kernel(file.stem, case.result()) & compare_with_cublas(file.stem, case.result(), rate)
        if "split-precision" in file.stem:
            for k in (129, 512, 4096):
                passed &= compare_errors(file.stem, case.result(), {"m": 4096, "n": 4096, "k": k})
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
