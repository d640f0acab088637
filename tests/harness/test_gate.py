"""The gate and the tuner on the builtin database."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import blasgate
from blasgate.adapters.builtin.store import BuiltinStore
from blasgate.commands.tune.journal import Journal
from blasgate.libraries.fallbacks import safest
from blasgate.libraries.interface import Tuned
from blasgate_golden.case import parse_case
from blasgate_kernels import database
from blasgate_params.database import Row
from blasgate_params.identity import Identity
from tuning_rows import FOLDER, add_row, card, gate, vector

FAULTY = "planted:BadUnderSomeParameters"


def test_a_harmless_row_for_an_absent_gpu_passes_untimed(repo):
    add_row(card(), "Trsv", "BLOCK = 32, AHEAD = 4")
    before = subprocess.check_output(["git", "status", "--porcelain"])
    report = gate()
    (change,) = report.changes
    assert (report.status, change.verdict, change.timing, change.before) == (
        0,
        "pass",
        "not timed",
        None,
    )
    assert {cell.routine for cell in report.cells} == {"trsv", "tbsv", "tpsv"}
    assert subprocess.check_output(["git", "status", "--porcelain"]) == before


def test_wrong_and_crashing_rows_are_blocked_at_their_line(repo, sound_cache):
    add_row(card("Wrong"), "Vector", vector(wpt=3))
    add_row(card("Crashing"), "Vector", vector(wgs=2))
    report = gate(library=FAULTY)
    assert [change.verdict for change in report.changes] == ["blocked", "blocked"]
    found = {(Path(each.file).stem, each.line, each.kind) for each in report.findings}
    assert {("Wrong", 7, "wrong-result"), ("Crashing", 7, "crash")} <= found


def test_a_fault_that_the_base_has_does_not_block(repo):
    add_row(card(), "Trsv", "BLOCK = 16, AHEAD = 2")
    library = "planted:RefusesExactBuffers"
    assert blasgate.check(library=library, case="trsv/s/buffers=exact", device="cpu").status == 1
    assert gate(library=library).status == 0


def test_a_slower_row_for_this_device_is_blocked(quiet):
    add_row(Identity(), "Transpose", "TILE = 8, LANES = 1, LINES = 1", "old")
    shutil.copytree("old", "new")
    slow = "TM = 1, TN = 1, MR = 1, NV = 1, VM = 1, VW = 1, KT = 4"
    add_row(Identity("cpu"), "GemmDirect", slow, "new")
    Path("new/own.toml").rename("new/cpu.toml")
    shutil.copy("old/own.toml", "new")
    report = gate("old", "new")
    assert (report.changes[0].verdict, report.changes[0].timing) == ("blocked", "slower")
    assert "other parameters: GemmDirect" in report.findings[0].message


def test_what_the_budget_leaves_out_is_no_pass_and_shards_split_the_rows(repo):
    for block in (8, 24):
        add_row(card(f"Card {block}"), "Trsv", f"BLOCK = {block}, AHEAD = 8")
    report = gate(budget=0.001)
    assert (report.status, {change.verdict for change in report.changes}) == (2, {"not run"})
    assert len(report.skipped[0].what) == 2
    shares = [gate(static=True, shard=f"{i}/2").changes for i in (1, 2)]
    assert sorted(change.after["BLOCK"] for (change,) in shares) == [8, 24]


def test_a_verdict_is_cached_by_content(repo, monkeypatch):
    add_row(card("One"), "Transpose", "TILE = 8, LANES = 2, LINES = 2")
    first = gate()
    add_row(card("Two"), "Transpose", "TILE = 8, LANES = 2, LINES = 2")
    monkeypatch.setattr("blasgate.commands.replay.JobRun.run", None)
    again = gate()
    assert (again.status, len(again.changes), again.cases) == (0, 2, first.cases)


def test_static_checks(repo, cli):
    add_row(card(), "Reduce", "WGS = 3, UNROLL = 1, VW = 1, ALIGN = 0, GROUPS = 1, CHUNK = 16")
    add_row(Identity("gpu", name="Nameless"), "Trsv", "BLOCK = 8, AHEAD = 1")
    (FOLDER / "default.toml").unlink()
    done = cli(
        "gate",
        "HEAD",
        "--static",
        "--json",
        "r.json",
        GITHUB_ACTIONS="true",
        GITHUB_STEP_SUMMARY="s.md",
    )
    assert {each["symptom"] for each in done.report["findings"]} == {
        "breaks-a-rule",
        "unreachable-row",
        "incomplete-group",
        "removed-row",
    }
    assert f"file={FOLDER}/Card.toml,line=7::" in done.stdout
    assert "needs WGS to be a power of two" in Path("s.md").read_text()
    assert "'v9' is no folder, file or revision" in cli("gate", "v9").stderr


def test_a_fallback_names_whom_it_reaches_and_what_it_does_to_dispatch(repo):
    add_row(Identity("gpu", "Maker"), "GemmRoutine", "MIN_INDIRECT_SIZE = 16, THIN_SIDE = 0")
    add_row(card(), "Trsv", "BLOCK = 8, AHEAD = 1")
    change = gate(static=True).changes[0]
    assert change.wide and change.affects.endswith("such as Card")
    assert "gemm_pack, gemm_local in place of gemm_direct" in change.dispatch


def test_a_fallback_is_the_least_bad_of_what_all_devices_ran():
    def row(own, measured):
        return Row(card(), "Trsv", "s", {"B": own}, measured=measured)

    first, second = row(1, {"B=2": 3.0, "B=3": 1.2, "B=4": 1.01}), row(2, {"B=1": 2.0, "B=3": 1.3})
    assert safest([first, second]) == ({"B": 3}, 1.3)
    assert safest([row(1, {}), row(2, {})]) is None


def test_saving_a_row_keeps_the_rest_of_the_file(present_device):
    add_row(present_device.identity, "Trsv", "BLOCK = 8, AHEAD = 1", "db", "sd")
    (path,) = Path("db").iterdir()
    path.write_text(f"# my note\n{path.read_text()}")
    winner = {"BLOCK": 16, "AHEAD": 2, "SERIAL": 0, "VW": 2}
    tuned = Tuned("Trsv", "s", [parse_case("trsv/s")], winner, [(winner, 1.0)])
    BuiltinStore([]).save(tuned, present_device, Path("db"))
    rows = database.load("db")
    assert [rows.lookup(present_device.identity, "Trsv", x).values["BLOCK"] for x in "sd"] == [
        16,
        8,
    ]
    assert rows.lookup(present_device.identity._replace(name="Twin"), "Trsv", "s").values == winner
    assert path.read_text().startswith("# my note")


def test_tuning_beats_a_bad_row(quiet, few_candidates):
    add_row(
        Identity("cpu"),
        "GemmDirect",
        "TM = 1, TN = 1, MR = 1, NV = 1, VM = 1, VW = 1, KT = 4",
        "db",
    )
    report = blasgate.tune(
        database="db", family="GemmDirect", shape="gemm/s/m=192,n=192,k=192", device="cpu"
    )
    (change,) = report.changes
    assert report.status == 0 and change.after["VW"] > 1
    assert change.after in [
        row.values for row in database.load("db").rows.values() if "tuned on" in row.source
    ]


@pytest.mark.nightly
def test_a_killed_run_resumes_and_bad_candidates_are_skipped(root, quiet, few_candidates):
    add_row(Identity("cpu"), "Vector", "WGS = 1, WPT = 512, VW = 8, ALIGN = 0", "db")
    flags = (
        f"tune --library {FAULTY} --database db --family Vector --device cpu --shape axpy/s/n=4096"
    )
    environment = os.environ | {"PYTHONPATH": str(root / "tests")}
    process = subprocess.Popen([sys.executable, "-m", "blasgate", *flags.split()], env=environment)

    def records():
        return [
            line
            for path in Path("db/journal").glob("*.jsonl")
            for line in path.read_text().split("\n")[1:]
        ]

    deadline = time.monotonic() + 200
    while not all(word in "".join(records()) for word in ("crash", "wrong-result")):
        assert time.monotonic() < deadline and process.poll() is None
        time.sleep(0.1)
    process.send_signal(signal.SIGKILL)
    process.wait()
    before = records()
    same = {"library": FAULTY, "database": "db", "family": "Vector", "shape": "axpy/s/n=4096"}
    assert "rejected (crash)" in blasgate.tune(**same, device="cpu").notes[0]
    after = records()
    assert after[: len(before)] == before and len(after) > len(before)
    assert json.loads(after[len(before)])["values"] not in [
        json.loads(line)["values"] for line in before
    ]


def test_a_line_cut_short_costs_only_itself():
    journal = Journal(Path(), "j", (), {})
    journal.add({"A": 1}, 2.0)
    journal.path.write_bytes(journal.path.read_bytes() + b'\n{"version":1,"val')
    Journal(Path(), "j", (), {}).add({"A": 2}, 1.0)
    assert Journal(Path(), "j", (), {}).ranking() == [({"A": 2}, 1.0), ({"A": 1}, 2.0)]
