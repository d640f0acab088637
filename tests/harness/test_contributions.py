"""From a tuner's files to CLBlast's headers."""

import gzip
import json
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import blasgate
from blasgate.adapters.clblast.families import FAMILIES
from blasgate.adapters.clblast.header_writer import with_row
from blasgate.adapters.clblast.store import CLBlastStore
from blasgate.libraries.interface import Tuned
from blasgate_golden.case import parse_case
from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity
from clblast_files import header, tuner_file, write_xdot

OLD = {"clblast_device_name": "Old", "clblast_device_architecture": "SM8.0"}
AMD = {"clblast_device_name": "Radeon", "clblast_device_vendor": "AMD"}


def write_files(first, second=None, **changes):
    Path("results").mkdir(exist_ok=True)
    for stage, times in ((1, first), (2, second or {32: 1.0})):
        Path(f"results/{stage}.json").write_text(tuner_file(stage, times, **changes))


def write_timings(*devices):
    """Each is its fields, and its times for WGS1."""
    sections = []
    for (fields, times), stage in product(devices, (1, 2)):
        section = json.loads(tuner_file(stage, {32: 1.0}, **fields))
        results = [[str(value), time] for value, time in (times if stage == 1 else {32: 1}).items()]
        section |= {"kernel_family": "xdot", "parameter_names": [f"WGS{stage}"], "results": results}
        sections.append(section)
    (path := Path("base/scripts/database/database.json.gz")).parent.mkdir(parents=True)
    path.write_bytes(gzip.compress(json.dumps({"sections": sections}).encode()))


def static(**flags):
    write_xdot("base")
    report = blasgate.gate("base", "results", library="clblast", static=True, **flags)
    return {change.device: change.after["WGS1"] for change in report.changes}, " ".join(
        report.notes
    )


@pytest.mark.parametrize(("time", "taken"), [(0.5, True), (1.5, False)])
def test_a_retuned_row_is_taken_only_if_it_beats_the_older_result(time, taken):
    write_timings((OLD, {128: 1.0, 32: 3.0}))
    write_files({256: time, 128: 2.0}, **OLD)
    rows, notes = static()
    assert rows.get("GPU NVIDIA SM8.0 Old") == (256 if taken else None)
    assert ("keeps an older result" in notes) != taken


def test_without_timings_a_retuned_row_is_in_doubt():
    write_files({256: 1.0}, **OLD)
    rows, notes = static()
    assert rows == {"GPU NVIDIA SM8.0 Old": 256} and "if it was faster" in notes


@pytest.mark.parametrize(
    ("times", "default"),
    [({32: 1.0, 64: 1.1, 128: 1.0}, None), ({64: 1.1, 128: 1.0}, 64), ({128: 1.0}, 128)],
)
def test_fallbacks_are_voted_on_among_what_all_have_run(times, default):
    write_timings((OLD, {32: 1.1, 64: 1.1, 128: 1.0}), (AMD, {32: 1.0, 64: 1.1, 128: 4.0}))
    write_files(times)
    rows, notes = static()
    assert rows.get("default") == default
    assert ("lack the values of the global default" in notes) == bool(default)


@pytest.mark.parametrize(
    ("edit", "warning"),
    [
        (lambda text: text.replace("best_kernel", "other"), "would stop at it"),
        (lambda text: text.replace('"32"', "32"), "would stop at it"),
        (lambda text: "\ufeff" + text, "would skip it"),
        (lambda text: text.replace("2097152", "9"), "arg_n is 9, not 2097152"),
        (lambda text: text.replace("xdot", "XDOT"), "for a new one"),
    ],
)
def test_what_would_trip_the_importer(edit, warning):
    write_files({32: 2.0, 64: 1.0})
    clean, notes = static()
    assert "Warning" not in notes
    Path("results/1.json").write_text(edit(Path("results/1.json").read_text()))
    rows, notes = static()
    assert rows == clean and warning in notes


@pytest.mark.parametrize("text", ["", "{}", '{"sections": [{}]}', "[" * 100_000])
def test_damaged_timings_are_named(text):
    write_files({64: 1.0})
    Path("t.json").write_text(text)
    with pytest.raises(blasgate.BlasgateError, match=r"t\.json: is no database"):
        static(timings="t.json")


