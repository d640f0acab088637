"""Takes the samples for a baseline: several processes' worth, from the calmest moments."""

import time
from collections.abc import Sequence
from statistics import median

from blasgate.model.report import TimingVerdict
from blasgate.timing import interference
from blasgate.timing.comparison import Comparison
from blasgate.timing.sampling import Sampler

_KEPT_RUNS, _USUAL_RUNS, _MOST_RUNS = 4, 5, 12
_REACH = 0.1  # of the interval for a run's level


def _is_complete(comparison: Comparison, calmest: float | None) -> bool:
    runs = comparison.runs
    near = [run for run in runs if not interference.are_closer(calmest, run.core_latency)]
    calm = [run for run in near if not interference.doubt(run.core_latency, calmest)]
    return len(calm) >= _KEPT_RUNS or len(near) >= _USUAL_RUNS or len(runs) >= _MOST_RUNS


def record(sampler: Sampler, comparisons: Sequence[Comparison]) -> None:
    def add_run(comparison: Comparison) -> None:
        if comparison.runs:
            sampler.warm_up(comparison)
            sampler.interference.wait_for(sampler.interference.calmest)
        elif not sampler.set_up(comparison):
            return
        if run := sampler.run(comparison, lambda estimate: estimate.high - estimate.value < _REACH):
            comparison.runs.append(run)

    earliest_end = time.monotonic()
    if sampler.device.is_opencl_cpu:  # a disturbed baseline would hide slowdowns
        earliest_end += interference.LASTING_SECONDS
    sampler.interference.patience *= _KEPT_RUNS
    sampler.visit(comparisons, "timing", add_run)
    while True:
        calmest = sampler.interference.calmest
        lacking = [comparison for comparison in comparisons if not comparison.verdict]
        if time.monotonic() >= earliest_end:
            lacking = [
                comparison for comparison in lacking if not _is_complete(comparison, calmest)
            ]
        if not lacking:
            break
        sampler.restart()
        sampler.visit(lacking, "repeating", add_run)
    for comparison in comparisons:
        # Disturbances add time, but cores that are moved apart also get more bandwidth.
        comparison.runs.sort(
            key=lambda run: (interference.are_closer(calmest, run.core_latency), median(run.own))
        )
        del comparison.runs[_KEPT_RUNS:]
        comparison.verdict = comparison.verdict or TimingVerdict.SAVED
