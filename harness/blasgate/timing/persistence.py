"""Tells a slowdown against a CPU's baseline from the passing work of the machine's other tenants.

They only ever add time, and can do so for seconds with little trace in a handover.
"""

import time
from collections.abc import Sequence
from statistics import fmean

from blasgate.devices.info import Device
from blasgate.timing import neighbours
from blasgate.timing.calibration import is_mixed
from blasgate.timing.contest import Contest
from blasgate.timing.statistics import Sensitivity, within_process

_FEWEST_PROCESSES = 6
# Each case is a chance of being disturbed, so in a run of this many a slowdown must outlast that.
_MANY_CASES = 300
_GROSS = 0.2  # beyond the margin: more than neighbours were seen to keep up without a trace
_MIXED = "no calibration follows both memory and arithmetic this closely; use --against"


def applies(contest: Contest) -> bool:
    return bool(contest.stored and contest.stored.handover)


def seconds_to_last(contests: Sequence[Contest]) -> float:
    return neighbours.LASTING_SECONDS * min(sum(map(applies, contests)) / _MANY_CASES, 1)


def acquit_if_calm(contest: Contest, sensitivity: Sensitivity) -> None:
    """One quick process is proof enough."""
    latest = within_process(contest.runs[-1].logs).less(fmean(contest.stored_levels))
    if latest.value < sensitivity.margin / 2 and (verdict := sensitivity.acquittal(latest)):
        contest.estimate, contest.verdict = latest, verdict


def persists(
    contest: Contest, device: Device, levels: Sequence[float], margin: float, earliest: float
) -> bool:
    """`levels` are in order. Gives up on a case whose slowdown only a paired run could show."""
    lowest = levels[len(levels) // 8] - fmean(contest.stored_levels)
    gross = lowest > margin + _GROSS
    if is_mixed(contest.case, device) and not gross and len(levels) > 2:
        contest.give_up(_MIXED)
    lasts = gross or time.monotonic() > earliest
    return len(levels) >= _FEWEST_PROCESSES and lowest > margin and lasts
