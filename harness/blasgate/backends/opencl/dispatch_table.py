"""Puts a function of ours in place of a driver's clEnqueueNDRangeKernel.

An OpenCL handle's first word points at its driver's dispatch table (cl_icd.h). Mesa and Intel
validate a handle by that pointer, so the table is changed where it lies. Under cl_khr_icd 2.0,
newer loaders use a table of their own at the second word. A process can have both sorts of loader,
so both tables are changed.
"""

import ctypes
import mmap
from ctypes import c_size_t, c_void_p

from blasgate.errors import BlasgateError

KERNEL_INFO_SLOT, ENQUEUE_SLOT = 39, 59
Table = c_void_p * (ENQUEUE_SLOT + 1)
_ICD2_TAG = 0x4F50454E434C3331  # in the first slot of a driver's table (cl_ext.h)


def _make_writable(address: int) -> None:
    """A table of pointers is among a library's data, so no code shares its page."""
    page = c_void_p(address - address % mmap.PAGESIZE)
    if ctypes.CDLL(None).mprotect(page, c_size_t(mmap.PAGESIZE), mmap.PROT_READ | mmap.PROT_WRITE):
        raise BlasgateError("launches cannot be observed: the driver's dispatch table is sealed")


class DispatchTables:
    def __init__(self, handle: int) -> None:
        words = (c_size_t * 2).from_address(handle)
        self._tables = [Table.from_address(words[0])]
        if self._tables[0][0] == _ICD2_TAG and words[1]:
            self._tables.append(Table.from_address(words[1]))
        self._originals = [table[ENQUEUE_SLOT] for table in self._tables]
        for table in self._tables:
            _make_writable(ctypes.addressof(table) + ENQUEUE_SLOT * ctypes.sizeof(c_void_p))
        self.enqueue: int = self._originals[-1] or 0
        self.kernel_info: int = self._tables[-1][KERNEL_INFO_SLOT] or 0

    def hook(self, address: int | None) -> None:
        for table in self._tables:
            table[ENQUEUE_SLOT] = address

    def unhook(self) -> None:
        for table, original in zip(self._tables, self._originals, strict=True):
            table[ENQUEUE_SLOT] = original
