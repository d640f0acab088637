"""A project's expectations: what `accept` writes, and what a check then lets through."""

import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blasgate
from blasgate.commands.accept import known_file
from blasgate.engine.known import KnownEntry
from blasgate.model.launch import kernels_in, listing
from planted_project import build

KNOWN, DISPATCH = Path(".blasgate/project.toml"), Path(".blasgate/project-dispatch.toml")


def run(command, *words, **flags):
    return command(**{"library": build("lib", *words), "device": "cpu", "jobs": 1} | flags)


def symptoms(report):
    return sorted(finding.symptom for finding in report.findings)


def entries():
    return tomllib.loads(KNOWN.read_text()).get("known", [])


def test_from_nothing_to_green_and_on_to_a_fix():
    assert run(blasgate.accept, "strides").status == 0
    (entry,) = entries()
    assert entry["when"] == ["x_inc > 1"] and entry["symptoms"] == "wrong-values"
    assert run(blasgate.check, "strides").status == 0
    assert symptoms(run(blasgate.check, "strides", "offsets")) == ["wrong-values"]

    text = KNOWN.read_text().replace("[[known]]", "# see the tracker\n[[known]]")
    KNOWN.write_text(text := text.replace(entry["reason"], "strides are wrong"))
    run(blasgate.accept, "strides", "offsets")
    assert KNOWN.read_text().startswith(text) and len(entries()) == 2

    fixed = run(blasgate.check, "offsets")
    assert (fixed.status, [entry.reason for entry in fixed.stale]) == (0, [])  # if it is masked
    fixed = run(blasgate.check)
    assert fixed.status == 0 and "strides are wrong" in [entry.reason for entry in fixed.stale]
    run(blasgate.accept)
    assert entries() == [] and run(blasgate.check, "strides").status == 1


def test_a_broad_entry_is_narrowed_and_keeps_its_reason():
    KNOWN.parent.mkdir()
    broad = 'reason = "ours"\nroutines = "axpy"\nsymptoms = "wrong-values"'
    KNOWN.write_text(f"\ufeffversion = 1\r\n# why\r\n[[known]]\r\n{broad}\r\n")
    assert run(blasgate.check, tier="quick").stale == []  # not all of its cases ran
    run(blasgate.accept, "strides")
    assert [(entry["reason"], entry["when"]) for entry in entries()] == [("ours", ["x_inc > 1"])]
    assert "# why\n[[known]]" in KNOWN.read_text()
    assert run(blasgate.check, "strides", "offsets", tier="quick").status == 1


@pytest.mark.parametrize("model", [(), ("modelled",)], ids=["no model", "model"])
def test_accepted_dispatch_is_kept_to(model):
    quick = {"tier": "quick"}
    run(blasgate.accept, *model, **quick)
    before = DISPATCH.read_text()
    assert '"axpy/s/n=65536,alpha=1,data=ints" = "whole"' in before
    assert run(blasgate.check, *model, **quick).verdict == "passed"
    for change in ("renamed", "eights"):
        assert symptoms(run(blasgate.check, *model, change, **quick)) == ["wrong-kernel"]
    run(blasgate.accept, *model, "renamed", **quick)
    changed = set(DISPATCH.read_text().splitlines()) ^ set(before.splitlines())
    assert all("whole" in line or "fours" in line for line in changed) and entries() == []
    assert run(blasgate.check, *model, "renamed", **quick).status == 0
    assert symptoms(run(blasgate.check, *model, "renamed", "eights", **quick)) == ["wrong-kernel"]
    run(blasgate.accept, *model, "eights", **quick)
    assert run(blasgate.check, *model, "eights", **quick).status == 0


def test_a_fix_that_the_model_knows_needs_no_new_table():
    run(blasgate.accept, "modelled", tier="quick")
    assert run(blasgate.check, "modelled", "eights", "known-fix", tier="quick").status == 0


def test_results_are_checked_whatever_dispatch_does():
    report = run(blasgate.check, "modelled", "renamed", "offsets", tier="quick")
    assert symptoms(report) == ["wrong-kernel", "wrong-values"]
    assert run(blasgate.check, "modelled", "bad-model", tier="quick").status == 2
    report = run(blasgate.check, "modelled", "bad-model", "offsets", tier="quick")
    assert symptoms(report) == ["wrong-values"]


def test_a_fault_that_comes_and_goes_gets_an_entry_for_its_kernel():
    run(blasgate.accept, "flaky", tier="quick")
    assert [(entry["kernels"], entry["unstable"]) for entry in entries()] == [("whole", True)]
    assert entries()[0]["symptoms"] == "inaccurate wrong-values"
    assert run(blasgate.check, "flaky", tier="quick").status == 0
    assert run(blasgate.check, "flaky", "offsets", tier="quick").status == 1


@pytest.mark.nightly
def test_other_rows_do_not_turn_known_failures_into_findings(own_parameters):
    flags = {"routine": "axpy", "precision": "s", "device": "cpu", "tier": "quick", "jobs": 1}
    blasgate.accept(library="planted:WrongAtRandom", **flags)
    Path("rows").mkdir()
    row = (
        'family = "Vector"\nprecisions = "s"\nparameters = { VW = 2, WGS = 3, WPT = 5, ALIGN = 0 }'
    )
    Path("rows/cpu.toml").write_text(f'version = 1\n[device]\ntype = "cpu"\n[[row]]\n{row}')
    report = blasgate.check(library="planted:WrongAtRandom", database="rows", **flags)
    assert report.status == 0 and "rows have changed" in report.skipped[0].reason
    assert blasgate.check(library="planted:WrongElement", database="rows", **flags).status == 1


def test_what_does_not_build_is_not_accepted(sound_cache):
    with pytest.raises(blasgate.BlasgateError, match="cannot be loaded"):
        run(blasgate.accept, "broken")
    report = blasgate.accept(library="planted:DoesNotBuild", case="axpy/s/n=1", device="cpu")
    assert report.status == 1 and not KNOWN.parent.exists()


@pytest.mark.parametrize(
    ("row", "cause"),
    [('"axpy/s/n=1" = "a b"', "no list of launches"), ('"dot/s" = "a"', "is not of axpy")],
)
def test_a_mistake_in_a_table_is_named(row, cause):
    KNOWN.parent.mkdir()
    KNOWN.write_text("version = 1")
    section = '[[dispatch]]\ndevice = "pocl"\nroutine = "axpy"\n[dispatch.launches]'
    DISPATCH.write_text(f"version = 1\n{section}\n{row}")
    with pytest.raises(blasgate.BlasgateError, match=cause):
        run(blasgate.check)


@given(st.lists(st.sampled_from(["pack", "x2", "multiply_4"]), max_size=30))
def test_a_listing_reads_back(kernels):
    assert kernels_in(listing(kernels, 30)) == tuple(kernels)


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4), st.data())
def test_any_reason_survives_rewriting(reasons, data):
    old = [KnownEntry(reason=reason, routines="axpy", symptoms="crash") for reason in reasons]
    text = known_file.rewritten(known_file.EMPTY, [], {}, old)
    gone = data.draw(st.integers(0, len(old) - 1))
    left = tomllib.loads(known_file.rewritten(text, old, {gone: []}, [])).get("known", [])
    assert [entry["reason"] for entry in left] == reasons[:gone] + reasons[gone + 1 :]
