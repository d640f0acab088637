"""`blasgate check` as users meet it."""

from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest

import blasgate
from blasgate.engine.known import KnownFailures
from blasgate.engine.subject import Subject

ONE = ("--routine", "axpy", "--precision", "s", "--device", "cpu")


@pytest.mark.nightly
def test_the_builtin_library_is_clean_and_every_kernel_is_reached():
    report = blasgate.check(device="cpu")
    assert (report.findings, report.skipped, report.status) == ([], [], 0)
    assert report.exhaustive and report.coverage[0].unreached == []
    assert report.cases > 20_000


def test_a_share_of_the_default_tier_is_clean():
    report = blasgate.check(device="cpu", shard="1/8")
    assert (report.findings, report.skipped, report.status) == ([], [], 0)
    assert report.cases > 3_000


def test_reports(cli):
    done = cli("check", *ONE, "--json", "out/r.json", "--junit", "r.xml", "--markdown", "r.md")
    assert (done.returncode, done.report["version"], done.report["findings"]) == (0, 1, [])
    assert f"passed: {done.report['cases']} cases" in done.stdout
    assert ElementTree.parse("r.xml").find("testsuite").attrib["tests"] == "1"
    assert Path("r.md").read_text().startswith("## blasgate check: passed")


def test_shards_add_up_and_a_missing_one_is_no_pass(cli):
    whole = cli("check", *ONE, "--json", "all.json").report
    for shard in "12":
        cli("check", *ONE, "--shard", f"{shard}/2", "--json", f"{shard}.json")
    assert cli("merge", "1.json", "2.json", "--json", "m.json").report["cases"] == whole["cases"]
    partial = cli("merge", "2.json")
    assert partial.returncode == 2 and "shards are missing: 1/2" in partial.stdout
    assert "do not fit together" in cli("merge", "2.json", "2.json").stderr


