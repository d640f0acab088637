"""Each kind of fault that needs real data, sizes or use, caught in two routines by generation."""

import shlex

import pytest

import blasgate
from blasgate_golden.case import parse_case
from blasgate_golden.usage import Usage

pytestmark = pytest.mark.usefixtures("own_parameters", "sound_cache")
# The quick tier has the same data as the default one.
ON_DATA = [
    ("NormDividesByZero", "nrm2", "wrong-on-zeros"),
    ("StoresNoZeros", "copy", "wrong-on-zeros"),
    ("SearchStartsFromZero", "amax", "wrong-index"),
    ("StridedSearchSkipsZeros", "amin", "wrong-index"),
    ("LosesTheSignOfZero", "copy,scal", "signed-zeros"),
    ("FlushesSubnormals", "axpy,omatcopy", "subnormals"),
    ("SharesAnExponent", "scal", "wide-range"),
    ("NormForgetsMediumValues", "nrm2", "wide-range"),
    ("ScalesByZeroWithoutReading", "scal", "special-values"),
    ("RotatesByZeroWithoutReading", "rot", "special-values"),
]
IN_USE = [
    ("ReturnsNoEvent", "axpy,rotg", "no-event"),
    ("LeaksEvents", "scal,rotg", "leak"),
    ("LeaksBuffers", "swap,rotmg", "leak"),
    ("HogsScratch", "asum,spr", "too-much-scratch"),
    ("CachesProgramsByDevice", "copy,rotg", "second-context"),
    ("KeepsItsFirstQueue", "copy,rotg", "second-queue"),
    ("SharesScratchAmongThreads", "dot,tpmv", "threads"),
    ("SharesKernelsAmongThreads", "axpy,rotg", "threads"),
    ("TakesUnorderedQueues", "nrm2,tpmv", "out-of-order"),
    ("ReusesItsTable", "axpybatched,gemmbatched", "unwaited-calls"),
    ("TakesItsSecondInputForItsFirst", "dot,syr2", "shared-buffer"),
    ("RefusesEqualInputs", "dot,had", "shared-buffer"),
    ("RefusesInterleavedMembers", "axpybatched,gemmstridedbatched", "interleaved-batch"),
]
NO_FAULTS = [
    ("FlushesAsDocumented", "axpy"),
    ("CachesItsLastEvents", "rotg"),
    ("HasOneContextAsDocumented", "copy"),
    ("OrdersItsOwnCommands", "nrm2"),
    ("WaitsBetweenKernels", "nrm2"),
]
AT_SIZES = [
    ("gemm/s", "m > 1024 and n > 1024 and k > 1024"),
    ("spmv/d", "n > 1024"),
    pytest.param("gemm/c", "m >= 2000 and n >= 100 and k >= 100", marks=pytest.mark.nightly),
    ("ger/d", "n >= 2000 and m >= 100"),
    ("gemv/s", "m > 2**23"),
    ("tbmv/s", "n > 2**22"),
    ("axpybatched/d", "batch > 65535"),
    ("gemmstridedbatched/h", "batch > 65535"),
]


def check(fault, routines, **flags):
    flags = {"device": "cpu", "precision": "s"} | flags
    return blasgate.check(library=f"planted_in_use:{fault}", routine=routines, **flags)


def found(report):
    return {(finding.routine, finding.symptom) for finding in report.findings}


@pytest.mark.parametrize(("fault", "routines", "symptom"), ON_DATA)
def test_a_fault_on_special_data_is_caught(fault, routines, symptom):
    report = check(fault, routines, tier="quick")
    assert found(report) >= {(routine, symptom) for routine in routines.split(",")}
    ours = [finding for finding in report.findings if finding.symptom == symptom]
    assert all(parse_case(finding.case).args.data != "both" for finding in ours)


@pytest.mark.parametrize(("fault", "routines", "symptom"), IN_USE)
def test_a_fault_in_use_is_caught_and_replays(fault, routines, symptom, cli):
    report = check(fault, routines)
    if symptom == "unwaited-calls":  # a later call's offsets may also lead into a guard page
        report.findings = [f for f in report.findings if f.kind != "crash"]
    assert found(report) == {(routine, symptom) for routine in routines.split(",")}
    again = cli(*shlex.split(report.findings[0].replay)[1:])
    assert again.returncode == 1 and f"symptom {symptom}" in again.stdout


def test_an_event_that_ends_early_is_caught():
    report = check("ReturnsItsFirstEvent", "dot,tpmv")
    assert found(report) == {("dot", "early-event"), ("tpmv", "early-event")}
    assert "1 command still to run" in report.findings[0].message


@pytest.mark.parametrize(("library", "routine"), NO_FAULTS)
def test_what_is_right_or_not_promised_is_no_finding(library, routine):
    report = check(library, routine)
    assert (report.status, report.findings) == (0, [])


def test_events_that_are_not_promised_are_named_as_not_judged():
    report = check("PromisesNoEvent", "rotg")
    assert report.status == 0 and "returns no events" in report.skipped[0].reason


@pytest.mark.parametrize(("subject", "condition"), AT_SIZES)
def test_a_fault_at_real_sizes_is_caught(subject, condition, monkeypatch):
    monkeypatch.setenv("SPOILS_WHEN", condition)
    monkeypatch.setattr("blasgate.engine.runner.USUAL_TRIES", 0)
    routine, precision = subject.split("/")
    assert (routine, "wrong-values") in found(check("SpoilsWhen", routine, precision=precision))


def test_the_full_tier_has_offsets_beyond_32_bits():
    report = check("WrapsOffsetsAt32Bits", "scal,asum", tier="full", set="Vector:WPT=512")
    assert found(report) >= {("scal", "wrong-values"), ("asum", "wrong-values")}


def test_reruns_show_a_call_that_is_wrong_now_and_then(monkeypatch):
    monkeypatch.setenv("SPOILS_WHEN", "True")
    (finding,) = check("WrongNowAndThen", "", case="axpy/s/n=9,usage=reruns").findings
    assert finding.symptom == "race" and "in run 5" in finding.message


@pytest.mark.parametrize(
    ("library", "routine"),
    [
        pytest.param("planted:MissesABarrier", "syrk", marks=pytest.mark.nightly),
        ("planted_in_use:RacesInAFold", "asum"),
        ("planted_in_use:RacesInATranspose", "omatcopy"),
    ],
)
def test_the_default_tier_finds_races_unasked(library, routine):
    report = blasgate.check(library=library, routine=routine, precision="s")
    assert any(f.symptom == "race" and "Oclgrind" in f.device for f in report.findings)


def test_large_far_and_shared_buffers_work_in_a_devices_own_memory():
    shapes = ["n=3000000", "n=9,x_off=536870915", "n=9,x_off=99,buffers=shared"]
    cases = [f"axpy/s/{shape},data=ints" for shape in shapes]
    uses = [f"tpmv/s/n=70,usage={usage}" for usage in Usage]
    assert check("InDeviceMemory", "", case=cases + uses).status == 0
    (finding,) = check(
        "InDeviceMemory", "", case=[f"{case},x_inc=2" for case in cases[:2]]
    ).findings
    assert (finding.symptom, finding.count) == ("into-an-input", 2)


def test_scratch_is_reported():
    report = blasgate.check(device="cpu", case="gemm/s/m=300,n=300,k=300")
    most = report.coverage[0].most_scratch
    assert most.operand_bytes == 3 * 4 * 300**2 and 2 * 4 * 300**2 <= most.bytes < 2**21
