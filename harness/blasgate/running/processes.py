"""What the operating system tells of processes, and does for them. Most of it is Linux's."""

import mmap
import os
import threading
import time
from contextlib import suppress
from pathlib import Path


def _status(process: int) -> list[bytes]:
    """The fields of proc_pid_stat(5) from the third on, or none."""
    stat = Path(f"/proc/{process}/stat")
    return stat.read_bytes().rpartition(b")")[2].split() if stat.exists() else []


def cpu_ticks(process: int) -> list[bytes]:
    return _status(process)[11:15]


def resident_bytes(process: int) -> int:
    return sum(map(int, _status(process)[21:22])) * mmap.PAGESIZE


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def favour_throughput(process: int) -> None:
    """A CPU device's threads then do not interrupt their host at every launch."""
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(process, os.SCHED_BATCH, os.sched_param(0))


def exit_with(parent: int) -> None:
    """No process of ours outlives its parent. From a thread, as the main one may be stuck."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
