"""Watches kernel launches at the OpenCL API, from any library, with no preload or rebuild."""

import ctypes
from collections.abc import Callable, Mapping
from ctypes import POINTER, c_int32, c_size_t, c_uint32, c_void_p
from typing import Any

import pyopencl as cl

from blasgate.backends.opencl.defines import defines_of
from blasgate.backends.opencl.dispatch_table import DispatchTables, Hooks
from blasgate.backends.opencl.errors import device_failed
from blasgate.backends.opencl.functions import ENQUEUE_KERNEL, KERNEL_INFO, MARKER
from blasgate.backends.opencl.resources import Scratch
from blasgate.model.device import Device
from blasgate.model.launch import Launch

_KERNEL_INFO = ctypes.PYFUNCTYPE(c_int32, c_void_p, c_uint32, c_size_t, c_void_p, c_void_p)
_FUNCTION_NAME, _PROGRAM = cl.kernel_info.FUNCTION_NAME, cl.kernel_info.PROGRAM
_MARKER = ctypes.CFUNCTYPE(c_int32, c_void_p, c_uint32, c_void_p, c_void_p)
_SIZES = POINTER(c_size_t)
_ENQUEUE = ctypes.CFUNCTYPE(
    c_int32, c_void_p, c_void_p, c_uint32, c_void_p, _SIZES, _SIZES, c_uint32, c_void_p, c_void_p
)


class Tracer:
    """Records the launches on one queue and the scratch that is allocated, within `watching`."""

    def __init__(
        self,
        device: Device,
        queue: cl.CommandQueue,
        wait: Callable[[], None],
        announce: Callable[[bytes], None],
    ) -> None:
        """`announce` gets each kernel's name before the driver does, in case that is fatal."""
        self.queue, self._wait, self._announce = queue, wait, announce
        self.device = device
        self.times_launches = False
        self.waits_after_each = False  # so that a crash comes before the next launch
        self.compiled: set[str] = set()  # every kernel of every program seen
        self._handle = queue.int_ptr
        self._launches: list[Launch] = []
        self._events: list[cl.Event] = []
        self._programs: dict[int, tuple[cl.Program, Mapping[str, int]]] = {}
        scratch = Scratch()
        self.take_scratch = scratch.take
        self.tables = DispatchTables(queue)
        self._driver_enqueue: Callable[..., int] = _ENQUEUE(self.tables.address(ENQUEUE_KERNEL))
        # Called directly, since wrapping a kernel in pyopencl costs more than launching it.
        self._kernel_info = _KERNEL_INFO(self.tables.address(KERNEL_INFO))
        self._name, self._program = ctypes.create_string_buffer(1024), (c_void_p * 1)()
        launches = {ENQUEUE_KERNEL: _ENQUEUE(self._enqueue)}
        self._hooks = self.tables.hooks(scratch.handlers(), typed=launches)

    def watching(self) -> Hooks:
        """The hooks slow every queue of the driver, so they are out while calls are timed."""
        return self._hooks

    def rehearse(self, call: Callable[[], object]) -> list[Launch]:
        """What a call would launch. No kernel runs, so none can do harm."""
        marker, enqueue = _MARKER(self.tables.address(MARKER)), self._driver_enqueue
        self.take()
        self._driver_enqueue = lambda queue, *rest: marker(queue, *rest[-3:])
        try:
            call()
        finally:
            self._driver_enqueue, launches = enqueue, self.take()
        return launches

    def _defines(self, address: int) -> Mapping[str, int]:
        if address not in self._programs:
            try:
                program = cl.Program.from_int_ptr(address)  # held, so its address is not reused
                source = program.get_info(cl.program_info.SOURCE)
                if not source.strip("\0") and "NVIDIA" in self.queue.device.platform.vendor:
                    # Its binaries are text, in whose comments a library may keep its macros.
                    source = b"".join(program.binaries).decode(errors="replace")
                options = program.get_build_info(self.queue.device, cl.program_build_info.OPTIONS)
                self.compiled.update(program.get_info(cl.program_info.KERNEL_NAMES).split(";"))
            except cl.Error:
                return {}  # Intel's runtime forgets a released program, though its kernels live on
            self._programs[address] = program, defines_of(source, options)
        return self._programs[address][1]

    def _enqueue(self, *arguments: Any) -> int:
        queue, kernel, rank, _, global_size, local_size, _, _, their_event = arguments
        if queue != self._handle:
            return int(self._driver_enqueue(*arguments))
        self._kernel_info(kernel, _FUNCTION_NAME, len(self._name), self._name, None)
        name = self._name.value
        self._announce(name)
        our_event = c_void_p()
        event = their_event or ctypes.addressof(our_event)
        status: int = self._driver_enqueue(*arguments[:-1], event)
        if status != 0:
            return status
        made = c_void_p.from_address(event).value or 0
        self._events.append(cl.Event.from_int_ptr(made, retain=bool(their_event)))
        self._kernel_info(kernel, _PROGRAM, ctypes.sizeof(c_void_p), self._program, None)
        sizes = tuple(global_size[:rank]), tuple(local_size[:rank]) if local_size else ()
        self._launches.append(Launch(name.decode(), *sizes, self._defines(self._program[0] or 0)))
        if self.waits_after_each:
            self._wait()
        return status

    def take(self) -> list[Launch]:
        """Waits for the queue, and hands over the launches since the last time."""
        launches, events = self._launches, self._events
        self._launches, self._events = [], []
        self._wait()
        for launch, event in zip(launches, events, strict=True):
            # clFinish says nothing of it. PoCL 7 ends so a kernel whose cached file is damaged.
            if (status := event.command_execution_status) < 0:
                device_failed(f"{launch.kernel} ended with status {status}")
        if not self.times_launches:
            return launches
        return [
            launch._replace(seconds=(event.profile.end - event.profile.start) / 1e9)
            for launch, event in zip(launches, events, strict=True)
        ]
