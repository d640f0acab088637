"""Watches kernel launches at the OpenCL API, from any library, with no preload or rebuild.

An OpenCL handle's first word points at its driver's dispatch table (cl_icd.h). One queue gets a
copy of that table in which clEnqueueNDRangeKernel is ours.
"""

import ctypes
import re
from collections.abc import Mapping
from ctypes import POINTER, c_int32, c_size_t, c_uint32, c_void_p
from typing import Any, NamedTuple

import pyopencl as cl

_TABLE_ENTRIES, _ENQUEUE_SLOT = 149, 59
_SIZES = POINTER(c_size_t)
_ENQUEUE = ctypes.CFUNCTYPE(
    c_int32, c_void_p, c_void_p, c_uint32, c_void_p, _SIZES, _SIZES, c_uint32, c_void_p, c_void_p
)
# Libraries put their parameters in unindented lines; fallbacks within #ifndef are indented.
_DEFINE = re.compile(r"^#define (\w+) (\d+)$", re.MULTILINE)


class Launch(NamedTuple):
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    defines: Mapping[str, int]  # of the program that it came from
    event: cl.Event | None

    @property
    def seconds(self) -> float:
        return (self.event.profile.end - self.event.profile.start) / 1e9 if self.event else 0.0


class Tracer:
    def __init__(self, context: cl.Context) -> None:
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self.queue = cl.CommandQueue(context, properties=profiling)
        self.launches: list[Launch] = []
        self.keep_events = False
        self.compiled: set[str] = set()  # every kernel of every program seen
        self._programs: dict[int, tuple[cl.Program, Mapping[str, int]]] = {}

        first_word = c_void_p.from_address(self.queue.int_ptr)
        table_type = c_void_p * _TABLE_ENTRIES
        self._table = table_type.from_buffer_copy(table_type.from_address(first_word.value or 0))
        self._driver = _ENQUEUE(self._table[_ENQUEUE_SLOT])
        self._hook = _ENQUEUE(self._enqueue)
        self._table[_ENQUEUE_SLOT] = ctypes.cast(self._hook, c_void_p)
        first_word.value = ctypes.addressof(self._table)

    def _defines(self, program: cl.Program) -> Mapping[str, int]:
        # Holding on to the program keeps its address from being reused.
        if program.int_ptr not in self._programs:
            found = _DEFINE.findall(program.get_info(cl.program_info.SOURCE))
            self._programs[program.int_ptr] = program, {n: int(v) for n, v in reversed(found)}
            self.compiled.update(program.get_info(cl.program_info.KERNEL_NAMES).split(";"))
        return self._programs[program.int_ptr][1]

    def _enqueue(self, *arguments: Any) -> int:
        _, handle, rank, _, global_size, local_size, _, _, their_event = arguments
        our_event = c_void_p()
        target = their_event or (ctypes.addressof(our_event) if self.keep_events else None)
        status: int = self._driver(*arguments[:-1], target)
        if status == 0:
            event = None
            if self.keep_events and target:
                made = c_void_p.from_address(target).value or 0
                event = cl.Event.from_int_ptr(made, retain=bool(their_event))
            kernel = cl.Kernel.from_int_ptr(handle)
            sizes = tuple(global_size[:rank]), tuple(local_size[:rank]) if local_size else ()
            self.launches.append(
                Launch(kernel.function_name, *sizes, self._defines(kernel.program), event)
            )
        return status

    def take(self) -> list[Launch]:
        """Waits for the queue, and hands over the launches since the last time."""
        launches, self.launches = self.launches, []
        self.queue.finish()
        return launches
