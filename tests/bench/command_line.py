#!/usr/bin/env python3
"""Times entire `blascope check` commands on correct and incorrect cases of many shapes. Prints CSV.

Usage: command_line.py BLASCOPE [cpu|gpu] [PATTERN]. The incorrect case is row-major, but its call reads column-major.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time

CASES = [
    "sgemm -m 2 -n 4 -k 3",
    *(pattern.format(size) for pattern in ("sgemm -m {0} -n {0} -k {0}", "sgemv -m {0} -n {0}", "sgeam -m {0} -n {0}",
                                           "strsm -m {0} -n {0}") for size in (1000, 3163)),
    "saxpy -n 1000000",
    "saxpy -n 10000000",
    "sgemm -m 4096 -n 4096 -k 4096",
    "sgemm -m 2000003 -n 5 -k 7",
    "dgemm -m 3 -n 5 -k 2000003",
    "zgemm -m 1531 -n 1277 -k 1409",
    "cherk -n 2039 -k 1021",
    "dgbmv -m 3001 -n 2999 --kl 7 --ku 12",
    "gemmStridedBatched -m 7 -n 9 -k 5 --batch 100003",
    "ltMatmul -m 17 -n 3 -k 5 --epilogue relu-bias",
    "ltMatmul -m 3001 -n 2039 -k 1021 --type bf16 --epilogue gelu-bias",
    "ltMatmul -m 2048 -n 2048 -k 2048 --type f8e4m3",
    "ltMatrixTransform -m 3001 -n 2039 --transa T",
    "cublasCsyrk3mEx -n 1021 -k 709",
    "srotm -n 3000017",
    "stpttr -n 3001",
    "sgetrfBatched -n 7 --batch 50021",
    "dgetrfBatched -n 701 --batch 3",
    "zgetrsBatched -n 61 --batch 307",
    "dgetriBatched -n 211 --batch 13",
    "smatinvBatched -n 31 --batch 1009",
    "dgeqrfBatched -m 1009 -n 101 --batch 7",
    "cgelsBatched -m 61 -n 17 --batch 1009",
]
SOLVERS = ("trsm", "getr", "matinv", "geqrf", "gels")


def time_check(blascope: str, device: str, case: str) -> tuple[str, float, float]:
    """The verdict, milliseconds and the peak resident MiB of the command itself."""
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
        file.write(case)
        file.flush()
        start = time.perf_counter()
        child = subprocess.Popen([blascope, "check", file.name, "--device", device, "--json"], stdout=subprocess.PIPE)
        report = json.loads(child.stdout.read())
        usage = os.wait4(child.pid, 0)[2]
        return report["verdict"], 1e3 * (time.perf_counter() - start), usage.ru_maxrss / 1024


def main() -> None:
    blascope, device = sys.argv[1], (sys.argv[2:] or ["gpu"])[0]
    pattern = (sys.argv[3:] or [""])[0]
    print("case,verdict,ms,mib,wrong_verdict,wrong_ms,wrong_mib")
    for arguments in (case for case in CASES if re.search(pattern, case)):
        fill = [] if any(solver in arguments for solver in SOLVERS) else ["--fill", "random"]
        correct_case = subprocess.check_output([blascope, "new", *arguments.split(), *fill], text=True)
        cases = dict.fromkeys([correct_case, correct_case.replace('order = "col"', 'order = "row"')])
        print(arguments, *("{},{:.0f},{:.0f}".format(*time_check(blascope, device, case)) for case in cases), sep=",", flush=True)


if __name__ == "__main__":
    main()
