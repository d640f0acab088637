"""Puts functions of ours in place of a driver's own.

An OpenCL handle's first word points at its driver's dispatch table (cl_icd.h). Mesa and Intel
validate a handle by that pointer, so the table is changed where it lies. Under cl_khr_icd 2.0,
newer loaders use a table of their own at the second word. A process can have both sorts of loader,
so both tables are changed.
"""

import ctypes
import mmap
import threading
from collections.abc import Callable, Mapping
from ctypes import c_size_t, c_void_p
from typing import Any, NamedTuple

import pyopencl as cl

from blasgate.errors import BlasgateError

_ICD2_TAG = 0x4F50454E434C3331  # in the first slot of a driver's table (cl_ext.h)
_TABLE_LENGTHS = {1: 123, 2: 137, 3: 149}  # by OpenCL's major version

# It gets the driver's function and the call's arguments. All of those pass as machine words.
Handler = Callable[[Callable[..., int], tuple[int, ...]], int]


class Function(NamedTuple):
    """A function of the OpenCL API."""

    slot: int
    arguments: int


def _make_writable(address: int) -> None:
    """A table of pointers is among a library's data, so no code shares its page."""
    page = c_void_p(address - address % mmap.PAGESIZE)
    if ctypes.CDLL(None).mprotect(page, c_size_t(mmap.PAGESIZE), mmap.PROT_READ | mmap.PROT_WRITE):
        raise BlasgateError("launches cannot be observed: the driver's dispatch table is sealed")


class Hooks:
    """Within `with`, these callbacks stand in for the driver's functions, in every thread."""

    def __init__(self, tables: list[Any], callbacks: Mapping[int, Any]) -> None:
        self._callbacks = callbacks  # they must outlive their use
        self._changes = [
            (table, slot, ctypes.cast(callback, c_void_p).value, table[slot])
            for table in tables
            for slot, callback in callbacks.items()
        ]

    def __enter__(self) -> None:
        for table, slot, ours, _ in self._changes:
            table[slot] = ours

    def __exit__(self, *exception: object) -> None:
        for table, slot, _, original in self._changes:
            table[slot] = original


class DispatchTables:
    """It must be made, and make its hooks, while no others are in place."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        major_version = int(queue.device.platform.version.split()[1].partition(".")[0])
        table_type = c_void_p * _TABLE_LENGTHS[min(major_version, 3)]
        words = (c_size_t * 2).from_address(queue.int_ptr)
        self._tables = [table_type.from_address(words[0])]
        if self._tables[0][0] == _ICD2_TAG and words[1]:
            self._tables.append(table_type.from_address(words[1]))
        for table in self._tables:
            _make_writable(ctypes.addressof(table))
            _make_writable(ctypes.addressof(table) + ctypes.sizeof(table) - 1)
        self._in_handler = threading.local()

    def address(self, function: Function) -> int:
        """Of the driver's function, or 0 if it has none."""
        table = self._tables[-1]
        return (table[function.slot] or 0) if function.slot < len(table) else 0

    def _callback(self, function: Function, handler: Handler) -> Any:
        signature = ctypes.CFUNCTYPE(c_size_t, *[c_size_t] * function.arguments)
        driver = signature(self.address(function))

        def callback(*arguments: int) -> int:
            own = vars(self._in_handler)
            if own:  # a handler's own use of OpenCL
                return int(driver(*arguments))
            own["busy"] = True
            try:
                return handler(driver, arguments)
            finally:
                own.clear()

        return signature(callback)

    def hooks(
        self, handlers: Mapping[Function, Handler], typed: Mapping[Function, Any] | None = None
    ) -> Hooks:
        """`typed` has ready callbacks, with signatures of their own."""
        callbacks = {
            function.slot: self._callback(function, handler)
            for function, handler in handlers.items()
            if self.address(function)
        }
        callbacks |= {function.slot: callback for function, callback in (typed or {}).items()}
        return Hooks(self._tables, callbacks)
