"""The verdict on a case, as a pure function of its samples. docs/timing.md states it in words."""

import math
from collections.abc import Sequence
from statistics import fmean, median, stdev
from typing import NamedTuple

from blasgate.model.device import DeviceKind
from blasgate.model.report import TimingVerdict
from blasgate.timing.runs import Run

# The slowdown that matters in a paired run: a share of the time, or for tiny calls the seconds by
# which waking a thread or a GPU differs between processes. Against a baseline both are doubled.
USUAL_SLOWDOWN = {DeviceKind.CPU: (0.10, 12e-6), DeviceKind.GPU: (0.05, 3e-6)}
MOST_PROCESSES = 16
_ACQUITTAL, _ALARM = -0.5, 4.0  # sums of votes
_DOUBT = 0.5  # the part of a calibration's drift by which a call may differ from it
_UNSEEN_SPELLS = 0.5  # the part of the calibration's range by which they may slow a call
_TOLERATED_ERROR = 0.5  # of a process that has a whole vote, in halves of the slowdown
_SAME_STATE = 0.05  # calibrations that differ by less count about alike


class Estimate(NamedTuple):
    """The logarithm of a ratio of times, with about two standard errors to each side."""

    value: float
    low: float
    high: float


def slowdown_that_matters(
    kind: DeviceKind, seconds: float, *, is_paired: bool, given: float | None = None
) -> float:
    """As a logarithm, for a call that takes this long."""
    share, jitter = USUAL_SLOWDOWN.get(kind, USUAL_SLOWDOWN[DeviceKind.CPU])
    factor = 1 if is_paired else 2
    return math.log1p(max(given or factor * share, factor * jitter / seconds))


def _calibration(run: Run) -> float:
    return math.log(median(run.reference))


def _weights(run: Run, baseline: Sequence[Run]) -> list[float]:
    """A host's other tenants slow each kernel by another share, so like states count the most."""
    gaps = (abs(_calibration(run) - _calibration(stored)) for stored in baseline)
    return [(gap + _SAME_STATE) ** -2 for gap in gaps]


def _change(run: Run, baseline: Sequence[Run]) -> float:
    if not baseline:
        return run.level
    return run.level - fmean([stored.level for stored in baseline], _weights(run, baseline))


def drift(run: Run, baseline: Sequence[Run]) -> float:
    """How much longer the calibration takes than it did for the baseline, as a logarithm."""
    if not baseline:
        return 0
    then = fmean([_calibration(stored) for stored in baseline], _weights(run, baseline))
    return _calibration(run) - then


def estimate(runs: Sequence[Run], baseline: Sequence[Run] = ()) -> Estimate:
    changes = [_change(run, baseline) for run in runs]
    error = fmean(run.error for run in runs) / math.sqrt(len(runs))
    if len(runs) > 1:  # each process has a bias of its own
        error = max(error, stdev(changes) / math.sqrt(len(runs)))
    value = median(changes)
    return Estimate(value, value - 2 * error, value + 2 * error)


def unsteadiness(runs: Sequence[Run], baseline: Sequence[Run]) -> float:
    """The range of the calibration's times in all processes, as a logarithm."""
    times = [_calibration(run) for run in (*runs, *baseline)]
    return max(times) - min(times) if baseline else 0


def _vote(run: Run, baseline: Sequence[Run], line: float, unsteady: float) -> float:
    """1 for the slowdown that matters or more, -1 for none, and 0 on the line halfway."""
    change, drifted = _change(run, baseline), drift(run, baseline)
    doubt = _DOUBT * abs(drifted)
    if change > line:
        # A calibration that got quicker does not make a call slower. And an unsteady machine has
        # slow spells that the calibration does not show.
        doubt = max(doubt, -drifted, _UNSEEN_SPELLS * unsteady)
    distance = max(abs(change - line) - doubt, 0) / line
    # Without this, the votes of a saturated machine are coin tosses, and some add up to an alarm.
    scatter = max(run.error / (_TOLERATED_ERROR * line), 1)
    return math.copysign(min(distance / scatter**2, 1), change - line)


def verdict(runs: Sequence[Run], baseline: Sequence[Run], slowdown: float) -> TimingVerdict | None:
    """None asks for another process. A paired run has no `baseline`."""
    line, found = slowdown / 2, estimate(runs, baseline)
    unsteady = unsteadiness(runs, baseline)
    if sum(_vote(run, baseline, line, unsteady) for run in runs) >= _ALARM:
        return TimingVerdict.SLOWER
    # A slow process that may be the machine's fault still stands in the way of a pass.
    votes = sum(_vote(run, baseline, line, unsteady=0) for run in runs)
    if votes <= _ACQUITTAL:
        is_faster = found.value < -line and found.high < 0
        return TimingVerdict.FASTER if is_faster else TimingVerdict.SAME
    if len(runs) < MOST_PROCESSES:
        return None
    doubt = _DOUBT * median(abs(drift(run, baseline)) for run in runs)
    is_ruled_out = votes < _ALARM and found.high + doubt < slowdown
    return TimingVerdict.SAME if is_ruled_out else TimingVerdict.INCONCLUSIVE
