"""Watches kernel launches at the OpenCL API, from any library, with no preload or rebuild.

An OpenCL handle's first word points at its driver's dispatch table (cl_icd.h). One queue gets a
copy of that table in which clEnqueueNDRangeKernel is ours. Under cl_khr_icd 2.0, newer loaders use
a table of their own at the second word. A process can have both data_kinds, so both get a copy.
"""

import ctypes
import re
from collections.abc import Mapping
from ctypes import POINTER, c_int32, c_size_t, c_uint32, c_void_p
from typing import Any, NamedTuple

import pyopencl as cl

_TABLE_ENTRIES, _KERNEL_INFO_SLOT, _ENQUEUE_SLOT = 149, 39, 59
_TABLE = c_void_p * _TABLE_ENTRIES
_ICD2_TAG = 0x4F50454E434C3331  # in the first slot of a driver's table (cl_ext.h)
_KERNEL_INFO = ctypes.PYFUNCTYPE(c_int32, c_void_p, c_uint32, c_size_t, c_void_p, c_void_p)
_FUNCTION_NAME, _PROGRAM = cl.kernel_info.FUNCTION_NAME, cl.kernel_info.PROGRAM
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


def _private_tables(handle: int) -> list[ctypes.Array[c_void_p]]:
    """Points a handle at copies of its dispatch tables, which must live as long as it does."""
    words = (c_size_t * 2).from_address(handle)
    count = 2 if _TABLE.from_address(words[0])[0] == _ICD2_TAG and words[1] else 1
    tables = [_TABLE.from_buffer_copy(_TABLE.from_address(word)) for word in words[:count]]
    words[:count] = [ctypes.addressof(table) for table in tables]
    return tables


class Tracer:
    def __init__(self, context: cl.Context) -> None:
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self.queue = cl.CommandQueue(context, properties=profiling)
        self.launches: list[Launch] = []
        self.keep_events = False
        self.compiled: set[str] = set()  # every kernel of every program seen
        self._programs: dict[int, tuple[cl.Program, Mapping[str, int]]] = {}

        self._tables = _private_tables(self.queue.int_ptr)
        self._driver = _ENQUEUE(self._tables[-1][_ENQUEUE_SLOT] or 0)
        # Called directly, since wrapping a kernel in pyopencl costs more than launching it.
        self._kernel_info = _KERNEL_INFO(self._tables[-1][_KERNEL_INFO_SLOT] or 0)
        self._name, self._program = ctypes.create_string_buffer(1024), (c_void_p * 1)()
        self._hook = _ENQUEUE(self._enqueue)
        for table in self._tables:
            table[_ENQUEUE_SLOT] = ctypes.cast(self._hook, c_void_p)

    def _defines(self, address: int) -> Mapping[str, int]:
        if address not in self._programs:
            try:
                program = cl.Program.from_int_ptr(address)  # held, so its address is not reused
            except cl.LogicError:
                return {}  # Intel's runtime forgets a released program, though its kernels live on
            found = _DEFINE.findall(program.get_info(cl.program_info.SOURCE))
            self._programs[address] = program, {name: int(value) for name, value in found[::-1]}
            self.compiled.update(program.get_info(cl.program_info.KERNEL_NAMES).split(";"))
        return self._programs[address][1]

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
            self._kernel_info(handle, _FUNCTION_NAME, len(self._name), self._name, None)
            self._kernel_info(handle, _PROGRAM, ctypes.sizeof(c_void_p), self._program, None)
            sizes = tuple(global_size[:rank]), tuple(local_size[:rank]) if local_size else ()
            defines = self._defines(self._program[0] or 0)
            self.launches.append(Launch(self._name.value.decode(), *sizes, defines, event))
        return status

    def take(self) -> list[Launch]:
        """Waits for the queue, and hands over the launches since the last time."""
        launches, self.launches = self.launches, []
        self.queue.finish()
        return launches
