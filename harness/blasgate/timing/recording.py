"""Takes the samples for a baseline: several processes' worth, from the calmest moments."""

import time
from collections.abc import Sequence
from statistics import median

from blasgate.timing import neighbours
from blasgate.timing.contest import Contest
from blasgate.timing.sampling import Sampler

_KEPT_RUNS, _MOST_RUNS = 4, 6
_REACH = 0.1  # of the interval for a run's level
# A disturbed baseline hides slowdowns, and a CPU's disturbances last this long.
_LEAST_SECONDS = 25.0


def _is_complete(contest: Contest, calmest: float | None) -> bool:
    calm = [run for run in contest.runs if not neighbours.doubt(run.handover, calmest)]
    return len(calm) >= _KEPT_RUNS or len(contest.runs) >= _MOST_RUNS


def record(sampler: Sampler, contests: Sequence[Contest]) -> None:
    def visit(contest: Contest) -> None:
        if contest.runs:
            sampler.warm_up(contest)
            sampler.neighbours.wait_for(sampler.neighbours.calmest)
        elif not sampler.set_up(contest):
            return
        if run := sampler.run(contest, lambda each: each.high - each.value < _REACH):
            contest.runs.append(run)

    earliest_end = time.monotonic() + _LEAST_SECONDS * (sampler.device.kind == "cpu")
    sampler.each(contests, "timing", visit)
    while True:
        early, calmest = time.monotonic() < earliest_end, sampler.neighbours.calmest
        sound = [each for each in contests if not each.verdict]
        if not (lacking := [each for each in sound if early or not _is_complete(each, calmest)]):
            break
        sampler.restart()
        sampler.each(lacking, "repeating", visit)
    for contest in contests:
        # Every kind of disturbance adds time.
        contest.runs = sorted(contest.runs, key=lambda run: median(run.own))[:_KEPT_RUNS]
        contest.verdict = contest.verdict or "saved"
