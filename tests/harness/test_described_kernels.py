"""A user's own kernel: the examples, with faults planted in them. And adapters by their path."""

import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blasgate
from blasgate import BlasgateError
from blasgate.adapters.kernel.expressions import Expression, Kind, Name
from blasgate.commands.check.request import Request
from blasgate.commands.flags import CheckOptions
from blasgate.engine.engine import Engine
from blasgate.engine.subject import Subject
from blasgate.libraries.naming import located, split_location
from blasgate_golden.case import parse_case

EXAMPLES = Path(__file__).parents[2] / "examples"
# For each example, a parameter that is worse than its default, and a fault that only it has.
ROWS = {
    "sgemm": ("TS = 8, WPT = 8", ("w < WPT; w++) {\n    global", "w < min(WPT, 4); w++) {global")),
    "gemv": ("WGS = 8", ("half_of = WGS / 2", "half_of = max(WGS, 32) / 2 % 16 + 16 * (WGS > 8)")),
}


@pytest.fixture(autouse=True)
def _examples():
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new, 1))


def write_row(name, parameters):
    Path(f"{name}-tuning").mkdir(exist_ok=True)
    row = f'family = "{name}"\nprecisions = "s"\nparameters = {{ {parameters} }}'
    Path(f"{name}-tuning/other.toml").write_text(
        f'version = 1\n[device]\ntype = "gpu"\nvendor = "AMD"\n[[row]]\n{row}\n'
    )


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.nightly
def test_an_example_is_short_and_passes(name):
    assert len(Path(f"{name}.toml").read_text().splitlines()) < 40
    report = blasgate.check(library=f"{name}.toml", precision="s")
    assert (report.status, report.skipped) == (0, []) and report.cases > 100
    assert "Oclgrind" in str(report.devices)


@pytest.mark.parametrize(
    ("name", "old", "new", "symptom"),
    [
        ("sgemm", "* ldb + start", "* k + start", "wrong-values"),
        ("sgemm", "(beta == 0 ? 0 : beta * *out)", "beta * *out", "nan-from-beta-0"),
        ("gemv", "i < length", "i <= length", "crash"),
        ("gemv", "row * incy", "row", "between-elements"),
        ("gemv", "T sum = 0;", "T sum = 0", "refuses-with-status-11"),
    ],
)
def test_a_planted_fault_is_caught(name, old, new, symptom, sound_cache):
    edit(f"{name}.cl", old, new)
    report = blasgate.check(library=f"{name}.toml", precision="s", device="cpu", tier="quick")
    assert symptom in {finding.symptom for finding in report.findings}
    if symptom.startswith("refuses"):
        assert "gemv.cl:8" in str(report.findings[0].output)
    if symptom == "crash":
        assert any("past the end of" in finding.where for finding in report.findings)


@pytest.mark.parametrize(
    ("name", "barrier"),
    [
        ("sgemm", "barrier(CLK_LOCAL_MEM_FENCE);  // and no"),
        ("gemv", "barrier(CLK_LOCAL_MEM_FENCE);"),
    ],
)
def test_a_missing_barrier_is_caught(name, barrier):
    edit(f"{name}.cl", barrier, "//")
    request = Request(CheckOptions(library=f"{name}.toml", precision="s"))
    with Engine(request.subject, processes=1) as engine:
        (job,) = request.tier_jobs(engine.open("simulator")[0], [], races_only=True)
        assert "race" in {finding.symptom for finding in engine.run_job(job).findings}


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.nightly
def test_the_gate_passes_a_sound_row_and_blocks_a_faulty_one(name, commit):
    commit()
    parameters, fault = ROWS[name]
    write_row(name, parameters)
    flags = {"library": f"{name}.toml", "device": "cpu"}
    report = blasgate.gate("HEAD", **flags)
    assert (report.status, report.changes[0].verdict) == (0, "pass") and report.cases
    edit(f"{name}.cl", *fault)
    report = blasgate.gate("HEAD", **flags)
    assert (report.status, report.changes[0].verdict) == (1, "blocked")


def test_a_row_that_breaks_a_constraint_is_blocked_and_stops_a_check(commit):
    commit()
    write_row("sgemm", "TS = 12, WPT = 8")
    report = blasgate.gate("HEAD", library="sgemm.toml", static=True)
    assert report.status == 1 and "needs TS % WPT == 0" in str(report.findings)
    with pytest.raises(
        BlasgateError, match=r"other\.toml:5: sgemm: needs TS to be one of its values"
    ):
        blasgate.check(library="sgemm.toml", case="gemm/s/layout=col,m=16,n=16,k=16")


