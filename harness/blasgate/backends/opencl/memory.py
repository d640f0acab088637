"""Buffers whose surroundings can be inspected after a call."""

import ctypes
import mmap
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from blasgate_golden.precisions import Array
from blasgate_golden.storage import BUFFER_ALIGNMENT

GUARD_BEFORE, GUARD_AFTER = 1024, 4096  # elements
_MOST_KEPT_BYTES, _MOST_KEPT_REGIONS = 64 << 20, 4096
_ARENA_STEP = 256 << 20  # arenas double up to this size, and then grow by it
_PROT_NONE = 0
_BYTE = np.dtype(np.uint8)


class Region(NamedTuple):
    image: Array  # the buffer's elements on the host, with the guards that are inspected
    start: int  # where the buffer begins in it
    publish: Callable[[], Any]  # gives the buffer, once the image is filled
    fetch: Callable[[], object]  # the image is up to date after this and a wait


def _fenced(size: int) -> Array:
    """Bytes between two pages that cannot be touched."""
    memory = mmap.mmap(-1, size + 2 * mmap.PAGESIZE, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # small pages take longer to map than to fill
        memory.madvise(mmap.MADV_HUGEPAGE)
    pages = np.frombuffer(memory, np.uint8)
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
        self._regions: dict[tuple[int, np.dtype[Any], int, str, int], Region] = {}

    def region(
        self, slot: int, dtype: np.dtype[Any], size: int, mode: str, skipped: int = 0
    ) -> Region:
        """Regions are kept for reuse, since sizes recur and libraries ask about each new buffer.

        The buffer has `skipped` more elements at its start, which are neither filled nor inspected.
        """
        key = slot, dtype, size, mode, skipped
        if key not in self._regions:
            if len(self._regions) >= _MOST_KEPT_REGIONS:
                self._regions.clear()
            self._regions[key] = self._new_region(*key)
        return self._regions[key]

    def _new_region(
        self, slot: int, dtype: np.dtype[Any], size: int, mode: str, skipped: int
    ) -> Region:
        size += skipped
        before = 0 if mode == "start" else GUARD_BEFORE
        after = -size % (BUFFER_ALIGNMENT // dtype.itemsize) if mode == "end" else GUARD_AFTER
        total = (before + size + after) * dtype.itemsize
        if slot not in self._arenas or self._arenas[slot].size < total:
            self._regions.clear()  # they would keep the smaller arena alive
            doubled = 1 << max(total.bit_length(), 20)
            self._arenas[slot] = _fenced(min(doubled, total + -total % _ARENA_STEP))
        arena = self._arenas[slot]
        image = (arena[-total:] if mode == "end" else arena[:total]).view(dtype)
        visible = image[before:] if mode == "guarded" else image[before : before + size]
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        buffer = cl.Buffer(self._context, flags, hostbuf=visible)
        return Region(image[skipped:], before, lambda: buffer, lambda: None)


class _Slot(NamedTuple):
    parent: cl.Buffer
    staging: Array  # pinned bytes, which a GPU copies without the host's help


class DeviceMemory:
    """Guards come from a parent buffer. An exact-size buffer must stand alone, so it has none.

    Copies do not block, so that a case waits for the device once.
    """

    def __init__(self, queue: cl.CommandQueue, *, guards: bool = True) -> None:
        self._queue, self._guards = queue, guards
        self._slots: dict[int, _Slot] = {}
        self._exact_buffers: dict[tuple[int, int], cl.Buffer] = {}
        self._exact_bytes = 0

    def _allocate(self, size: int, flags: int = 0) -> cl.Buffer:
        return cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE | flags, size)

    def _slot(self, number: int, needed: int) -> _Slot:
        if number not in self._slots or self._slots[number].staging.size < needed:
            size = max(needed + needed // 4, 1 << 20)
            pinned = self._allocate(size, cl.mem_flags.ALLOC_HOST_PTR)
            access: Any = cl.map_flags.READ | cl.map_flags.WRITE
            mapped: Any = cl.enqueue_map_buffer(self._queue, pinned, access, 0, (size,), _BYTE)
            self._slots[number] = _Slot(self._allocate(size), staging=mapped[0])
        return self._slots[number]

    def _exact(self, slot: int, size: int) -> cl.Buffer:
        """Buffers are kept for reuse, since freeing one stalls a GPU and all who share it."""
        if (slot, size) not in self._exact_buffers:
            if self._exact_bytes > _MOST_KEPT_BYTES:
                self._exact_buffers, self._exact_bytes = {}, 0
            self._exact_buffers[slot, size] = self._allocate(size)
            self._exact_bytes += size
        return self._exact_buffers[slot, size]

    def region(
        self, slot: int, dtype: np.dtype[Any], size: int, mode: str, skipped: int = 0
    ) -> Region:
        guarded = self._guards and mode != "exact"
        before, after = (GUARD_BEFORE, GUARD_AFTER) if guarded else (0, 0)
        total = (before + size + after) * dtype.itemsize
        parent, staging = self._slot(slot, total)
        image = staging[:total].view(dtype)
        far, guard = skipped * dtype.itemsize, before * dtype.itemsize
        if far:
            whole = self._allocate(far + total)
        else:
            whole = parent if guarded else self._exact(slot, total)
        copy = partial(cl.enqueue_copy, self._queue, is_blocking=False)
        copies = []  # pyopencl blocks when the event of an unfinished copy is dropped

        def publish() -> cl.Buffer:
            copies.append(copy(whole, image, dst_offset=far))
            return whole.get_sub_region(guard, far + total - guard) if guarded else whole

        def fetch() -> None:
            copies.append(copy(image, whole, src_offset=far))

        return Region(image, before, publish, fetch)
