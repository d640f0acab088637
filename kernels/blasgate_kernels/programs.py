"""Builds programs from the OpenCL C files, once each, and keeps their kernels."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from blasgate_params import pocl
from blasgate_params.elements import Element

SOURCES = Path(__file__).with_name("opencl")


class Program(NamedTuple):
    files: tuple[str, ...]
    element: Element
    reals: int  # in one OpenCL vector
    defines: tuple[tuple[str, int | str], ...]

    def source(self) -> str:
        element = self.element
        defines = {
            "HALF": int(element.size == 2),
            "DOUBLE": int(element.real_size == 8),
            "WIDEN": int(element.size == 4 and element.real_size == 8),
            "COMPLEX": element.parts - 1,
            "REALS": self.reals,
            "HALF_REALS": self.reals // 2,
            **dict(self.defines),
        }
        header = "".join(f"#define {name} {value}\n" for name, value in defines.items())
        return header + "".join(map(_read, ("numbers", "views", *self.files)))


@cache
def _read(name: str) -> str:
    return (SOURCES / f"{name}.cl").read_text(encoding="utf-8")


class Launch(NamedTuple):
    program: Program
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    slots: tuple[int, ...]  # the buffers, which are the first arguments
    values: tuple[bytes, ...]


def build(queue: cl.CommandQueue, source: str) -> cl.Program:
    """Past pyopencl's cache: drivers have their own, and a program from a binary has no source."""
    program = cl.Program(queue.context, source)
    options = ["-w", *pocl.build_options(queue.device)]
    program.build(options, [queue.device], cache_dir=False)  # type: ignore[arg-type]
    return program


class Kernels:
    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self._programs: dict[Program, cl.Program] = {}
        self._kernels: dict[tuple[Program, str], cl.Kernel] = {}

    def get(self, launch: Launch) -> cl.Kernel:
        program, name = key = launch[:2]
        if kernel := self._kernels.get(key):
            return kernel
        if program not in self._programs:
            self._programs[program] = build(self._queue, program.source())
        kernel = self._kernels[key] = cl.Kernel(self._programs[program], name)
        # Without declared types, pyopencl takes a hundred times longer over each value.
        raw = [np.dtype(f"V{len(value)}") for value in launch.values]
        kernel.set_scalar_arg_dtypes([None] * len(launch.slots) + raw)
        return kernel
