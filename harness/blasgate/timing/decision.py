"""Sequential comparison of calls with a reference: another build, other parameters, or a baseline.

Every case is screened in one process. Those not acquitted there are measured again in fresh
processes, and only these decide on an alarm.
"""

import math
import time
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from blasgate.model.device import DeviceKind
from blasgate.model.report import TimingVerdict
from blasgate.timing import persistence
from blasgate.timing.comparison import Comparison
from blasgate.timing.conditions import add_fit_run, why_unfit
from blasgate.timing.sampling import Sampler
from blasgate.timing.statistics import (
    ALARM_RISK,
    SCREEN_RISK,
    Estimate,
    Sensitivity,
    across_processes,
    within_process,
)

# The slowdown that a paired run is to catch: a share of the time, or for tiny calls the seconds by
# which waking a thread or a GPU differs between processes. Against a baseline it is twice that.
_RESOLUTION = {DeviceKind.CPU: (0.10, 12e-6), DeviceKind.GPU: (0.05, 3e-6)}
_MOST_PROCESSES = 16


def _sensitivity(sampler: Sampler, comparison: Comparison) -> Sensitivity:
    share, jitter = _RESOLUTION.get(sampler.device.kind, _RESOLUTION[DeviceKind.CPU])
    seconds = comparison.seconds or (comparison.setup.seconds if comparison.setup else math.inf)
    target = max(share, jitter / seconds)
    return Sensitivity(target if comparison.reference else 2 * target)


def _screen(sampler: Sampler, comparison: Comparison) -> None:
    if not sampler.set_up(comparison):
        return
    sensitivity = _sensitivity(sampler, comparison)
    stored_level = fmean(comparison.stored_levels or [0])
    has_reference = bool(comparison.reference or comparison.stored)

    def is_clear(estimate: Estimate) -> bool:
        change = estimate.less(stored_level)
        return (
            not has_reference
            or bool(sensitivity.acquittal(change))
            or sensitivity.is_slower(change)
        )

    run = sampler.run(comparison, is_clear)
    if not run:
        return
    comparison.runs.append(run)
    if not has_reference:
        comparison.verdict = TimingVerdict.NO_BASELINE
        return
    comparison.estimate = within_process(run.log_ratios).less(stored_level)
    if not why_unfit(comparison, run, sensitivity.margin):
        comparison.verdict = sensitivity.acquittal(comparison.estimate)


def _confirm(sampler: Sampler, risk: float, earliest_alarm: float, comparison: Comparison) -> None:
    sensitivity, stored = _sensitivity(sampler, comparison), comparison.stored_levels
    margin = sensitivity.margin
    if not add_fit_run(sampler, comparison, margin):
        return
    fresh = comparison.runs[1:]
    levels, persists = sorted(run.level for run in fresh), True
    if persistence.applies(comparison):
        persistence.acquit_if_calm(comparison, sensitivity)
        if comparison.verdict:
            return
        persists = persistence.persists(comparison, sampler.device, levels, margin, earliest_alarm)
        del levels[len(levels) - len(levels) // 3 :]  # the most disturbed
    comparison.estimate = across_processes(levels, stored, SCREEN_RISK)
    if len(fresh) < 2 or comparison.verdict:
        return
    if not (persists and sensitivity.is_slower(across_processes(levels, stored, risk))):
        comparison.verdict = sensitivity.acquittal(comparison.estimate)
    # A calibration kernel that has got faster is no fault of the library's.
    elif not comparison.stored or comparison.stored.own_growth(fresh) > margin:
        comparison.verdict = TimingVerdict.SLOWER


def judge(sampler: Sampler, comparisons: Sequence[Comparison]) -> None:
    """Gives each comparison its verdict."""
    sampler.visit(comparisons, "timing", partial(_screen, sampler))
    suspects = [comparison for comparison in comparisons if not comparison.verdict]
    risk = ALARM_RISK / max(len(suspects), 1)
    started, span = time.monotonic(), persistence.seconds_to_last(comparisons)
    for turn in range(_MOST_PROCESSES):
        if not suspects:
            break
        time.sleep(max(started + span * turn / (_MOST_PROCESSES - 2) - time.monotonic(), 0))
        sampler.restart()
        sampler.visit(suspects, "confirming", partial(_confirm, sampler, risk, started + span))
        suspects = [comparison for comparison in suspects if not comparison.verdict]
    for comparison in suspects:
        comparison.give_up(comparison.note or "the times vary too much")
