"""Frozen kernels that show how fast the machine is now, and what it can do at best."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pyopencl as cl

from blasgate.backends.probes import Launcher, Probe, streamed_bytes
from blasgate.model.device import Device, DeviceKind

_SOURCE = Path(__file__).with_name("calibration.cl")
_CHAINS, _SIDE = 12, 384  # as in the source
_HOST_LAUNCHES = 16


class Calibration:
    def __init__(
        self, device: Device, queue: cl.CommandQueue, build: Callable[[str], cl.Program]
    ) -> None:
        self._device, self._queue, self._build_source = device, queue, build
        self._on_cpu = device.kind is DeviceKind.CPU
        self._group = 1 if self._on_cpu else min(256, device.limits.work_group)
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
        return self._build_source(header + _SOURCE.read_text(encoding="utf-8"))

    def _enqueuer(
        self, name: str, groups: int, count: int, *data: cl.Buffer, double: bool = False
    ) -> Callable[[], object]:
        kernel = cl.Kernel(self._program(double), name)
        kernel.set_args(self._out, np.int32(count), *data)
        self._held += data
        sizes = (groups * self._group,), (self._group,)
        return lambda: cl.enqueue_nd_range_kernel(self._queue, kernel, *sizes)

    def _product(self) -> Launcher:
        """Half of its time is pure arithmetic, with which it follows libraries' products best."""
        a, b, panels, c = (self._zeros(4 * _SIDE**2) for _ in range(4))
        for factor in (a, b):
            cl.enqueue_copy(self._queue, factor, np.sin(np.arange(_SIDE**2, dtype=np.float32)))
        steps = (
            self._enqueuer("pack", 6, 0, b, panels),
            self._enqueuer("multiply", 48, 0, a, panels, c),
            self._enqueuer("compute", 64, 4096),
        )
        return Launcher(lambda: [step() for step in steps])

    def _stream(self, size: int) -> Launcher:
        if not self._on_cpu and 8 * size <= self._device.memory_bytes:
            size *= 4
        group_bytes, vector_bytes = (1 << 20, 64) if self._on_cpu else (64 << 10, 16)
        vectors = group_bytes // (self._group * vector_bytes)
        enqueue = self._enqueuer("stream", size // group_bytes, vectors, self._zeros(size))
        return Launcher(enqueue, size)

    def _arithmetic(self, *, double: bool) -> Launcher:
        groups, rounds = 32 * self._queue.device.max_compute_units, 8192 if self._on_cpu else 1024
        operations = 2 * _CHAINS * self._lanes(double) * rounds * groups * self._group
        return Launcher(self._enqueuer("compute", groups, rounds, double=double), operations)

    def _launcher(self, probe: Probe) -> Launcher:
        match probe:
            case Probe.LAUNCH:
                return Launcher(self._enqueuer("launch", 1, 0))
            case Probe.HOST:
                launch = self._enqueuer("launch", 1, 0)
                return Launcher(lambda: [launch() for _ in range(_HOST_LAUNCHES)])
            case Probe.CACHE | Probe.MEMORY | Probe.FLUSH:
                return self._stream(streamed_bytes(probe, self._device))
            case Probe.COMPUTE | Probe.DOUBLE:
                return self._arithmetic(double=probe is Probe.DOUBLE)
            case Probe.PRODUCT:
                return self._product()
