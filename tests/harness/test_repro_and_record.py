"""The two commands that write C."""

import math
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

import blasgate
from blasgate.cases.representatives import representatives
from blasgate.commands.repro import _target
from blasgate.commands.repro.program import c_string, program
from blasgate.commands.tune.workload import gains_in_total
from blasgate.engine.engine import Engine
from blasgate.engine.jobs import Job
from blasgate.engine.stream import list_job
from blasgate.engine.subject import Subject
from blasgate_golden.case import parse_case
from blasgate_golden.storage import work

NETLIB = next(Path("/usr/lib").glob("*/blas/libblas.so.3"), None)
GSL = next(Path("/usr/lib").glob("*/libgslcblas.so.0"), None)
pytestmark = pytest.mark.skipif(
    not (shutil.which("cc") and NETLIB and GSL), reason="it needs gcc, libblas3 and libgslcblas0"
)


def status_of(text, library=None):
    """Builds it by the line at its top, and runs it."""
    Path("repro.c").write_text(text)
    line = re.search(r"\*   (.*cc .*)", text)[1] if library is None else f"cc repro.c {library} -lm"
    subprocess.run(f"{line} -o repro -Wall -Wno-unused -Werror", shell=True, check=True)
    return subprocess.run("./repro", capture_output=True).returncode


@pytest.mark.parametrize(
    "case",
    [
        "syr2k/d/trans=t,n=2,k=1,c_pad=1",
        "syr2k/s/trans=t,n=90,k=70,c_pad=1,data=ints",  # a pattern and a checksum
        "trmm/d/m=1,n=1,alpha=0",
    ],
)
def test_a_program_fails_with_the_fault_and_passes_without(case):
    text = blasgate.repro(case, library=str(GSL))
    assert len(text) < 9000 and status_of(text) == 1
    assert status_of(text, f"{NETLIB} -Wl,-rpath,{NETLIB.parent}") == 0


def test_a_copy_of_a_library_is_not_taken_for_the_systems():
    Path("build").mkdir()
    status_of(blasgate.repro("sdot/n=1", library=shutil.copy(GSL, "build/copy.so")))
    loaded = subprocess.run("./repro", capture_output=True, text=True).stdout.splitlines()[0]
    assert Path(loaded).resolve() == Path("build/copy.so").resolve()


def test_programs_agree_with_the_check():
    random, cells = (
        Random(1),
        ["trsv/z", "tbmv/d", "amax/c", "dotc/c", "rotmg/s", "her2k/z", "spr/s"],
    )
    with Engine(Subject.named(str(NETLIB)), processes=1) as engine:
        (device,) = engine.open("cpu")
        for routine, precision in (cell.split("/") for cell in cells):
            place = {"device": device, "routine": routine, "precision": precision}
            for case in random.sample(
                engine.worker.call(list_job, Job(**place, effort="quick")), 3
            ):
                (outcome,) = engine.record_job(Job(**place, case=case)).outcomes
                target = engine.worker.call(_target, parse_case(case))
                text = program(parse_case(case), target, None, 20)
                assert status_of(text) == bool(outcome.failures), case


@pytest.mark.clblast
@pytest.mark.skipif(not Path("/usr/include/CL/cl.h").exists(), reason="it needs ocl-icd-opencl-dev")
def test_a_program_for_clblast_has_the_overrides():
    rows = "XgemvFast:VW2=4,WGS2=32,WPT2=4"
    for sizes, status in (("m=128,n=32", 1), ("m=128,n=128", 0)):
        text = blasgate.repro(
            f"sgemv/trans=t,{sizes},beta=1/{rows}", library="clblast", device="cpu"
        )
        assert status_of(text) == status


def test_what_c_cannot_show_is_refused():
    with pytest.raises(blasgate.BlasgateError, match="no C interface"):
        blasgate.repro("axpy/s/n=1", device="cpu")
    with pytest.raises(blasgate.BlasgateError, match="usage=threads"):
        blasgate.repro("axpy/s/n=1,usage=threads", library=str(NETLIB))
    assert c_string('a"\\\n??/é') == '"a\\042\\134\\012\\077\\077/\\303\\251"'


