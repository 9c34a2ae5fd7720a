"""Runs Blascope's programs, each in its own process.

A check loads and configures OpenBLAS, and may run the user's code, so it must not share the interpreter's process.
"""

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import _engine
from ._arrays import convert_source
from ._report import Report

_PROGRAM_DIRECTORY = Path(__file__).parent / "bin"
_EXIT_BAD_INPUT = 2
_EXIT_STATUSES_WITH_REPORT = (0, 1, 4)


def _make_program_error(process: subprocess.CompletedProcess[str]) -> Exception:
    message = process.stderr.strip().removeprefix("blascope: ") or f"exit status {process.returncode}"
    return ValueError(message) if process.returncode == _EXIT_BAD_INPUT else RuntimeError(message)


def check(path: str | os.PathLike[str], *options: str, arguments: Sequence[str] = ()) -> Report:
    """Checks the case file or CUDA program at `path`.

    `options` are those of `blascope check`, such as "--mean", "C = A*B". `arguments` go to the program. Raises
    ValueError for invalid input, and RuntimeError if the device cannot run it.
    """
    command = [str(_PROGRAM_DIRECTORY / "blascope"), "check", os.path.join(".", path), "--json", *options]
    if arguments:
        command += ["--", *arguments]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if process.returncode not in _EXIT_STATUSES_WITH_REPORT:
        raise _make_program_error(process)
    return Report(json.loads(process.stdout))


def _find_window_program() -> str:
    program = shutil.which("blascope-gui", path=os.pathsep.join([str(_PROGRAM_DIRECTORY), *os.get_exec_path()]))
    if program is None:
        raise FileNotFoundError("blascope-gui is not on the PATH: the window is installed apart from this package")
    return program


def show(
    actual: object,
    expected: object,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    name: str = "",
    screenshot: str | os.PathLike[str] | None = None,
) -> None:
    """Opens `actual` and `expected` in the window, and returns when it is closed. The arguments are those of diff().

    With `screenshot`, it saves the window to that PNG file instead, and needs no display.
    """
    command = [_find_window_program()]
    descriptors = []
    with contextlib.ExitStack() as stack:
        for source in map(convert_source, (actual, expected)):
            if not isinstance(source, str):
                file = stack.enter_context(open(os.memfd_create("tensors"), "wb"))
                file.write(_engine.serialize_tensors(source))
                file.flush()
                descriptors.append(file.fileno())
            command.append(os.path.join(".", source) if isinstance(source, str) else f"/dev/fd/{descriptors[-1]}")
        values = {"rtol": rtol, "atol": atol, "name": name or None, "screenshot": screenshot}
        command += [f"--{option}={value}" for option, value in values.items() if value is not None]
        process = subprocess.run(
            command, pass_fds=descriptors, stderr=subprocess.PIPE, encoding="utf-8", errors="replace", check=False
        )
    if process.returncode != 0:
        raise _make_program_error(process)
