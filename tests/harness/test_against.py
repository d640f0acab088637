"""`check --against`, and the flags that select and shrink."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blasgate
from blasgate.commands.blas_words import read_case
from blasgate.reports import wording
from blasgate_golden.case import CaseError
from blasgate_golden.storage import placements
from planted_project import build

QUICK = {"device": "cpu", "tier": "quick", "jobs": 1}


def compare(ours, theirs, **flags):
    sides = {"library": build("new", *ours.split()), "against": build("old", *theirs.split())}
    return blasgate.check(**sides, **QUICK | flags)


def test_only_a_new_failure_is_a_finding_even_beside_an_old_one_of_its_symptom():
    same = compare("strides", "strides")
    assert (same.status, same.differences) == (0, []) and same.known
    (finding,) = compare("strides offsets", "strides").findings
    assert "y_off" in finding.case and "x_inc" not in finding.case and "--against" in finding.replay


def test_a_failure_that_a_crash_has_hidden_is_not_new(sound_cache):
    case = "axpy/s/n=7,x_inc=3"
    assert compare("strides", "strides crashes", case=case).status == 0
    assert compare("strides crashes", "strides", case=case).status == 1


def test_what_else_has_changed_is_listed():
    report = compare("modelled renamed sloppy", "modelled strides")
    lines = "\n".join(wording.remarks(report))
    assert report.status == 0 and "Fixed: wrong-values" in lines
    assert "Changed dispatch: whole -> fours" in lines
    ((before, after),) = [each.errors for each in report.differences if each.kind == "accuracy"]
    assert after > 2 * before


def test_chance_is_no_change():
    report = compare("flaky", "flaky")
    assert (report.status, report.differences) == (0, [])
    assert compare("flaky", "").status == 1


def test_an_entry_does_not_hide_what_the_other_side_gets_right():
    blasgate.accept(library=build("new", "strides"), **QUICK)
    assert compare("strides", "").status == 1


def test_the_other_sides_failure_is_no_pass(sound_cache):
    report = blasgate.check(against="planted:DoesNotBuild", routine="axpy", precision="s", **QUICK)
    assert report.status == 2 and "the other side" in report.skipped[0].reason


def test_a_projects_settings_for_timing_do_not_weaken_a_check(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        f'[tool.blasgate]\nagainst = "{build("a", "strides")}"'
    )
    assert blasgate.check(library=build("a", "strides"), **QUICK).status == 1


@pytest.mark.parametrize("flags", [{"kernel": "GEMV_DOT_vector"}, {"family": "gemvdot"}])
def test_a_kernel_or_family_selects_its_cases(flags):
    report = blasgate.check(routine="gemv", precision="s", **QUICK, **flags)
    kernels = {kernel for _, kernel, _ in report.coverage[0].reached}
    assert report.status == 0 and "gemv_dot_vector" in kernels
    assert not any(kernel.startswith("gemv_axpy") for kernel in kernels)


def test_a_kernel_that_nothing_launches_is_no_pass():
    assert blasgate.check(library=build("lib"), kernel="absent", **QUICK).status == 2


def test_a_users_case_is_shrunk_on_request():
    flags = {"library": build("lib", "strides"), "case": "saxpy/n=900,incx=3,y_offset=5"} | QUICK
    assert blasgate.check(**flags).findings[0].case == "axpy/s/n=900,alpha=1,x_inc=3,y_off=5"
    assert blasgate.check(**flags, shrink=True).findings[0].case == "axpy/s/n=1,alpha=1,x_inc=3"


def test_another_devices_rows_are_applied_and_reported():
    report = blasgate.check(case="trsv/s/n=9", as_device="h100", device="cpu")
    (setting,) = report.settings
    assert report.status == 0 and setting.rows["Trsv/s"]["BLOCK"] > 64
    assert len(setting.sha256) == 64 and setting.driver and setting.limits["work_group"]
    with pytest.raises(blasgate.BlasgateError, match="matches"):
        blasgate.check(as_device="nvidia")


@pytest.mark.parametrize(
    ("words", "plain"),
    [
        ("dgemv/order=CblasColMajor,TRANS=T,M=3,LDA=8", "gemv/d/layout=col,trans=t,m=3,a_pad=5"),
        ("CLBlastStbmv/triangle=122,diag=U,n=4,k=1,a_ld=2", "tbmv/s/uplo=lower,diag=unit,n=4,kd=1"),
        ("izamax_/n=3,incx=-2,offx=1", "amax/z/n=3,x_inc=-2,x_off=1"),
        ("gemm/s/transa=c,m=2,k=9,lda=1", "gemm/s/trans_a=c,m=2,k=9,a_pad=-1"),
    ],
)  # fmt: skip
def test_blas_words(words, plain):
    assert read_case(words) == read_case(plain) and read_case(plain).id.startswith(plain[:6])


@pytest.mark.parametrize(
    "words", ["sgemv/lda=x", "sgemv/ldb=3", "sgemv/lda=3,a_pad=1", "qgemv/m=1"]
)
def test_bad_words_are_refused(words):
    with pytest.raises(CaseError):
        read_case(words)


@given(st.sampled_from("rc"), st.sampled_from("nt"), st.integers(9, 40), st.integers(0, 900))
def test_an_ld_and_a_stride_are_what_the_library_gets(layout, trans, ld, stride):
    words = f"layout={layout},transa={trans},m=4,k=9,batch_count=2,lda={ld},a_stride={stride}"
    placement = placements(read_case(f"sgemm_batch_strided/{words}"))["a"]
    assert (placement.step, placement.stride) == (ld, stride)