PROGRAM = """
#include <stdlib.h>
#include <unistd.h>
#include <sys/wait.h>
void cblas_dgemm(int, int, int, int, int, int, double, void*, int, void*, int, double, void*, int);
float sdot_(int*, float*, int*, float*, int*);
int main(int argc, char **argv) {
  static double a[99], b[99], c[99];
  float x[] = {1, 2, 3, 4};
  int two = 2, one = 1, child = fork();
  for (int i = 0; i < 500; i++) cblas_dgemm(101, 111, 113, 2, 3, 4, i + 2, a, 7, b, 4, 0, c, 3);
  if (child) wait(0); else _exit(0);
  if (sdot_(&two, x, &two, x, &one) != 7) return 9;
  if (argc > 1) abort();
}"""
CALLS = {
    "gemm/d/layout=row,trans_a=n,trans_b=t,m=2,n=3,k=4,alpha=2,beta=0,a_pad=3": 1000,
    "dot/s/n=2,x_inc=2": 1,
}


@pytest.mark.parametrize("linking", ["-Wl,-z,lazy", "-fno-plt"])
def test_a_programs_calls_are_counted_once_each_even_if_it_crashes(linking):
    Path("p.c").write_text(PROGRAM)
    subprocess.run(["cc", "p.c", NETLIB, f"-Wl,-rpath,{NETLIB.parent}", linking], check=True)
    assert blasgate.record("./a.out", output="p.cases") == CALLS
    with pytest.raises(blasgate.BlasgateError, match="ended with status -6"):
        blasgate.record("./a.out", "crash", output="q.cases")
    assert Path("q.cases").read_text().endswith(" 1000\ndot/s/n=2,x_inc=2 1\n")


@pytest.mark.clblast
def test_calls_through_dlsym_come_back_as_their_cases():
    cases = [
        "gemv/z/layout=col,trans=c,m=3,n=2,alpha=2,beta=1,a_off=4,a_pad=1,y_inc=2",
        "axpybatched/s/n=3,alpha=-1,batch=3,x_off=1,x_gap=2",
    ]
    check = [sys.executable, "-m", "blasgate", "check", "--library=clblast", "--device=cpu"]
    calls = blasgate.record(*check, *(f"--case={case},data=ints" for case in cases), output="c")
    assert [calls.get(case) for case in cases] == [1, 1]


def test_a_recording_needs_calls_and_a_compiler_and_destroys_nothing(monkeypatch):
    with pytest.raises(blasgate.BlasgateError, match="no call"):
        blasgate.record("true", output="none.cases")
    Path("notes.txt").write_text("precious")
    with pytest.raises(blasgate.BlasgateError, match="left as it is"):
        blasgate.record("true", output="notes.txt")
    monkeypatch.setenv("CC", "absent-cc")
    with pytest.raises(blasgate.BlasgateError, match="needs a C compiler"):
        blasgate.record("true", output="none.cases")
    assert not Path("none.cases").exists()


def test_a_long_workload_is_timed_by_few_cases_of_the_same_work():
    counts = Counter({parse_case(f"ger/d/m={m},n={m // 2}"): 1 + m % 3 for m in range(2, 900)})
    few = representatives(counts)
    totals = [sum(work(case)[0] * count for case, count in each.items()) for each in (counts, few)]
    assert len(few) < 20 and few.total() == counts.total()
    assert totals[1] == pytest.approx(totals[0], rel=0.01)


@pytest.mark.parametrize(("count", "gains"), [(100, True), (1, False)])
def test_a_frequent_calls_gain_outweighs_a_rare_ones_loss(count, gains):
    def pair(case, ratio):
        estimate = SimpleNamespace(value=math.log(ratio), high=math.log(1.05 * ratio))
        return SimpleNamespace(case=parse_case(case), seconds=ratio, estimate=estimate)

    pairs = [pair("axpy/s/n=1", 0.8), pair("axpy/s/n=2", 2)]
    assert gains_in_total(pairs, {pairs[0].case: count, pairs[1].case: 1}) == gains


def test_bench_and_tune_weigh_by_the_counts(quiet):
    Path("w.cases").write_text("axpy/s/n=4096 1000\nscal/s/n=100 1\n")
    report = blasgate.bench(cases="w.cases", against="builtin", device="cpu")
    (workload,) = report.workloads
    assert [timing.calls for timing in report.timings] == [1000, 1] and workload.calls == 1001
    assert workload.seconds == pytest.approx(sum(t.calls * t.seconds for t in report.timings))
    Path("w.cases").write_text("gemv/s/m=300,n=300 1000\n")
    report = blasgate.tune(cases="w.cases", device="cpu", budget=0.001, output="rows", jobs=1)
    assert report.workloads[0].calls == 1000 and report.workloads[0].seconds > 1000e-6
    assert "GemvAxpy" not in str(report.notes) + str(report.skipped)
