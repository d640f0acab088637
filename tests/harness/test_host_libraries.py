"""Host libraries: real ones, and a small one that is compiled with each convention and fault."""

import platform
import shlex
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import blasgate
from blasgate import BlasgateError

SOURCE = Path(__file__).parents[1] / "planted_blas.c"
SYSTEM = Path("/usr/lib", f"{platform.machine()}-linux-gnu")
NETLIB = SYSTEM / "blas/libblas.so.3"
NUMPYS = next(Path(np.__path__[0] + ".libs").glob("*openblas*"), Path("missing"))
CONVENTIONS = {
    "plain": ((), "CBLAS and Fortran functions, with 32-bit"),
    "wide": (("-DINT=long",), "CBLAS and Fortran functions, with 64-bit"),
    "renamed": (
        ("-DINT=long", "-DFORTRAN(n)=my_##n##_64_", "-DCBLAS(n)=my_cblas_##n##64_"),
        "CBLAS and Fortran functions, with 64-bit",
    ),
    "f2c": (("-DF2C", "-DNO_CBLAS"), "has Fortran functions, with 32-bit"),
    "bound": (("-Wl,-Bsymbolic", "-DFORTRAN(n)=n"), "CBLAS and Fortran"),
}


def needs(path):
    return pytest.mark.skipif(not path.exists(), reason=f"there is no {path}")


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    @cache
    def library(*flags):
        path = tmp_path_factory.mktemp("blas") / "libplanted.so"
        command = ["cc", "-shared", "-fPIC", "-O1", *flags, SOURCE, "-o", path, "-lm"]
        subprocess.run(command, check=True)
        return str(path)

    return library


def symptoms(report):
    return {finding.symptom for finding in report.findings}


@pytest.mark.parametrize(("flags", "remark"), CONVENTIONS.values(), ids=CONVENTIONS)
def test_each_convention_is_told_and_passes(compiled, flags, remark):
    report = blasgate.check(library=compiled(*flags), tier="quick")
    assert (report.status, report.findings, report.skipped) == (0, [], [])
    assert {"axpy", "gemv", "copy", "dot", "dotu"} <= {cell.routine for cell in report.cells}
    assert remark in report.notes[0] and "standard routines: sswap" in report.notes[1]


def test_the_default_tier_needs_no_compiler_and_no_opencl(compiled, cli):
    done = cli("check", "--library", compiled(), "--routine=axpy", PATH="", OCL_ICD_VENDORS="/")
    assert done.returncode == 0 and "passed" in done.stdout and "(host)" in done.stdout


@pytest.mark.parametrize(
    ("fault", "routine", "symptom", "words"),
    [
        ("reads on", "axpy", "crash", "past the end of x"),
        ("reads back", "axpy", "crash", "element -1 of the buffer, before the start of y"),
        ("writes on", "axpy", "between-elements", "of y"),
        ("loops", "axpy", "hang", "small call"),
        ("leaks", "axpy", "leak", "heap bytes"),
        ("fortran", "axpy", "wrong-values", "api=fortran"),
        ("reads y", "gemv", "nan-from-beta-0", "from y"),
        ("takes any ld", "gemv", "accepts-an-ld-that-is-too-small", "a_pad=-1"),
        ("goes on", "gemv", "changes-on-refusal", "changes y"),
        ("static scratch", "gemv", "threads", "usage=threads"),
    ],
)
def test_a_fault_is_caught_and_replays(compiled, cli, monkeypatch, fault, routine, symptom, words):
    monkeypatch.setenv("FAULT", fault)
    monkeypatch.setattr("blasgate.engine.reduction._TRIES", {"crash": 0, "hang": 0})
    tier = "default" if symptom in ("leak", "threads") else "quick"
    report = blasgate.check(library=compiled(), routine=routine, tier=tier)
    (finding,) = (finding for finding in report.findings if finding.symptom == symptom)
    again = cli(*shlex.split(finding.replay)[1:])
    assert again.returncode == 1 and symptom in again.stdout and words in again.stdout