WORDS = st.sampled_from(["A", "Z", "a", "gfx"])
DEVICES = st.builds(
    Identity,
    st.just("GPU"),
    st.sampled_from(["AMD", "NVIDIA"]),
    WORDS | st.just(""),
    WORDS | st.just(""),
)


def whole_header(rows):
    vendors = {}
    for device in sorted(rows, key=lambda d: [part or "default" for part in d[1:]]):
        block = vendors.setdefault((device.type or "All", device.vendor or "default"), {})
        block.setdefault(device.architecture or "default", {})[device.name] = rows[device]
    return header("Xdot", ["WGS1", "WGS2"], vendors)


@given(*[st.dictionaries(DEVICES, st.tuples(st.integers(0, 999), st.just(7)))] * 2, st.booleans())
def test_rows_go_in_as_if_the_header_were_made_anew(old, new, crlf):
    old, newline = old | {Identity(): (1, 1)}, "\r\n" if crlf else "\n"
    text = whole_header(old).replace("\n", newline)
    for device, (first, second) in new.items():
        text = with_row(text, Row(device, "Xdot", "s", {"WGS1": first, "WGS2": second}))
    assert text == whole_header(old | new).replace("\n", newline)


def test_most_vendors_devices_without_an_architecture_come_first():
    blocks = {"default": {"Old": (1, 1), "": (1, 1)}}
    row = Row(Identity("GPU", "QUALCOMM", "OpenCL C", "New"), "Xdot", "s", {"WGS1": 2, "WGS2": 2})
    before, after = (
        header("Xdot", ["WGS1", "WGS2"], {("GPU", "QUALCOMM"): each})
        for each in (blocks, blocks | {"OpenCL C": {"New": (2, 2)}})
    )
    assert with_row(before, row) == after


@pytest.mark.clblast
def test_only_rows_that_pass_are_written(commit):
    path = write_xdot("clone")
    commit("clone")
    write_files(
        {64: 1.0}, {64: 1.0}, clblast_device_architecture="SM8.0", clblast_device_name="Pro"
    )
    for stage in (1, 2):
        Path(f"results/bad{stage}.json").write_text(tuner_file(stage, {48: 1.0}))
    flags = {"library": "clblast", "repo": "clone", "device": "cpu", "write": True}
    for _ in range(2):
        assert blasgate.gate("HEAD", "results", **flags).status == 1
        assert path.read_text() == write_xdot("wanted", Pro=(64, 64)).read_text()
    with pytest.raises(blasgate.BlasgateError, match="no --static"):
        blasgate.gate("HEAD", "results", **flags, static=True)
    edited = write_xdot("clone", Mine=(32, 32)).read_text()
    with pytest.raises(blasgate.BlasgateError, match="commit or undo"):
        blasgate.gate("HEAD", "results", **flags)
    assert path.read_text() == edited


def saved(tuned, device):
    store, errors = CLBlastStore(), []
    paths = store.save(tuned, device, Path("tuning"))
    files = {str(path): path.read_bytes() for path in paths}
    contribution = store.contribution(Database({}, [], []), files, None, errors)
    (row,) = (row for row in contribution.rows if row.device.name)
    assert (row.key, row.values, errors, contribution.findings) == (tuned.key, tuned.winner, [], [])
    return paths[0].parent.name == "partial", " ".join(contribution.notes)


@pytest.mark.parametrize("family", FAMILIES)
def test_what_the_tuner_writes_reads_back_and_a_partial_search_has_no_vote(family, present_device):
    space = FAMILIES[family].space
    winner, other = ({name: each[end] for name, each in space.items()} for end in (0, -1))
    case = CLBlastStore().standard_case(family, "s") or parse_case("gemm/s")
    is_partial, _ = saved(
        Tuned(family, "s", [case], winner, [(other, 2e-3), (winner, 1e-3)]), present_device
    )
    assert is_partial


@pytest.mark.parametrize("shape", ["trsv/s/n=1024", "trsv/s/n=99"])
def test_a_whole_search_of_the_standard_call_is_for_the_importer(shape, present_device):
    first, second, third, fourth = ({"TRSV_BLOCK_SIZE": size} for size in (8, 16, 24, 32))
    timed = [(first, 2e-3), (second, 1e-3)]
    tuned = Tuned("TrsvRoutine", "s", [parse_case(shape)], second, timed, [third], [fourth])
    is_partial, notes = saved(tuned, present_device)
    assert is_partial == ("Warning" in notes) == ("99" in shape)
