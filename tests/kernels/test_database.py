import pytest
from hypothesis import given
from hypothesis import strategies as st

from blasgate_kernels import Blas, BlasError, database
from blasgate_kernels.families import FAMILIES
from blasgate_params.identity import Identity, Limits
from blasgate_params.tuning_files import parse_file

CARD = Identity("gpu", "Maker", "V2", "Card")


def tuning_file(device, block, family="Trsv"):
    head = "".join(f'{key} = "{value}"\n' for key, value in device._asdict().items() if value)
    values = f"BLOCK = {block}, AHEAD = 1" if family == "Trsv" else block
    row = f'family = "{family}"\nprecisions = "sd"\nparameters = {{ {values} }}\n'
    return f"version = 1\n[device]\n{head}\n[[row]]\n{row}"


@pytest.mark.parametrize("known", range(5))
def test_lookup_goes_from_the_device_to_the_default(tmp_path, known):
    for kept in range(known + 1):
        (tmp_path / f"{kept}.toml").write_text(tuning_file(Identity(*CARD[:kept]), 8 + kept))
    assert database.load(tmp_path).lookup(CARD, "Trsv", "d").values["BLOCK"] == 8 + known


def test_a_row_that_does_not_fit_the_device_is_passed_over(tmp_path):
    (tmp_path / "gpu.toml").write_text(tuning_file(Identity("gpu"), 512))
    (tmp_path / "default.toml").write_text(tuning_file(Identity(), 16))
    assert (
        database.load(tmp_path).lookup(CARD, "Trsv", "s", Limits(256, 32768)).values["BLOCK"] == 16
    )


def test_every_device_gets_a_shipped_row_for_everything():
    for device in (CARD, Identity("cpu", "Other"), Identity("gpu", "NVIDIA", "SM5.0", "Old")):
        for family in FAMILIES.values():
            for letter in family.precisions:
                small = Limits(64, 16384) if family.name != "GemmWgmma" else None
                assert database.shipped().lookup(device, family.name, letter, small)


def test_a_database_of_ones_own_comes_first(tmp_path, queue):
    (tmp_path / "mine.toml").write_text(tuning_file(Identity(), 24))
    blas = Blas(queue, tmp_path)
    assert blas.parameters("Trsv", "s").values["BLOCK"] == 24
    assert blas.parameters("Trsv", "c").file.startswith(str(database.SHIPPED))


def test_a_file_as_people_save_it_reads_the_same(tmp_path):
    text = (
        tuning_file(Identity("GPU", "maker"), '"24"')
        .replace("Trsv", "TRSV")
        .replace("AHEAD", "ahead")
    )
    (tmp_path / "a.TOML").write_bytes(
        ("\ufeff\n" + text.replace('"sd"', '"S, D"')).replace("\n", "\r\n").encode()
    )
    values = database.load(tmp_path).lookup(CARD, "Trsv", "d").values
    assert values == {"BLOCK": 24, "AHEAD": 1, "SERIAL": 0, "VW": 1}


def test_all_problems_come_at_once(tmp_path):
    (tmp_path / "a.toml").write_text(tuning_file(CARD, 0))
    (tmp_path / "b.toml").write_text(tuning_file(CARD, 8))
    (tmp_path / "c.toml").write_text(tuning_file(CARD, "", "Xgemm"))
    (tmp_path / "d.toml").write_text("version = 2\nnew = 1")
    (tmp_path / "e.toml").write_text("version = " + "[" * 5000)
    with pytest.raises(BlasError) as refusal:
        database.load(tmp_path)
    for cause in (
        "a.toml:8: Trsv: BLOCK=0",
        "is also at",
        "unknown family",
        "has version 2",
        "e.toml",
    ):
        assert cause in str(refusal.value)


@given(st.integers(0, 150), st.binary(max_size=4), st.integers(0, 9))
def test_a_damaged_file_gives_rows_or_problems(at, junk, lost):
    content, problems = tuning_file(CARD, 8).encode(), []
    rows = parse_file(FAMILIES, "f", content[:at] + junk + content[at + lost :], problems)
    assert all(problem.startswith("f:") for problem in problems)
    assert all(row.key == "Trsv" for row in rows)
