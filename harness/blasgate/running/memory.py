"""Buffers whose surroundings can be inspected after a call."""

import ctypes
import mmap
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from blasgate_golden.precisions import Array

GUARD_BEFORE, GUARD_AFTER = 1024, 4096  # elements
ALIGNMENT = 128  # bytes: what OpenCL promises kernels of a buffer's start
_PROT_NONE = 0


class Region(NamedTuple):
    image: Array  # the buffer's elements on the host, with the guards that are inspected
    start: int  # where the buffer begins in it
    publish: Callable[[], cl.Buffer]  # once the image is filled
    fetch: Callable[[], object]  # brings the image up to date


def _fenced(size: int) -> Array:
    """Bytes between two pages that cannot be touched."""
    pages = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE, mmap.MAP_PRIVATE), np.uint8)
    libc = ctypes.CDLL(None)
    for address in (pages.ctypes.data, pages.ctypes.data + mmap.PAGESIZE + size):
        if libc.mprotect(ctypes.c_void_p(address), ctypes.c_size_t(mmap.PAGESIZE), _PROT_NONE):
            raise MemoryError("no guard page could be made")
    return pages[mmap.PAGESIZE : -mmap.PAGESIZE]


class HostMemory:
    """For devices that work in the host's memory: guards surround even exact-size buffers."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._context = queue.context
        self._arenas: dict[int, Array] = {}

    def region(self, slot: int, dtype: np.dtype[Any], size: int, mode: str) -> Region:
        before = 0 if mode == "start" else GUARD_BEFORE
        after = -size % (ALIGNMENT // dtype.itemsize) if mode == "end" else GUARD_AFTER
        total = (before + size + after) * dtype.itemsize
        if slot not in self._arenas or self._arenas[slot].size < total:
            self._arenas[slot] = _fenced(1 << max(total.bit_length(), 20))
        arena = self._arenas[slot]
        image = (arena[-total:] if mode == "end" else arena[:total]).view(dtype)
        visible = image[before:] if mode == "guarded" else image[before : before + size]
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        return Region(
            image, before, lambda: cl.Buffer(self._context, flags, hostbuf=visible), lambda: None
        )


class DeviceMemory:
    """Guards come from a parent buffer. An exact-size buffer must stand alone, so it has none."""

    def __init__(self, queue: cl.CommandQueue, *, guards: bool = True) -> None:
        self._queue, self._guards = queue, guards
        self._parents: dict[int, cl.Buffer] = {}

    def _allocate(self, size: int) -> cl.Buffer:
        return cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE, size)

    def region(self, slot: int, dtype: np.dtype[Any], size: int, mode: str) -> Region:
        guarded = self._guards and mode != "exact"
        before, after = (GUARD_BEFORE, GUARD_AFTER) if guarded else (0, 0)
        image = np.empty(before + size + after, dtype)
        if guarded and (slot not in self._parents or self._parents[slot].size < image.nbytes):
            self._parents[slot] = self._allocate(2 * image.nbytes)
        whole = self._parents[slot] if guarded else self._allocate(image.nbytes)

        def publish() -> cl.Buffer:
            cl.enqueue_copy(self._queue, whole, image)
            skipped = before * dtype.itemsize
            return whole.get_sub_region(skipped, image.nbytes - skipped) if guarded else whole

        return Region(image, before, publish, lambda: cl.enqueue_copy(self._queue, image, whole))
