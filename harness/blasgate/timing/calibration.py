"""Frozen kernels that show how fast the machine is now, and what it can do at best."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import pyopencl as cl

from blasgate.devices.info import Device
from blasgate.running.station import Station
from blasgate_golden.case import Case
from blasgate_golden.storage import work
from blasgate_kernels.programs import build

Yardstick = Literal["launch", "cache", "memory", "compute", "product"]

_SOURCE = Path(__file__).with_name("calibration.cl")
_CHAINS, _SIDE = 12, 384
_RUN_BYTES = {True: 1 << 20, False: 64 << 10}  # what one group streams, on a CPU and elsewhere


def is_large(case: Case, device: Device) -> bool:
    """Whether its inputs would flatter it by staying in the cache between calls."""
    return work(case)[1] >= min(device.cache_bytes, 64 << 20) // 8


def is_mixed(case: Case, device: Device) -> bool:
    """Whether both memory and arithmetic bound it, so that no one calibration kernel follows it."""
    flops, traffic = work(case)
    return case.routine.level == 3 and is_large(case, device) and flops < 100 * traffic


def kind_for(case: Case, device: Device) -> Yardstick:
    """The calibration kernel that has the same bottleneck as this case."""
    flops, traffic = work(case)
    if max(flops / 16, traffic) < (256 << 10 if device.kind == "cpu" else 8 << 20):
        return "launch"
    if case.routine.level == 3:
        return "product" if device.kind == "cpu" else "compute"
    return "memory" if is_large(case, device) else "cache"


class Calibration:
    def __init__(self, station: Station) -> None:
        self._station, self._queue = station, station.plain_queue
        self._on_cpu = station.device.kind == "cpu"
        self._group = 1 if self._on_cpu else min(256, station.device.limits.work_group)
        self._out = self._zeros(1024)
        self._held: list[cl.Buffer] = []  # kernels do not keep their arguments alive
        self.launcher = cache(self._launcher)
        self._program = cache(self._build)

    def _zeros(self, size: int) -> cl.Buffer:
        buffer = cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE, size)
        cl.enqueue_fill_buffer(self._queue, buffer, np.zeros(16, np.float32), 0, size)
        return buffer

    def _lanes(self, double: bool) -> int:
        device = self._queue.device
        native = device.native_vector_width_double if double else device.native_vector_width_float
        return int(native) if self._on_cpu else 1

    def _build(self, double: bool) -> cl.Program:
        lanes = self._lanes(double)
        defines = {
            "DOUBLE": int(double),
            "LOAD": "float16" if self._on_cpu else "float4",
            "NUMBER": f"{'double' if double else 'float'}{lanes if lanes > 1 else ''}",
            "ANY": "any" if lanes > 1 else "",
        }
        header = "".join(f"#define {name} {value}\n" for name, value in defines.items())
        return build(self._queue, header + _SOURCE.read_text(encoding="utf-8"))

    @property
    def _flush_bytes(self) -> int:
        device = self._station.device
        size = min(max(2 * device.cache_bytes, 32 << 20), 256 << 20, device.memory_bytes // 2)
        return size >> 20 << 20

    def _enqueuer(
        self, name: str, groups: int, count: int, *data: cl.Buffer, double: bool = False
    ) -> Callable[[], object]:
        kernel = cl.Kernel(self._program(double), name)
        kernel.set_args(self._out, np.int32(count), *data)
        self._held += data
        sizes = (groups * self._group,), (self._group,)
        return lambda: cl.enqueue_nd_range_kernel(self._queue, kernel, *sizes)

    def _product(self) -> Callable[[], object]:
        """Half of its time is pure arithmetic, with which it follows libraries' products best."""
        a, b, panels, c = (self._zeros(4 * _SIDE**2) for _ in range(4))
        for each in (a, b):
            cl.enqueue_copy(self._queue, each, np.sin(np.arange(_SIDE**2, dtype=np.float32)))
        steps = (
            self._enqueuer("pack", 6, 0, b, panels),
            self._enqueuer("multiply", 48, 0, a, panels, c),
            self._enqueuer("compute", 64, 4096),
        )
        return lambda: [step() for step in steps]

    def _launcher(self, kind: str) -> tuple[Callable[[], object], int]:
        """A function that enqueues this kernel, and the bytes or operations that it does."""
        if kind == "launch":
            return self._enqueuer("launch", 1, 0), 0
        if kind == "product":
            return self._product(), 0
        if kind == "handover":
            shared = self._zeros(1 << 20)
            write, read = (self._enqueuer("hand_over", *job, shared) for job in ((16, 1), (8, 0)))
            return lambda: (write(), read()), 0
        if kind in ("flush", "memory", "cache"):
            size = {"memory": 16 << 20, "cache": 2 << 20}.get(kind) or self._flush_bytes
            size *= 1 if self._on_cpu or 8 * size > self._station.device.memory_bytes else 4
            run = _RUN_BYTES[self._on_cpu]
            vectors = run // (self._group * (64 if self._on_cpu else 16))
            return self._enqueuer("stream", size // run, vectors, self._zeros(size)), size
        double, groups = kind == "double", 32 * self._queue.device.max_compute_units
        rounds = 8192 if self._on_cpu else 1024
        operations = 2 * _CHAINS * self._lanes(double) * rounds * groups * self._group
        return self._enqueuer("compute", groups, rounds, double=double), operations
