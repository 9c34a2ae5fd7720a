"""Fails if cuBLAS's headers declare a routine that computes, and that capture neither analyses nor counts.

Usage: hooked_symbols.py PRELOAD_LIBRARY INCLUDE_DIRECTORY...
"""

import re
import subprocess
import sys
from pathlib import Path

HEADERS = ("cublas_api.h", "cublasXt.h", "cublas.h")
HELPER_PATTERN = re.compile(r"cublas(Xt)?(Get|Set|Create|Destroy|Logger|Init|Shutdown|Alloc|Free|Xerbla|DeviceSelect|MaxBoards)")


def main() -> int:
    library, *directories = sys.argv[1:]
    directory = next(path for path in map(Path, directories) if (path / HEADERS[0]).exists())
    text = "".join((directory / header).read_text() for header in HEADERS)
    routines = {name for name in re.findall(r"CUBLASWINAPI\s+(cublas\w+)\s*\(", text) if not HELPER_PATTERN.match(name)}
    symbols = subprocess.run(["nm", "-D", "--defined-only", library], capture_output=True, text=True, check=True).stdout
    missing = sorted(routines - set(symbols.split()))
    print(f"{len(routines)} routines, {len(missing)} without a hook", *missing, sep="\n")
    return 1 if missing or not routines else 0


if __name__ == "__main__":
    sys.exit(main())
