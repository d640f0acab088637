"""One OpenCL device at work in a worker."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pyopencl as cl

from blasgate.backends.fences import FencedMemory, Region
from blasgate.backends.opencl.calibration import Calibration
from blasgate.backends.opencl.devices import opencl_devices
from blasgate.backends.opencl.environment import PROOF_KERNEL
from blasgate.backends.opencl.errors import device_failed
from blasgate.backends.opencl.memory import DeviceMemory, host_memory
from blasgate.backends.opencl.resources import References
from blasgate.backends.opencl.scheduling import in_lockstep
from blasgate.backends.opencl.tracer import Tracer
from blasgate.model.device import Device, DeviceKind
from blasgate.model.launch import Launch
from blasgate_golden.precisions import Array
from blasgate_params import pocl

_PROOF = "kernel void proof(global int* x) { x[get_global_id(0)] += get_global_id(0); }"
_SHORTEST_NAP, _LONGEST_NAP = 20e-6, 2e-3


class Backend:
    def __init__(
        self, device: Device, announce: Callable[[bytes], None], context: cl.Context | None = None
    ) -> None:
        self.device, self._announce = device, announce
        handle = opencl_devices()[device.position]
        self._context = context or cl.Context([handle])
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self.queue = cl.CommandQueue(self._context, properties=profiling)
        self.tracer = Tracer(device, self.queue, self._wait, announce)

    @cached_property
    def timing_queue(self) -> cl.CommandQueue:
        """Neither watched nor profiled."""
        return cl.CommandQueue(self._context)

    @cached_property
    def unordered_queue(self) -> cl.CommandQueue:
        unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        return cl.CommandQueue(self._context, properties=unordered)

    def in_new_context(self) -> "Backend":
        return Backend(self.device, self._announce)

    def on_new_queue(self) -> "Backend":
        return Backend(self.device, self._announce, self._context)

    def build(self, source: str) -> cl.Program:
        program = cl.Program(self._context, source)
        program.build(["-w", *pocl.build_options(self.queue.device)])
        return program

    def _sleep_until_done(self) -> None:
        """NVIDIA's clFinish spins, and a GPU that several workers share keeps each waiting long."""
        marker = cl.enqueue_marker(self.queue)
        self.queue.flush()
        started = time.perf_counter()
        while (status := marker.command_execution_status) > cl.command_execution_status.COMPLETE:
            waited = time.perf_counter() - started
            time.sleep(min(max(waited / 4, _SHORTEST_NAP), _LONGEST_NAP))
        if status < 0:
            device_failed(f"status {status}")

    def _wait(self) -> None:
        try:
            if self.device.kind is DeviceKind.GPU:
                self._sleep_until_done()
            self.queue.finish()
        except cl.Error as error:
            device_failed(error)

    def finish_other(self, queue: cl.CommandQueue) -> None:
        """Waits for one of the queues that are not watched."""
        try:
            queue.finish()
        except cl.Error as error:
            device_failed(error)

    @cached_property
    def finish_timed(self) -> Callable[[], None]:
        return self.timing_queue.finish

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration(self.device, self.timing_queue, self.build)

    def in_lockstep(
        self, threads: Sequence[object]
    ) -> tuple[AbstractContextManager[None], Callable[[], None]]:
        return in_lockstep(self.tracer.tables, len(threads))

    @cached_property
    def _references(self) -> tuple[References, AbstractContextManager[None]]:
        references = References()
        return references, self.tracer.tables.hooks(references.handlers())

    @contextmanager
    def counting(self, calls: int) -> Iterator[Callable[[], dict[str, int]]]:
        """Gives a function that tells what the calls within it have taken and not given back."""
        references, hooks = self._references
        references.balance.clear()
        with hooks:
            yield lambda: dict(+references.balance)

    def finish(self, regions: Iterable[Region] = ()) -> list[Launch]:
        """Waits for all that is enqueued, updates the regions' images, and gives the launches."""
        try:
            for region in regions:
                region.fetch()
        except cl.Error as error:
            device_failed(error)
        return self.tracer.take()

    @cached_property
    def _proof(self) -> cl.Kernel:
        return cl.Kernel(self.build(_PROOF), PROOF_KERNEL)

    def _run_proof(self, memory: FencedMemory | DeviceMemory) -> tuple[bool, list[Launch]]:
        """Whether a tiny kernel gives the right result in this memory, and what was observed."""
        region = memory.region(0, np.dtype(np.int32), 4, "end")
        region.image[:] = 7
        buffer = region.publish()
        self._proof.set_arg(0, buffer)
        with self.tracer.watching():
            cl.enqueue_nd_range_kernel(self.queue, self._proof, (4,), (1,))
        launches = self.finish([region])
        return list(region.image[region.start :][:4]) == [7, 8, 9, 10], launches

    def why_unusable(self) -> str:
        is_right, launches = self._run_proof(DeviceMemory(self.queue))
        if not is_right:
            return "a tiny kernel gave a wrong result"
        if [launch.kernel for launch in launches] != [PROOF_KERNEL]:
            return "launches cannot be observed through this OpenCL loader"
        return ""

    @cached_property
    def memory(self) -> FencedMemory | DeviceMemory:
        """The guarded memory that shows the most on this device."""
        host = host_memory(self.queue)
        if self.device.kind is DeviceKind.CPU and self._run_proof(host)[0]:
            return host
        # A simulator sees every access outside a buffer, which guards would only hide from it.
        return DeviceMemory(self.queue, guards=self.device.kind is not DeviceKind.SIMULATOR)

    def allocate(self, size: int) -> cl.Buffer:
        """A buffer of this many bytes, without guards."""
        return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)

    def upload(self, buffer: Any, image: Array, offset: int = 0) -> None:
        cl.enqueue_copy(self.timing_queue, buffer, image, dst_offset=offset)

    def download(self, buffer: Any, image: Array) -> None:
        cl.enqueue_copy(self.timing_queue, image, buffer)
