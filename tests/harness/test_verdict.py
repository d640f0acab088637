"""No command passes on less than all of its work."""

import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blasgate import BlasgateError
from blasgate.cases.effort import EFFORTS
from blasgate.cases.generate import generate
from blasgate.cli.commands import blasgate as command_line
from blasgate.commands.check.request import Request
from blasgate.commands.flags import CheckOptions
from blasgate.engine.job_cases import _variant_overrides
from blasgate.engine.pool import _Shares
from blasgate.model.report import Evidence, Report, Skipped
from blasgate.model.verdict import conclude
from blasgate_params.identity import Identity, Limits
from tuning_rows import FOLDER, add_row, card

COUNTS = st.integers(0, 2)


@given(st.builds(Evidence, **dict.fromkeys(Evidence.__struct_fields__, COUNTS)), st.booleans())
def test_a_pass_needs_every_task_and_case(evidence, blocks):
    report = Report("check", "x", evidence=evidence, skipped=[Skipped("", "r", ("w",), blocks)])
    if conclude(report).status == 0:
        assert not blocks and evidence.tasks_judged == evidence.tasks > 0
        assert evidence.passed + evidence.excused == evidence.planned


@pytest.mark.parametrize("lacking", ["tasks_judged", "run", "passed", "excused"])
def test_each_shortfall_alone_keeps_a_run_from_passing(lacking):
    whole = Evidence(tasks=2, tasks_judged=2, planned=5, run=5, passed=4, excused=1)
    less = msgspec.structs.replace(whole, **{lacking: getattr(whole, lacking) - 1})
    statuses = [conclude(Report("c", "x", evidence=e)).status for e in (whole, less, Evidence())]
    assert statuses == [0, 2, 2]


NOTHING, HALF = "--library=planted:RunsOutOfMemory", "--library=planted:DiesOnDot"
BOTH = "--case=axpy/s/n=9 --case=dot/s/n=9"
RUNS = {
    "check, nothing": f"check {NOTHING} {BOTH}",
    "check, half": f"check {HALF} {BOTH}",
    "check, an empty shard": f"check {BOTH} --shard=3/3",
    "bench, nothing": f"bench {NOTHING} {BOTH} --against=builtin",
    "bench, half": f"bench {HALF} --case=dot/s/n=9 --case=axpy/s/n=9 --against=builtin",
    "bench, half of the other side": f"bench {BOTH} --against=planted:OnlyAxpyAndRotg",
    "bench, nothing saved": f"bench {NOTHING} {BOTH} --save",
    "explain, nothing": f"explain axpy/s/n=9 {NOTHING}",
    "explain, no build": "explain axpy/s/n=9 --library=planted:DoesNotBuild",
    "explain, a crash": "explain axpy/s/n=9 --library=planted:AlwaysCrashes",
    "gate, nothing": f"gate HEAD {NOTHING}",
    "gate, half": f"gate HEAD {HALF}",
    "gate, half filtered": "gate HEAD --family=Reduce",
    "gate, both sides crash": "gate HEAD --library=planted:AlwaysCrashes -n1",
    "tune, nothing": f"tune {NOTHING} --family=Vector --budget=1",
    "tune, no build": "tune --library=planted:DoesNotBuild --family=Vector --budget=1",
    "tune, half": "tune --family=Transpose,Image --budget=1e-6",
    "tune, half of what is named": "tune --family=Transpose,GemmTensor --budget=1e-6",
}


@pytest.mark.parametrize("run", RUNS)
def test_a_run_that_is_not_whole_does_not_exit_0(repo, quiet, sound_cache, monkeypatch, run):
    monkeypatch.setattr("blasgate.engine.runner._MOST_EXCUSED_FATAL_FAILURES", 3)
    add_row(card("One"), "Reduce", "WGS = 2, UNROLL = 1, VW = 1, ALIGN = 0, GROUPS = 1, CHUNK = 16")
    add_row(card("Two"), "Image", "LANES = 2, LINES = 1, WPT = 1")
    if "both sides" in run:
        (FOLDER / "One.toml").unlink()
    try:
        status = command_line.main([*RUNS[run].split(), "--device=cpu"], standalone_mode=False)
    except BlasgateError as error:
        assert str(error).startswith(("out of memory", "nothing is selected"))
    else:
        assert status == (1 if run in ("explain, no build", "explain, a crash") else 2)


def test_a_merge_draws_its_own_verdict(cli):
    report = cli("check", "--case=rotg/s", "--device=cpu", "--json", "r.json").report
    assert report["plan"] and report["fingerprint"] and cli("merge", "r.json").returncode == 0
    report["evidence"]["planned"] += 1
    Path("r.json").write_text(json.dumps(report))
    assert cli("merge", "r.json").returncode == 2


def test_the_tensor_kernels_sets_run_through_gemm_in_half_and_double(present_device):
    limits, identity = Limits(1024, 48 << 10, "hd"), Identity("gpu", "NVIDIA", "SM9.0", "Any")
    device = msgspec.structs.replace(present_device, limits=limits, identity=identity)
    request = Request(CheckOptions(routine="gemm"))
    library, reached = request.subject.library, set()
    context = type("Context", (), {"library": library, "device": device})()
    for job in request.jobs_on(device, []):
        if job.variant is None or job.precision not in "hd":
            continue
        overrides = _variant_overrides(context, job, job.variant)
        rows = {
            k: library.databases[0].lookup(identity, k, job.precision, limits) for k in library.keys
        }
        parameters = library.merged(
            {key: row.values for key, row in rows.items() if row}, overrides
        )
        cases = generate(
            library, job.plain_case.with_overrides(overrides), parameters, EFFORTS[job.effort]
        )
        on_tensor_cores = [
            c for c in cases if "gemm_tensor" in library.expected(c, parameters).kernels
        ]
        if "GemmTensor" in overrides and len(on_tensor_cores) >= 8:
            reached.add((job.precision, job.variant))
    assert reached == {("h", 0), ("h", 1), ("d", 0), ("d", 1)}


@given(st.integers(0, 30), st.integers(1, 4), st.booleans(), st.randoms(use_true_random=False))
def test_workers_get_each_item_once(count, takers, in_runs, random):
    shares, taken = _Shares(range(count), takers, in_runs=in_runs), []
    while task := shares.take(random.randrange(takers)):
        taken.append(task)
    assert sorted(taken) == list(enumerate(range(count)))


@pytest.mark.nightly
def test_an_adapter_gets_only_the_cases_that_it_supports(cli):
    done = cli("check", "--library=planted:TakesWholeTiles", "--device=cpu", "--json", "r.json")
    assert done.returncode == 0 and done.report["cases"] > 100
    done = cli("check", "--library=planted:TakesWholeTiles", "--case=gemm/s/m=3")
    assert done.returncode == 2 and "does not support" in done.stderr
