"""Converts arguments to host arrays that DLPack can describe, without importing their libraries."""

import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

NamedArray = tuple[str, object, str]

_DLPACK_CPU = 1


def convert_source(source: object) -> str | list[NamedArray]:
    """Returns the path that `source` is, or the arrays that it holds."""
    if isinstance(source, (str, os.PathLike)):
        return os.fspath(source)
    return list(_flatten_arrays(source, ""))


def _is_container(value: object) -> bool:
    """A nested list of numbers is one array, and not a container of many."""
    if isinstance(value, (list, tuple)):
        return any(_is_container(item) or hasattr(item, "__dlpack__") for item in value)
    return isinstance(value, Mapping)


def _flatten_arrays(value: Any, name: str) -> Iterator[NamedArray]:
    if not _is_container(value):
        yield name, *_convert_array(value)
        return
    for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
        if item is not None:
            yield from _flatten_arrays(item, f"{name}.{key}" if name else str(key))


def _convert_array(array: Any) -> tuple[object, str]:
    """Returns a host array, and the dtype of its bits if that is not its own."""
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and isinstance(array, torch.Tensor):
        dense = array.detach() if array.layout == torch.strided else array.detach().to_dense()
        return dense.cpu().resolve_conj().resolve_neg().__dlpack__(), ""
    if not hasattr(array, "__dlpack__") or (numpy and isinstance(array, numpy.ndarray)):
        return _convert_with_numpy(array)
    if array.__dlpack_device__()[0] == _DLPACK_CPU:
        return array.__dlpack__(), ""
    # The producer waits for its own stream, and copies to the host.
    return array.__dlpack__(dl_device=(_DLPACK_CPU, 0), max_version=(1, 1), copy=True), ""


def _convert_with_numpy(value: object) -> tuple[object, str]:
    import numpy

    array = numpy.asarray(value)
    dtype = array.dtype
    is_extension_type = dtype.type.__module__.startswith("ml_dtypes")
    if not (dtype.kind in "biufc" or is_extension_type) or dtype.type in (numpy.longdouble, numpy.clongdouble):
        raise TypeError(f"expected an array of numbers, but got {type(value).__name__} with dtype {dtype}")
    if not dtype.isnative or any(stride % dtype.itemsize for stride in array.strides):
        array = array.astype(dtype.newbyteorder("="))
    return (array.view(f"u{dtype.itemsize}"), dtype.name) if is_extension_type else (array, "")
