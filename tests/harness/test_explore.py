"""`blasgate explore`, and the files of cases that it writes and `--cases` reads."""

from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blasgate
from blasgate.cases import exploration
from blasgate.cases.model import Model
from blasgate.cases.real_sizes import element_count
from blasgate.commands import case_files
from blasgate.commands.case_files import add_cases, read_cases
from blasgate.engine.subject import Subject
from blasgate_golden.case import parse_case, parse_overrides

AXPY, DOT = parse_case("axpy/s/n=7,x_inc=2"), parse_case("dot/d/n=3/Reduce:WGS=4")
ONE_ROUTINE = {"routine": "axpy", "precision": "s", "device": "cpu", "jobs": 1}


def test_what_fails_is_shrunk_and_kept_and_then_fails_a_check():
    Path("found.cases").write_text("# mine\naxpy/s/n=2 5")
    flags = ONE_ROUTINE | {"library": "planted:WrongElement", "cases": "found.cases"}
    report = blasgate.explore(**flags, seed=3, budget=0.01)
    assert report.status == 1 and "Seed 3" in report.notes[0]
    text = Path("found.cases").read_text()
    assert text.startswith("# mine\naxpy/s/n=2 5\n# ")
    assert {parse_case(f.case) for f in report.findings} <= set(read_cases(Path("found.cases")))
    blasgate.explore(**flags, seed=3, budget=0.01)
    assert Path("found.cases").read_text() == text
    assert blasgate.check(**flags, tier="none").status == 1
    assert blasgate.check(**ONE_ROUTINE, cases="found.cases", tier="none").status == 0


@pytest.mark.nightly
def test_a_fault_under_some_parameters_is_found_and_shrunk_to_them():
    flags = ONE_ROUTINE | {"library": "planted:WrongWithThreePerItem", "output": "new/found.cases"}
    seed = next(seed for seed in range(99) if _first_overrides(seed).get("WPT") == 3)
    assert blasgate.explore(**flags, seed=seed, budget=0.01).status == 1
    first = next(iter(read_cases(Path("new/found.cases"))))
    assert first.overrides == {"Vector": {"WPT": 3}} and first.args.n <= 2


def _first_overrides(seed):
    """Those of the seed's first job, on any device."""
    device = type("Device", (), {"limits": None})
    library, random = Subject.named("builtin").library, Random(f"seed{seed}.0.0")
    return exploration.random_overrides(library, AXPY, device, random).get("Vector", {})


def test_a_clean_library_passes_within_its_budget_and_leaves_no_file(cli):
    done = cli(
        "explore", "--routine=rot", "--precision=s", "--device=cpu", "--budget=2", "--json", "r"
    )
    assert done.returncode == 0 and done.report["cases"] >= 100 and "Seed " in done.stdout
    assert not Path("explored.cases").exists()


@pytest.mark.nightly
def test_a_named_routine_that_the_budget_leaves_out_is_no_pass():
    report = blasgate.explore(**ONE_ROUTINE | {"routine": "axpy,scal"}, budget=0.001, seed=0)
    assert report.status == 2 and "budget" in report.skipped[0].reason


def test_the_seed_decides_the_cases_and_steering_finds_more_paths(present_device, monkeypatch):
    rows = ["XgemvFast:VW2=2,WGS2=16,WPT2=2", "XgemvFastRot:VW3=4,WGS3=16,WPT3=4"]
    model = Model(Subject.named("clblast").library, parse_overrides(rows))

    def drawn(seed):
        plain = parse_case("gemv/s")
        return exploration.explored_cases(model, plain, present_device, Random(seed), seen=())

    def paths(cases):
        return len({exploration.path_number(model, case) for case in cases})

    steered = drawn(1)
    assert steered == drawn(1) and not set(steered) & set(drawn(2))
    assert all(parse_case(case.id).args == case.args for case in steered)
    monkeypatch.setattr(exploration, "_CANDIDATES", 1)
    assert paths(steered) > 1.15 * paths(drawn(1))


def test_cases_are_added_to_a_tier_and_follow_its_filters():
    Path("a").write_text("rotg/s/seed=999\ngemm/s\n")
    Path("pyproject.toml").write_text('[tool.blasgate]\ncases = "a"\n')
    flags = {"routine": "rotg", "precision": "s", "device": "cpu", "tier": "quick"}
    with_file = blasgate.check(**flags)
    Path("pyproject.toml").unlink()
    assert (with_file.status, with_file.cases) == (0, blasgate.check(**flags).cases + 1)
    with pytest.raises(blasgate.BlasgateError, match="is an input"):
        blasgate.check(**flags, cases="a", json="a")
    with pytest.raises(blasgate.BlasgateError, match="nothing is selected"):
        blasgate.check(device="cpu", tier="none")


@given(
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n", "\n\n  "]),
    st.sampled_from([str, str.upper]),
    st.sampled_from(["{} 3", "  3 {}", "{}\t3 # why", "{0}\n{0} 2"]),
)
def test_a_file_as_people_save_it(tmp_path_factory, start, newline, letter_case, counted):
    path = tmp_path_factory.getbasetemp() / "cases"
    lines = ["Version 1", counted.format(letter_case("axpy/s/n = 7, x_inc= 2")), DOT.id]
    path.write_bytes((start + newline.join(lines)).encode())
    assert read_cases(path) == {AXPY: 3, DOT: 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"axpy/s\n\naxpi/s", "cases:3: 'axpi' is no routine"),
        (b"version 2", "version 2"),
        (b"swap/s/n=2,buffers=shared", "an output shares an element"),
        ("axpy/s".encode("utf-16"), "cases: 'utf-8' codec"),
        (b"axpy/s/" + b"n=1," * 2000, "limit of 4096"),
    ],
)
def test_a_faulty_file_is_refused_and_left_as_it_is(content, cause):
    Path("cases").write_bytes(content)
    with pytest.raises(blasgate.BlasgateError, match=cause):
        add_cases(Path("cases"), {AXPY: "new"})
    assert Path("cases").read_bytes() == content


def test_a_comment_stays_a_comment_and_a_file_has_a_limit(monkeypatch):
    assert add_cases(Path("cases"), {AXPY: "on a device\ndot/s", DOT: ""}) == 2
    assert list(read_cases(Path("cases"))) == [AXPY, DOT]
    monkeypatch.setattr(case_files, "MAX_CASES", 1)
    with pytest.raises(blasgate.BlasgateError, match="more than the limit"):
        read_cases(Path("cases"))


def test_long_operands_are_not_laid_side_by_side(present_device, monkeypatch):
    monkeypatch.setattr(exploration, "_CROWDED", 1)
    monkeypatch.setattr(exploration._Draw, "_shape", lambda self: {"m": 60_000, "n": 1})
    monkeypatch.setattr(exploration, "_CASES_PER_JOB", 8)
    monkeypatch.setattr(Model, "trace", lambda self, case: None)
    model = Model(Subject.named("builtin").library, {})
    cases = exploration.explored_cases(model, parse_case("ger/s"), present_device, Random(0), ())
    assert cases and max(map(element_count, cases)) < 20_000_000


def test_unrolled_columns_of_a_solve_compile_in_time():
    case = "trsm/s/m=5,n=4/Trsm:BLOCK=8,COLUMNS=8,UNROLL=1,WGS=1"
    assert blasgate.check(case=case, device="cpu").status == 0
