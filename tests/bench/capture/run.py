#!/usr/bin/env python3
"""Checks `blascope capture` on a real GPU, and measures its cost. It needs nvcc, PyTorch and CuPy.

Usage: run.py DIRECTORY [scenes] [scripts] [training] [cost], with `blascope` on the PATH. The captures are left in DIRECTORY.
"""

import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
OUTPUT_DIRECTORY = Path(sys.argv[1]).resolve()
TRAINING_WORKLOADS = ("transformer", "large-transformer", "fp8", "large-fp8", "fp8-blocks", "epilogues")
SOURCES = {"program": SCRIPT_DIRECTORY.parents[1] / "mock_cuda/program.cpp", "spaces": SCRIPT_DIRECTORY / "spaces.cu", "loop": SCRIPT_DIRECTORY / "loop.cu"}


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=OUTPUT_DIRECTORY, check=False)


def build_program(name: str) -> None:
    subprocess.run(["nvcc", "-x", "cu", SOURCES[name], "-o", OUTPUT_DIRECTORY / name, "-lcublas", "-lcublasLt"], check=True)


def check_capture(name: str, command: list[str], verdict: str, kind: str = "-") -> bool:
    """Whether the worst verdict is as expected, and capture leaves the program's output and status unchanged."""
    with ThreadPoolExecutor() as pool:
        baseline = pool.submit(run, *command)
        captured = run("blascope", "capture", "-o", f"{name}.capture", "--json", "--report", f"{name}.json", "--", *command)
    report = json.loads((OUTPUT_DIRECTORY / f"{name}.json").read_text())
    calls = [call for site in report["sites"] for call in site["calls"]]
    findings = [(call["verdict"], finding["kind"]) for call in calls for finding in call["findings"]]
    verdicts = {call["verdict"] for call in calls} or {"-"}
    expected = findings[:1] == [(verdict, kind)] if kind != "-" else not findings and verdict in verdicts
    is_unchanged = (baseline.result().stdout, baseline.result().returncode) == (captured.stdout, captured.returncode)
    table = run("blascope", "capture", "--read", f"{name}.capture").stdout
    print(f"== {name}: {'as expected' if expected else 'UNEXPECTED'}, {'same' if is_unchanged else 'CHANGED'} output,", end=" ")
    print(f"status {captured.returncode}\n{captured.stdout[:200]}{captured.stderr[-600:]}{table}", flush=True)
    return expected and is_unchanged and "unchecked" not in verdicts


def check_training(workload: str) -> bool:
    """Whether capture finds every product of a workload of torch_training.py, and each is consistent."""
    script = str(SCRIPT_DIRECTORY / "torch_training.py")
    captured = run("blascope", "capture", "-o", f"{workload}.capture", "--", sys.executable, script, workload)
    print(f"== {workload}: {captured.stdout}{captured.stderr[-3000:]}", flush=True)
    return captured.returncode == 0 and f" {captured.stdout.split()[0]} cuBLAS calls: all are consistent" in captured.stderr


def time_command(*command: str) -> tuple[float, float]:
    """Returns the seconds of the entire command, and of its loop."""
    start = time.perf_counter()
    process = run(*command)
    total = time.perf_counter() - start
    assert process.returncode == 0, process
    if "capture" in command and "--arguments-only" not in command:
        assert "100 cuBLAS calls: all are consistent" in process.stderr, process.stderr
    return total, next(float(line) for line in process.stdout.splitlines() if line[0].isdigit())


def measure_overhead(calls: int, mode: str, tools: dict[str, list[str]], round_count: int = 3) -> None:
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in tools}
    for _ in range(round_count):
        for name, prefix in tools.items():
            times[name].append(time_command(*prefix, "./loop", str(calls), mode))
    for name, runs in times.items():
        total, loop = (statistics.median(samples) for samples in zip(*runs))
        print(f"{calls} calls, {mode}, {name}: whole {total:.3f} s, loop {loop:.4f} s", flush=True)


def main() -> int:
    stages = sys.argv[2:] or ["scenes", "scripts", "training", "cost"]
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    with ThreadPoolExecutor(6) as pool:
        scripts = ("torch_products", "cupy_products") if "scripts" in stages else ()
        checks = [pool.submit(check_capture, name, [sys.executable, str(SCRIPT_DIRECTORY / f"{name}.py")], "consistent") for name in scripts]
        if "training" in stages:
            checks += [pool.submit(check_training, name) for name in TRAINING_WORKLOADS]
        list(pool.map(build_program, SOURCES))
        if "scenes" in stages:
            checks.append(pool.submit(check_capture, "spaces", ["./spaces"], "consistent"))
            for name, verdict, kind in map(str.split, run("./program").stdout.splitlines()):
                checks.append(pool.submit(check_capture, name, ["./program", name], verdict, kind))
    if "cost" in stages:
        capture = ["blascope", "capture", "-o", "loop.capture"]
        for mode in ("same", "waiting"):
            measure_overhead(10_000, mode, {"alone": [], "arguments only": [*capture, "--arguments-only", "--"]})
        for mode in ("same", "changing"):
            measure_overhead(100, mode, {"alone": [], "capture": [*capture, "--"], "compute-sanitizer": ["compute-sanitizer"]})
        (OUTPUT_DIRECTORY / "loop.capture").unlink()
    return 0 if all(check.result() for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
