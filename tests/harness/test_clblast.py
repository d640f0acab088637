"""The real CLBlast, as Debian and Ubuntu ship it."""

import re
from functools import partial
from pathlib import Path

import pytest

import blasgate
from blasgate.adapters.clblast import c_api, dispatch, probes
from blasgate.adapters.clblast.defects import Defect
from blasgate.adapters.clblast.families import FAMILIES
from blasgate_golden.case import parse_case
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


def test_a_fault_of_the_data_is_not_blamed_on_the_way_of_use(old):
    cases = [f"amax/c/n=2,data=ints,usage=event,seed={seed}" for seed in range(12)]
    assert [f.symptom for f in blasgate.check(**FLAGS, case=cases).findings] == ["wrong-index"]


@pytest.mark.nightly
def test_a_renamed_kernel_and_parameter_need_one_accept(old):
    build = c_api.location("").read_bytes().replace(b"XasumEpilogue", b"SumOfPartials")
    Path("libclblast.so").write_bytes(build.replace(b"WGS2", b"WGSY"))
    flags = {"library": "./libclblast.so", "routine": "asum", "precision": "s", "device": "cpu"}
    found = {finding.symptom for finding in blasgate.check(**flags).findings}
    assert found == {"wrong-kernel"}
    assert blasgate.accept(**flags).status == 0
    assert blasgate.check(**flags).verdict == "passed"
    tables = Path(".blasgate/clblast-dispatch.toml").read_text()
    assert 'renamed.XasumEpilogue = "SumOfPartials"' in tables
    report = blasgate.check(**flags, against="clblast", tier="quick", kernel="changed")
    assert report.status == 0 and [each.after for each in report.differences] == [
        "Xasum, SumOfPartials"
    ]


@pytest.mark.parametrize("defect", Defect)
@pytest.mark.parametrize("others", [set(), set(Defect)], ids=["alone fixed", "among all"])
def test_a_build_shows_whether_it_has_each_dispatch_defect(defect, others):
    rows = {name: {p: max(v) for p, v in f.space.items()} for name, f in FAMILIES.items()}
    rows["Xgemm"] |= {"GEMMK": 1, "KWG": 1, "KREG": 4, "MWG": 16, "NWG": 32}
    case = parse_case("gemv/s" if defect is Defect.GEMV_SIZES else "gemmstridedbatched/s")
    for build in (others | {defect}, others - {defect}):
        launches = partial(lambda has, probe: dispatch.expected(probe, rows, has).kernels, build)
        assert probes.has_defect(defect, case, rows, launches) == (defect in build)


def test_a_probe_that_is_refused_gives_way_to_the_next():
    rows = {name: {p: max(v) for p, v in f.space.items()} for name, f in FAMILIES.items()}
    rows["Xgemm"] |= {"GEMMK": 1, "KWG": 1, "KREG": 4, "MWG": 16, "NWG": 32}

    def launches(probe):
        return () if probe.args.m % 32 else dispatch.expected(probe, rows, set(Defect)).kernels

    assert probes.has_defect(Defect.TILE_PADDING, parse_case("gemmbatched/s"), rows, launches)


def test_each_kernel_is_listed_for_the_routines_that_launch_it(root):
    tables = (root / "golden/dispatch/clblast.md").read_text().split("## ")[1:]
    for table in tables:
        launched = set(re.findall(r"\w+", table)) & dispatch.KERNELS.keys()
        assert launched and all(table.split("/")[0] in dispatch.KERNELS[k] for k in launched)


def test_a_binary_is_made_only_when_a_second_context_needs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "pocl"))
    for usage, is_compiled in (("once", False), ("contexts", True)):
        assert blasgate.check(**FLAGS, case=f"scal/s/n=3,usage={usage}").status == 0
        assert any(tmp_path.rglob("XscalFast.so")) == is_compiled
