"""Sharing the processor: whether other programs want it, and which core we time from."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from blasgate.model.device import Device, DeviceKind

_LOADAVG = Path("/proc/loadavg")
_PATIENCE_SECONDS, _TOTAL_PATIENCE_SECONDS = 4.0, 30.0


class Load:
    """Tells whether others want the cores. It is asked while our other threads are asleep."""

    def __init__(self, device: Device) -> None:
        count = os.cpu_count() or 1
        # A GPU's timing needs one free core. A CPU device uses them all.
        self._tolerated = count // 8 if device.kind is DeviceKind.CPU else max(count - 2, 0)
        self._patience = _TOTAL_PATIENCE_SECONDS

    def busy(self) -> bool:
        if not _LOADAVG.exists():
            return False
        for _ in range(3):
            runnable = int(_LOADAVG.read_bytes().split()[3].partition(b"/")[0])
            if runnable - 1 <= self._tolerated:
                return False
            time.sleep(0.0002)  # a worker may not have gone back to sleep yet
        return True

    def becomes_quiet(self) -> bool:
        """Waits a while, but not again and again for a machine that stays busy."""
        started = time.monotonic()
        deadline = started + min(_PATIENCE_SECONDS, self._patience)
        while (busy := self.busy()) and time.monotonic() < deadline:
            time.sleep(0.01)
        if busy:
            self._patience -= time.monotonic() - started
        return not busy


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keeps this thread on one core, since which one it shares biases a process's short calls."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