def test_defaults_come_from_pyproject_and_flags_win(cli):
    text = '\ufeff[tool.blasgate]\r\nroutine = ["Rotg"]\r\nprecision = "S"\r\ntimeout = "60"\r\n'
    Path("pyproject.toml").write_text(text, newline="")
    cells = cli("check", "--precision", "d", "--json", "r.json").report["cells"]
    assert {(cell["routine"], cell["precision"]) for cell in cells} == {("rotg", "d")}
    Path("pyproject.toml").write_text("[tool.blasgate]\nroutines = 'gemv'")
    assert "unknown field `routines`" in cli("check").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("check --routine sgemm", "did you mean gemm?"),
        ("check --precision q", "no precision 'q'"),
        ("check --routine hemv --precision s", "nothing is selected"),
        ("check --device 99", "no device matches"),
        ("check --shard 3/2", "--shard must be"),
        ("check --tier huge", "tier must be"),
        ("check --timeout 0", "timeout"),
        ("check --set Gemm", "Family:NAME=VALUE"),
        ("check --set Xgemm:MWG=1", "no family 'Xgemm'"),
        ("check --set Vector:WGS=0", "WGS=0 is outside"),
        ("check --case gemv/s/m=70000,n=70000", "beyond the limit"),
        ("check --known absent.toml", "absent.toml: No such file"),
        ("check --json .", "it is a folder"),
        ("check --library mkl", "no library 'mkl'"),
        ("check --library /etc/passwd", "cannot be loaded as a shared library"),
        (f"check --library {msgspec._core.__file__}", "is no BLAS"),
        ("check --database .", "holds no tuning rows"),
        ("bench --save --against builtin", "does not go with"),
        ("bench --case axpy/s/n=4,y_inc=0", "cannot be timed"),
        ("explain gemv -k 3", "has no 'k'"),
        ("gate nowhere", "not a git repository"),
        ("tune --family Nope", "no family 'Nope'"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_usage_exits_2_and_names_the_cause(cli, arguments, cause):
    done = cli(*arguments.split())
    assert done.returncode == 2 and cause in done.stdout + done.stderr


def known(*entries):
    head = 'reason = "r"\nroutines = "axpy"\n'
    Path("known.toml").write_text(
        "version = 1\n" + "".join(f"[[known]]\n{head}{e}\n" for e in entries)
    )
    return "known.toml"


def with_known(*entries):
    flags = {"routine": "axpy", "precision": "s", "device": "cpu", "tier": "quick"}
    return blasgate.check(library="planted:WritesPastTheEnd", known=known(*entries), **flags)


def test_a_known_failure_passes_and_a_stale_entry_is_named():
    overflow = 'symptoms = "overflow"\nexamples = "axpy/s/n=3,scale=100"'
    report = with_known('symptoms = "past-the-end, crash"', overflow, 'symptoms = "past-the-end"')
    assert (report.status, [entry.number for entry in report.stale]) == (0, [2])
    assert report.known[0].known == "r"


@pytest.mark.parametrize(
    "narrowing",
    ['when = "n > 2"', 'precisions = "d"', 'kernels = "combine_scalar"', 'device = "other"'],
)
@pytest.mark.nightly
def test_an_entry_hides_only_its_own_cases(narrowing):
    report = with_known('symptoms = "crash"', f'symptoms = "past-the-end"\n{narrowing}')
    assert [finding.symptom for finding in report.findings] == ["past-the-end"]


def test_all_bad_entries_are_named():
    path = known(
        'symptoms = ""', 'symptoms = "crash"\nwhen = "lda > 1"', 'symptoms = "x"\nwhen = "n is 1"'
    )
    with pytest.raises(blasgate.BlasgateError, match=r"(?s)entry 1: .*entry 2: 'lda'.*entry 3"):
        KnownFailures.load(path, Subject.named("builtin").library)


def test_explain(cli):
    flags = "--device cpu --layout col -m 200 -n 3000 --set GemvDot:ROWS=2 --set GemvAxpy:ROWS=2"
    done = cli("explain", "gemv", *flags.split(), "--json", "e.json")
    (explanation,), text = done.report["explanations"], done.stdout
    assert explanation["kernels"][0]["kernel"] == "gemv_axpy_vector"
    assert explanation["idle"] == ["GemvDot"] and done.report["status"] == 0
    for part in ("gemv_axpy_vector, global", "the first time, then", "ROWS from --set", ".toml:"):
        assert part in text
    assert "gemv_dot: needs that op(A)'s rows are contiguous" in text
    assert "gemv_dot_vector, with layout=row" in text
    assert "Warning: --set GemvDot" in text and "Warning: --set GemvAxpy" not in text


def test_a_third_library(cli):
    done = cli("check", "--library", "tiny_blas:TinyBlas", "--device", "cpu", "--json", "r.json")
    assert done.returncode == 0 and done.report["cases"] > 30


@pytest.mark.parametrize(
    "kernel", ["GemmDirect:TM=4", "Gemm:STAGED=1,TM=4/GemmRoutine:MIN_INDIRECT_SIZE=0"]
)
def test_a_product_without_terms_scales_once_in_a_group_of_several(kernel):
    case = f"gemmbatched/s/m=3,n=3,k=3,batch=2,alpha=0,beta=2/{kernel}"
    assert blasgate.check(device="cpu", case=case).status == 0


def test_a_tile_that_would_overflow_the_stack_is_refused():
    case = "gemm/z/GemmDirect:KT=16,MR=12,NV=3,TM=32,TN=32,VM=2,VW=2"
    assert blasgate.check(device="cpu", case=case).findings[0].symptom == "breaks-a-rule"


def test_a_group_that_is_larger_than_its_slab_packs_no_more():
    rows = "Gemm:KP=8,NV=1,PACK_WGS=64/GemmRoutine:MIN_INDIRECT_SIZE=0"
    cases = [f"gemm/s/m=20,n=1,k=20,trans_a=t/{rows}", f"trmm/s/trans=t,m=9,n=1/{rows}"]
    assert blasgate.check(device="cpu", case=cases).status == 0
