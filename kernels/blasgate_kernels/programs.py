"""Builds programs from the OpenCL C files, once each, and keeps their kernels."""

import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import ClassVar, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import pyopencl as cl

from blasgate_kernels import hopper
from blasgate_kernels.scalars import conjugated
from blasgate_params import pocl
from blasgate_params.elements import Element
from blasgate_params.identity import canonical_vendor

SOURCES = Path(__file__).with_name("opencl")


@dataclass(frozen=True)
class Program:
    files: tuple[str, ...]
    element: Element
    reals: int  # in one OpenCL vector
    defines: tuple[tuple[str, int | str], ...]
    # The family or shape class that the defines come from. Equal rows share one build.
    key: str = field(default="", compare=False)

    @property
    def header(self) -> str:
        element = self.element
        defines = {
            "HALF": int(element.size == 2),
            "DOUBLE": int(element.real_size == 8),
            "WIDEN": int(element.size == 4 and element.real_size == 8),
            "COMPLEX": int(element.parts == 2),
            "REALS": self.reals,
            "HALF_REALS": self.reals // 2,
            **dict(self.defines),
        }
        return "".join(f"#define {name} {value}\n" for name, value in defines.items())

    def source(self) -> str:
        return self.header + "".join(map(_read, ("numbers", "scalars", "views", *self.files)))


@cache
def _read(name: str) -> str:
    return (SOURCES / f"{name}.cl").read_text(encoding="utf-8")


class GivenScalar(NamedTuple):
    """A launch's value that each call supplies."""

    position: int  # among the values
    place: int  # among the call's scalars
    conjugated: bool
    suffix: bytes


class PlannedLaunch(NamedTuple):
    program: Program
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    slots: tuple[int, ...]  # the buffers, which are the first arguments
    values: tuple[bytes, ...]
    given: tuple[GivenScalar, ...]
    changing: tuple[tuple[int, int], ...]  # each slot that has a buffer, after its position

    def values_with(self, scalars: Sequence[bytes]) -> list[bytes]:
        values = list(self.values)
        for position, place, is_conjugated, suffix in self.given:
            bits = conjugated(scalars[place]) if is_conjugated else scalars[place]
            values[position] = bits + suffix
        return values


def build(queue: cl.CommandQueue, source: str) -> cl.Program:
    """Builds a program without pyopencl's cache.

    Drivers have caches of their own, and a program from a binary has no source to inspect.
    """
    program = cl.Program(queue.context, source)
    options = ["-w", *pocl.build_options(queue.device)]
    if queue.device.platform.vendor.startswith("Mesa"):
        options.append("-DMESA")
    # In spite of -w, PoCL 7 remarks on a loop that it leaves rolled, which no caller can mend.
    with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
        program.build(options, [queue.device], cache_dir=False)  # type: ignore[arg-type]
    return program


class BuiltKernel(NamedTuple):
    kernel: cl.Kernel
    largest_group: int


class _Programs:
    """The programs of one context and device, for as long as any `Blas` uses those."""

    _in_use: ClassVar["WeakValueDictionary[tuple[int, int], _Programs]"] = WeakValueDictionary()
    _lock = threading.Lock()

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self._built: dict[Program, cl.Program] = {}

    @classmethod
    def of(cls, queue: cl.CommandQueue) -> "_Programs":
        with cls._lock:
            return cls._in_use.setdefault((queue.context.int_ptr, queue.device.int_ptr), cls(queue))

    def get(self, program: Program) -> cl.Program:
        if program not in self._built:
            with self._lock:
                if program not in self._built:
                    self._built[program] = self._build(program)
        return self._built[program]

    def _build(self, program: Program) -> cl.Program:
        pool_bytes = dict(program.defines).get("POOL_BYTES")
        if pool_bytes is None:
            return build(self._queue, program.source())
        try:
            plain = build(self._queue, program.source())
            return hopper.rebuilt(self._queue, plain, int(pool_bytes), program.header)
        except cl.Error as error:
            raise hopper.NotBuilt(str(error)) from error


class Kernels:
    """The kernels of one `Blas`. They hold their arguments, so only programs can be shared."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self._programs = _Programs.of(queue)
        self._kernels: dict[tuple[Program, str], BuiltKernel] = {}

    def get(self, launch: PlannedLaunch) -> BuiltKernel:
        program = launch.program
        if built := self._kernels.get((program, launch.kernel)):
            return built
        kernel = cl.Kernel(self._programs.get(program), launch.kernel)
        # Without declared types, pyopencl takes a hundred times longer over each value.
        raw = [np.dtype(f"V{len(value)}") for value in launch.values]
        kernel.set_scalar_arg_dtypes([None] * len(launch.slots) + raw)
        built = BuiltKernel(kernel, self._largest_group(kernel))
        self._kernels[program, launch.kernel] = built
        return built

    def _largest_group(self, kernel: cl.Kernel) -> int:
        device = self._queue.device
        # NVIDIA's driver reports 256, and llvmpipe 32, for kernels that they launch with more.
        is_nvidia = canonical_vendor(device.platform.vendor) == "NVIDIA"
        if is_nvidia or device.name.startswith("llvmpipe"):
            return device.max_work_group_size
        size: int = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
        return size
