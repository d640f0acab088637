"""Slowdowns here are threefold or more: benchmarks/alarm_rates.py measures the fine verdicts."""

import json
import shutil
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

import blasgate
from blasgate.backends.probes import Launcher, Probe
from blasgate.engine.subject import Subject
from blasgate.libraries.interface import Call
from blasgate.timing import stopwatch
from blasgate.timing.baselines import read_file
from blasgate.timing.blame import measured_cause
from blasgate.timing.load import Load
from blasgate.timing.loops import steps
from blasgate.timing.stopwatch import Profile
from blasgate.timing.workload import workload
from blasgate_golden.case import parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import NETLIB
from blasgate_golden.storage import placements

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


@pytest.mark.nightly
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


@pytest.mark.nightly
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


def test_the_ratio_agrees_with_the_two_times_and_a_flag_sets_what_matters(quiet):
    (timing,) = bench(library="planted:RunsThrice", against="builtin", slowdown=1e5).timings
    assert timing.verdict == "same"
    assert timing.ratio == pytest.approx(timing.seconds / timing.baseline_seconds)


BEFORE = Profile(
    {"a": 1, "b": 1}, {"a": 10, "b": 10}, {"A": {"N": 1}}, {"T": {"MIN": 1}}, host_us=5
)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"launches": {"c": 1}, "kernel_us": {"c": 40}}, "other kernels: c in place of a, b"),
        ({"kernel_us": {"a": 11, "b": 30}}, "b went from 10 us to 30 us"),
        ({"kernel_us": {"a": 11, "b": 30}, "host_us": 25}, "b went from 10 us to 30 us"),
        ({"host_us": 25}, "the host's part went from 5 us to 25 us"),
        ({"kernel_us": {"a": 11, "b": 10}}, "no cause could be measured"),
        ({"parameters": {"A": {"N": 2}}}, "other parameters: A N 1 -> 2"),
        ({"thresholds": {"T": {"MIN": 2}}}, "no cause could be measured"),
    ],
)
def test_causes(change, cause):
    assert measured_cause(BEFORE, replace(BEFORE, **change), lost_us=20) == cause


@pytest.mark.nightly
def test_parameters_of_a_kernel_that_was_not_launched_are_not_blamed(quiet):
    (finding,) = bench(
        library="planted:RunsThrice", against="builtin", set=["GemmDirect:KT=4", BAD]
    ).findings
    assert "Gemm" in finding.message and "GemmDirect" not in finding.message


@pytest.mark.parametrize(
    ("loop", "lengths", "alphas"), [("unwaited", 1, 1), ("shapes", 8, 1), ("scalars", 1, 32)]
)
def test_the_calls_of_a_loop(loop, lengths, alphas):
    library, case = Subject.named("builtin").library, parse_case(f"axpy/s/n=99,loop={loop}")
    context = SimpleNamespace(
        library=library, contract=library.contract_of, connection=SimpleNamespace(bind=lambda c: c)
    )
    made = steps(context, Call(case, {"alpha": 1.0}, placements(case), {}, None))
    calls = [*next(made), *next(made)]
    assert len(calls) == 32 and len({call.placed["x"].extent for call in calls}) == lengths
    assert len({np.float32(call.scalars["alpha"]) for call in calls}) == alphas


def test_loops_are_timed(quiet):
    cases = [f"gemv/s/m=64,n=64,loop={loop}" for loop in ("unwaited", "shapes", "scalars")]
    assert all(timing.seconds for timing in bench(case=cases).timings)


def test_two_revisions_run_side_by_side(root, commit, quiet):
    shutil.copytree(root / "kernels", "repo/kernels", ignore=shutil.ignore_patterns("__pycache__"))
    commit("repo")
    path = Path("repo/kernels/blasgate_kernels/opencl/elementwise.cl")
    loop = "  EACH_VECTOR(i, n) {"
    path.write_text(
        path.read_text().replace(loop, f"for (volatile int j = 0; j < 2e6;) j++;{loop}")
    )
    commit("repo")
    (finding,) = bench(library="git:HEAD", against="git:HEAD~1", repo="repo", case=AXPY).findings
    assert "combine_vector went from" in finding.message and "--repo repo" in finding.replay
    assert bench(against="git:HEAD", repo="repo", case=AXPY).timings[0].verdict == "faster"
    for revision, cause in (("v9", "is no folder, file or revision"), ("HEAD:kernels", "revision")):
        with pytest.raises(blasgate.BlasgateError, match=cause):
            bench(against=f"git:{revision}", repo="repo")


def test_every_routine_has_a_valid_workload_in_each_layout():
    for routine in ROUTINES.values():
        cases = workload(routine, routine.precisions[-1], "cpu")
        assert cases and not any(case.invalidity(NETLIB) for case in cases)
        assert {vars(case.args).get("layout") for case in cases} == {
            *routine.options.get("layout", [None])
        }


class TimedGpu:
    """A clock that advances with each launch and each wait. Kernels are at least 2 us apart."""

    def __init__(self, monkeypatch, launches, kernel_us, waits=False):
        self.now = self.busy_until = 0
        self.launch_us = 4
        monkeypatch.setattr(stopwatch, "perf_counter", lambda: self.now / 1e6)
        probes = {Probe.HOST: self.work(16, 1), Probe.COMPUTE: self.work(1, 500)}
        backend = SimpleNamespace(
            finish_timed=self.finish,
            device=SimpleNamespace(kind="gpu", is_opencl_cpu=False),
            calibration=SimpleNamespace(launcher=lambda probe: Launcher(probes[probe])),
        )
        monkeypatch.setattr(stopwatch, "residence", lambda context: None)
        self.watch = watch = stopwatch.Stopwatch(SimpleNamespace(backend=backend))
        step = [self.work(launches, kernel_us, waits)]
        watch._sample = lambda case: watch._time(repeat(step), flushed=False, is_warm=False)
        watch.watched = lambda case: [[SimpleNamespace(seconds=kernel_us / 1e6)] * launches]

    def finish(self):
        self.now = max(self.now, self.busy_until)

    def work(self, launches, kernel_us, waits=False):
        def call():
            for _ in range(launches):
                self.now += self.launch_us
                self.busy_until = max(self.busy_until + 2, self.now) + kernel_us
            if waits:
                self.finish()

        return call

    def level(self, share):
        return self.watch.sample(None) / self.watch.sample_calibration(Probe.COMPUTE, share)


@pytest.mark.parametrize(
    ("launches", "kernel_us", "waits"),
    [(67, 1, False), (30, 5, False), (1, 6, False), (3, 300, False), (3, 300, True)],
)
def test_a_slower_host_moves_no_ratio_to_the_calibration(monkeypatch, launches, kernel_us, waits):
    gpu = TimedGpu(monkeypatch, launches, kernel_us, waits)
    share = gpu.watch.host_share(None)
    before = gpu.level(share)
    gpu.launch_us *= 1.4
    assert gpu.level(share) / before == pytest.approx(1, abs=0.03)
