"""How far a worker has got, in memory that its parent can still read after a crash.

A message for each case would cost a tenth of a run.
"""

import ctypes
import mmap
import os

_BYTES = ctypes.sizeof(ctypes.c_int64)


class Bookmark:
    def __init__(self, descriptor: int) -> None:
        os.pwrite(descriptor, bytes(_BYTES), 0)  # a full disk is an error here, and not a SIGBUS
        self._cell = ctypes.c_int64.from_buffer(mmap.mmap(descriptor, _BYTES))

    @property
    def position(self) -> int:
        return self._cell.value

    @position.setter
    def position(self, value: int) -> None:
        self._cell.value = value
