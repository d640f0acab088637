"""Whether the machine was in a state that lets a run be compared with a stored baseline."""

import math
from statistics import fmean

from blasgate.timing import neighbours
from blasgate.timing.baselines import Run, growth
from blasgate.timing.contest import Contest
from blasgate.timing.sampling import Sampler

_MOST_RETAKES = 6
# A case's first visits without a fit run cost no waiting, since most cases need just one.
_HASTY_VISITS, _MOST_UNFIT_VISITS = 2, 5
_MOST_DRIFT = 1.4  # of a calibration kernel, beyond which it no longer corrects for the machine


def objection(contest: Contest, run: Run, margin: float) -> str:
    """What keeps a run from being compared with a stored baseline."""
    if not (stored := contest.stored):
        return ""
    if neighbours.are_closer(run.handover, stored.handover):
        return neighbours.CLOSER
    # Waking a thread varies by more than this from one moment to the next.
    most = _MOST_DRIFT ** (2 if stored.calibration == "launch" else 1)
    if not 1 / most < (drift := math.exp(growth([run], stored.runs, "yardstick"))) < most:
        return f"the {stored.calibration} calibration takes {drift:.2f}x its stored time"
    # Neighbours only ever add time, so a disturbed run still tells if it is quick or very slow.
    doubt = neighbours.doubt(run.handover, stored.handover)
    excess = run.level - fmean(contest.stored_levels)
    return neighbours.FURTHER if doubt and margin * 0.8 < excess < margin + doubt else ""


def add_fit_run(sampler: Sampler, contest: Contest, margin: float) -> bool:
    sampler.warm_up(contest)
    unfit, stored = "", contest.stored
    for retake in range(1 if contest.unfit_visits < _HASTY_VISITS else _MOST_RETAKES):
        sampler.neighbours.wait_for(stored.handover if stored and retake else None)
        if not (run := sampler.run(contest, lambda each: each.high - each.value < margin)):
            return False
        if not (unfit := objection(contest, run, margin)):
            contest.runs.append(run)
            contest.unfit_visits = min(contest.unfit_visits, _HASTY_VISITS)
            return True
    contest.unfit_visits += 1
    if contest.unfit_visits >= _MOST_UNFIT_VISITS:
        contest.give_up(unfit)
    return False
