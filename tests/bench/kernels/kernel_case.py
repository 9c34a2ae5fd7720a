"""Reads a kernel's case file, and lays out and launches it on the GPU at any sizes."""

import ctypes
import functools
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
CUDA_MAJOR = str(torch.version.cuda).split(".")[0]
NVRTC = f"libnvrtc.so.{CUDA_MAJOR}"
TYPES = {"f16": torch.float16, "f32": torch.float32, "i32": torch.int32}
LAUNCH = re.compile(r"^(.+?)<<<(.+)>>>\((.*)\);$", re.MULTILINE)
MAX_DYNAMIC_SHARED = 8  # CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
GUARD_ELEMENTS = 4096  # Uninitialized elements on each side of every operand.


load_library = functools.cache(ctypes.CDLL)


def call_function(library_name: str, function: str, *args: Any) -> None:
    if status := getattr(load_library(library_name), function)(*args):
        raise RuntimeError(f"{function} returned {status}")


call_nvrtc = functools.partial(call_function, NVRTC)
call_driver = functools.partial(call_function, "libcuda.so.1")


def evaluate(text: str | int, names: dict) -> Any:
    """The C in these files is valid Python once division is integer division and the f suffix is removed."""
    expression = re.sub(r"(\d\.\d*)f", r"\1", str(text)).replace("/", "//")
    return eval(expression, {"dim3": lambda *extents: extents}, names)


def to_dim3(value: int | tuple) -> tuple:
    return (*value, 1, 1)[:3] if isinstance(value, tuple) else (value, 1, 1)


def to_argument(value: Any) -> Any:
    """Integers are passed as 64 bits: a kernel that takes 32 reads the low half."""
    if isinstance(value, torch.Tensor):
        return ctypes.c_void_p(value.data_ptr())
    return ctypes.c_float(value) if isinstance(value, float) else ctypes.c_int64(value)


@dataclass
class Run:
    sizes: dict
    operands: dict
    allocations: dict
    launches: list

    def __call__(self) -> None:
        for function, shape, values in self.launches:
            pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
            call_driver("cuLaunchKernel", function, *shape, None, pointers, None)

    def is_padding_intact(self) -> bool:
        """Overwrites the operands with the fill byte, and then checks that no other byte was written."""
        for operand in self.operands.values():
            operand.view(torch.int16 if operand.element_size() == 2 else torch.int32).fill_(-1)
        return all(bool((memory == 255).all()) for memory in self.allocations.values())


class KernelCase:
    def __init__(self, text: str, architecture: str) -> None:
        self.file = tomllib.loads(text)
        self.launches = LAUNCH.findall(self.file["code"])
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        call_nvrtc("nvrtcCreateProgram", ctypes.byref(program), self.file["kernel"].encode(), b"kernel.cu", 0, None, None)
        for name, _, _ in self.launches:
            call_nvrtc("nvrtcAddNameExpression", program, name.encode())
        options = [f"-arch={architecture}".encode(), f"-I{TOOLKIT}/include".encode()]
        failed = load_library(NVRTC).nvrtcCompileProgram(program, 2, (ctypes.c_char_p * 2)(*options))

        def read_output(kind: str) -> ctypes.Array:
            call_nvrtc(f"nvrtcGet{kind}Size", program, ctypes.byref(size))
            buffer = ctypes.create_string_buffer(size.value)
            call_nvrtc(f"nvrtcGet{kind}", program, buffer)
            return buffer

        if failed:
            raise RuntimeError(read_output("ProgramLog").value.decode())
        self.cubin = read_output("CUBIN")
        self.symbols = {name: ctypes.c_char_p() for name, _, _ in self.launches}
        for name, symbol in self.symbols.items():
            call_nvrtc("nvrtcGetLoweredName", program, name.encode(), ctypes.byref(symbol))

    @functools.cached_property
    def module(self) -> ctypes.c_void_p:
        module = ctypes.c_void_p()
        call_driver("cuModuleLoadData", ctypes.byref(module), self.cubin)
        return module

    def prepare(self, size_overrides: dict, padding: int = 0, offset: int = 0) -> Run:
        """Inputs are random, and all else is NaN. `padding` widens each ld, and `offset` moves each operand."""
        sizes: dict = {}
        for name, text in self.file["sizes"].items():
            sizes[name] = size_overrides.get(name, evaluate(text, sizes)) + (padding if name.startswith("ld") else 0)
        run = Run(sizes, {}, {}, [])
        formula_names = re.findall(r"\w+", self.file["mean"])
        for name, operand in self.file["operands"].items():
            shape = [evaluate(extent, sizes) for extent in operand["shape"]] or [1]
            strides = [evaluate(operand[key], sizes) for key in ("batch_stride", "ld") if key in operand] + [1]
            kind = TYPES[operand["type"]]
            element_count = shape[0] * strides[0] + 2 * GUARD_ELEMENTS
            memory = torch.full([element_count * kind.itemsize], 255, dtype=torch.uint8, device="cuda")
            view = memory.view(kind).as_strided(shape, strides, GUARD_ELEMENTS + (offset if name in formula_names else 0))
            run.allocations[name] = memory
            run.operands[name] = view.uniform_(-1, 1) if "fill" in operand else view
        for name, configuration, arguments in self.launches:
            grid, block, shared = (*evaluate(configuration, sizes), 0)[:3]
            function = ctypes.c_void_p()
            call_driver("cuModuleGetFunction", ctypes.byref(function), self.module, self.symbols[name])
            if shared:
                call_driver("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED, shared)
            values = [to_argument(value) for value in evaluate(arguments, sizes | run.operands)]
            run.launches.append((function, (*to_dim3(grid), *to_dim3(block), shared), values))
        return run
