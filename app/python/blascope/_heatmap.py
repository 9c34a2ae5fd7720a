"""Draws a comparison as HTML with inline PNG images."""

import base64
import math
import struct
import zlib

from . import _engine

Color = tuple[int, int, int]

_MAX_EXTENT = 256
_NEUTRAL: Color = (245, 245, 245)
_NEGATIVE: Color = (33, 102, 172)
_POSITIVE: Color = (214, 96, 20)
_SMALL_ERROR: Color = (250, 170, 160)
_LARGE_ERROR: Color = (150, 10, 30)
_NON_FINITE: Color = (130, 50, 190)


def _blend_colors(start: Color, end: Color, fraction: float) -> bytes:
    return bytes(round(first + (last - first) * min(fraction, 1)) for first, last in zip(start, end, strict=True))


def _get_value_color(value: float, peak: float) -> bytes:
    if not math.isfinite(value):
        return bytes(_NON_FINITE)
    return _blend_colors(_NEUTRAL, _POSITIVE if value > 0 else _NEGATIVE, abs(value) / peak)


def _get_error_color(ratio: float, max_ratio: float) -> bytes:
    """`ratio` is the error over the tolerance."""
    if ratio <= 1:
        return bytes(_NEUTRAL)
    if math.isinf(ratio):
        return bytes(_NON_FINITE)
    return _blend_colors(_SMALL_ERROR, _LARGE_ERROR, math.log(ratio) / math.log(max_ratio))


def _encode_png(pixels: list[bytes], width: int) -> bytes:
    def make_chunk(tag: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + tag + data + struct.pack(">I", zlib.crc32(tag + data))

    rows = [b"\0" + b"".join(pixels[start : start + width]) for start in range(0, len(pixels), width)]
    header = struct.pack(">IIBBBBB", width, len(rows), 8, 2, 0, 0, 0)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(b"".join(rows))), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(make_chunk(*chunk) for chunk in chunks)


def _format_figure(caption: str, pixels: list[bytes], width: int) -> str:
    source = "data:image/png;base64," + base64.b64encode(_encode_png(pixels, width)).decode()
    height = min(max(_MAX_EXTENT * len(pixels) // width**2, 24), _MAX_EXTENT)
    return (
        f'<figure style="margin: 0"><figcaption>{caption}</figcaption><img alt="{caption}" src="{source}" '
        f'style="width: {_MAX_EXTENT}px; height: {height}px; image-rendering: pixelated; border: 1px solid #ccc">'
        "</figure>"
    )


def format_heatmaps(engine_diff: _engine.Diff) -> str:
    """Draws the matrix that holds the worst element. Returns nothing for tensors of different shapes."""
    subscript, width, expected, actual, ratios = engine_diff.sample_worst_slice(_MAX_EXTENT)
    if not ratios:
        return ""
    peak = max((abs(value) for value in expected if math.isfinite(value)), default=0) or 1
    max_ratio = max(filter(math.isfinite, ratios), default=1)
    figures = [
        _format_figure(f"Expected{subscript}", [_get_value_color(value, peak) for value in expected], width),
        _format_figure(f"Actual{subscript}", [_get_value_color(value, peak) for value in actual], width),
        _format_figure("Mismatches", [_get_error_color(ratio, max_ratio) for ratio in ratios], width),
    ]
    return f'<div style="display: flex; flex-wrap: wrap; gap: 12px">{"".join(figures)}</div>'
