"""A failure explains itself."""

import pytest

import blasgate


def finding(fault, case):
    (found,) = blasgate.check(library=f"planted:{fault}", case=case, device="cpu").findings
    return found


def test_a_failed_build_has_the_compilers_log():
    assert "undeclared identifier 'nonsense'" in "\n".join(finding("DoesNotBuild", "axpy/s").output)


@pytest.mark.nightly
def test_a_crash_has_the_output_of_its_own_call_alone():
    flags = {"routine": "axpy", "precision": "s", "tier": "quick", "device": "cpu"}
    (found,) = blasgate.check(library="planted:TalksAndCrashes", **flags).findings
    assert found.output == ("working on 7",) and found.kernels[-1].startswith("combine")


@pytest.mark.nightly
def test_the_last_kernel_of_a_crash_is_the_one_that_crashed():
    found = finding("CrashesWhilePacking", "gemm/s/m=9,n=9,k=9/GemmRoutine:MIN_INDIRECT_SIZE=0")
    assert found.kind == "crash" and found.where.startswith("the last kernel was gemm_pack; ")


def test_a_small_case_has_its_operands_and_the_scalars_that_were_used(cli):
    found = finding("WrongElement", "axpy/s/n=7,alpha=0.7")
    given = {name: eval(text) for name, text in (line.split(" = ") for line in found.operands)}
    expected = given["alpha"] * given["x"][5] + given["y"][5]
    assert given["alpha"] == 2 and found.samples == (f"y[5]: expected {expected:.1f}, got 0.0",)
    assert finding("WrongElement", "axpy/s/n=99").operands == ()
    flags = ("--library=planted:ReadsOutputWhenBetaIsZero", "--case=gemv/s", "--device=cpu")
    assert "y = [nan]" in cli("check", *flags).stdout
