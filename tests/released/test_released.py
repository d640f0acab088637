"""What the first release documented keeps working, and what it stored still opens whole."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
import tomlkit

import blasgate
from blasgate.commands.tune.journal import read_records
from blasgate.engine.known import KnownFailures
from blasgate.engine.subject import Subject
from blasgate.timing.baselines import read_file
from blasgate_kernels import database

HERE = Path(__file__).parent
STORED = HERE / "stored"


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(HERE), "PYOPENCL_CTX": "portable"}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("example", ["api_example", "builtin_example"])
def test_the_python_examples(example):
    python(HERE / f"{example}.py")


def test_the_adapter():
    assert "cases of tiny_blas" in python(
        "-m", "blasgate", "check", "--library", "tiny_blas:TinyBlas"
    )


@pytest.mark.nightly
def test_the_pytest_command():
    printed = python(
        "-m", "pytest", "--pyargs", "blasgate.suite", "-n", "2", "--blasgate-routine", "axpy,dot"
    )
    assert "passed" in printed


def holds(whole, part):
    """Whether all of `part` is in `whole`, which may have more keys."""
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("name", ["passed", "bench", "gate", "tune"])
def test_a_report_opens_whole(name):
    stored = STORED / f"{name}.json"
    report = blasgate.merge(stored, json="new.json", html="r.html", junit="r.xml", markdown="r.md")
    assert report.status == 0
    assert holds(json.loads(Path("new.json").read_text()), json.loads(stored.read_text()))


def test_shards_merge_with_their_findings():
    paths = sorted(STORED.glob("check-*.json"))
    parts, report = [json.loads(path.read_text()) for path in paths], blasgate.merge(*paths)
    assert (report.status, report.cases) == (1, sum(part["cases"] for part in parts))
    assert {f.replay for f in report.findings} == {
        f["replay"] for p in parts for f in p["findings"]
    }


def test_a_shard_of_that_release_does_not_stand_in_for_one_of_today():
    blasgate.check(routine="axpy,dot", tier="quick", device="cpu", shard="1/2", json="1.json")
    with pytest.raises(blasgate.BlasgateError, match="do not fit together"):
        blasgate.merge("1.json", STORED / "check-2.json")


def test_a_baseline_opens_whole():
    (path,) = (STORED / "baselines").iterdir()
    assert json.loads(msgspec.json.encode(read_file(path))) == json.loads(path.read_text())


def test_the_known_failures_open():
    rules = KnownFailures.load(str(STORED / "known.toml"), Subject.named("clblast").library).rules
    assert len(rules) == (STORED / "known.toml").read_text().count("[[known]]")


def test_a_tuning_database_and_its_journal_open_and_stay():
    rows = database.load(STORED / "tuning").rows.values()
    assert {(row.key, row.values["TILE"]) for row in rows} == {("Transpose", 32)}
    (journal,) = (STORED / "tuning/journal").iterdir()
    assert len(list(read_records(journal))) == journal.read_text().count("\n")
    shutil.copytree(STORED / "tuning", "tuning")
    assert blasgate.tune(family="Transpose", device="cpu", budget=1e-6).status == 0
    assert Path("tuning/journal", journal.name).read_text() == journal.read_text()


ROWS_OF_VERSION_1 = {
    "GemmRoutine": {"MIN_INDIRECT_SIZE": 16, "THIN_SIDE": 0},
    "Trsv": {"AHEAD": 4, "BLOCK": 32},
    "Trsm": {"BLOCK": 16, "COLUMNS": 8, "UNROLL": 0, "WGS": 2},
}


def test_rows_of_families_that_have_gained_parameters_are_still_used(tmp_path):
    rows = [
        {"family": family, "precisions": "s", "parameters": values}
        for family, values in ROWS_OF_VERSION_1.items()
    ]
    (tmp_path / "default.toml").write_text(tomlkit.dumps({"version": 1, "row": rows}))
    cases = ["trsm/s/m=70,n=50", "trsv/s/n=70"]
    report = blasgate.check(database=str(tmp_path), device="cpu", case=cases)
    assert report.status == 0
    launched = {kernel for _, kernel, _ in report.coverage[0].reached}
    assert {"solve_matrix", "solve_rows", "gemm_register"} <= launched
