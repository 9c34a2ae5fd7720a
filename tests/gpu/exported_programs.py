#!/usr/bin/env python3
"""Exports each case as a program, builds it with its printed command, runs it, and compares it with `blascope check`.

By default the cases are those of tests/engine/output/codegen/cases, the gallery and the built-in kernels. With --cpu, those of
tests/engine/output/codegen/cases/cpu run on tests/engine/output/codegen/cpu_cuda.cc, and those of tests/engine/output/codegen/cases/gpu are only built.
"""

import argparse
import cmath
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gpu_presence import exit_without_driver

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests/engine/output/codegen/cases"
TOO_LARGE_TO_PRINT = {"int-overflow"}  # It has billions of elements.


def run(*command: str | Path, cwd: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=cwd, check=False)


def flatten_values(values: Any) -> Iterator[float]:
    """A complex value yields two numbers, and an element with no value yields NaN."""
    if isinstance(values, list):
        for value in values:
            yield from flatten_values(value)
    else:
        yield math.nan if values is None else float(values)


def get_element(output: dict[str, Any], batch_index: int, row: int, col: int) -> complex:
    values = output["result"]
    for index in ([], [row], [row, col], [batch_index, row, col])[len(output["shape"])]:
        values = values[index]
    return complex(*flatten_values(values))


def is_repeatable(report: dict[str, Any]) -> bool:
    """What a race or a read outside the buffers gives may differ from run to run."""
    return not any(finding["kind"] in ("race", "alias", "overrun") for finding in report["findings"])


def compare_program(blascope: str, case: Path, device: str) -> tuple[str, str]:
    """Returns the failure message, or an empty string, and a summary of the run."""
    runs_on_cpu = device == "cpu" and case.parent.name == "cpu"
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, "case.cu")
        if (process := run(blascope, "export", case, "--as", "program", "-o", source)).returncode != 0:
            return process.stderr[-600:], "not exported"
        command = next(line for line in source.read_text().splitlines() if line.startswith("//   nvcc ")).split()[1:]
        if runs_on_cpu:
            command += ["-x", "c++", "-cudart", "none", str(ROOT / "tests/engine/output/codegen/cpu_cuda.cc")]
            command.remove("-lcublas")
        if (process := run(*command, cwd=directory)).returncode != 0:
            return process.stderr[-600:], "not built"
        if (device == "cpu" and not runs_on_cpu) or case.stem in TOO_LARGE_TO_PRINT:
            return "", "built"
        program_run = run(Path(directory, "a.out"), "values")
    report = json.loads(run(blascope, "check", case, "--json", "--device", device).stdout)
    verdict, passed = report["verdict"], program_run.returncode == 0
    if not report["ran"] and verdict == "mismatch":
        # The verdict is on observed values, and the program runs the correct call.
        verdict = "match"
        for output in report["outputs"].values():
            output["result"] = output["reference"]
    summary = f"{verdict}, program {'passed' if passed else 'failed'}"
    has_wrong_numbers = any(output["wrong_cells"] for output in report["outputs"].values())
    # Undefined code may give the right numbers, and a weak test may fail on the program's second inputs.
    is_weak = any(finding["kind"] == "weak-test" for finding in report["findings"]) and "runs again" in program_run.stdout
    may_differ = is_weak or (verdict == "undefined" and not (has_wrong_numbers and is_repeatable(report)))
    if not may_differ and passed != (verdict in ("match", "consistent")):
        return program_run.stdout[-400:], summary
    if verdict == "rejected":
        return ("" if report["status"] in program_run.stdout else program_run.stdout[-400:]), summary

    rows = [line.split() for line in program_run.stdout.splitlines()]
    compared_count = mismatch_count = 0
    for name, output in report["outputs"].items():
        if output.get("result") is None:
            continue
        element_rows = [row for row in rows if len(row) == 6 and row[0] == name]
        scale = max((abs(x) for x in flatten_values(output["result"]) if math.isfinite(x)), default=0)
        for row in element_rows:
            expected = get_element(output, *map(int, row[1:4]))
            actual = complex(float(row[4]), float(row[5]))
            if not cmath.isnan(expected):
                compared_count += 1
                mismatch_count += not (expected == actual or abs(expected - actual) <= 1e-5 * scale)
    summary += f", {compared_count - mismatch_count} of {compared_count} values agree"
    return ("values differ" if mismatch_count and is_repeatable(report) else ""), summary


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", dest="device", action="store_const", const="cpu", default="gpu")
    parser.add_argument("blascope")
    parser.add_argument("cases", nargs="*", type=Path)
    options = parser.parse_args()
    cases = sorted(CASES.glob("*/*.toml"))
    if options.device == "gpu":
        exit_without_driver(options.blascope)
        cases += sorted([*ROOT.glob("resources/gallery/*/*.toml"), *ROOT.glob("resources/kernels/*.toml")])
    else:
        cases.append(ROOT / "resources/kernels/gemm-5-tensor-cores.toml")  # Its code depends on the architecture.
    cases = options.cases or cases
    failure_count = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda case: compare_program(options.blascope, case, options.device), cases)
        for case, (failure, summary) in zip(cases, results):
            print(f"{'FAULT' if failure else 'ok'} {case.stem}: {summary}", failure, flush=True)
            failure_count += bool(failure)
    print(f"{len(cases) - failure_count} of {len(cases)} agree")
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main())
