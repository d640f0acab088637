"""CLBlast's headers and tuner files. None of this needs the library."""

import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blasgate
from blasgate.adapters.clblast.headers import parse_header
from blasgate.adapters.clblast.lookup import Headers
from blasgate_params.identity import Identity
from clblast_files import header, tuner_file, write_xdot

NAMES = st.text("abc (){},/@", min_size=1, max_size=20).map(str.strip).filter(bool)
ROWS = st.dictionaries(NAMES, st.tuples(st.integers(0, 999), st.integers(0, 999)), max_size=3)
STAGES = {
    "a/1.json": tuner_file(1, {64: 2.0, 256: 1.0}),
    "a/2.json": tuner_file(2, {32: 3.0, 64: 1.5}),
}


def static(*candidate):
    write_xdot("base")
    return blasgate.gate("base", *candidate, library="clblast", static=True)


def zipped(members):
    with zipfile.ZipFile("results.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return "results.zip"


@given(st.dictionaries(NAMES, ROWS, max_size=3))
def test_a_header_reads_back_with_its_lines(architectures):
    text, problems = header("Xdot", ["WGS1", "WGS2"], {("GPU", "V"): architectures}), []
    rows = parse_header("x_32.hpp", ("\ufeff" + text).replace("\n", "\r\n").encode(), problems)
    wanted = {
        (a, name): values for a, each in architectures.items() for name, values in each.items()
    }
    assert problems == [] and {row.device[2:]: tuple(row.values.values()) for row in rows} == wanted
    assert all(f'"{row.device.name}' in text.split("\n")[row.line - 1] for row in rows)


@given(st.integers(0, 520))
def test_a_truncated_header_is_a_problem(length):
    text, problems = (
        header("Xdot", ["WGS1", "WGS2"], {("GPU", "V"): {"A": dict.fromkeys("abc", (1, 2))}}),
        [],
    )
    parse_header("x_32.hpp", text[:length].encode(), problems)
    assert problems[0].startswith("x_32.hpp:")


def test_an_architectures_default_hides_a_row_by_name():
    vendors = {
        ("GPU", "V"): {"A": {"": (1, 1)}, "default": {"N": (2, 2), "": (3, 3)}},
        ("All", "default"): {"default": {"": (4, 4)}},
    }
    rows = Headers(
        {}, parse_header("x_32.hpp", header("Xdot", ["WGS1", "WGS2"], vendors).encode(), []), []
    )
    devices = [
        ("GPU", "V", "A", "N"),
        ("GPU", "V", "B", "N"),
        ("GPU", "V", "B", "n"),
        ("CPU", "V", "", "N"),
    ]
    assert [rows.lookup(Identity(*each), "Xdot", "s").values["WGS1"] for each in devices] == [
        1,
        2,
        3,
        4,
    ]


def test_revisions_and_the_working_tree(commit):
    write_xdot("clone")
    commit("clone")
    write_xdot("clone", fallback=(256, 32))
    (change,) = blasgate.gate("HEAD", library="clblast", repo="clone", static=True).changes
    assert (change.device, change.before["WGS1"], change.after["WGS1"]) == (
        "GPU NVIDIA default",
        64,
        256,
    )
    commit("clone")
    assert blasgate.gate(
        "HEAD~1", "HEAD", library="clblast", repo="clone", static=True
    ).changes == [change]


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        ({"New": (0, 32)}, "WGS1=0 is outside"),
        ({"New": (48, 32)}, "power of two"),
        ({"New": (2048, 32)}, "exceeds the device's 1024"),
        ({"pthread-New": (32, 32)}, "is never used"),
    ],
)
def test_a_bad_row_is_blocked(card, cause):
    write_xdot("new", **card)
    report = static("new")
    assert report.changes[0].verdict == "blocked" and cause in report.findings[0].message
    assert report.findings[0].line == 11


def test_a_zip_gives_the_fastest_of_each_stage():
    report = static(zipped(STAGES | {"__MACOSX/a/._1.json": "\0", "a/notes.txt": ""}))
    assert report.status == 0
    assert [change.device for change in report.changes] == [
        "GPU NVIDIA SM9.0 default",
        "GPU NVIDIA SM9.0 New",
    ]
    assert all(change.after == {"WGS1": 256, "WGS2": 64} for change in report.changes)


def test_a_missing_stage_and_a_best_from_nowhere():
    Path("1.json").write_text(tuner_file(1, {64: 2.0}, best_parameters="WGS1=128"))
    assert {each.symptom for each in static("1.json").findings} == {
        "incomplete-group",
        "best-not-in-results",
    }


def test_all_bad_input_is_named_at_once():
    members = {
        "../up.json": "{}",
        "huge.json": " " * (17 << 20),
        "cut.json": STAGES["a/1.json"][:50],
        "deep.json": "[" * 100_000,
        "family.json": tuner_file(1, {64: 1}, kernel_family="xfoo"),
        "time.json": tuner_file(1, {64: -1}),
        "quote.json": tuner_file(1, {64: 1}, clblast_device_name='a"b'),
        "inner.zip": "",
    }
    Path("broken.zip").write_bytes(b"PK")
    with pytest.raises(blasgate.BlasgateError) as refusal:
        static(zipped(members), "broken.zip", "absent.json")
    lines = str(refusal.value).splitlines()
    assert all(
        any(name in line for line in lines) for name in [*members, "broken.zip", "absent.json"]
    )
