"""The samples that one process takes of a case."""

import math
from collections.abc import Iterable
from statistics import fmean, median, stdev
from typing import Annotated

import msgspec

_TRIMMED = 0.2  # at each end, so that a few disturbed samples move nothing
_Time = Annotated[float, msgspec.Meta(gt=0, lt=1e12)]
_Times = Annotated[list[_Time], msgspec.Meta(min_length=1)]


class Run(msgspec.Struct, omit_defaults=True):
    """Microseconds, each beside that of the reference: the other side, or a calibration kernel."""

    own: _Times
    reference: _Times = msgspec.field(name="yardstick")
    handover: float | None = None  # in older baselines, which a save keeps whole; it is not judged

    def __post_init__(self) -> None:
        if len(self.own) != len(self.reference):
            raise ValueError("own and yardstick must have the same length")

    def _middle(self) -> list[float]:
        ratios = sorted(math.log(a / b) for a, b in zip(self.own, self.reference, strict=True))
        cut = int(_TRIMMED * len(ratios))
        return ratios[cut : len(ratios) - cut]

    @property
    def level(self) -> float:
        """The logarithm of the call's time over the reference's."""
        return fmean(self._middle())

    @property
    def error(self) -> float:
        """The standard error of the level, by Yuen's formula."""
        middle, count = self._middle(), len(self.own)
        if len(middle) < 2:
            return math.inf
        clipped = [*middle, *[middle[0], middle[-1]] * ((count - len(middle)) // 2)]
        return stdev(clipped) * math.sqrt((count - 1) / (len(middle) * (len(middle) - 1)))


def median_seconds(runs: Iterable[Run]) -> float:
    return median(sample for run in runs for sample in run.own) / 1e6
