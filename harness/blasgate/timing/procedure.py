"""Samples cases in one fresh process after another, until each has a verdict or a baseline."""

import math
import time
from collections.abc import Sequence
from statistics import stdev

from blasgate.model.report import TimingVerdict
from blasgate.timing import verdict
from blasgate.timing.comparison import Comparison
from blasgate.timing.runs import Run, median_seconds
from blasgate.timing.sampling import Sampler

_FEWEST_SAVED_RUNS, _MOST_SAVED_RUNS = 3, 8
# Other tenants of a host disturb it for seconds at a time, which a pair shares and a baseline not.
SECONDS_BETWEEN_PROCESSES = 2.0
_PRECISION = 1 / 8  # of a level, in parts of the slowdown that matters


def _slowdown(sampler: Sampler, comparison: Comparison, runs: Sequence[Run]) -> float:
    return verdict.slowdown_that_matters(
        sampler.device.kind,
        median_seconds(runs),
        is_paired=comparison.reference is not None,
        given=sampler.slowdown,
    )


def add_run(sampler: Sampler, comparison: Comparison, *, is_judged: bool = True) -> bool:
    def is_enough(run: Run) -> bool:
        return not is_judged or run.error < _PRECISION * _slowdown(sampler, comparison, [run])

    if comparison.runs:
        sampler.warm_up(comparison)
    elif not sampler.set_up(comparison):
        return False
    run = sampler.run(comparison, is_enough)
    comparison.runs += filter(None, [run])
    return run is not None


def _why_inconclusive(comparison: Comparison) -> str:
    if comparison.stored and not 0.8 < (drift := comparison.drift) < 1.25:
        return f"the {comparison.stored.calibration} calibration takes {drift:.2f}x its stored time"
    if (spread := math.exp(verdict.unsteadiness(comparison.runs, comparison.baseline))) > 1.25:
        return f"the machine's speed varies by {spread:.2f}x; a paired run can judge it"
    return "the times vary too much"


def _take_turn(sampler: Sampler, comparison: Comparison) -> None:
    runs, has_reference = comparison.runs, bool(comparison.reference or comparison.stored)
    if not add_run(sampler, comparison, is_judged=has_reference):
        return
    if not has_reference:
        comparison.verdict = TimingVerdict.NO_BASELINE
        return
    slowdown = _slowdown(sampler, comparison, runs)
    decided = verdict.verdict(runs, comparison.baseline, slowdown)
    if decided is TimingVerdict.INCONCLUSIVE:
        comparison.note = _why_inconclusive(comparison)
    comparison.verdict = decided
    if decided is TimingVerdict.SLOWER:
        sampler.profile(comparison)


def judge(sampler: Sampler, comparisons: Sequence[Comparison]) -> None:
    """Gives each comparison its verdict."""
    stage = "timing"
    while undecided := [comparison for comparison in comparisons if not comparison.verdict]:
        next_start = time.monotonic() + SECONDS_BETWEEN_PROCESSES
        sampler.visit(undecided, stage, lambda comparison: _take_turn(sampler, comparison))
        if all(comparison.verdict for comparison in undecided):
            break
        sampler.restart()
        stage = "confirming"
        if any(comparison.stored for comparison in undecided):
            time.sleep(max(next_start - time.monotonic(), 0))


def _is_whole_baseline(sampler: Sampler, comparison: Comparison) -> bool:
    """Every later verdict shares its error, so processes that disagree call for more."""
    runs = comparison.runs
    if len(runs) < _FEWEST_SAVED_RUNS:
        return False
    error = stdev(run.level for run in runs) / math.sqrt(len(runs))
    is_precise = error < _PRECISION * _slowdown(sampler, comparison, runs)
    return is_precise or len(runs) == _MOST_SAVED_RUNS


def record(sampler: Sampler, comparisons: Sequence[Comparison]) -> None:
    """Takes the samples for a baseline."""

    def take_turn(comparison: Comparison) -> None:
        if add_run(sampler, comparison) and _is_whole_baseline(sampler, comparison):
            comparison.verdict = TimingVerdict.SAVED
            sampler.profile(comparison)

    while unsaved := [comparison for comparison in comparisons if not comparison.verdict]:
        if any(comparison.runs for comparison in unsaved):
            sampler.restart()
        sampler.visit(unsaved, "timing", take_turn)
