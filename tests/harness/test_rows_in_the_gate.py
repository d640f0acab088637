"""The gate on faults that depend on rows: known, shared, hidden by a threshold, or accepted."""

import shutil
from pathlib import Path

import pytest

import blasgate
from blasgate.timing.sampling import Sampler
from clblast_files import FOLDER, header
from planted_tuned import LIBRARY, write_defaults, write_rows
from tuning_rows import Who, add_row, card, vector

SOUND, FAULTY = "WPT = 2, VW = 1", "WPT = 4, VW = 1"
KNOWN = """version = 1
[[known]]
reason = "strides"
routines = "{}"
symptoms = "wrong-values inaccurate past-the-end crash"
"""


def change(before, after, device=None):
    for side, rows in (("old", before), ("new", after)):
        shutil.rmtree(side, ignore_errors=True)
        write_defaults(side)
        if rows:
            write_rows(side, device or card(), **rows)


def gate(command=blasgate.gate, library=LIBRARY, **flags):
    return command("old", "new", library=library, device="cpu", jobs=1, **flags)


def verdicts(report):
    return {change.family: change.verdict for change in report.changes}


def test_a_known_fault_blocks_until_its_row_is_accepted():
    Path("known.toml").write_text(KNOWN.format("axpy"))
    change({}, {"Large": FAULTY})
    report = gate(known="known.toml")
    assert report.status == 1 and "(known: strides)" in report.findings[0].message
    assert gate(blasgate.accept, known="known.toml").status == 0
    assert verdicts(gate(known="known.toml")) == {"Large": "accepted"}
    assert gate(known="none").status == 1
    for other in ({"device": card("Other")}, {"after": {"Large": "WPT = 4, VW = 2"}}):
        change({}, **{"after": {"Large": FAULTY}} | other)
        assert gate(known="known.toml").status == 1


def test_a_faulty_past_excuses_no_faulty_row_and_hinders_no_cure():
    change({"Large": FAULTY}, {"Large": "WPT = 4, VW = 2"})
    assert verdicts(gate()) == {"Large": "blocked"}
    change({"Large": FAULTY}, {"Large": SOUND})
    assert gate().status == 0


def test_a_fault_that_any_row_has_at_some_size_blocks_none():
    change({"Large": SOUND}, {"Large": "WPT = 1, VW = 2"})
    report = gate(library="planted_tuned:WrongOnWholeTiles")
    assert report.status == 0 and [f.symptom for f in report.known] == ["wrong-values"]


@pytest.mark.parametrize(
    ("large", "old", "new", "status"),
    [(FAULTY, 4, 2, 1), (FAULTY, 2, 4, 0), (SOUND, 4, 2, 0)],
    ids=["more calls to a fault", "fewer", "more to a sound row"],
)
def test_a_threshold_is_judged_with_the_rows_that_it_switches_between(large, old, new, status):
    change(*({"Large": large, "Switch": f"MIN = {size}_000_000"} for size in (old, new)))
    report = gate()
    assert report.status == status
    assert all("more calls to a faulty Large row" in f.message for f in report.findings)


@pytest.mark.parametrize("before", [{}, {"Pass": "STEP = 3"}], ids=["both new", "one new"])
def test_rows_that_are_wrong_only_together(before):
    change(before, {"Large": "WPT = 1, VW = 2", "Pass": "STEP = 3"})
    report = gate()
    assert set(verdicts(report).values()) == {"blocked"}
    assert "together with" in report.findings[0].message


def test_a_fallback_is_judged_beside_the_own_rows_of_those_that_it_reaches():
    change({"Pass": "STEP = 3"}, {"Pass": "STEP = 3"})
    write_rows("new", Who("gpu", "Maker"), Large="WPT = 1, VW = 2")
    assert verdicts(gate()) == {"Large": "blocked"}


@pytest.mark.parametrize("before", [{}, {"Large": FAULTY}], ids=["new", "old"])
def test_a_sound_row_beside_a_faulty_one_passes(before):
    change(before, {"Large": FAULTY, "Small": "WGS = 2"})
    assert verdicts(gate()) == {"Small": "pass"} | ({} if before else {"Large": "blocked"})


def test_removed_rows_and_lost_devices_are_counted_and_block_until_accepted(cli):
    change({"Large": SOUND, "Small": "WGS = 1"}, {})
    command = ("old", "new", "--library", LIBRARY, "--static")
    done = cli("gate", *command)
    assert (
        done.returncode == 1 and "Removed: 2 rows. Lost: 1 device: gpu Maker V1 Card" in done.stdout
    )
    assert cli("accept", *command).returncode == 0
    assert gate().status == 0
    change({"Large": "WPT = 2, VW = 2"}, {})
    assert [finding.symptom for finding in gate(static=True).findings] == ["removed-row"]


def test_accepted_rows_are_read_as_people_save_them_and_keep_their_comments():
    change({"Large": SOUND}, {})
    gate(blasgate.accept, static=True)
    path = Path(".blasgate/tuned-rows.toml")
    text = path.read_text().replace("Large", "LARGE").replace("WPT = 2", 'wpt = "2"')
    path.write_bytes(f"\ufeff# mine\n{text}".replace("\n", "\r\n").encode())
    assert gate(static=True).status == 0
    change({"Small": "WGS = 2"}, {})
    gate(blasgate.accept, static=True)
    assert path.read_text().count("[[removed]]") == 2 and "# mine" in path.read_text()
    path.write_text(text.replace("version = 1", "version = 2"))
    with pytest.raises(blasgate.BlasgateError, match="has version 2"):
        gate(static=True)


def test_the_budget_ends_a_timing(monkeypatch, quiet):
    def endless(sampler, pair, is_enough):
        while True:
            sampler.warm_up(pair)

    monkeypatch.setattr(Sampler, "run", endless)
    change({}, {"Large": SOUND}, Who("cpu"))
    report = gate(budget=3)
    assert report.status == 2 and any("budget ran out" in s.reason for s in report.skipped)


def test_the_budget_ends_a_call_that_hangs():
    add_row(card(), "Vector", vector(wpt=4), "old")
    add_row(card(), "Vector", vector(), "new")
    report = gate(library="planted:LoopsForever", budget=2, timeout=1000)
    assert (report.status, report.findings) == (2, []) and report.skipped[
        0
    ].reason == "the budget ran out"


def test_a_filter_bounds_the_replay_and_the_row_does_not_pass():
    add_row(card(), "Vector", vector(wpt=4), "old")
    add_row(card(), "Vector", vector(), "new")
    report = gate(library="builtin", routine="scal")
    assert (report.status, {cell.routine for cell in report.cells}) == (2, {"scal"})


@pytest.mark.clblast
@pytest.mark.parametrize("known", ["none", "known.toml"])
@pytest.mark.nightly
def test_clblasts_gemv_rows_that_write_out_of_bounds(known, sound_cache):
    Path("known.toml").write_text(KNOWN.format("gemv"))
    for side, cards in (("old", {}), ("new", {"Bad": (2, 32, 4), "Good": (1, 32, 1)})):
        (path := Path(side, FOLDER)).mkdir(parents=True)
        vendors = {("GPU", "V"): {"default": {**cards, "": (1, 64, 1)}}}
        (path / "xgemv_fast_32.hpp").write_text(
            header("XgemvFast", ["VW2", "WGS2", "WPT2"], vendors)
        )
    report = gate(library="clblast", known=known)
    assert [change.verdict for change in report.changes] == ["blocked", "pass"]
