"""Lets the GPU tests skip where there is no driver. With one, a worker that cannot start fails them."""

import subprocess
import sys


def exit_without_driver(blascope: str) -> None:
    """CTest reads the printed line as a skip."""
    report = subprocess.run([blascope, "doctor"], capture_output=True, text=True, check=False).stdout
    if "no NVIDIA driver is running" in report:
        print("No GPU: no NVIDIA driver is running")
        sys.exit(0)
