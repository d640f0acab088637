"""The gate passes a row only if it ran, and sees each change in what a device gets."""

import shutil
import subprocess
from pathlib import Path

import pytest

import blasgate
from clblast_files import tuner_file, write_xdot
from tuning_rows import FOLDER, TRANSPOSE, Who, add_row, card, gate, vector

GEMM = "STAGED = 0, TM = 1, TN = 1, MR = 2, NV = 1, VM = 1, VW = 1, KT = 4, KP = 8, PACK_WGS = 1"
TENSOR = "FM = 1, FN = 1, KP = 16, KT = 16, PACK_WGS = 32, STAGES = 2, WM = 1, WN = 1"


@pytest.mark.clblast
@pytest.mark.nightly
def test_a_row_for_which_nothing_builds_is_not_run_and_not_cached(cli):
    write_xdot("base")
    write_xdot("new", New=(128, 64))
    command = ("gate", "base", "new", "--library=clblast", "--device=cpu")
    for _ in range(2):
        done = cli(*command, CLBLAST_BUILD_OPTIONS="-Dreal=")
        assert done.returncode == 2 and "1 not run" in done.stdout and "error" in done.stdout
    assert cli(*command).returncode == 0
    assert cli(*command, CLBLAST_BUILD_OPTIONS="-Dreal=").returncode == 2


def test_a_row_whose_kernel_no_device_has_is_not_run(repo):
    add_row(card(), "GemmTensor", TENSOR, precisions="h")
    report = gate()
    assert (report.status, report.changes[0].verdict) == (2, "not run")


@pytest.mark.nightly
def test_a_fault_of_the_base_excuses_no_other(commit):
    add_row(card(), "Transpose", "TILE = 16, LANES = 2, LINES = 2")
    commit()
    add_row(card(), "Transpose", TRANSPOSE)
    report = gate(library="planted:WrongOnRaggedTilesOrIdle")
    assert (report.status, report.changes[0].verdict) == (1, "blocked")
    assert report.findings[0].symptom == "wrong-values"


@pytest.mark.nightly
def test_what_the_base_excuses_is_listed(repo, cli):
    add_row(card(), "Rank", "LANES = 4, LINES = 1, WPT = 1, VW = 1, ALIGN = 0")
    done = cli("gate", "HEAD", "--library=planted:RefusesExactBuffers", "--device=cpu")
    assert done.returncode == 0 and "Excused, as other rows fail in the same way" in done.stdout


def test_a_name_that_is_a_folder_and_a_branch_is_refused(commit):
    add_row(card(), "Transpose", TRANSPOSE, "main" / FOLDER)
    commit("main")
    add_row(card(), "Transpose", "TILE = 8, LANES = 3, LINES = 2", "main" / FOLDER)
    with pytest.raises(blasgate.BlasgateError, match="ambiguous"):
        gate("main", repo="main", static=True)
    assert gate("main^0", repo="main", static=True).status == 1


@pytest.mark.parametrize("sides", [["."], ["HEAD", "main"]])
def test_a_database_is_not_compared_with_itself(repo, sides):
    with pytest.raises(blasgate.BlasgateError, match="the same database"):
        gate(*sides, static=True)


def test_shards_of_different_changes_do_not_merge(repo, cli):
    for number in (1, 2):
        add_row(card(), "Trsv", f"BLOCK = {8 * number}, AHEAD = 8")
        cli("gate", "HEAD", "--static", f"--shard={number}/2", "--json", f"{number}.json")
    assert cli("merge", "1.json", "2.json").returncode == 2
    cli("gate", "HEAD", "--static", "--shard=1/2", "--json", "1.json")
    assert cli("merge", "1.json", "2.json").returncode == 0


def test_a_file_that_is_moved_out_of_the_librarys_sight(repo):
    (FOLDER / "old").mkdir()
    (FOLDER / "default.toml").rename(FOLDER / "old/default.toml")
    messages = " ".join(finding.message for finding in gate(static=True).findings)
    assert "reads no subfolders" in messages and "has no default row" in messages


@pytest.mark.parametrize("more", ["", "local_memory = 32768\n"])
def test_a_changed_limit_changes_what_lookup_gives(commit, more):
    add_row(card(), "Trsv", "BLOCK = 256, AHEAD = 8", limits=f"max_work_group = 256\n{more}")
    commit()
    add_row(card(), "Trsv", "BLOCK = 256, AHEAD = 8", limits=f"max_work_group = 128\n{more}")
    report = gate(static=True)
    assert report.status == 1 and "exceeds the device's 128" in report.findings[0].message


def test_a_familys_row_hides_the_fallbacks_shape_classes(commit):
    values = f"{GEMM}, GROUPS = 1, CHUNK = 16"
    path = add_row(Who("gpu", "Maker"), "Gemm", values)
    row = path.read_text().partition("[[row]]")[2]
    path.write_text(
        f"{path.read_text()}[[row]]{row.replace('Gemm', 'Gemm.small').replace('MR = 2', 'MR = 4')}"
    )
    commit()
    add_row(card(), "Gemm", values)
    changes = gate(static=True).changes
    assert ("Gemm.small", 4, 2) in {
        (c.family, (c.before or {}).get("MR"), c.after["MR"]) for c in changes
    }


