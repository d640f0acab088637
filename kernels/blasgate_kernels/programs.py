"""Builds programs from the OpenCL C files, once each, and keeps their kernels."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyopencl as cl

from blasgate_kernels.elements import Element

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


class Kernel:
    """An OpenCL kernel, and the launch whose values its arguments hold at present."""

    __slots__ = ("handle", "values")

    def __init__(self, handle: cl.Kernel) -> None:
        self.handle = handle
        self.values: Sequence[bytes] = ()


class Kernels:
    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self._programs: dict[Program, cl.Program] = {}
        self._kernels: dict[tuple[Program, str], Kernel] = {}

    def get(self, program: Program, name: str) -> Kernel:
        if kernel := self._kernels.get((program, name)):
            return kernel
        if program not in self._programs:
            unbuilt = cl.Program(self._queue.context, program.source())
            # Drivers cache builds themselves, and a program built from source can show it.
            self._programs[program] = unbuilt.build(["-w"], [self._queue.device], cache_dir=False)
        kernel = self._kernels[program, name] = Kernel(cl.Kernel(self._programs[program], name))
        return kernel
