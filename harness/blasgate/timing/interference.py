"""Whether a CPU's cores are as undisturbed as they were for a baseline.

A hypervisor moves a virtual machine's cores, and gives their caches other tenants, for seconds at a
time. Kernels that pass data between cores then slow down, each by its own factor, which no
calibration corrects. The time that a frozen kernel takes to pass data shows that state.
"""

import math
import time
from collections.abc import Callable

_CALM, _ALIKE = 1.1, 1.4  # ratios of latencies; beyond the second, the cores have been moved
# No kernel has been seen to slow by a higher power of that ratio.
_MOST_SENSITIVE = 4
LASTING_SECONDS = 25.0  # most disturbances are over by then, though some last minutes
_PAUSE_SECONDS = 0.02
FURTHER = "the cores are more disturbed than they were for the baseline"
CLOSER = "the cores share more cache than they did for the baseline; save it again"


def are_closer(now: float | None, then: float | None) -> bool:
    """Whether the cores share more cache at one latency than at another."""
    return bool(now and then and then > _ALIKE * now)


def doubt(now: float | None, then: float | None) -> float:
    """How much of a slowdown, as a logarithm, may be other tenants' doing."""
    return _MOST_SENSITIVE * math.log(now / then) if now and then and now > _CALM * then else 0.0


class Interference:
    def __init__(self, measure: Callable[[], float]) -> None:
        self._measure = measure
        self.patience = LASTING_SECONDS  # for all waiting together
        self._seen: list[float] = []

    def core_latency(self) -> float:
        """Measures it, in seconds."""
        self._seen.append(self._measure())
        return self._seen[-1]

    @property
    def calmest(self) -> float | None:
        """The latency in the calmer moments so far, in microseconds."""
        return 1e6 * sorted(self._seen)[len(self._seen) // 5] if self._seen else None

    def wait_for(self, microseconds: float | None) -> None:
        """Waits until the latency is about as low as that, or patience has run out."""
        while microseconds and self.patience > 0 and doubt(1e6 * self.core_latency(), microseconds):
            time.sleep(_PAUSE_SECONDS)
            self.patience -= _PAUSE_SECONDS
