"""Whether a CPU's cores are as undisturbed as they were for a baseline.

A hypervisor moves a virtual machine's cores, and gives their caches other tenants, for seconds at a
time. Kernels that pass data between cores then slow down, each by its own factor, which no
calibration corrects. The time of a frozen handover between the cores shows that state.
"""

import math
import time

from blasgate.running.worker import Worker
from blasgate.timing import stopwatch

_CALM, _ALIKE = 1.1, 1.4  # ratios of handover times; beyond the second, the cores have been moved
# No kernel has been seen to slow by a higher power of that ratio.
_MOST_SENSITIVE = 4
LASTING_SECONDS = 25.0  # most disturbances are over by then, though some last minutes
_PAUSE_SECONDS = 0.02
FURTHER = "the cores are more disturbed than they were for the baseline"
CLOSER = "the cores share more cache than they did for the baseline; save it again"


def are_closer(now: float | None, then: float | None) -> bool:
    return bool(now and then and then > _ALIKE * now)


def doubt(now: float | None, then: float | None) -> float:
    """How much of a slowdown, as a logarithm, may be the neighbours' doing."""
    return _MOST_SENSITIVE * math.log(now / then) if now and then and now > _CALM * then else 0.0


class Neighbours:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self.patience = LASTING_SECONDS  # for all waiting together
        self._seen: list[float] = []

    def handover(self) -> float:
        self._seen.append(self._worker.call(stopwatch.sample_calibration, "handover"))
        return self._seen[-1]

    @property
    def calmest(self) -> float | None:
        """The handover time in the calmer moments so far, in microseconds."""
        return 1e6 * sorted(self._seen)[len(self._seen) // 5] if self._seen else None

    def wait_for(self, then: float | None) -> None:
        """Until a handover is about as quick as that, or patience has run out."""
        while then and self.patience > 0 and doubt(1e6 * self.handover(), then):
            time.sleep(_PAUSE_SECONDS)
            self.patience -= _PAUSE_SECONDS