LITTERS = """
import gc
from blasgate.adapters.cblas.adapter import HostBlas

class Litters(HostBlas):
    def connect(self, *arguments):
        cycle = [bytearray(100_000)]
        cycle.append(cycle)
        gc.collect()  # which makes it old
        return super().connect(*arguments)
"""


def test_older_garbage_does_not_offset_a_leak(compiled, monkeypatch):
    Path("litters.py").write_text(LITTERS)
    flags = {"library": f"litters.py:Litters@{compiled()}", "case": "axpy/d/n=1,usage=loop"}
    assert blasgate.check(**flags).status == 0
    monkeypatch.setenv("FAULT", "leaks")
    assert symptoms(blasgate.check(**flags)) == {"leak"}


def test_an_openblas_that_hides_its_xerbla_is_judged_only_if_it_takes_one(compiled, monkeypatch):
    def check(*macros):
        library = compiled("-DAS_OPENBLAS", "-DHIDES_XERBLA", *macros)
        return blasgate.check(library=library, routine="gemv", tier="quick", device="cpu")

    report = check()
    assert report.findings == [] and "exports no xerbla" in report.skipped[0].reason
    report = check("-DSETS_XERBLA")
    assert (report.status, report.skipped) == (0, [])
    monkeypatch.setenv("FAULT", "takes any ld")
    assert "accepts-an-ld-that-is-too-small" in symptoms(check("-DSETS_XERBLA"))


def test_each_set_of_kernels_is_checked(compiled, monkeypatch):
    monkeypatch.setenv("FAULT", "one set")
    flags = {"library": compiled("-DAS_OPENBLAS"), "routine": "axpy", "tier": "quick"}
    report = blasgate.check(**flags)
    assert len(report.devices) == 2 and symptoms(report) >= {"wrong-values"}
    assert all("(Core2)" in f.device and "--device core2" in f.replay for f in report.findings)
    assert blasgate.check(**flags, device="cpu").status == 0
    with pytest.raises(BlasgateError, match="'haswell' is none of this host library's devices"):
        blasgate.check(**flags, device="haswell")


def test_kernels_that_the_library_does_not_really_choose_are_no_pass(compiled, monkeypatch):
    monkeypatch.setenv("FAULT", "forgets its kernels")
    with pytest.raises(BlasgateError, match="chose its Prescott kernels in place of Core2"):
        blasgate.check(library=compiled("-DAS_OPENBLAS"), routine="axpy", tier="quick")


def test_large_calls_run_with_several_threads(compiled, monkeypatch):
    monkeypatch.setenv("FAULT", "threaded")
    report = blasgate.check(library=compiled("-DAS_OPENBLAS"), routine="axpy", device="cpu")
    assert report.findings and all("Threads:COUNT=3" in f.case for f in report.findings)


def test_an_older_convention_is_named_and_a_contract_can_forbid_it(compiled, monkeypatch):
    monkeypatch.setenv("FAULT", "older")
    flags = {"library": compiled(), "routine": "nrm2", "tier": "quick"}
    report = blasgate.check(**flags)
    assert "It follows Netlib before 3.10 in nrm2." in report.notes
    assert "wrong-values" not in symptoms(report)
    Path("c.toml").write_text("version = 1\nolder_netlib = false\n")
    report = blasgate.check(**flags, contract="c.toml")
    assert "wrong-values" in symptoms(report) and "--contract c.toml" in report.findings[0].replay


def test_a_dependency_that_numpy_has_under_the_same_name_is_no_pass(compiled):
    shutil.copy(compiled(f"-Wl,-soname,{NUMPYS.name}"), NUMPYS.name)
    link = ["-Wl,--no-as-needed,-rpath,$ORIGIN", NUMPYS.name]
    subprocess.run(["cc", "-shared", "-o", "libfront.so", *link], check=True)
    with pytest.raises(BlasgateError, match="numpy's BLAS stands in for"):
        blasgate.check(library="libfront.so", case="axpy/d/n=3")


