"""Sequential comparison of calls with a yardstick: another build, other parameters, or a baseline.

Every case is screened in one process. Those not acquitted there are measured again in fresh
processes, and only these decide on an alarm.
"""

import math
import time
from collections.abc import Sequence
from functools import partial
from statistics import fmean, median

from blasgate.timing import neighbours
from blasgate.timing.baselines import Run
from blasgate.timing.calibration import is_large
from blasgate.timing.contest import Contest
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
_MOST_PROCESSES, _MOST_RETAKES = 16, 6
# A case's first visits without a fit run cost no waiting, since most cases need just one.
_HASTY_VISITS, _MOST_UNFIT_VISITS = 2, 5
# A CPU's neighbours can slow a case for seconds, with little trace in a handover.
_FEWEST_AGAINST_BASELINE = 6
# Each case is a chance for that, so in a run of this many a slowdown must outlast any disturbance.
_MANY_CASES = 300
_GROSS = math.log(1.35)  # more than neighbours were seen to keep up without a trace
_MIXED = "no calibration follows both memory and arithmetic this closely; use --against"
_MOST_DRIFT = 1.4  # of a calibration kernel, beyond which it no longer corrects for the machine


def _sensitivity(sampler: Sampler, contest: Contest) -> Sensitivity:
    share, jitter = _RESOLUTION.get(sampler.device.kind, _RESOLUTION["cpu"])
    seconds = contest.median_seconds() or (contest.setup.seconds if contest.setup else math.inf)
    return Sensitivity(max(share, jitter / seconds) * (1 if contest.rival else 2))


def _stored_levels(contest: Contest) -> list[float]:
    return [run.level for run in contest.stored.runs] if contest.stored else []


def _growth(now: Sequence[Run], then: Sequence[Run], side: str) -> float:
    """Of one side's own times, as a logarithm."""
    late, early = (fmean(math.log(median(getattr(r, side))) for r in runs) for runs in (now, then))
    return late - early


def _unfit(contest: Contest, run: Run, margin: float) -> str:
    """What keeps a run from being compared with a stored baseline."""
    if not (stored := contest.stored):
        return ""
    if neighbours.are_closer(run.handover, stored.handover):
        return neighbours.CLOSER
    # Waking a thread varies by more than this from one moment to the next.
    most = _MOST_DRIFT ** (2 if stored.calibration == "launch" else 1)
    if not 1 / most < (drift := math.exp(_growth([run], stored.runs, "yardstick"))) < most:
        return f"the {stored.calibration} calibration takes {drift:.2f}x its stored time"
    # Neighbours only ever add time, so a disturbed run still tells if it is quick or very slow.
    doubt = neighbours.doubt(run.handover, stored.handover)
    excess = run.level - fmean(_stored_levels(contest))
    return neighbours.FURTHER if doubt and margin * 0.8 < excess < margin + doubt else ""


def _screen(sampler: Sampler, contest: Contest) -> None:
    if not sampler.set_up(contest):
        return
    sensitivity, centre = _sensitivity(sampler, contest), fmean(_stored_levels(contest) or [0])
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
        if not _unfit(contest, run, sensitivity.margin):
            contest.verdict = sensitivity.acquittal(contest.estimate)


def _add_fit_run(sampler: Sampler, contest: Contest, margin: float) -> bool:
    sampler.warm_up(contest)
    unfit, stored = "", contest.stored
    for retake in range(1 if contest.unfit_visits < _HASTY_VISITS else _MOST_RETAKES):
        sampler.neighbours.wait_for(stored.handover if stored and retake else None)
        if not (run := sampler.run(contest, lambda each: each.high - each.value < margin)):
            return False
        if not (unfit := _unfit(contest, run, margin)):
            contest.runs.append(run)
            contest.unfit_visits = min(contest.unfit_visits, _HASTY_VISITS)
            return True
    contest.unfit_visits += 1
    if contest.unfit_visits >= _MOST_UNFIT_VISITS:
        contest.give_up(unfit)
    return False


def _confirm(sampler: Sampler, risk: float, earliest_alarm: float, contest: Contest) -> None:
    sensitivity, stored = _sensitivity(sampler, contest), _stored_levels(contest)
    if not _add_fit_run(sampler, contest, margin := sensitivity.margin):
        return
    fresh = contest.runs[1:]
    levels, steady = sorted(run.level for run in fresh), True
    if contest.stored and contest.stored.handover:
        latest = within_process(fresh[-1].logs).less(fmean(stored))
        if latest.value < margin / 2 and (verdict := sensitivity.acquittal(latest)):
            contest.estimate, contest.verdict = latest, verdict
            return
        lowest = levels[len(levels) // 8] - fmean(stored)
        lasts = lowest > _GROSS or time.monotonic() > earliest_alarm
        steady = len(levels) >= _FEWEST_AGAINST_BASELINE and lowest > margin and lasts
        mixed = contest.stored.calibration == "compute" and is_large(contest.case, sampler.device)
        if mixed and lowest <= _GROSS and len(levels) > 2:
            contest.give_up(_MIXED)
        del levels[len(levels) - len(levels) // 3 :]  # the most disturbed
    contest.estimate = across_processes(levels, stored, SCREEN_RISK)
    if len(fresh) < 2 or contest.verdict:
        return
    if steady and sensitivity.is_slower(across_processes(levels, stored, risk)):
        # A calibration kernel that has got faster is no fault of the library's.
        raw = _growth(fresh, contest.stored.runs, "own") if contest.stored else math.inf
        contest.verdict = "slower" * (raw > margin)
    else:
        contest.verdict = sensitivity.acquittal(contest.estimate)


def judge(sampler: Sampler, contests: Sequence[Contest]) -> None:
    sampler.each(contests, "timing", partial(_screen, sampler))
    suspects = [contest for contest in contests if not contest.verdict]
    risk = ALARM_RISK / max(len(suspects), 1)
    watched = sum(bool(each.stored and each.stored.handover) for each in contests)
    started, span = time.monotonic(), neighbours.LASTING_SECONDS * min(watched / _MANY_CASES, 1)
    for turn in range(_MOST_PROCESSES):
        if not suspects:
            break
        time.sleep(max(started + span * turn / (_MOST_PROCESSES - 2) - time.monotonic(), 0))
        sampler.restart()
        sampler.each(suspects, "confirming", partial(_confirm, sampler, risk, started + span))
        suspects = [contest for contest in suspects if not contest.verdict]
    for contest in suspects:
        contest.give_up(contest.note or "the times vary too much")