@pytest.mark.parametrize(
    ("name", "values", "slow", "shape"),
    [
        ("sgemm", ("[8, 16, 32]", "[16]"), "WPT == 2", "gemm/s/layout=col,m=64,n=64,k=64"),
        ("gemv", ("[2, 8, 32, 128]", "[8, 32]"), "WGS == 32", "gemv/s/m=64,n=64"),
    ],
)
@pytest.mark.nightly
def test_tuning_replaces_a_slow_default(name, values, slow, shape, quiet, cli):
    edit(f"{name}.toml", *values)
    if name == "gemv":  # whose held-out shapes would be large
        edit("gemv.toml", "\n\n[", f'\nshapes = ["{shape}"]\n\n[')
    edit(f"{name}.cl", "  local ", f"for (volatile int i = 0; {slow} && i < 3000;) i++; local ")
    flags = {"library": f"{name}.toml", "device": "cpu"}
    report = blasgate.tune(**flags, shape=shape, budget=300)
    assert report.status == 0 and report.changes[0].after != report.changes[0].before
    text = cli("explain", shape, "--library", f"{name}.toml", "--device=cpu").stdout
    assert f"{name}-tuning/cpu-" in text


def test_bench_takes_shapes_that_the_kernel_supports(quiet, monkeypatch):
    monkeypatch.setattr("blasgate.timing.workload._LANDMARKS", {})
    monkeypatch.setattr("blasgate.commands.bench._Bench._time", lambda *arguments: None)
    report = blasgate.bench(library="sgemm.toml", against="builtin", device="cpu")
    cases = [parse_case(timing.case).args for timing in report.timings]
    assert len(cases) >= 4 and all(c.layout == "col" and c.m % 16 == 0 for c in cases)


def test_support_follows_the_parameters():
    flags = {"library": "sgemm.toml", "device": "cpu", "case": "gemm/s/layout=col,m=8,n=8,k=8"}
    with pytest.raises(BlasgateError, match="does not support"):
        blasgate.check(**flags)
    assert blasgate.check(**flags, set="sgemm:TS=8").status == 0


def test_a_header_counts_as_source():
    Path("body.h").write_text(Path("gemv.cl").read_text())
    Path("gemv.cl").write_text('#include "body.h"\n')
    flags = {"library": "gemv.toml", "device": "cpu", "case": "gemv/s/m=3,n=3"}
    first = blasgate.check(**flags)
    edit("body.h", "T sum = 0", "T sum = 1")
    second = blasgate.check(**flags)
    assert (first.status, second.status) == (0, 1) and first.fingerprint != second.fingerprint


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"gemm"', '"sgemm"', 'write routine = "gemm"'),
        ('precisions = "s"', 'precisions = "q"', "has the precisions"),
        ('"sgemm.cl"', '"none.cl"', "No such file"),
        ("local_size", "locl_size", "did you mean local_size"),
        ('"n / WPT"', '"n / WTP"', "'WTP' is unknown"),
        ("'col'", "'column'", "layout is 'row' or 'col'"),
        ("'col'", "col", "quotes of its own"),
        ('"ldb"', '"b_ld"', "did you mean ldb"),
        ('"alpha != 0"', '"alpha > 0"', "alpha is a scalar"),
        ("0 and n", "0 && n", "no expression"),
        ('"alpha != 0"', "\"__import__('os').mkdir('ran') == 0\"", "may use only"),
        ('"alpha != 0"', '"9 ** 9 ** 9 == 0"', "may use only"),
        ('"alpha != 0"', f'"{"-" * 400}1"', "longer than"),
        ('"TS % WPT == 0"', '"TS % m == 0"', "'m' is unknown"),
        ('"TS % WPT == 0"', '"TS < WPT"', "the defaults break it"),
        ("default = 2,", "default = 3,", "none of its values"),
        ("WPT = {", "wpt = {", "in capitals"),
        ('"b", "ldb"', '"ldb"', "does not get b"),
        ("m=64", "m=65", "it needs `m % TS == 0"),
        # These need the built kernel.
        ('kernel = "sgemm"', 'kernel = "gemm"', "it has sgemm"),
        (', "ldc"]', "]", "takes 9 arguments, not 8"),
        ('"k", "alpha"', '"alpha", "k"', "argument 1 is `int k`"),
        ('["m",', '["m + 1",', "no multiple of the local size"),
    ],
)
def test_a_mistake_names_its_line(old, new, cause):
    text = Path("sgemm.toml").read_text()
    line = text[: text.index(old)].count("\n") + 1
    edit("sgemm.toml", old, new)
    try:
        case = "gemm/s/layout=col,m=16,n=16,k=16"
        report = blasgate.check(library="sgemm.toml", case=case, device="cpu")
        status, message = report.status, report.skipped[0].reason
    except BlasgateError as error:
        status, message = 2, str(error)
    assert status == 2 and message.startswith(f"sgemm.toml:{line}: ") and cause in message
    assert not Path("ran").exists()