def test_a_contract_speaks_of_one_routine():
    Path("c.toml").write_text("version = 1\n[SCAL]\nzero_scaling_keeps_nan = 'false'\n")
    flags = {"library": "planted_in_use:ScalesByZeroWithoutReading", "tier": "quick"}
    assert blasgate.check(**flags, routine="scal", device="cpu", contract="c.toml").status == 0
    Path("c.toml").write_text("version = 1\n[rscal]\nzero_scaling_keeps_nan = false\n")
    assert blasgate.check(**flags, routine="scal", device="cpu", contract="c.toml").status == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("first_ties = false", "did you mean first_tie"),
        ("[sgemm]\nfirst_tie = false", "no routine 'sgemm'"),
        ("unpromised = ['thread']", "Invalid enum value 'thread'"),
    ],
)
def test_a_bad_contract_is_refused(text, cause):
    Path("c.toml").write_text(f"version = 1\n{text}")
    with pytest.raises(BlasgateError, match=f"c.toml: .*{cause}"):
        blasgate.check(contract="c.toml")


def test_bench_pairs_two_host_libraries(compiled, quiet):
    case = "gemv/d/layout=col,m=1024,n=1024"
    report = blasgate.bench(library=compiled(), against=str(NUMPYS), case=case)
    assert (report.status, report.timings[0].verdict) == (1, "slower")


@pytest.mark.parametrize("sides", [("builtin", str(NUMPYS)), (str(NUMPYS), "builtin")])
def test_bench_pairs_a_host_library_with_the_builtin_one(quiet, sides):
    case = "gemm/s/m=200,n=200,k=200"
    report = blasgate.bench(library=sides[0], against=sides[1], case=case, device="cpu")
    assert report.timings[0].ratio and "PoCL" in str([report.devices, report.notes])


def test_a_host_library_has_baselines(compiled, quiet):
    flags = {"library": compiled(), "case": "gemv/d/m=300,n=300", "baselines": "b"}
    assert blasgate.bench(**flags, save=True).status == 0
    assert blasgate.bench(**flags).timings[0].baseline_seconds


@needs(NETLIB)
@pytest.mark.nightly
def test_the_goldens_agree_with_the_reference_blas(root):
    report = blasgate.check(library=str(NETLIB), known=root / "golden/known/netlib.toml")
    assert (report.status, report.findings) == (0, []) and report.cases > 15_000


@needs(NETLIB)
def test_the_goldens_agree_with_it_in_the_quick_tier(root):
    known = root / "golden/known/netlib.toml"
    report = blasgate.check(library=str(NETLIB), known=known, tier="quick")
    assert (report.status, report.findings) == (0, []) and report.cases > 2_000


@needs(NUMPYS)
def test_numpys_own_openblas_runs_other_kernels_than_the_goldens_do():
    flags = {"routine": "dotc,amax,gemm", "precision": "c", "tier": "quick"}
    report = blasgate.check(library=str(NUMPYS), device="cpu,nehalem", **flags)
    assert report.status == 0 and len(report.devices) == 2 and "64-bit" in report.notes[0]


@needs(SYSTEM / "libblis.so.4")
def test_blis_has_sets_of_kernels_and_batches():
    flags = {"routine": "gemmbatched", "precision": "z", "tier": "quick"}
    report = blasgate.check(library=str(SYSTEM / "libblis.so.4"), device="generic,penryn", **flags)
    assert report.status == 0 and len(report.devices) == 2


@needs(SYSTEM / "libgslcblas.so.0")
def test_a_call_ends_in_a_handler_that_would_abort():
    report = blasgate.check(library=str(SYSTEM / "libgslcblas.so.0"), routine="gemv", tier="quick")
    assert (report.status, report.skipped) == (0, [])
