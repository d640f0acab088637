"""The ways in which programs make a call, beyond making it once and waiting for the queue."""

from enum import StrEnum


class Usage(StrEnum):
    ONCE = "once"
    EVENT = "event"  # waiting for the event that the call returns
    LOOP = "loop"  # again and again, as long as a program runs
    UNWAITED = "unwaited"  # several calls in a row, and one wait
    QUEUES = "queues"  # on a second queue
    CONTEXTS = "contexts"  # in a second context
    THREADS = "threads"  # from several threads, each with its own queue
    UNORDERED = "unordered"  # on a queue that may run commands out of order
    RERUNS = "reruns"  # many times over, for a race to show in one of them


class Loop(StrEnum):
    """How a call is repeated while it is timed. In all but the first, many share one wait."""

    WAITED = "waited"
    UNWAITED = "unwaited"
    SHAPES = "shapes"  # several shapes take turns
    SCALARS = "scalars"  # every call has new ones
