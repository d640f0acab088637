"""Takes the samples for a baseline: several processes' worth, from the calmest moments."""

import time
from collections.abc import Sequence
from statistics import median

from blasgate.timing import neighbours
from blasgate.timing.contest import Contest
from blasgate.timing.sampling import Sampler

_KEPT_RUNS, _USUAL_RUNS, _MOST_RUNS = 4, 5, 12
_REACH = 0.1  # of the interval for a run's level


def _is_complete(contest: Contest, calmest: float | None) -> bool:
    near = [run for run in contest.runs if not neighbours.are_closer(calmest, run.handover)]
    calm = [run for run in near if not neighbours.doubt(run.handover, calmest)]
    return len(calm) >= _KEPT_RUNS or len(near) >= _USUAL_RUNS or len(contest.runs) >= _MOST_RUNS


def record(sampler: Sampler, contests: Sequence[Contest]) -> None:
    def visit(contest: Contest) -> None:
        if contest.runs:
            sampler.warm_up(contest)
            sampler.neighbours.wait_for(sampler.neighbours.calmest)
        elif not sampler.set_up(contest):
            return
        if run := sampler.run(contest, lambda each: each.high - each.value < _REACH):
            contest.runs.append(run)

    # A disturbed baseline would hide slowdowns.
    earliest_end = time.monotonic() + neighbours.LASTING_SECONDS * (sampler.device.kind == "cpu")
    sampler.neighbours.patience *= _KEPT_RUNS
    sampler.each(contests, "timing", visit)
    while True:
        early, calmest = time.monotonic() < earliest_end, sampler.neighbours.calmest
        sound = [each for each in contests if not each.verdict]
        if not (lacking := [each for each in sound if early or not _is_complete(each, calmest)]):
            break
        sampler.restart()
        sampler.each(lacking, "repeating", visit)
    for contest in contests:
        # Disturbances add time, but cores that are moved apart also get more bandwidth.
        contest.runs.sort(key=lambda r: (neighbours.are_closer(calmest, r.handover), median(r.own)))
        del contest.runs[_KEPT_RUNS:]
        contest.verdict = contest.verdict or "saved"
