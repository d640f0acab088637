"""The timing verdict, on scripted samples and on recorded ones."""

import math
from collections import Counter
from itertools import count, cycle
from random import Random
from unittest.mock import Mock

import pytest

from blasgate.timing.comparison import Comparison
from blasgate.timing.procedure import record
from blasgate.timing.runs import Run
from blasgate.timing.verdict import MOST_PROCESSES, estimate, verdict
from blasgate_golden.case import parse_case


def run(own=1.0, reference=1.0):
    return Run([1000 * own] * 8, [1000 * reference] * 8)


def decided(runs, baseline=(), slowdown=0.2):
    """The last run is repeated for as long as more are asked for."""
    every = [*runs, *[runs[-1]] * MOST_PROCESSES]
    verdicts = (verdict(every[:taken], baseline, math.log1p(slowdown)) for taken in count(1))
    return next(filter(None, verdicts))


@pytest.mark.parametrize(
    ("runs", "wanted"),
    [
        ([run()], "same"),
        ([run(0.8)], "faster"),
        ([run(1.2)], "slower"),
        ([run(3), run()], "same"),
        ([run(1.2), run(0.1), run(1.2)], "slower"),
        ([run(1.1)], "same"),
        ([run(2), run(0.9)] * 8, "inconclusive"),
        ([run(1.1, reference=1.1)], "same"),
        ([run(2, reference=2)], "inconclusive"),
        ([run(1.6 * 1.3, reference=1.6)], "inconclusive"),
        ([run(1, reference=1 / 9)], "inconclusive"),
        ([run(27, reference=3)], "slower"),
        ([run(9, reference=1 / 3)], "slower"),
    ],
)
def test_against_a_baseline(runs, wanted):
    assert decided(runs, [run()] * 3) == wanted


def test_one_quick_process_does_not_acquit_what_twelve_show():
    assert verdict([*[run(1.2)] * 12, run(0.5)], [run()] * 3, math.log(1.2)) == "slower"


def test_a_saturated_machine_raises_no_alarm_and_hides_few_slowdowns():
    random = Random(0)

    def verdicts(ratio):
        def scattered():
            return Run([ratio * random.lognormvariate(0, 0.5) for _ in range(8)], [1] * 8)

        trials = ([scattered() for _ in range(MOST_PROCESSES)] for _ in range(60))
        return Counter(decided(runs, slowdown=0.1) for runs in trials)

    assert verdicts(1)["slower"] == 0
    slowed = verdicts(1.1)
    assert slowed["same"] + slowed["faster"] < 12  # over 30 if each had a whole vote
    assert verdicts(5)["slower"] == 60


def test_intervals_hold_the_truth_and_shrug_off_outliers():
    random = Random(0)
    draws = [[math.exp(random.gauss(0.1, 0.05)) for _ in range(12)] for _ in range(500)]
    estimates = [estimate([Run(own, [1] * 12)]) for own in draws]
    assert sum(each.low < 0.1 < each.high for each in estimates) >= 450
    assert Run([1] * 8 + [9] * 2, [1] * 10).level == 0


def test_a_process_is_compared_with_the_stored_ones_that_met_the_same_machine():
    # The call suffers more from a busy neighbour than the calibration does.
    alone, crowded = run(), run(1.8, reference=1.4)
    baseline = [alone, crowded, crowded]
    assert decided([alone], baseline) == decided([crowded], baseline) == "same"
    assert decided([run(1.2)], baseline) == "inconclusive"


def test_a_slow_spell_of_an_unsteady_machine_is_neither_an_alarm_nor_a_pass():
    steady, unsteady = [run()] * 3, [run(), run(), run(1.5, reference=1.5)]
    assert decided([run(1.3)], steady) == "slower"
    assert decided([*[run(1.3)] * 3, run(), run(1.3)], unsteady) == "inconclusive"
    assert decided([run(1.6)], unsteady) == "slower"


@pytest.mark.parametrize(("levels", "processes"), [([1.0], 3), ([1.0, 1.08], 4), ([1.0, 1.5], 8)])
def test_a_baseline_takes_more_processes_where_they_disagree(levels, processes):
    comparison, turns = Comparison(parse_case("dot/s/n=99")), cycle(levels)
    sampler = Mock(device=Mock(kind="cpu"), slowdown=None)
    sampler.visit = lambda comparisons, stage, step: step(*comparisons)
    sampler.run = lambda *arguments: run(next(turns))
    record(sampler, [comparison])
    assert (comparison.verdict, len(comparison.runs)) == ("saved", processes)
    assert sampler.restart.call_count == processes - 1
