"""Temporary memory: how much a call may use, the library's own buffer, and a caller's."""

from collections.abc import Iterable

import pyopencl as cl

from blasgate_kernels.errors import BlasError
from blasgate_kernels.memory import FULL_ALIGNMENT, Memory, inspect_buffer
from blasgate_kernels.operands import Operand

# Both factors of a 4096-cubed product in double complex pack into half of this.
DEFAULT_LIMIT = 1 << 30
SMALLEST_LIMIT = 1 << 16
_OPERAND_RATIO, _ALWAYS_ALLOWED = 8, 16 << 20
# A large buffer is given back after this many calls in a row that did not need a large one.
_PATIENCE = 16


def limit_for(device: cl.Device, wanted: int) -> int:
    """The most bytes of workspace that a call may use."""
    if not isinstance(wanted, int) or wanted < SMALLEST_LIMIT:
        raise BlasError(f"workspace_limit must be {SMALLEST_LIMIT} bytes or more, not {wanted!r}")
    return min(wanted, device.max_mem_alloc_size)


def limit_for_call(operands: Iterable[Operand], limit: int) -> int:
    """Padding a thin factor to whole tiles could take a hundred times the operands' own bytes."""
    total = 0
    for operand in operands:
        geometry = operand.geometry
        members = geometry.batch if geometry.stride else 1
        if geometry.offsets is not None:
            members = len(set(geometry.offsets))
        total += geometry.rows * geometry.columns * members * geometry.item_size
    return min(max(_OPERAND_RATIO * total, _ALWAYS_ALLOWED), limit)


class OwnWorkspace:
    """The buffer for calls that bring none. It grows as needed."""

    def __init__(self, context: cl.Context, limit: int) -> None:
        self._context = context
        self._largest_kept = limit // 4
        self._buffer: cl.Buffer | None = None
        self._idle_calls = 0
        self.size = 0
        self.is_large = False

    def provide(self, needed: int) -> cl.Buffer | None:
        """A buffer of at least `needed` bytes. While `is_large`, every call must ask."""
        if needed > self._largest_kept:
            self._idle_calls = 0
        elif self.is_large:
            self._idle_calls += 1
            if self._idle_calls >= _PATIENCE:
                self.release()
        if needed > self.size:
            self.release()
            self._buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, needed)
            self.size = needed
            self.is_large = needed > self._largest_kept
        return self._buffer

    def release(self) -> None:
        """Drops the buffer. The driver frees it when the launches that use it are done."""
        self._buffer = None
        self.size = 0
        self.is_large = False


def inspect_workspace(routine: str, buffer: cl.Buffer, needed: int, context: int) -> Memory:
    """Where a caller's workspace lies, if kernels can use it. `context` is the queue's handle."""
    name = f"{routine}: workspace"
    memory = inspect_buffer(buffer, name)
    traits = memory.traits
    if buffer.size < needed:
        raise BlasError(f"{name} has {buffer.size} of {needed} bytes")
    if traits.context != context:
        raise BlasError(f"{name} belongs to another context than the queue")
    if not (traits.readable and traits.writable):
        raise BlasError(f"{name} must be neither read-only nor write-only")
    if traits.alignment < FULL_ALIGNMENT:
        raise BlasError(f"{name} uses host memory that is not aligned to {FULL_ALIGNMENT} bytes")
    return memory
