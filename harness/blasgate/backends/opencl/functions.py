"""The OpenCL functions that are watched, by their places in the dispatch table of cl_icd.h."""

from blasgate.backends.opencl.dispatch_table import Function

PROGRAM_FROM_BINARY = Function(slot=27, arguments=7)
PROGRAM_INFO = Function(slot=32, arguments=5)
KERNEL_INFO = Function(slot=39, arguments=5)
ENQUEUE_KERNEL = Function(slot=59, arguments=9)

# Commands begin with their queue, and end with the length of a wait list, that list and an event.
# A transfer has whether it blocks as its third argument.
TRANSFERS = (
    Function(slot=48, arguments=9),  # clEnqueueReadBuffer
    Function(slot=49, arguments=9),  # clEnqueueWriteBuffer
    Function(slot=86, arguments=14),  # clEnqueueReadBufferRect
    Function(slot=87, arguments=14),  # clEnqueueWriteBufferRect
)
DEVICE_COMMANDS = (
    ENQUEUE_KERNEL,
    Function(slot=50, arguments=9),  # clEnqueueCopyBuffer
    Function(slot=58, arguments=6),  # clEnqueueUnmapMemObject
    Function(slot=60, arguments=5),  # clEnqueueTask
    Function(slot=88, arguments=13),  # clEnqueueCopyBufferRect
    Function(slot=102, arguments=9),  # clEnqueueFillBuffer
)
MARKER = Function(slot=105, arguments=4)  # clEnqueueMarkerWithWaitList
MARKERS = (
    MARKER,
    Function(slot=62, arguments=2),  # clEnqueueMarker, which has no wait list
    Function(slot=106, arguments=4),  # clEnqueueBarrierWithWaitList
)
MAP_BUFFER = Function(slot=56, arguments=10)  # a status follows its event
WAIT_FOR_EVENTS = Function(slot=41, arguments=2)
FINISH = Function(slot=47, arguments=1)

# Each has the size as its last argument but two.
ALLOCATE = (
    Function(slot=14, arguments=5),  # clCreateBuffer
    Function(slot=146, arguments=6),  # clCreateBufferWithProperties
)
CREATE = {
    "buffer": (*ALLOCATE, Function(slot=82, arguments=5)),  # and clCreateSubBuffer
    "event": (Function(slot=84, arguments=2),),  # clCreateUserEvent
    "kernel": (Function(slot=34, arguments=3), Function(slot=137, arguments=2)),  # and cloned
    "program": (Function(slot=26, arguments=5), PROGRAM_FROM_BINARY),  # and from source
    "queue": (Function(slot=9, arguments=4), Function(slot=123, arguments=4)),
    "context": (Function(slot=4, arguments=6), Function(slot=5, arguments=5)),
}
_RETAIN_SLOTS = {"context": 6, "queue": 10, "buffer": 17, "program": 28, "kernel": 36, "event": 43}
RETAIN = {kind: Function(slot, arguments=1) for kind, slot in _RETAIN_SLOTS.items()}
RELEASE = {kind: Function(slot + 1, arguments=1) for kind, slot in _RETAIN_SLOTS.items()}


def succeeded(status: int) -> bool:
    """For a cl_int that has passed as a machine word, whose upper half means nothing."""
    return as_uint(status) == 0


def as_uint(word: int) -> int:
    return word & 0xFFFFFFFF
