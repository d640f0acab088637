"""Intervals for logarithms of time ratios, and the verdicts that follow from them."""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

from scipy.special import stdtrit

from blasgate.model.report import TimingVerdict

_TRIMMED = 0.2
SCREEN_RISK = 0.01  # of each end of an interval that acquits
ALARM_RISK = 0.004  # of any false alarm in a run, shared among the cases that are confirmed
# No process is known better than this, however well a few samples happen to agree.
_LEAST_SPREAD = 0.005


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def less(self, other: float) -> "Estimate":
        return Estimate(self.value - other, self.low - other, self.high - other)


def _around(value: float, error: float, freedom: float, risk: float) -> Estimate:
    reach = float(stdtrit(freedom, 1 - risk)) * error if freedom >= 1 else math.inf
    return Estimate(value, value - reach, value + reach)


def within_process(logs: Sequence[float]) -> Estimate:
    """Yuen's interval for the trimmed mean, which a few disturbed samples do not move."""
    ordered, cut = sorted(logs), int(_TRIMMED * len(logs))
    kept = ordered[cut : len(ordered) - cut]
    if len(kept) < 2:
        return _around(fmean(kept), 0, 0, SCREEN_RISK)
    clipped = [min(max(value, kept[0]), kept[-1]) for value in ordered]
    squared = variance(clipped) * (len(logs) - 1) / (len(kept) * (len(kept) - 1))
    return _around(fmean(kept), math.sqrt(squared + _LEAST_SPREAD**2), len(kept) - 1, SCREEN_RISK)


def across_processes(now: Sequence[float], stored: Sequence[float], risk: float) -> Estimate:
    """Each process has a bias of its own, so processes are what counts as a repetition.

    With stored values, this is the two-sample interval with a pooled variance.
    """
    groups = [group for group in (now, stored) if group]
    freedom = sum(len(group) - 1 for group in groups)
    squares = sum((value - fmean(group)) ** 2 for group in groups for value in group)
    spread = max(math.sqrt(squares / max(freedom, 1)), _LEAST_SPREAD)
    error = spread * math.sqrt(sum(1 / len(group) for group in groups))
    return _around(fmean(now) - fmean(stored or [0]), error, freedom, risk)


class Sensitivity(NamedTuple):
    """A slowdown of `target` is to be caught; one of half that is where alarms begin."""

    target: float

    @property
    def margin(self) -> float:
        return math.log1p(self.target / 2)

    def is_slower(self, estimate: Estimate) -> bool:
        return estimate.value > self.margin and estimate.low > self.margin / 4

    def acquittal(self, estimate: Estimate) -> TimingVerdict | None:
        """Faster or the same, or nothing while the samples do not tell."""
        if estimate.value < -self.margin and estimate.high < -self.margin / 3:
            return TimingVerdict.FASTER
        if estimate.value < -math.log1p(self.target):
            return None  # a large gain that is still uncertain is not "the same"
        # An interval is looked at many times, so it must stay well short of the target.
        ruled_out = estimate.value < self.margin * 0.8 and estimate.high < self.margin * 1.5
        return TimingVerdict.SAME if ruled_out else None
