"""`check`, `merge` and `bench` pass only for work that was done, and done as it was asked for."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import blasgate
from tuning_rows import TRANSPOSE, Who, add_row, card, vector

AXPY = {"routine": "axpy", "precision": "s", "device": "cpu"}
QUICK = ("--tier=quick", "--precision=s", "--device=cpu")


def known(*entries, routines="axpy"):
    head = f'[[known]]\nreason = "r"\nroutines = "{routines}"\n'
    Path("known.toml").write_text("version = 1\n" + "".join(f"{head}{e}\n" for e in entries))
    return "known.toml"


@pytest.mark.nightly
def test_a_job_goes_on_past_accepted_crashes(sound_cache):
    flags = AXPY | {"tier": "quick"}
    whole = blasgate.check(**flags).cases
    report = blasgate.check(
        library="planted:CrashesOnOddSizes", known=known('symptoms = "crash"'), **flags
    )
    assert report.cases == whole and report.known[0].count > 3
    assert report.status == 1 and all("data=nan" in finding.case for finding in report.findings)


@pytest.mark.clblast
@pytest.mark.nightly
def test_the_shipped_known_file_drops_no_case(root):
    flags = {"library": "clblast", "routine": "col2im", "precision": "s", "device": "cpu"}
    report = blasgate.check(**flags, known=root / "golden/known/clblast-1.5.3.toml")
    assert (report.skipped, report.findings, report.status) == ([], [], 0)


@pytest.mark.nightly
def test_what_crashes_have_left_out_blocks_the_run():
    report = blasgate.check(library="planted:CrashesOnOddSizes", tier="quick", **AXPY)
    assert [skipped.blocks for skipped in report.skipped] == [True]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('symptoms = "crash"\nwhen = "x_inc != l"', "'l' is not a number"),
        ('symptoms = "crash"\nwhen = "x_inc != nan"', "'nan' is not a number"),
        ('symptoms = "crash"\nwhen = "trans != q"', "'q' is not n or t or c"),
        ('symptoms = "crash"\nwhen = "trans != m"', "'m' is not n or t or c"),
        ('symptoms = "crash"\nwhen = "m != layout"', "'layout' is not a number"),
        ('symptoms = "crash"\nwhen = "layout > col"', "has no order"),
        ('symptoms = "wrong-value"', "did you mean wrong-values?"),
    ],
)
def test_a_known_entry_that_cannot_mean_what_it_says_is_refused(entry, cause):
    with pytest.raises(blasgate.BlasgateError, match=cause):
        blasgate.check(case="gemv/s", device="cpu", known=known(entry, routines="gemv"))


def test_n_in_a_condition_on_an_option_is_the_options_value():
    path = known('symptoms = "nan-from-beta-0"\nwhen = "trans != n"', routines="gemv")
    flags = {"library": "planted:ReadsOutputWhenBetaIsZero", "device": "cpu", "known": path}
    report = blasgate.check(case=["gemv/s/trans=n", "gemv/s/trans=t"], **flags)
    assert ["trans=n" in f.case for f in (*report.findings, *report.known)] == [True, False]


def test_parameters_that_are_passed_as_options_are_checked():
    flags = {"library": "planted:OptionsIgnoringOverrides", "device": "cpu", "case": "axpy/s/n=9"}
    assert blasgate.check(**flags).verdict == "passed"
    assert blasgate.check(**flags, set="Vector:WPT=3").findings[0].symptom == "wrong-parameters"


def test_parameters_of_a_binary_are_not_judged():
    flags = {"library": "planted:BinariesIgnoringOverrides", "device": "cpu", "case": "axpy/s/n=9"}
    report = blasgate.check(**flags, set="Vector:WPT=3")
    assert (report.status, report.findings) == (2, []) and "WPT" in report.skipped[0].reason
    assert blasgate.check(**flags).verdict == "nothing found in what was judged"


def routines_checked(**flags):
    return {cell.routine for cell in blasgate.check(device="cpu", **flags).cells}


def test_the_projects_table_is_found_in_any_case_and_past_other_projects(monkeypatch):
    Path("pyproject.toml").write_text('[tool.BlasGate]\ncase = "rotg/s"\n')
    Path("bindings").mkdir()
    Path("bindings/pyproject.toml").write_text('[project]\nname = "other"\n')
    assert routines_checked(library="planted:OnlyAxpyAndRotg") == {"rotg"}
    monkeypatch.chdir("bindings")
    assert routines_checked(library="planted:OnlyAxpyAndRotg") == {"rotg"}
    Path("pyproject.toml").write_text('[tools.blasgate]\ncase = "rotg/s"\n')
    with pytest.raises(blasgate.BlasgateError, match=r"\[tool.blasgate\]"):
        routines_checked()


def test_a_selection_by_flags_is_not_overruled_by_the_projects():
    Path("pyproject.toml").write_text('[tool.blasgate]\ncase = "rotg/s"\ntier = "quick"\n')
    assert routines_checked(routine="axpy") == {"axpy"}
    assert routines_checked(routine="axpy", case="dot/s") == {"axpy", "dot"}


def test_a_flag_of_another_command_is_refused():
    with pytest.raises(blasgate.BlasgateError, match="save"):
        blasgate.check(case="rotg/s", save=True)


def test_pytest_flags_without_the_suite_are_no_pass():
    Path("test_own.py").write_text("def test_it():\n    assert 1 + 1 == 2\n")
    command = [sys.executable, "-m", "pytest", "--blasgate-library=nowhere"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "--pyargs blasgate.suite" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("flags", "what"),
    [
        pytest.param(
            {"library": "clblast", "routine": "copy", "precision": "s,h"},
            "copy/h",
            marks=pytest.mark.clblast,
        ),
        ({"library": "planted:OnlyAxpyAndRotg", "precision": "s,d"}, "axpy/d"),
        ({"library": "planted:OnlyAxpyAndRotg", "routine": "axpy,dot"}, "dot/s"),
        ({"routine": "axpy,hemv"}, "hemv"),
        ({"set": "Gemm:KT=8"}, "--set Gemm"),
        ({"routine": "gemm", "precision": "h", "set": "GemmTensor:KT=16"}, "--set GemmTensor"),
        ({"routine": "", "case": "axpy/s", "precision": "s,d"}, "precision d"),
        ({"database": "for-a-gpu"}, "--database for-a-gpu"),
        ({"database": "for-omatcopy"}, "--database for-omatcopy"),
    ],
)
def test_what_is_named_and_cannot_run_is_no_pass(flags, what):
    add_row(card(), "Vector", vector(), "for-a-gpu")
    add_row(Who("cpu"), "Transpose", TRANSPOSE, "for-omatcopy")
    report = blasgate.check(**AXPY | {"tier": "quick"} | flags)
    assert (report.status, report.findings) == (2, [])
    assert [skipped.what for skipped in report.skipped if skipped.blocks] == [(what,)]


@pytest.mark.nightly
def test_a_missing_simulator_is_named_and_fails_the_full_tier(cli, tmp_path):
    Path("sitecustomize.py").write_text(
        "import pyopencl as cl\nevery = cl.get_platforms\n"
        "cl.get_platforms = lambda: [p for p in every() if 'Portable' in p.name]\n"
    )
    done = cli("check", "--tier=full", "--routine=rotg", "--precision=s", PYTHONPATH=str(tmp_path))
    assert done.returncode == 2 and "race checks" in done.stdout
    done = cli("check", "--routine=rotg", "--precision=s", PYTHONPATH=str(tmp_path))
    assert done.returncode == 0 and "Oclgrind was not found" in done.stdout


def test_a_crash_that_does_not_keep_recurring_is_reported_as_intermittent():
    report = blasgate.check(library="planted:CrashesTwice", case="axpy/s/n=9", device="cpu")
    assert report.status == 1 and "intermittent" in report.findings[0].message


@pytest.mark.nightly
def test_the_quick_tier_runs_single_precision_and_dgemm():
    cells = blasgate.check(tier="quick", routine="gemm,gemv,trsv,dotc", device="cpu").cells
    assert {f"{cell.precision}{cell.routine}" for cell in cells} - {"cdotc", "zdotc"} == {
        *("sgemm", "dgemm", "sgemv", "strsv")
    }


def shard(cli, number, *flags):
    return cli("check", *QUICK, f"--shard={number}/2", "--json", f"{number}.json", *flags)


@pytest.mark.parametrize(
    "other",
    [
        "--routine=copy,axpy",
        "--routine=axpy,copy,scal,swap --known=known.toml",
        "--routine=axpy,copy,scal,swap --database=db",
    ],
)
@pytest.mark.nightly
def test_shards_of_different_runs_do_not_merge(cli, other):
    known('symptoms = "crash"')
    add_row(Who("cpu"), "Vector", vector(), "db")
    assert shard(cli, 1, "--routine=axpy,copy,scal,swap").returncode == 0
    assert shard(cli, 2, *other.split()).returncode == 0
    done = cli("merge", "1.json", "2.json")
    assert done.returncode == 2 and "do not fit together" in done.stderr


@pytest.mark.parametrize("mistake", ["--device=nothing", "--timeout=0"])
@pytest.mark.nightly
def test_a_shard_that_could_not_run_leaves_no_old_report_behind(cli, mistake):
    for number in (1, 2):
        shard(cli, number, "--routine=axpy,copy")
    assert cli("merge", "1.json", "2.json").returncode == 0
    assert shard(cli, 2, "--routine=axpy,copy", mistake).returncode == 2
    assert cli("merge", "1.json", "2.json").returncode == 2


def test_one_report_does_not_merge_with_itself(cli):
    cli("check", "--case=rotg/s", "--device=cpu", "--json", "r.json")
    Path("copy.json").write_text(Path("r.json").read_text())
    assert [cli("merge", "r.json", other).returncode for other in ("r.json", "copy.json")] == [2, 2]


@pytest.mark.nightly
def test_shards_from_unlike_processors_merge_in_any_steps(cli):
    flags = ("--library=planted:OnlyAxpyAndRotg", "--device=cpu")
    for number in (1, 2):
        name = cli("check", *flags, f"--shard={number}/2", "--json", f"{number}.json").report
    Path("2.json").write_text(json.dumps(name).replace(name["devices"][0], "Another CPU (PoCL)"))
    assert cli("merge", "1.json", "2.json").returncode == 0
    assert cli("merge", "1.json", "--json", "half.json").returncode == 2
    assert cli("merge", "half.json", "2.json").returncode == 0


GEMM = "gemm/s/m=320,n=320,k=320"


def bench(**flags):
    return blasgate.bench(**{"device": "cpu", "baselines": "stored", "case": GEMM} | flags)


def test_a_baseline_that_is_not_found_is_no_pass_and_the_near_one_is_named(quiet):
    bench(save=True)
    (path,) = Path("stored").iterdir()
    report = bench(baselines="storde")
    assert report.status == 2 and "the nearest is stored" in report.skipped[0].reason
    with pytest.raises(blasgate.BlasgateError, match="takes a folder, such as stored"):
        bench(baselines=path)
    other = path.rename(str(path).replace(f"-{os.cpu_count()}t-", "-999t-"))
    report = bench()
    assert report.status == 2 and f"the nearest is {other}" in report.skipped[0].reason


def test_another_side_that_can_run_no_case_is_no_pass(cli):
    done = cli("bench", "--routine=dot", "--device=cpu", "--against=tiny_blas:TinyBlas")
    assert done.returncode == 2 and "tiny does not have it" in done.stderr


@pytest.mark.nightly
def test_a_gross_slowdown_shows_against_a_much_faster_host(quiet):
    bench(save=True)
    (path,) = Path("stored").iterdir()
    file = json.loads(path.read_text())
    for run in next(iter(file["cases"].values()))["runs"]:
        run["own"] = [time / 27 for time in run["own"]]
        run["yardstick"] = [time / 3 for time in run["yardstick"]]
    path.write_text(json.dumps(file))
    report = bench()
    assert (report.status, report.timings[0].verdict) == (1, "slower")
