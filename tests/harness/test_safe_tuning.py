"""The tuner keeps to the user's calls and to its budget, and never picks a faulty row."""

import blasgate
from blasgate.commands.tune.search import Search
from blasgate.timing.sampling import Sampler
from planted_tuned import write_rows
from tuning_rows import Who


def tune(**flags):
    write_rows("db", Who("cpu"), Switch="MIN = 0")
    flags = {"library": "planted_tuned:FastestWhenWrong", "shape": "axpy/s/n=2000"} | flags
    return blasgate.tune(database="db", device="cpu", jobs=1, **flags)


def test_the_best_safe_candidate_wins_where_the_fastest_are_faulty(quiet, monkeypatch):
    monkeypatch.setattr("blasgate.commands.tune.search._MOST_RACES", 1)
    monkeypatch.setattr(Search, "_seconds", lambda self, values, best: 1 / values["WPT"])
    report = tune(family="Large", budget=300)
    assert report.status == 0 and report.changes[0].after["WPT"] == 2
    assert "2 rejected (wrong-result)" in report.notes[0]
    assert "WPT=4 (wrong-result: wrong values on small integers in axpy)" in report.notes[1]


def test_only_families_that_the_shape_launches_are_searched(monkeypatch):
    searched = []
    monkeypatch.setattr(Search, "run", lambda self, ends: searched.append(self._target.key))
    tune()
    assert searched == ["Large", "Pass", "Switch"]


def test_the_budget_ends_a_proof_and_the_row_in_effect_stays(quiet, monkeypatch):
    def endless(sampler, pair, is_enough):
        while True:
            sampler.warm_up(pair)

    monkeypatch.setattr(Sampler, "run", endless)
    report = tune(family="Large", budget=8)
    assert not report.changes and "the row in effect stays" in report.notes[0]