@pytest.mark.parametrize(
    "device",
    [
        Who("gpu", "NVIDIA Corporation"),
        Who("gpu", "NVIDIA", "Hopper"),
        Who("gpu", "NVIDIA", "", "H100"),
        Who("cpu", "PoCL", "simd256", "pthread-skylake-Xeon"),
    ],
)
def test_a_row_for_a_name_that_lookup_never_gives(repo, device):
    add_row(device, "Transpose", TRANSPOSE)
    assert [finding.symptom for finding in gate(static=True).findings] == ["unreachable-row"]


ROW = '{ Name{"Later"}, Params{ 64, 64 } }, { kDeviceNameDefault, Params{ 64, 64 } },'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "    { // Default",
            f'{{ kDeviceTypeGPU, "NVIDIA", {{ {{ "SM9.0", {{ {ROW} }} }}, }} }},\n{{',
        ),
        (
            '        { "default", {',
            '{ "SM8.0", { { Name{"Later"}, Params{ 64, 64 } }, } },\n{ "default", {',
        ),
        ('Name{"Old', 'Name{" Old'),
    ],
    ids=["second vendor block", "second architecture block", "leading space"],
)
def test_rows_that_clblast_never_finds(old, new):
    write_xdot("base")
    path = write_xdot("new")
    path.write_text(path.read_text().replace(old, new, 1))
    report = blasgate.gate("base", "new", library="clblast", static=True)
    assert {finding.symptom for finding in report.findings} - {"removed-row"} == {"unreachable-row"}


@pytest.mark.nightly
def test_a_cached_verdict_depends_on_the_adapter_and_on_the_other_rows(cli, tmp_path, root):
    def run(parent, wpt):
        Path("mine.py").write_text(f"import planted\nclass Mine(planted.{parent}): pass\n")
        for side in ("old", "new"):
            add_row(Who("gpu"), "Vector", vector(wpt=wpt), side)
        paths = {"PYTHONPATH": f"{tmp_path}:{root / 'tests'}", "PYTHONDONTWRITEBYTECODE": "1"}
        flags = ("--library=mine:Mine", "--device=cpu", "--json", "r.json")
        return cli("gate", "old", "new", *flags, **paths)

    add_row(card(), "Transpose", TRANSPOSE, "new")
    assert run("BadUnderSomeParameters", wpt=2).report["known"] == []
    assert run("BadUnderSomeParameters", wpt=3).report["known"] != []
    assert run("DoesNotBuild", wpt=3).returncode == 2


def test_litter_beside_tuning_files_is_passed_over(repo):
    add_row(card(), "Transpose", TRANSPOSE)
    (FOLDER / "._cpu.toml").write_bytes(b"\0\5\x16\7")
    (FOLDER / ".#cpu.toml").symlink_to("someone@host.1234")
    assert len(gate(static=True).changes) == 1
    assert blasgate.check(case="rotg/s", device="cpu", database=FOLDER).status == 0


def test_a_link_in_a_revision_is_followed(commit):
    add_row(card(), "Transpose", TRANSPOSE, "elsewhere")
    add_row(Who(), "Transpose", TRANSPOSE)
    (FOLDER / "link.toml").symlink_to("../../../elsewhere/Card.toml")
    commit()
    add_row(card(), "Transpose", "TILE = 16, LANES = 2, LINES = 2", "elsewhere")
    commit()
    report = gate("HEAD~1", "HEAD", static=True)
    assert [(c.before["TILE"], c.after["TILE"]) for c in report.changes] == [(8, 16)]
    subprocess.run(["git", "rm", "-qr", "elsewhere"], check=True)
    commit()
    with pytest.raises(blasgate.BlasgateError, match="link that leads to no file"):
        gate("HEAD~1", "HEAD", static=True)


def test_the_change_that_first_adds_a_database_is_judged(commit):
    Path("README").write_text("first")
    commit()
    add_row(card(), "Transpose", TRANSPOSE, "db")
    report = gate(database="db")
    assert (report.status, report.changes[0].verdict) == (0, "pass") and report.cases > 20


@pytest.mark.parametrize("form", ["gztar", "folder"])
def test_results_come_as_a_tar_archive_or_a_folder_with_litter(form):
    Path("results").mkdir()
    for stage in (1, 2):
        Path(f"results/{stage}.json").write_text(tuner_file(stage, {64: 1.0}))
    Path("results/._1.json").write_bytes(b"\0\5\x16\7")
    given = "results" if form == "folder" else shutil.make_archive("results", form, ".", "results")
    write_xdot("base")
    report = blasgate.gate("base", given, library="clblast", static=True)
    assert (report.status, report.changes[-1].after) == (0, {"WGS1": 64, "WGS2": 64})
