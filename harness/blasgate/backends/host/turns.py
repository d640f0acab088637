"""Makes threads take turns within a host library's call.

Short calls hardly ever overlap by chance. So each thread's operands are made unreadable, and at its
first touch of each page it waits for the other threads to get as far.
"""

import mmap
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from blasgate.backends.faults import CAN_CATCH_FAULTS, catching_faults
from blasgate.backends.fences import NO_ACCESS, READ_WRITE, FencedMemory, addresses, protect

_MEETING_SECONDS = 0.25  # after which a library is taken to let in one thread at a time


def _some_thread_blocks_faults() -> bool:
    """The system would end the process if such a thread touched one of the pages."""
    for path in Path("/proc/self/task").glob("*/status"):
        with suppress(OSError):  # a thread that has ended
            blocked = path.read_text().partition("SigBlk:")[2].split()[0]
            if int(blocked, 16) >> (signal.SIGSEGV - 1) & 1:
                return True
    return False


def in_lockstep(
    memories: Sequence[FencedMemory],
) -> tuple[AbstractContextManager[None], Callable[[], None]]:
    """Each thread has one of the memories, and calls the function once its call has returned."""
    meeting = threading.Barrier(len(memories), timeout=_MEETING_SECONDS)
    arenas: list[range] = []

    def protect_all(access: int) -> None:
        for arena in arenas:
            protect(arena.start, len(arena), access)

    def take_turn(address: int) -> bool:
        if not any(address in arena for arena in arenas):
            return False
        try:
            meeting.wait()
        except threading.BrokenBarrierError:
            protect_all(READ_WRITE)
        else:
            protect(address - address % mmap.PAGESIZE, mmap.PAGESIZE, READ_WRITE)
        return True

    @contextmanager
    def pages_closed() -> Iterator[None]:
        if CAN_CATCH_FAULTS and not _some_thread_blocks_faults():
            arenas.extend(addresses(a) for memory in memories for a in memory.arenas.values())
        with catching_faults(take_turn):
            protect_all(NO_ACCESS)
            try:
                yield
            finally:
                protect_all(READ_WRITE)

    return pages_closed(), meeting.abort
