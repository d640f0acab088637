"""Sequential comparison of calls with a yardstick: another build, other parameters, or a baseline.

Every case is screened in one process. Those not acquitted there are measured again in fresh
processes, and only these decide on an alarm.
"""

import math
import time
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from blasgate.timing import persistence
from blasgate.timing.baselines import growth
from blasgate.timing.contest import Contest
from blasgate.timing.fitness import add_fit_run, objection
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
_RESOLUTION = {"cpu": (0.10, 12e-6), "gpu": (0.05, 3e-6)}
_MOST_PROCESSES = 16


def _sensitivity(sampler: Sampler, contest: Contest) -> Sensitivity:
    share, jitter = _RESOLUTION.get(sampler.device.kind, _RESOLUTION["cpu"])
    seconds = contest.median_seconds() or (contest.setup.seconds if contest.setup else math.inf)
    return Sensitivity(max(share, jitter / seconds) * (1 if contest.rival else 2))


def _screen(sampler: Sampler, contest: Contest) -> None:
    if not sampler.set_up(contest):
        return
    sensitivity, centre = _sensitivity(sampler, contest), fmean(contest.stored_levels or [0])
    compared = bool(contest.rival or contest.stored)

    def clear(estimate: Estimate) -> bool:
        estimate = estimate.less(centre)
        return (
            not compared or bool(sensitivity.acquittal(estimate)) or sensitivity.is_slower(estimate)
        )

    if run := sampler.run(contest, clear):
        contest.runs.append(run)
        if not compared:
            contest.verdict = "no baseline"
            return
        contest.estimate = within_process(run.logs).less(centre)
        if not objection(contest, run, sensitivity.margin):
            contest.verdict = sensitivity.acquittal(contest.estimate)


def _confirm(sampler: Sampler, risk: float, earliest_alarm: float, contest: Contest) -> None:
    sensitivity, stored = _sensitivity(sampler, contest), contest.stored_levels
    if not add_fit_run(sampler, contest, margin := sensitivity.margin):
        return
    fresh = contest.runs[1:]
    levels, steady = sorted(run.level for run in fresh), True
    if persistence.applies(contest):
        persistence.acquit_if_calm(contest, sensitivity)
        if contest.verdict:
            return
        steady = persistence.persists(contest, sampler.device, levels, margin, earliest_alarm)
        del levels[len(levels) - len(levels) // 3 :]  # the most disturbed
    contest.estimate = across_processes(levels, stored, SCREEN_RISK)
    if len(fresh) < 2 or contest.verdict:
        return
    if steady and sensitivity.is_slower(across_processes(levels, stored, risk)):
        # A calibration kernel that has got faster is no fault of the library's.
        raw = growth(fresh, contest.stored.runs, "own") if contest.stored else math.inf
        contest.verdict = "slower" * (raw > margin)
    else:
        contest.verdict = sensitivity.acquittal(contest.estimate)


def judge(sampler: Sampler, contests: Sequence[Contest]) -> None:
    sampler.each(contests, "timing", partial(_screen, sampler))
    suspects = [contest for contest in contests if not contest.verdict]
    risk = ALARM_RISK / max(len(suspects), 1)
    started, span = time.monotonic(), persistence.seconds_to_last(contests)
    for turn in range(_MOST_PROCESSES):
        if not suspects:
            break
        time.sleep(max(started + span * turn / (_MOST_PROCESSES - 2) - time.monotonic(), 0))
        sampler.restart()
        sampler.each(suspects, "confirming", partial(_confirm, sampler, risk, started + span))
        suspects = [contest for contest in suspects if not contest.verdict]
    for contest in suspects:
        contest.give_up(contest.note or "the times vary too much")
