"""The audit of a whole database."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

import blasgate
from blasgate.commands.audit.causes import causes_of
from blasgate.model.audit import AuditedSet, Fault
from planted_tuned import LIBRARY, write_defaults, write_rows
from tuning_rows import Who, card


def audit(library=LIBRARY, **flags):
    return blasgate.audit("db", library=library, device="cpu", jobs=1, **flags)


@pytest.fixture
def database():
    write_defaults("db")
    write_rows("db", Who("gpu", "Maker"), Large="WPT = 4, VW = 1")
    write_rows("db", card("Heir"), Switch="MIN = 2_000_000")
    write_rows("db", card("<b>Eager"), Large="WPT = 4, VW = 2", Switch="MIN = 0")
    write_rows("db", card("Sound"), Large="WPT = 2, VW = 2")


def test_it_tells_who_is_wrong_from_which_size_and_what_is_safe(database):
    report = audit()
    (cause,) = report.causes
    assert (report.status, cause.family, cause.routines) == (1, "Large", ["axpy"])
    assert cause.condition == ["WPT == 4"]
    assert {exposure.device: exposure.sizes for exposure in cause.exposures} == {
        "gpu Maker default": "n=4000000",
        "gpu Maker V1 Heir": "n=2000000",
        "gpu Maker V1 <b>Eager": "n=5",
    }
    assert [each.safe for each in cause.sets] == [{"VW": 1, "WPT": 1}, {"VW": 2, "WPT": 2}]
    (heir,) = (exposure for exposure in cause.exposures if "Heir" in exposure.device)
    flags = {"library": LIBRARY, "database": "db", "as_device": "Heir", "device": "cpu"}
    assert blasgate.check(**flags, case=heir.case).status == 1


@pytest.mark.nightly
def test_sets_that_share_a_replay_are_counted_once_and_blamed_apart():
    write_rows("db", card("One"), Large="WPT = 2, VW = 1", Pass="STEP = 2")
    alone = [audit(family=family) for family in ("Large", "Pass")]
    report = audit(family="Large,Pass")
    assert report.status == 0 and 0 < report.cases < sum(each.cases for each in alone)
    write_rows("db", card("One"), Large="WPT = 4, VW = 1", Pass="STEP = 2")
    outcomes = {each.family: each.is_safe for each in audit(family="Large,Pass").sets}
    assert outcomes == {"Large": False, "Pass": True}


def test_a_faulty_default_is_no_excuse():
    write_rows("db", Who(), Large="WPT = 4, VW = 1")
    assert [cause.family for cause in audit().causes] == ["Large"]


def test_a_fault_with_any_rows_is_a_finding_that_no_row_is_blamed_for():
    write_defaults("db")
    write_rows("db", card(), Large="WPT = 2, VW = 2")
    report = audit("planted_tuned:WrongOnWholeTiles")
    assert report.status == 1 and [cause.family for cause in report.causes] == [""]


def test_shards_merge_into_the_same_causes_and_a_second_run_repeats_nothing(database, monkeypatch):
    for shard in (1, 2):
        audit(shard=f"{shard}/2", json=f"{shard}.json")
    assert blasgate.merge("1.json").skipped[-1].reason == "shards are missing"
    monkeypatch.setattr("blasgate.commands.replay.JobRun.run", None)
    assert blasgate.merge("1.json", "2.json").causes == audit().causes != []


def test_filters_and_the_budget(database):
    report = audit(family="Switch")
    assert (report.status, {each.family for each in report.sets}) == (0, {"Switch"})
    report = audit(budget=1e-6)
    assert (report.status, report.cases, report.skipped[0].reason) == (2, 0, "the budget ran out")
    with pytest.raises(blasgate.BlasgateError, match="nothing is selected"):
        audit(precision="d")


@pytest.mark.nightly
def test_accepted_rows_are_no_findings(database):
    write_defaults("empty")
    assert blasgate.accept("empty", "db", library=LIBRARY, device="cpu", jobs=1).status == 0
    report = audit()
    assert report.status == 0 and "not run: 4 rows" in report.notes[0]


def test_a_row_that_breaks_a_rule_and_one_that_cannot_run():
    write_rows("db", card(), Transpose="TILE = 8, LANES = 3, LINES = 2")
    assert [f.symptom for f in audit("builtin", family="Transpose").findings] == ["breaks-a-rule"]
    assert blasgate.audit(family="GemmTensor", device="cpu").status == 2


def test_the_page_has_a_searchable_table(database):
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium or Chrome")
    audit(html="audit.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto(Path("audit.html").resolve().as_uri())
        rows = page.locator("#devices tbody tr:visible")
        counts = []
        for words in ("", "maker AXPY", "<b>eager"):
            page.fill("#search", words)
            counts.append(rows.count())
        assert counts == [5, 3, 1] and "n=5" in rows.inner_text()
        assert page.locator("#devices b").count() == 0


VALUES = st.tuples(st.sampled_from([0, 1]), *[st.sampled_from([1, 2, 4, 8])] * 2)


@given(st.dictionaries(VALUES, st.booleans(), min_size=1, max_size=12))
def test_a_condition_holds_for_its_sets_and_for_no_sound_one(outcomes):
    fault = Fault(routine="gemm", symptoms=["crash"], message="", case="", replay="")
    sets = [
        AuditedSet(
            family="F",
            precision="s",
            values=dict(zip(("K", "MWG", "NWG"), values, strict=True)),
            needs=(1, 0),
            rows=[],
            devices=[],
            routines=["gemm"],
            is_judged=True,
            faults=[fault] * fails,
        )
        for values, fails in outcomes.items()
    ]
    causes = causes_of(sets, [])
    assert sum(len(cause.sets) for cause in causes) == sum(outcomes.values())
    for cause in causes:
        text = " and ".join(cause.condition) or "True"
        assert all(eval(text, dict(each.values)) for each in cause.sets)
        assert not any(eval(text, dict(each.values)) for each in sets if each.is_safe)
