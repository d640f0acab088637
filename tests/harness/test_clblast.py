"""The real CLBlast, as Debian and Ubuntu ship it."""

from pathlib import Path

import pytest

import blasgate
from blasgate.adapters.clblast import c_api
from blasgate.adapters.clblast.families import FAMILIES
from clblast_files import FOLDER, header, write_xdot

pytestmark = pytest.mark.clblast
FLAGS = {"library": "clblast", "device": "cpu"}


@pytest.fixture
def old():
    if "1.5.3" not in c_api.location("").resolve().name:
        pytest.skip("these defects are those of CLBlast 1.5.3")


def test_beta_0_lets_nan_through(cli):
    done = cli("check", "--library=clblast", "--routine=gemv", "--tier=quick", "--device=cpu")
    assert done.returncode == 1 and "beta=0 lets NaN through from y" in done.stdout
    assert "dispatch in" not in done.stdout


def test_its_defects_are_found_by_generation_and_known(old, root):
    flags = FLAGS | {"routine": "amax,nrm2,trmv", "precision": "s,c", "tier": "quick"}
    report = blasgate.check(**flags, known=root / "golden/known/clblast-1.5.3.toml")
    assert report.findings == []
    reasons = " ".join(each.known for each in report.known)
    for cause in (
        "by the increment",
        "imaginary part",
        "without scaling",
        "more than it need have",
    ):
        assert cause in reasons


def test_an_override_is_undone_and_half_is_named_as_skipped():
    cases = ["axpy/s/n=64/Xaxpy:WGS=64,WPT=1,VW=1", "axpy/s/n=64", "axpy/h/n=1"]
    report = blasgate.check(**FLAGS, case=cases)
    assert report.findings == [] and len(report.coverage[0].reached) == 2
    assert "cl_khr_fp16" in report.skipped[0].reason and report.status == 2


def test_explain_shows_that_the_tuned_kernel_is_not_launched(cli):
    flags = "--library clblast --device cpu --layout row -m 1024 -n 1024 --set XgemvFast:WGS2=32"
    text = cli("explain", "gemv", *flags.split()).stdout
    assert "XgemvFastRot, global" in text and "XgemvFast, with layout=col" in text
    assert "Warning: --set XgemvFast" in text


def test_the_gate_passes_a_harmless_row():
    write_xdot("base")
    write_xdot("new", New=(64, 64))
    report = blasgate.gate("base", "new", **FLAGS)
    assert report.status == 0 and report.cases > 100


@pytest.mark.nightly
def test_the_gate_blocks_unequal_tiles(old):
    names = sorted(FAMILIES["Xgemm"].space)
    for side, nwg in (("base", 16), ("new", 8)):
        row = (1, 1, 1, 1, 8, 8, 16, 8, 8, nwg, 0, 0, 0, 0, 1, 1)
        (path := Path(side, FOLDER)).mkdir(parents=True)
        (path / "xgemm_32.hpp").write_text(
            header("Xgemm", names, {("GPU", "V"): {"default": {"": row}}})
        )
    report = blasgate.gate("base", "new", **FLAGS, jobs=1)
    assert (report.status, report.changes[0].verdict) == (1, "blocked")
