"""Whether a CPU's cores are as close to each other as they were for a baseline.

A hypervisor moves a virtual machine's cores for tens of seconds at a time. While they share no
cache, kernels that pass data between them take half as long again, each by its own factor, which no
calibration corrects. So samples count only while the cores are placed as they were.
"""

import time

from blasgate.devices.info import Device
from blasgate.running.worker import Worker
from blasgate.timing import stopwatch

_ALIKE = 1.4
_PATIENCE_SECONDS = 90.0
FURTHER = "the cores share less cache than they did for the baseline"
CLOSER = "the cores share more cache than they did for the baseline; save it again"


class Placement:
    def __init__(self, device: Device, worker: Worker) -> None:
        self._worker, self._matters = worker, device.kind == "cpu"
        self._patience = _PATIENCE_SECONDS

    def handover(self) -> float:
        """In microseconds."""
        if not self._matters:
            return 1.0
        seconds = self._worker.call(stopwatch.sample_calibration, "handover")
        return round(1e6 * seconds, 1)

    @staticmethod
    def difference(now: float, then: float) -> str:
        return FURTHER if now > _ALIKE * then else CLOSER if then > _ALIKE * now else ""

    def wait_for(self, then: float) -> float:
        """The handover time, once it is no longer above `then` or patience has run out."""
        while self.difference(now := self.handover(), then) == FURTHER and self._patience > 0:
            time.sleep(0.05)
            self._patience -= 0.05
        return now
