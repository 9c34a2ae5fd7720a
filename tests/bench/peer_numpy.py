#!/usr/bin/env python3
"""The baseline with no GPU: NumPy makes a float32 product and its float64 reference, and compares them.

Prints milliseconds from new data to a verdict and to a drawn heatmap: the median of 3 runs after a warm-up.
"""
import argparse
import statistics
import time

import matplotlib.pyplot as plt
import numpy as np

RNG = np.random.default_rng(1)


def time_check(size: int) -> tuple[float, float]:
    start = time.perf_counter()
    a, b = (RNG.random((size, size), dtype=np.float32) for _ in range(2))
    expected = a.astype(np.float64) @ b.astype(np.float64)
    actual = a @ b
    assert np.allclose(actual, expected, rtol=1e-4)
    compared = time.perf_counter()
    figure, axes = plt.subplots(figsize=(7, 5))
    axes.imshow(np.abs(actual - expected), aspect="auto")
    figure.canvas.draw()
    drawn = time.perf_counter()
    plt.close(figure)
    return compared - start, drawn - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", default=4096)
    size = parser.parse_args().size
    plt.switch_backend("Agg")
    runs = [time_check(size) for _ in range(4)][1:]
    print("case,verdict_ms,heatmap_ms")
    print(f"sgemm {size}", *(f"{1e3 * statistics.median(column):.1f}" for column in zip(*runs)), sep=",")


if __name__ == "__main__":
    main()
