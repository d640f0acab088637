"""What the operating system tells of processes, and does for them. Most of it is Linux's."""

import mmap
import os
import threading
import time
from contextlib import suppress
from pathlib import Path


def _status(process: int | str) -> list[bytes]:
    """The fields of proc_pid_stat(5) from the third on, or none."""
    try:
        return Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []


def cpu_ticks(process: int) -> list[bytes]:
    """The time that the process and its finished children have run."""
    return _status(process)[11:15]


def main_thread_seconds(process: int) -> float:
    """The CPU time of its first thread, or 0 if that cannot be told."""
    ticks = _status(f"{process}/task/{process}")[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def resident_bytes(process: int) -> int:
    status = _status(process)
    return int(status[21]) * mmap.PAGESIZE if status else 0


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def favour_throughput(process: int) -> None:
    """Makes it a batch job, so that a CPU device's threads do not interrupt it at every launch."""
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(process, os.SCHED_BATCH, os.sched_param(0))


def exit_with(parent: int) -> None:
    """Ends this process when its parent ends. A thread watches, as the main one may be stuck."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