def test_a_description_reads_the_same_as_people_save_it():
    clean = Subject.named("sgemm.toml").library
    text = Path("sgemm.toml").read_text().replace("routine", "Routine").replace('"gemm"', '"GEMM"')
    text = text.replace("default = 16", 'default = "16"').replace("\n", "\r\n")
    Path("sgemm.toml").write_bytes(text.encode("utf-8-sig"))
    saved = Subject.named("sgemm.toml").library
    assert saved.family("sgemm").defaults == clean.family("sgemm").defaults
    assert saved.remarks == clean.remarks


NUMBERS = st.recursive(
    st.sampled_from(["m", "n", "0", "3", "16"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(["+", "-", "*", "/", "%", "<", "==", ">="]), inner).map(
            lambda parts: f"({' '.join(parts)})"
        ),
        st.builds("({} if {} else {})".format, inner, inner, inner),
        st.builds("min({}, -{})".format, inner, inner),
        st.builds("(not {} or {} != 0)".format, inner, inner),
    ),
    max_leaves=10,
)


@given(NUMBERS, st.integers(0, 99), st.integers(0, 99))
def test_expressions_mean_what_they_do_in_python(text, m, n):
    names = dict.fromkeys("mn", Name(Kind.INTEGER))
    expression = Expression(text, names, "here", [Kind.INTEGER])
    try:
        expected = eval(text.replace("/", "//"), {"m": m, "n": n})
    except ZeroDivisionError:
        with pytest.raises(BlasgateError, match="divides by 0"):
            expression.value({"m": m, "n": n})
    else:
        assert expression.value({"m": m, "n": n}) == expected


@given(st.text("mn01 ()[]+-*/%<=,.'\\\n\0", max_size=12))
def test_any_text_is_an_expression_or_a_named_mistake(text):
    try:
        assert Expression(text, {"m": Name(Kind.INTEGER)}, "here", list(Kind)).kind in Kind
    except BlasgateError as error:
        assert str(error).startswith("here: ")


def test_an_adapter_is_loaded_from_its_path_and_has_a_ready_store(commit, quiet):
    flags = {"library": "tuned_blas.py", "device": "cpu"}
    assert blasgate.check(**flags, tier="quick").status == 0
    commit()
    assert blasgate.tune(**flags, budget=1).status == 0
    assert list(Path("tuned_blas-tuning").glob("cpu-*.toml"))
    report = blasgate.gate("HEAD", **flags, static=True)
    assert report.status == 0 and report.changes


def test_an_adapter_takes_a_location():
    Path("job@2").mkdir()
    Path("job@2/two.py").write_text(
        "from tiny_blas import TinyBlas\n"
        "class Plain(TinyBlas): pass\n"
        "class Placed(TinyBlas):\n"
        "    def __init__(self, location): self.name = open(location).read()\n"
    )
    shutil.move("tiny_blas.py", "job@2")
    Path("lib").write_text("found")
    assert Subject.named("job@2/two.py:Placed@lib").library.name == "found"
    assert blasgate.check(library="job@2/two.py:Placed@lib", case="axpy/s/n=3").status == 0
    for name, cause in [
        ("job@2/two.py", "give job@2/two.py:Plain or job@2/two.py:Placed"),
        ("job@2/two.py:Placed", "needs a location"),
        ("job@2/two.py:Plain@lib", "takes no `location`"),
        ("none.py", "No such file"),
    ]:
        with pytest.raises(BlasgateError, match=re.escape(cause)):
            assert Subject.named(name).library


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"Scal": Tunable', '"scal": Tunable', "whose family has that very name"),
        ('["scal"]', '"scal"', "must be a list of names"),
        ('== ("scal", "s")', '== ("sscal", "s")', "true of no routine"),
        ("return Support.VALID if", "return True if", "must return Support.VALID"),
        ("    def has(", "    def __init__(self): pass\n    def has(", "must call `super"),
        ("return lambda: self.", "return self.", "must return a function"),
        ("p.WGS,\n", "p.WSG,\n", "tuned_blas.py:24"),
    ],
)
def test_a_mistake_in_an_adapter_is_named(old, new, cause, cli):
    edit("tuned_blas.py", old, new)
    done = cli("check", "--library=tuned_blas.py", "--device=cpu", "--case=scal/s/n=1")
    assert done.returncode == 2 and cause in done.stdout + done.stderr


def test_a_pointer_of_another_precision_is_named():
    edit("gemv.toml", 'T = "type"', "T = \"'float'\"")
    report = blasgate.check(library="gemv.toml", device="cpu", case="gemv/d/m=1,n=1")
    assert report.status == 2 and "it holds float64, but" in report.skipped[0].reason


def test_a_projects_subject_is_relative_to_its_file():
    assert split_location("clblast@a/b.so") == ("clblast", "a/b.so")
    assert located("my.py:A@b.so", Path("/p")) == "/p/my.py:A@/p/b.so"
    assert located("module:A", Path("/p")) == "module:A"
