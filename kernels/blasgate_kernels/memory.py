"""What the driver says about a buffer: whose it is, what kernels may do with it, where it lies."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from blasgate_kernels.errors import BlasError

# The bytes of double16, the widest type. Drivers align the memory that they allocate to it.
FULL_ALIGNMENT = 128
# The allocation of all buffers that use the host's memory, which may be the same memory.
_HOST = -1
# The attribute in which a buffer keeps the answer, since buffers take no weak references.
_ANSWER = "_blasgate_memory"


class Traits(NamedTuple):
    """What decides whether a call may use a buffer."""

    context: int = 0  # its handle, or 0 for the absent buffer of an empty array
    readable: bool = True
    writable: bool = True
    alignment: int = FULL_ALIGNMENT


class Memory(NamedTuple):
    traits: Traits
    allocation: int  # equal for buffers that may share bytes
    origin: int  # the byte of the allocation at which the buffer starts


def inspect_buffer(buffer: cl.MemoryObjectHolder | None, name: str = "buffer") -> Memory:
    """Asks the driver once for each buffer: the answer cannot change, and tiny calls feel it."""
    memory: Memory | None = getattr(buffer, _ANSWER, None)
    if memory is not None:
        return memory
    if buffer is None:
        return Memory(Traits(), allocation=0, origin=0)
    if not isinstance(buffer, cl.MemoryObjectHolder) or isinstance(buffer, cl.Image):
        raise BlasError(f"{name} must be a pyopencl buffer, not {type(buffer).__name__}")
    memory = _ask_driver(buffer)
    with suppress(AttributeError):  # a buffer from a pool takes no attributes
        setattr(buffer, _ANSWER, memory)
    return memory


def _ask_driver(buffer: cl.MemoryObjectHolder) -> Memory:
    whole, origin, flags = buffer, 0, buffer.flags
    parent = buffer.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT)
    if isinstance(parent, cl.MemoryObjectHolder):
        whole, origin = parent, buffer.offset
        flags |= parent.flags
    allocation, alignment = whole.int_ptr, FULL_ALIGNMENT
    if flags & cl.mem_flags.USE_HOST_PTR:
        allocation = _HOST
        origin += whole.get_host_array((1,), np.dtype(np.uint8)).ctypes.data
        alignment = min(origin & -origin, FULL_ALIGNMENT)
    readable = not flags & cl.mem_flags.WRITE_ONLY
    writable = not flags & cl.mem_flags.READ_ONLY
    return Memory(Traits(buffer.context.int_ptr, readable, writable, alignment), allocation, origin)
