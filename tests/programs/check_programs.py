#!/usr/bin/env python3
"""Runs `blascope check` on the programs here, and compares its reports with expected.json.

Its verdicts, kinds and lines are model-labelled. Each `stdout` is what the program printed on an H100 or H200, built with nvcc 13.0,
without the lines that cuBLAS prints for an illegal argument.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parent
EXIT_STATUSES = {"match": 0, "consistent": 4}
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")


def is_same_output(actual, expected):
    """The programs print four digits, of which rounding may change the last."""
    pairs = zip(NUMBER.findall(actual), NUMBER.findall(expected), strict=False)
    return NUMBER.sub("#", actual) == NUMBER.sub("#", expected) and all(
        math.isclose(float(a), float(b), rel_tol=2e-3, abs_tol=1e-5) for a, b in pairs
    )


def find_failure(options, name, expected):
    command = [options.blascope, "check", DIRECTORY / name, "--json", "--device", options.device]
    process = subprocess.run(command + expected.get("options", []), capture_output=True, text=True, check=False)
    if not process.stdout:
        return f"no report: {process.stderr}"
    report = json.loads(process.stdout)
    if report["verdict"] not in expected["verdicts"] or process.returncode != EXIT_STATUSES.get(report["verdict"], 1):
        return f"exit status {process.returncode}, {report['verdict']}: {report['summary']}"
    if "stdout" in expected and not is_same_output(report["program"]["stdout"], expected["stdout"]):
        return f"it prints {report['program']['stdout']!r}, and on a GPU {expected['stdout']!r}"
    if "kinds" not in expected:
        return f"unexpected findings: {report['findings']}" if report["findings"] else None
    first = report["findings"][0]
    if first["kind"] not in expected["kinds"] or not set(first["lines"]) & set(expected["lines"]):
        return f"{first['kind']} at lines {first['lines']}: {first['message']}\n  The cause: {expected['cause']}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blascope")
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    options = parser.parse_args()
    programs = json.loads((DIRECTORY / "expected.json").read_text())
    names = [name for name in programs if re.search(options.pattern, name)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda name: find_failure(options, name, programs[name]), names)
        failures = [f"{name}: {failure}" for name, failure in zip(names, results, strict=True) if failure]
    print(*failures, f"{len(names) - len(failures)} of {len(names)} passed", sep="\n")
    return 1 if failures or not names else 0


if __name__ == "__main__":
    sys.exit(main())
