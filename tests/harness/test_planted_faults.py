"""Every check, seen to catch a fault of its kind."""

import shlex

import pytest

import blasgate
from blasgate_golden.case import parse_case

FAULTS = [
    ("WrongElement", "axpy/s", "wrong-result", "wrong-values"),
    ("LosesPrecision", "copy/d", "wrong-result", "inaccurate"),
    ("ReadsOutputWhenBetaIsZero", "gemv/s", "wrong-result", "nan-from-beta-0"),
    ("ReadsInputWhenAlphaIsZero", "had/s", "wrong-result", "nan-from-alpha-0"),
    ("ReadsImaginaryDiagonal", "hemv/c", "wrong-result", "nan-from-diagonal"),
    ("ReadsUnitDiagonal", "trmv/s", "wrong-result", "nan-from-unused"),
    ("NormOverflows", "nrm2/s", "wrong-result", "overflow"),
    ("NormUnderflows", "nrm2/s", "wrong-result", "underflow"),
    ("DropsNan", "axpy/s", "wrong-result", "special-values"),
    ("TakesTheLastTie", "amax/s", "wrong-result", "wrong-index"),
    ("WritesPastTheEnd", "axpy/s", "stray-write", "past-the-end"),
    ("AddsToAGuard", "axpy/s", "stray-write", "between-elements"),
    ("WritesAnInput", "axpy/s", "stray-write", "into-an-input"),
    ("ScribblesBeforeRefusing", "axpy/s", "stray-write", "changes-on-refusal"),
    ("ReadsPastTheEnd", "axpy/s", "crash", "crash"),
    ("WrongKernel", "gemv/s", "dispatch", "wrong-kernel"),
    ("AcceptsAnything", "axpy/s", "bad-status", "accepts-a-buffer-that-is-too-short"),
    ("RefusesExactBuffers", "axpy/s", "bad-status", "refuses-with-status-30"),
    ("DoesNotBuild", "axpy/s", "bad-status", "refuses-with-status-11"),
]


def check(fault, **flags):
    return blasgate.check(
        **{"library": f"planted:{fault}", "device": "cpu", "tier": "quick"} | flags
    )


@pytest.mark.parametrize(("fault", "subject", "kind", "symptom"), FAULTS)
def test_a_fault_gives_its_finding(fault, subject, kind, symptom, sound_cache):
    routine, precision = subject.split("/")
    report = check(fault, routine=routine, precision=precision)
    assert report.status == 1
    assert (kind, symptom) in {(each.kind, each.symptom) for each in report.findings}


@pytest.mark.parametrize(
    ("fault", "kind", "cause", "timeout"),
    [
        ("Segfaults", "crash", "SIGSEGV", 120),
        ("LoopsForever", "hang", "no answer within 8 s", 8),
        ("Deadlocks", "hang", "deadlocked", 120),
    ],
)
def test_the_run_goes_on_after_a_death(fault, kind, cause, timeout):
    report = check(fault, routine="axpy,rotg", precision="s", timeout=timeout)
    (finding,) = report.findings
    assert (finding.kind, parse_case(finding.case).args.n) == (kind, 7)
    assert cause in finding.message
    assert finding.kernels or fault == "Deadlocks"
    assert report.cells[-1].routine == "rotg" and report.cells[-1].cases > 20


@pytest.mark.nightly
def test_a_finding_is_small_says_where_and_replays(cli):
    done = cli(
        "check",
        "--library",
        "planted:WrongElement",
        "--routine=axpy",
        "--precision=s",
        "--device=cpu",
        "--json",
        "r.json",
    )
    finding = next(each for each in done.report["findings"] if each["symptom"] == "wrong-values")
    assert (done.returncode, parse_case(finding["case"]).args.n) == (1, 7)
    assert finding["where"] == "1 of 7 in y: elements 5"
    assert finding["picture"] == [".....#."]
    assert finding["samples"][0].startswith("y[5]: expected") and finding["samples"][0].endswith(
        "got 0.0"
    )
    assert finding["replay"] in done.stdout and finding["kernels"][0] in done.stdout
    again = cli(*shlex.split(finding["replay"])[1:], "--json", "r.json")
    assert [each["case"] for each in again.report["findings"]] == [finding["case"]]


def test_overrides_that_do_not_reach_the_kernel_show():
    (finding,) = check("IgnoresOverrides", case="axpy/s/n=9/Vector:WPT=3").findings
    assert finding.symptom == "wrong-parameters" and "but Vector has 3" in finding.message


def test_parameters_that_break_a_rule_never_reach_the_library():
    (finding,) = blasgate.check(case="dot/s/n=9", set="reduce:wgs=3", device="cpu").findings
    assert (finding.kind, finding.message) == (
        "invalid-parameters",
        "Reduce: needs WGS to be a power of two",
    )


def test_a_kernel_that_no_case_reaches_fails_only_an_unfiltered_run():
    (finding,) = check("HasADeadKernel", tier="default").findings
    assert finding.kind == "dispatch" and "never_launched" in finding.message
    assert check("HasADeadKernel", tier="default", routine="axpy").status == 0


def test_oclgrind_sees_a_missing_barrier():
    case = "gemm/s/m=4,n=4,k=20/GemmDirect:TM=2,TN=2,MR=2,NV=1,VM=1,VW=2,KT=4"
    assert "race" in {
        each.kind for each in check("MissesABarrier", case=case, device="oclgrind").findings
    }
    assert blasgate.check(case=case, device="oclgrind").status == 0


def test_running_out_of_memory_is_no_pass_and_no_finding():
    report = check("RunsOutOfMemory", routine="axpy", precision="s")
    assert (report.status, report.findings) == (2, [])
    assert "out of memory" in report.skipped[0].reason
