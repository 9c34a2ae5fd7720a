"""Compares two tensors."""

import html
import json

from . import _engine
from ._arrays import convert_source
from ._heatmap import format_heatmaps
from ._report import Report


class DiffReport(Report):
    """The result of diff(). It keeps the compared arrays alive, and draws them in a notebook."""

    def __init__(self, engine_diff: _engine.Diff) -> None:
        super().__init__(json.loads(engine_diff.format_json()))
        self._engine_diff = engine_diff

    def format_markdown(self) -> str:
        return self._engine_diff.format_markdown()

    def __repr__(self) -> str:
        return self._engine_diff.format_text().rstrip()

    def _repr_html_(self) -> str:
        text = f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'
        return text + format_heatmaps(self._engine_diff)


def diff(
    actual: object, expected: object, *, rtol: float | None = None, atol: float | None = None, name: str = ""
) -> DiffReport:
    """Compares `actual` with `expected`, and names the pattern of their difference.

    Each is an array that supports DLPack, a file's path, or a mapping or sequence of arrays, which are paired by name.
    `name` selects one of several. Without `rtol` and `atol`, the types and the data determine the tolerance. With
    either, an element matches if |actual - expected| <= atol + rtol * |expected|, and the other is 0.
    """
    return DiffReport(_engine.Diff(convert_source(actual), convert_source(expected), name, rtol, atol))


def assert_close(
    actual: object, expected: object, *, rtol: float | None = None, atol: float | None = None, name: str = ""
) -> None:
    """Raises AssertionError with the diagnosis unless the verdict of diff() is "match"."""
    __tracebackhide__ = True  # pytest reports the failure at the caller's line.
    engine_diff = _engine.Diff(convert_source(actual), convert_source(expected), name, rtol, atol)
    if engine_diff.verdict != "match":
        raise AssertionError(engine_diff.format_text().rstrip())
