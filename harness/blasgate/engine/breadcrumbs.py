"""What a worker is doing, in memory that its parent can still read after a crash.

A message for each case would cost a tenth of a run.
"""

import ctypes
import math
import mmap
import os
import time

from blasgate_golden.routine import DataKind

SMALL_CALL_SECONDS = 2
_DATA_KINDS = (None, *DataKind)
_NAME_BYTES, _FAULT_BYTES = 4000, 256


class _Page(ctypes.Structure):
    _fields_ = (
        ("position", ctypes.c_int64),
        ("deadline", ctypes.c_double),
        ("data", ctypes.c_int32),
        ("used", ctypes.c_int32),
        ("fault", ctypes.c_char * _FAULT_BYTES),
    )


_NAMES_START = ctypes.sizeof(_Page)


class Breadcrumbs:
    def __init__(self, descriptor: int) -> None:
        size = _NAMES_START + _NAME_BYTES
        if os.fstat(descriptor).st_size < size:
            os.pwrite(descriptor, bytes(size), 0)  # a full disk is an error here, and not a SIGBUS
        self._memory = mmap.mmap(descriptor, size)
        self._page = _Page.from_buffer(self._memory)

    def start_case(self, position: int) -> None:
        self._page.position = position
        self.start_call(None)

    def start_call(self, data: DataKind | None) -> None:
        self._page.data, self._page.used = _DATA_KINDS.index(data), 0

    def expect_return(self, *, is_soon: bool) -> None:
        """A small call that builds nothing has a limit of CPU time, and not of the clock's."""
        self._page.deadline = time.thread_time() + SMALL_CALL_SECONDS if is_soon else 0

    @property
    def deadline(self) -> float:
        return float(self._page.deadline) or math.inf

    def launching(self, kernel: bytes) -> None:
        """Notes a kernel's name. When there is no more room, the earlier names go."""
        line, used = kernel + b"\n", self._page.used
        if used + len(line) > _NAME_BYTES:
            used = 0
        self._memory[_NAMES_START + used : _NAMES_START + used + len(line)] = line
        self._page.used = used + len(line)

    def faulting(self, description: str) -> None:
        """Notes which access is about to end the process."""
        self._page.fault = description.encode()[:_FAULT_BYTES]

    @property
    def fault(self) -> str:
        return bytes(self._page.fault).decode(errors="replace")

    @property
    def position(self) -> int:
        """The index of the case within its job."""
        return int(self._page.position)

    @property
    def data(self) -> DataKind | None:
        index: int = self._page.data
        return _DATA_KINDS[index] if 0 <= index < len(_DATA_KINDS) else None

    @property
    def kernels(self) -> tuple[str, ...]:
        names = self._memory[_NAMES_START : _NAMES_START + self._page.used]
        return tuple(names.decode(errors="replace").split())
