"""Buffers in the host's memory, between guards that are inspected and pages that are fatal."""

import ctypes
import mmap
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from blasgate_golden.precisions import Array

GUARD_BEFORE, GUARD_AFTER = 1024, 4096  # elements
FENCE_BYTES = 256 << 10
NO_ACCESS, READ_WRITE = 0, mmap.PROT_READ | mmap.PROT_WRITE
_MOST_KEPT_REGIONS = 4096
_ARENA_STEP = 256 << 20  # arenas double up to this size, and then grow by it
_libc = ctypes.CDLL(None)


class Region(NamedTuple):
    image: Array  # the buffer's elements on the host, with the guards that are inspected
    start: int  # where the buffer begins in it
    publish: Callable[[], Any]  # gives the buffer, once the image is filled
    fetch: Callable[[], object]  # the image is up to date after this and a wait
    arena: range = range(0)  # the addresses between its fences, if it has any

    def element_at_fence(self, address: int) -> int | None:
        """Which element of the buffer an address would be, if it lies in one of its fences."""
        arena = self.arena
        if not (arena and arena.start - FENCE_BYTES <= address < arena.stop + FENCE_BYTES):
            return None
        distance: int = address - self.image.ctypes.data
        return distance // self.image.itemsize - self.start


def addresses(array: Array) -> range:
    return range(array.ctypes.data, array.ctypes.data + array.nbytes)


def protect(address: int, size: int, access: int) -> None:
    if _libc.mprotect(ctypes.c_void_p(address), ctypes.c_size_t(size), access):
        raise MemoryError("the system refuses to change a page's protection")


def fenced(size: int) -> Array:
    """At least so many bytes, between pages that cannot be touched."""
    size += -size % mmap.PAGESIZE
    memory = mmap.mmap(-1, size + 2 * FENCE_BYTES, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # small pages take longer to map than to fill
        memory.madvise(mmap.MADV_HUGEPAGE)
    pages = np.frombuffer(memory, np.uint8)
    for address in (pages.ctypes.data, pages.ctypes.data + FENCE_BYTES + size):
        protect(address, FENCE_BYTES, NO_ACCESS)
    return pages[FENCE_BYTES:-FENCE_BYTES]


class FencedMemory:
    """For whatever works in the host's memory: guards surround even exact-size buffers."""

    def __init__(self, as_buffer: Callable[[Array], Any], alignment: int = 1) -> None:
        """`as_buffer` makes the library's buffer of an array that starts at such an alignment."""
        self._as_buffer, self._alignment = as_buffer, alignment
        self.arenas: dict[int, Array] = {}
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
        after = -size % max(self._alignment // dtype.itemsize, 1) if mode == "end" else GUARD_AFTER
        total = (before + size + after) * dtype.itemsize
        if slot not in self.arenas or self.arenas[slot].size < total:
            self._regions.clear()  # they would keep the smaller arena alive
            doubled = 1 << max(total.bit_length(), 20)
            self.arenas[slot] = fenced(min(doubled, total + -total % _ARENA_STEP))
        arena = self.arenas[slot]
        image = (arena[-total:] if mode == "end" else arena[:total]).view(dtype)
        visible = image[before:] if mode == "guarded" else image[before : before + size]
        buffer = self._as_buffer(visible)
        return Region(image[skipped:], before, lambda: buffer, lambda: None, addresses(arena))
