"""OpenCL buffers whose surroundings can be inspected after a call."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from blasgate.backends.fences import GUARD_AFTER, GUARD_BEFORE, FencedMemory, Region
from blasgate_golden.precisions import Array
from blasgate_golden.storage import BUFFER_ALIGNMENT

_MOST_KEPT_BYTES = 64 << 20
_BYTE = np.dtype(np.uint8)


def host_memory(queue: cl.CommandQueue) -> FencedMemory:
    """For devices that work in the host's memory."""
    context, flags = queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
    return FencedMemory(lambda array: cl.Buffer(context, flags, hostbuf=array), BUFFER_ALIGNMENT)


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
