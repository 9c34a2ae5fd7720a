import base64
import gc
import os
import re
import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import blascope
import ml_dtypes
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def expected():
    return np.random.default_rng(1).standard_normal((100, 48), dtype=np.float32)


def test_failure_message_is_the_diagnosis(expected):
    actual = expected.copy()
    blascope.assert_close(actual, expected)
    actual[96:] = 0
    with pytest.raises(AssertionError, match="Rows 96 to 99 are zero: the last partial tile of 32"):
        blascope.assert_close(actual, expected)


def test_report_has_verdict_findings_and_data(expected):
    report = blascope.diff(expected / 8, expected)
    assert not report
    assert (report.verdict, report.findings[0].kind) == ("mismatch", "scalar")
    assert report.format_markdown().startswith("**mismatch**")
    assert blascope.diff(expected / 8, expected, rtol=report.data["passing_tolerance"]["rtol"])


@pytest.mark.parametrize(
    "name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
)
def test_decodes_every_bit_pattern_as_ml_dtypes_does(name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    values = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    blascope.assert_close(values, values.astype(np.float32), atol=0)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", "f8", ">f4", "c8", "c16"])
def test_takes_numpy_types(dtype):
    values = np.arange(40).reshape(5, 8) % 2
    blascope.assert_close(values.astype(dtype), values.astype(np.float32))
    assert not blascope.diff((1 - values).astype(dtype), values.astype(np.float32))


def test_takes_strided_arrays(expected):
    records = np.zeros(48, [("tag", "u1"), ("value", "f4")])
    records["value"] = expected[0]
    for view in (expected.T, expected[::-2, 3::5], np.broadcast_to(expected[0], (2, 3, 48)), records["value"]):
        blascope.assert_close(view, view.copy(), atol=0)


def test_copies_an_array_on_another_device_to_the_host(expected):
    class DeviceArray:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, dl_device=None, **options):
            assert dl_device == (1, 0)
            return (2 * expected).__dlpack__(**options)

    assert "actual = 2 × expected" in str(blascope.diff(DeviceArray(), expected))


def test_takes_pytorch_tensors(expected):
    torch = pytest.importorskip("torch")
    tensor = torch.from_numpy(expected).requires_grad_()
    for dtype in (torch.float32, torch.float16, torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2):
        blascope.assert_close(tensor.to(dtype).T, expected.T)
    blascope.assert_close((tensor * 1j).conj(), expected * -1j)
    assert blascope.diff(tensor.T, tensor).findings[0].kind == "transpose"


def test_takes_jax_arrays(expected):
    jnp = pytest.importorskip("jax.numpy")
    for dtype in (jnp.float32, jnp.bfloat16, jnp.float8_e4m3fn):
        blascope.assert_close(jnp.asarray(expected, dtype), expected)


def test_pairs_containers_and_files_by_name(expected, tmp_path):
    np.savez(tmp_path / "expected.npz", **{"first": expected, "rest.0": expected})
    report = blascope.diff({"first": expected, "rest": [expected + 1]}, tmp_path / "expected.npz")
    assert (report.data["name"], report.findings[0].kind) == ("rest.0", "bias")
    blascope.assert_close([[1, 2.5]], np.array([[1, 2.5]]))


def test_rejects_invalid_arguments(expected):
    with pytest.raises(TypeError, match="array of numbers"):
        blascope.diff(None, expected)
    with pytest.raises(ValueError, match="atol is -1"):
        blascope.diff(expected, expected, atol=-1)
    with pytest.raises(ValueError, match="absent.pt"):
        blascope.diff("absent.pt", expected)


def test_notebook_heatmap_marks_the_mismatch_and_escapes_names(expected):
    actual = expected.copy()
    actual[7, 9] += 1
    report = blascope.diff({"a": expected, "<b>": actual}, {"a": expected, "<b>": expected.copy()})
    del actual
    gc.collect()
    page = report._repr_html_()
    assert "<b>" not in page
    image = base64.b64decode(re.findall('base64,([^"]*)', page)[2])
    assert struct.unpack(">II", image[16:24]) == (48, 100)
    rows = np.frombuffer(zlib.decompress(image[41:-16]), np.uint8).reshape(100, -1)
    assert np.argwhere(rows[:, 2::3] < 200).tolist() == [[7, 9]]


def test_checks_a_case_without_changing_the_process():
    environment = dict(os.environ)
    case = min((ROOT / "resources/gallery").glob("*/right-*.toml"))
    assert blascope.check(case, "--device", "cpu")
    assert dict(os.environ) == environment
    assert "/libopenblas" not in Path("/proc/self/maps").read_text()
    with pytest.raises(ValueError, match="absent.toml"):
        blascope.check("absent.toml")


def test_import_loads_neither_qt_nor_cuda_nor_numpy():
    code = "import blascope; print(open('/proc/self/maps').read())"
    maps = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not re.search("libQt|libcuda|libcublas|libopenblas|numpy", maps)


def test_show_draws_the_arrays_in_the_window(expected, tmp_path):
    if not (shutil.which("blascope-gui") or (Path(blascope.__file__).parent / "bin/blascope-gui").exists()):
        pytest.skip("the window is not built")
    blascope.show(expected.T.astype(np.complex128), expected.T, screenshot=tmp_path / "window.png")
    assert (tmp_path / "window.png").read_bytes().startswith(b"\x89PNG")
