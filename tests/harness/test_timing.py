"""Slowdowns here are threefold or more: benchmarks/alarm_rates.py measures the fine verdicts."""

import json
import math
from pathlib import Path
from random import Random

import pytest

import blasgate
from blasgate.timing import conditions, interference
from blasgate.timing.baselines import Run, read_file
from blasgate.timing.blame import likely_cause
from blasgate.timing.load import Load
from blasgate.timing.sampling import Sampler
from blasgate.timing.statistics import Estimate, Sensitivity, across_processes, within_process
from blasgate.timing.stopwatch import Profile
from blasgate.timing.workload import workload
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import NETLIB

GEMM, AXPY = "gemm/s/m=320,n=320,k=320", "axpy/s/n=1024"
BAD = "Gemm:MR=1,NV=1,VW=1"


def bench(**flags):
    return blasgate.bench(**{"device": "cpu", "baselines": "stored", "case": GEMM} | flags)


def stored():
    (path,) = Path("stored").iterdir()
    return path, json.loads(path.read_text())


def test_bad_parameters_are_slower_and_blamed(quiet):
    (finding,) = bench(against="builtin", set=BAD).findings
    assert finding.kind == "slower" and "other parameters: Gemm" in finding.message
    assert "--against builtin" in finding.replay
    assert bench(against_set=BAD).timings[0].verdict == "faster"


def test_a_baseline_from_an_earlier_process(quiet):
    assert bench(save=True).timings[0].verdict == "saved"
    assert bench().findings == []
    (timing,) = (report := bench(library="planted:RunsThrice", set=BAD)).timings
    assert timing.ratio > 3 and timing.interval[0] < timing.ratio < timing.interval[1]
    assert report.findings[0].kind == "slower" and "more launches" in report.findings[0].message


def test_the_calibration_is_the_one_that_the_baseline_names(quiet):
    bench(save=True)
    path, file = stored()
    (entry,) = file["cases"].values()
    assert entry["calibration"] == "product"
    # Under the wrong name, a product's time stands for that of a mere launch.
    path.write_text(path.read_text().replace('"product"', '"launch"'))
    assert bench().timings[0].ratio > 3
    path.write_text(path.read_text().replace('"launch"', '"lunch"'))
    with pytest.raises(blasgate.BlasgateError, match="lunch"):
        bench()


def test_saving_keeps_other_entries_and_no_other_devices_file_is_used(quiet):
    bench(save=True, case=AXPY)
    path, first = stored()
    bench(save=True, case="rotg/s")
    cases = stored()[1]["cases"]
    assert len(cases) == 2 and first["cases"].items() <= cases.items()
    assert len(path.read_text().splitlines()) == 4

    cases["rotg/s"]["driver"] = "PoCL 0.9"
    path.write_text(
        "\ufeff" + json.dumps(first | {"version": "1", "cases": cases}, indent=2), newline="\r\n"
    )
    assert "driver was PoCL 0.9" in bench(case="rotg/s").notes[0]
    for change, cause in (
        ({"device": "Other"}, "is for builtin on Other"),
        ({"version": 9}, "version 9"),
    ):
        path.write_text(text := json.dumps(first | change))
        with pytest.raises(blasgate.BlasgateError, match=cause):
            bench(case=AXPY, save=True)
        assert path.read_text() == text


def test_the_committed_baselines_open(root):
    paths = list((root / "golden/baselines").glob("*.json"))
    assert paths and all(len(read_file(path).cases) > 300 for path in paths)


def test_without_a_baseline_a_case_is_timed_and_not_judged(quiet):
    report = bench(case=AXPY)
    assert (report.status, report.timings[0].verdict) == (2, "no baseline")
    assert report.timings[0].rate < report.timings[0].ceiling
    report = bench(case=AXPY, require_baseline=True)
    assert (report.status, report.timings[0].seconds) == (2, None)


