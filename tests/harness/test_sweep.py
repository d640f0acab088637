"""Sweeps, on a library whose times are planted."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

import blasgate
from blasgate.cases.equivalents import equivalents
from blasgate_golden.case import parse_case
from blasgate_golden.contract import NETLIB
from blasgate_golden.data import Inputs
from blasgate_golden.judge import expected_outputs
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import placements
from planted_tuned import write_rows
from tuning_rows import Who


def sweep(library, threshold, **flags):
    flags = {"sizes": "16,64,128,256,512,1024", "set": f"Switch:MIN={threshold}"} | flags
    return blasgate.sweep("axpy", library=f"planted_tuned:{library}", device="cpu", **flags)


def test_a_good_threshold_raises_no_alarm(quiet):
    report = sweep("Paced", 110, slowdown=100, against="builtin")
    assert report.status == 0
    assert [point.chosen for point in report.curves[0].points] == ["Small"] * 2 + ["Large"] * 4
    assert report.curves[0].ways == ["choice", "Small", "Large", "against builtin"]


def test_a_threshold_away_from_the_crossover_and_its_plot(quiet):
    (finding,) = sweep("Paced", 1000, html="r.html").findings
    assert finding.symptom == "misplaced-threshold" and "n=512" in finding.case
    assert "Switch switches to it at n=1024, but it is faster from" in finding.message
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium or Chrome")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto(Path("r.html").resolve().as_uri())
        parts = "polyline", ".dot", ".dot.way1", ".ring", ".ceiling"
        assert [page.locator(f".plot {part}").count() for part in parts] == [3, 6, 1, 1, 1]


def test_a_cliff(quiet):
    (finding,) = sweep("WithCliff", 110, slowdown=100, sizes="128,256,512").findings
    assert finding.symptom == "cliff" and "larger call with n=512" in finding.message


def test_a_product_that_is_slower_than_the_equivalent_routine(quiet):
    flags = {"set": "GemmDirect:MR=1,NV=1,VW=1", "vary": "m", "sizes": "1"}
    flags["set"] = [flags["set"], "Gemm:MR=1,NV=1,VW=1", "GemmRoutine:MAX_FUSED_SIDE=0"]
    report = blasgate.sweep("gemm/s/n=1024,k=1024", device="cpu", **flags)
    assert any(f.symptom == "slow-choice" and "of gemv" in f.message for f in report.findings)


def test_a_wrong_result_is_a_finding_and_an_idle_set_no_pass(quiet):
    report = blasgate.sweep("axpy", library="planted:WrongElement", sizes="9", device="cpu")
    assert (report.findings[0].kind, report.curves) == ("wrong-result", [])
    assert blasgate.sweep("axpy", sizes="9", set="Trsv:AHEAD=2", device="cpu").status == 2


def test_an_aspect_ratio_keeps_the_product(quiet):
    report = blasgate.sweep("ger/s/m=4,n=4", vary="m:n", device="cpu", slowdown=1e5)
    cases = [parse_case(point.case).args for point in report.curves[0].points]
    assert [(args.m, args.n) for args in cases] == [(1, 16), (2, 8), (4, 4), (8, 2), (16, 1)]


@pytest.mark.parametrize(
    ("targets", "flags", "cause"),
    [
        ([], {}, "needs a routine"),
        (["rotg"], {}, "no size"),
        (["gemv"], {"vary": "k"}, "--vary takes some of gemv's m, n"),
        (["gemv"], {"sizes": "9..3"}, "--sizes takes"),
        (["gemv"], {"sizes": "999999"}, "beyond the limit"),
    ],
)
def test_bad_usage(targets, flags, cause):
    with pytest.raises(blasgate.BlasgateError, match=cause):
        blasgate.sweep(*targets, device="cpu", **flags)


@pytest.mark.nightly
def test_the_gate_sweeps_across_a_changed_threshold(quiet, monkeypatch):
    monkeypatch.setattr("blasgate.commands.gate.threshold_sweep._MOST_CALLS", 2)
    monkeypatch.setattr("blasgate.commands.gate.threshold_sweep.largest_side", lambda *_: 1024)
    for side, threshold in (("old", 110), ("new", 1000)):
        write_rows(side, Who("cpu"), Switch=f"MIN = {threshold}")
    report = blasgate.gate("old", "new", library="planted_tuned:Paced", device="cpu")
    assert 999 in [parse_case(finding.case).args.n for finding in report.findings]
    assert [point.size for point in report.curves[0].points] == [256, 999]


def memory_after(case, buffers):
    """What the reference leaves in the output's buffer."""
    placed = placements(case)
    inputs = Inputs(case, DataKind.INTS, placed, NETLIB)
    name = next(name for name, placement in placed.items() if placement.operand.written)
    inputs.dense = {name: placed[name].read(buffer) for name, buffer in buffers.items()}
    placed[name].write(output := buffers[name].copy(), expected_outputs(inputs)[name])
    return output


@given(
    st.sampled_from(["m=1,n=3,k=4", "m=3,n=1,k=4", "m=3,n=4,k=1"]),
    st.sampled_from(["row", "col"]),
    *[st.sampled_from("ntc")] * 2,
    st.integers(0, 2),
)
def test_an_equivalent_of_gemm_does_the_same_to_the_same_memory(sizes, layout, a, b, pad):
    placing = ",".join(f"{name}_pad={pad},{name}_off=1" for name in "abc")
    case = parse_case(f"gemm/c/{sizes},layout={layout},trans_a={a},trans_b={b},beta=1,{placing}")
    values = np.random.default_rng(0).integers(-4, 5, (3, 2, 40)).astype(np.float32)
    memory = dict(zip("abc", values[:, 0] + 1j * values[:, 1], strict=True))
    others = list(equivalents(case))
    assert others or "c" in (a, b)
    for other in others:
        names = (
            {"a": "b", "x": "a", "y": "c"} if case.args.m == 1 else {"a": "a", "x": "b", "y": "c"}
        )
        if other.routine.name == "geru":
            names = {"x": "a", "y": "b", "a": "c"}
        theirs = {name: memory[source] for name, source in names.items()}
        assert np.array_equal(memory_after(other, theirs), memory_after(case, memory))
        if back := next(equivalents(other), None):
            again = {"a": theirs["a"], "b": theirs["x"], "c": theirs["y"]}
            assert np.array_equal(memory_after(back, again), memory_after(case, memory))
