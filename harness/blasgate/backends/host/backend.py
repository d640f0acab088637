"""The processor at work in a worker. It has what the OpenCL backend has, with no queue."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np

from blasgate.backends.fences import FencedMemory, Region, fenced
from blasgate.backends.host import heap, turns
from blasgate.backends.host.calibration import HostCalibration
from blasgate.model.device import Device
from blasgate.model.launch import Launch
from blasgate_golden.precisions import Array


class HostTracer:
    """A host library's kernels are plain functions, so there are no launches to see."""

    queue = None
    times_launches = waits_after_each = False

    def __init__(self, device: Device) -> None:
        self.device = device
        self.compiled: set[str] = set()

    def watching(self) -> AbstractContextManager[None]:
        return nullcontext()

    def take(self) -> list[Launch]:
        return []

    def rehearse(self, call: Callable[[], object]) -> list[Launch]:
        return []

    def take_scratch(self) -> int:
        return 0


class HostBackend:
    queue = timing_queue = None

    def __init__(self, device: Device) -> None:
        self.device, self.tracer = device, HostTracer(device)
        self.memory = FencedMemory(lambda array: array)
        # Only now, since numpy's OpenBLAS computes the goldens and has to keep its own kernels.
        os.environ.update(device.variables)

    def on_new_queue(self) -> "HostBackend":
        return HostBackend(self.device)

    def finish(self, regions: Iterable[Region] = ()) -> list[Launch]:
        return []

    def finish_timed(self) -> None:
        """A call has ended when it returns."""

    @cached_property
    def calibration(self) -> HostCalibration:
        return HostCalibration(self.device)

    def in_lockstep(
        self, threads: Sequence[Any]
    ) -> tuple[AbstractContextManager[None], Callable[[], None]]:
        """`threads` has each one's backend."""
        return turns.in_lockstep([backend.memory for backend in threads])

    @contextmanager
    def counting(self, calls: int) -> Iterator[Callable[[], dict[str, int]]]:
        """Gives a function that tells what the calls within it have taken and not given back."""
        before = heap.bytes_in_use()

        def kept() -> dict[str, int]:
            growth = heap.bytes_in_use() - before
            return {"heap byte": growth} if growth >= calls * heap.SMALLEST_BLOCK else {}

        yield kept

    def allocate(self, size: int) -> Array:
        return fenced(size)[:size]

    def upload(self, buffer: Array, image: Array, offset: int = 0) -> None:
        buffer[offset : offset + image.nbytes] = image.reshape(-1).view(np.uint8)

    def download(self, buffer: Array, image: Array) -> None:
        image.view(np.uint8)[:] = buffer[: image.nbytes]