def test_a_wrong_result_is_not_timed_or_saved():
    report = bench(library="planted:WrongElement", case=AXPY, save=True)
    assert report.findings[0].kind == "wrong-result" and report.timings[0].seconds is None
    assert not Path("stored").exists()


def test_a_busy_machine_is_inconclusive(monkeypatch):
    monkeypatch.setattr(Load, "busy", lambda self: True)
    report = bench(case=AXPY, save=True)
    assert (report.status, report.timings[0].verdict) == (2, "inconclusive")
    assert "too busy" in report.skipped[0].reason


def test_intervals_hold_the_truth_and_shrug_off_outliers():
    random = Random(0)
    draws = [[random.gauss(0.1, 0.05) for _ in range(12)] for _ in range(500)]
    for estimate in (within_process, lambda values: across_processes(values[:4], [], 0.01)):
        assert sum(e.low < 0.1 < e.high for e in map(estimate, draws)) >= 480
    assert within_process([0.0] * 8 + [2.0] * 2).value == 0
    assert across_processes([0.3], [], 0.01).low == -math.inf


def test_verdicts():
    tenth = Sensitivity(0.1)
    assert tenth.is_slower(Estimate(0.09, 0.05, 0.13)) and not tenth.is_slower(
        Estimate(0.09, 0, 0.2)
    )
    assert [tenth.acquittal(Estimate(v, v - 0.03, v + 0.03)) for v in (-0.2, 0, 0.06)] == [
        "faster",
        "same",
        None,
    ]
    assert tenth.acquittal(Estimate(0, -0.2, 0.2)) is None
    assert tenth.acquittal(Estimate(-3, -6, 0)) is None


def test_causes():
    before = Profile({"a": 1, "b": 1}, {"a": 10, "b": 10})
    assert likely_cause(before, Profile({"c": 1})) == "other kernels: c in place of a, b"
    assert (
        likely_cause(before, Profile({"a": 1, "b": 1}, {"a": 11, "b": 30}))
        == "b went from 10 us to 30 us"
    )


def test_every_routine_has_a_valid_workload_in_each_layout():
    for routine in ROUTINES.values():
        cases = workload(routine, routine.precisions[-1], "cpu")
        assert cases and not any(case.invalidity(NETLIB) for case in cases)
        assert {vars(case.args).get("layout") for case in cases} == {
            *routine.options.get("layout", [None])
        }


@pytest.mark.parametrize(("now", "cause"), [(200e-6, "more disturbed"), (25e-6, "save it again")])
def test_cores_that_have_been_moved_make_a_baseline_inconclusive(quiet, monkeypatch, now, cause):
    bench(save=True)
    monkeypatch.setattr(interference.Interference, "core_latency", lambda self: now)
    monkeypatch.setattr(conditions, "_MOST_RETAKES", 1)
    monkeypatch.setattr(conditions, "_BEYOND_DOUBT", 1000)  # as for a slowdown that is not gross
    (timing,) = bench(library="planted:RunsThrice", set=BAD).timings
    assert timing.verdict == "inconclusive" and cause in timing.note


def test_a_disturbed_machine_hides_no_gross_slowdown(quiet, monkeypatch):
    bench(save=True)
    monkeypatch.setattr(interference.Interference, "core_latency", lambda self: 56e-6)
    assert bench(library="planted:RunsThrice", set=BAD).timings[0].verdict == "slower"


def test_a_baseline_keeps_its_least_disturbed_runs(quiet, monkeypatch):
    latencies = {0.5: 99.0, 1.0: 50.0, 8.0: 60.0, 2.0: 50.0, 3.0: 50.0, 4.0: 50.0}
    runs = (Run([own], [10.0], latency) for own, latency in latencies.items())
    monkeypatch.setattr(Sampler, "run", lambda *arguments: next(runs))
    monkeypatch.setattr(interference.Interference, "calmest", 50.0)
    bench(save=True, case=AXPY)
    (entry,) = stored()[1]["cases"].values()
    assert [run["own"] for run in entry["runs"]] == [[1], [2], [3], [4]]
