"""The machine's mishaps and the other side's faults are not the candidate's, and cost no data."""

import ctypes.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import blasgate
from blasgate.timing.sampling import Sampler
from blasgate_kernels import database
from tuning_rows import TRANSPOSE, Who, add_row, card, gate, vector

OMATCOPY = "omatcopy/s/trans=t,m=64,n=64"
TUNE = {"family": "Transpose", "shape": OMATCOPY, "device": "cpu", "budget": 1e-6}
SLOW_GEMM = "TM = 1, TN = 1, MR = 1, NV = 1, VM = 1, VW = 1, KT = 4"


def journals(folder="tuning"):
    paths = list(Path(folder, "journal").glob("*.jsonl"))
    assert paths
    lines = (line for path in paths for line in path.read_text().split("\n"))
    return [json.loads(line) for line in lines if line]


@pytest.mark.nightly
def test_a_worker_that_is_killed_once_blocks_nothing(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    add_row(card(), "Transpose", TRANSPOSE)
    report = gate(library="planted:KilledOnce")
    assert Path("times").stat().st_size > 3 and (report.status, report.findings) == (0, [])


COMMANDS = {
    "gate": gate,
    "bench": lambda: blasgate.bench(case=OMATCOPY, against="builtin", device="cpu"),
    "tune": lambda: blasgate.tune(**TUNE),
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.nightly
def test_a_damaged_kernel_cache_is_no_finding(repo, quiet, monkeypatch, tmp_path, command):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    add_row(card(), "Transpose", TRANSPOSE)
    COMMANDS[command]()
    for results in ("cache/blasgate/verdicts", "tuning"):
        shutil.rmtree(results, ignore_errors=True)
    damaged = list(tmp_path.rglob("transpose.so"))
    for path in damaged:
        path.write_bytes(path.read_bytes()[:100])
    report = COMMANDS[command]()
    assert damaged and (report.status, report.findings, report.skipped) == (0, [], [])
    assert command != "tune" or not any("rejected" in record for record in journals())


def test_a_build_that_fails_on_a_full_disk_is_no_finding(monkeypatch, quiet):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    with pytest.raises(blasgate.BlasgateError, match="is full"):
        blasgate.bench(library="planted:DoesNotBuild", case="axpy/s/n=9", device="cpu")


@pytest.mark.nightly
def test_a_damaged_cache_of_the_users_own_is_named_and_kept(cli, tmp_path):
    command = ("check", "--case", OMATCOPY, "--device=cpu")
    own = {"POCL_CACHE_DIR": str(tmp_path / "own"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert cli(*command, **own).returncode == 0
    (path,) = tmp_path.rglob("transpose.so")
    path.write_bytes(b"")
    done = cli(*command, **own)
    assert done.returncode == 2 and f"delete {tmp_path / 'own'}" in done.stdout and path.exists()


@pytest.mark.parametrize("fault", ["AlwaysCrashes", "WrongElement", "DoesNotBuild"])
def test_a_fault_of_the_other_side_is_named_as_its_own(quiet, fault):
    report = blasgate.bench(case="axpy/s/n=9", against=f"planted:{fault}", device="cpu")
    assert (report.status, report.findings) == (2, [])
    assert f"the other side, planted:{fault}, fails" in report.skipped[0].reason


@pytest.mark.nightly
def test_a_base_row_that_crashes_is_named_as_the_bases(quiet, sound_cache):
    add_row(Who("cpu"), "Vector", vector(wgs=2), "old")
    add_row(Who("cpu"), "Vector", vector(wgs=1, wpt=64), "new")
    report = gate("old", "new", library="planted:BadUnderSomeParameters", budget=30)
    assert (report.status, report.findings) == (2, [])
    assert "the base's row fails (crash" in report.skipped[0].reason


def test_a_closed_pipe_costs_no_report(repo):
    add_row(card(), "Transpose", TRANSPOSE)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "blasgate", "gate", "HEAD", "--static", "--json", "g.json"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    assert (
        done.returncode == 2
        and done.stderr == "blasgate: the results cannot be shown: Broken pipe\n"
    )
    assert len(json.loads(Path("g.json").read_text())["changes"]) == 1


def test_text_that_the_terminal_cannot_encode_is_escaped(cli):
    flags = (
        "--library=planted:RefusesInKanji",
        "--case=axpy/s",
        "--device=cpu",
        "--json",
        "r.json",
    )
    done = cli("check", *flags, PYTHONIOENCODING="latin-1")
    assert done.returncode == 1 and r"\u7121" in done.stdout and done.report["findings"]


@pytest.mark.clblast
@pytest.mark.parametrize("command", ["check --case=axpy/s", "bench --case=axpy/s", "tune"])
def test_a_truncated_library_stops_the_run(cli, command):
    whole = next(Path("/usr/lib").rglob(ctypes.util.find_library("clblast")))
    Path("cut.so").write_bytes(whole.read_bytes()[:200_000])
    done = cli(*command.split(), "--library=./cut.so", "--device=cpu", "--json", "r.json")
    assert (
        done.returncode == done.report["status"] == 2 and "cut.so cannot be loaded" in done.stderr
    )


@pytest.mark.parametrize(
    ("fault", "cause"), [("HasRaises", "no such table"), ("HasExits", "SystemExit")]
)
def test_an_adapter_that_raises_stops_the_run(cli, fault, cause):
    done = cli("check", f"--library=planted:{fault}", "--device=cpu", "--json", "r.json")
    assert done.returncode == done.report["status"] == 2 and cause in done.stderr


def test_the_users_row_in_the_output_folder_is_the_incumbent(quiet, present_device):
    own = {"TILE": 32, "LANES": 1, "LINES": 2}
    add_row(present_device.identity, "Transpose", "TILE = 32, LANES = 1, LINES = 2", "tuning")
    fallback = add_row(present_device.identity._replace(name=""), "Transpose", TRANSPOSE, "tuning")
    written = fallback.read_text()
    assert blasgate.tune(**TUNE).status == 0
    assert database.load("tuning").lookup(present_device.identity, "Transpose", "s").values == own
    assert fallback.read_text() == written


@pytest.mark.parametrize("edited", ["mine.py", "kernel.cl"])
@pytest.mark.nightly
def test_edited_code_is_measured_afresh(cli, tmp_path, root, edited):
    def tune():
        flags = [f"--{name}={value}" for name, value in TUNE.items()]
        paths = f"{tmp_path}:{root / 'tests'}"
        assert cli("tune", "--library=mine:Mine", *flags, PYTHONPATH=paths).returncode == 0
        return len(list(Path("tuning/journal").glob("*.jsonl")))

    Path("mine.py").write_text("import planted\nclass Mine(planted.Builtin): pass\n")
    Path("kernel.cl").write_text("")
    assert (tune(), tune()) == (1, 1)
    Path(edited).write_text(Path(edited).read_text() + "\n")
    assert tune() == 2


@pytest.mark.nightly
def test_an_inconclusive_finalist_is_not_banned(monkeypatch, few_candidates):
    monkeypatch.setattr(Sampler, "run", lambda self, pair, enough: pair.give_up("too busy"))
    add_row(Who("cpu"), "GemmDirect", SLOW_GEMM, "db")
    flags = {"family": "GemmDirect", "shape": "gemm/s/m=128,n=128,k=128", "device": "cpu"}
    report = blasgate.tune(database="db", **flags)
    assert "(inconclusive)" in report.notes[0]
    assert not any("rejected" in record for record in journals("db"))


@pytest.mark.parametrize("flags", [{"set": "Vector:WPT=3"}, {"case": "axpy/s/n=9/Vector:WPT=3"}])
def test_times_under_overrides_are_not_saved_as_the_baseline(quiet, flags):
    with pytest.raises(blasgate.BlasgateError, match="does not go with overrides"):
        blasgate.bench(**{"case": "axpy/s/n=9", "save": True, "device": "cpu"} | flags)


@pytest.mark.parametrize(
    "flags",
    [
        "--known k.toml --json k.toml",
        "--known k.toml --html ./db/../k.toml",
        "--database db --json db/own.toml",
        "--json k.toml --junit k.toml",
    ],
)
def test_a_report_overwrites_no_input(cli, flags):
    Path("k.toml").write_text("version = 1")
    files = {
        path: path.read_text()
        for path in (Path("k.toml"), add_row(Who(), "Vector", vector(), "db"))
    }
    done = cli("check", "--case=axpy/s", "--device=cpu", *flags.split())
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert all(path.read_text() == text for path, text in files.items())


SAVER = """import sys, types
from blasgate.timing.baselines import Baselines, Run, Stored
from blasgate.timing.stopwatch import Profile
identity = types.SimpleNamespace(name="n", vendor="v")
device = types.SimpleNamespace(identity=identity, hardware="h", platform="p", is_wheel=False)
for number in range(60):
    entry = Stored("driver", "launch", Profile(), [Run([1.0], [1.0])])
    Baselines("stored", "builtin", device).save({f"{sys.argv[1]}{number}": entry})
"""


def test_savers_with_different_cache_folders_lose_nothing(tmp_path):
    savers = [
        subprocess.Popen(
            [sys.executable, "-c", SAVER, name],
            env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / name)},
        )
        for name in "abc"
    ]
    assert [saver.wait() for saver in savers] == [0, 0, 0]
    (path,) = Path("stored").iterdir()
    assert len(json.loads(path.read_text())["cases"]) == 180


@pytest.mark.parametrize("by_index", [False, True])
def test_a_replay_line_names_its_device(present_device, by_index):
    flags = {"library": "planted:WrongElement", "case": "axpy/s/n=9"}
    (finding,) = blasgate.check(
        device=present_device.index if by_index else "cpu", **flags
    ).findings
    name = f"'{present_device.label}'" if by_index else "cpu"
    assert f"--device {name} " in finding.replay
    assert blasgate.check(device=name.strip("'"), **flags).devices == [present_device.label]
