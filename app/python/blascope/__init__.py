"""Explains why two tensors differ, and why a cuBLAS call or CUDA kernel gives a wrong result."""

from ._diff import DiffReport, assert_close, diff
from ._engine import version as __version__
from ._programs import check, show
from ._report import Finding, Report

__all__ = ["DiffReport", "Finding", "Report", "__version__", "assert_close", "check", "diff", "show"]
