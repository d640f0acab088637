import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blasgate.cases.factors import factors
from blasgate_golden.case import Case, CaseError, Invalidity, parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import NETLIB, Contract
from blasgate_golden.precisions import PRECISIONS
from blasgate_golden.routine import Args
from blasgate_golden.storage import placements

NAMES = st.from_regex(r"[A-Z][A-Z0-9_]{0,5}", fullmatch=True)


@st.composite
def cases(draw):
    routine = draw(st.sampled_from(list(ROUTINES.values())))
    precision = PRECISIONS[draw(st.sampled_from(routine.precisions))]
    levels = factors(routine, precision, NETLIB)
    values = {name: draw(st.sampled_from(choices)) for name, choices in levels.items()}
    values |= {name: draw(st.integers(0, 6)) for name in routine.dimensions}
    overrides = st.dictionaries(
        NAMES, st.dictionaries(NAMES, st.integers(0, 999), min_size=1), max_size=2
    )
    return Case(routine, precision, values | {"seed": draw(st.integers(0, 99))}, draw(overrides))


def test_args_declares_exactly_the_arguments_of_the_catalogue():
    names = set()
    for routine in ROUTINES.values():
        names.update(Case(routine, PRECISIONS[routine.precisions[0]]).defaults)
    assert names == set(Args.__annotations__)


@given(cases())
def test_an_id_parses_back_into_its_case(case):
    parsed = parse_case(case.id)
    assert (vars(parsed.args), parsed.overrides) == (vars(case.args), case.overrides)
    assert set(case.id) <= set("/=,:.+-_0123456789") | set(filter(str.isalpha, case.id))


@given(st.sampled_from(["gemv/s/", "axpy/", ""]), st.text("gemvsn/=,:_-1 .é", max_size=20))
def test_any_text_gives_a_case_or_a_case_error(start, rest):
    try:
        case = parse_case(start + rest)
    except CaseError as error:
        assert str(error)
    else:
        assert parse_case(case.id) == case


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sgemv/s", "no routine"),
        ("trsm/h", "precisions sdcz"),
        ("gemv/s/k=3", "has no 'k'"),
        ("gemv/s/m=-1", "m must be from 0"),
        ("gemv/s/alpha=1j", "must be real"),
        ("gemv/s/alpha=nan", "at most 1024"),
        ("herk/c/trans=t", "must be n or c"),
        ("gemv/s/m=1/Gemv:LANES", "Family:NAME=VALUE"),
    ],
)
def test_a_bad_id_names_its_fault(text, cause):
    with pytest.raises(CaseError, match=cause):
        parse_case(text)


def test_only_copy_takes_an_output_increment_of_0():
    valid = set()
    for routine in ROUTINES.values():
        plain = Case(routine, PRECISIONS[routine.precisions[0]])
        for operand in routine.operands:
            if operand.written and operand.storage == "vector":
                case = plain.replace(**{f"{operand.name}_inc": 0})
                assert case.invalidity(Contract(zero_increments=False)) == Invalidity.ZERO_INCREMENT
                if not case.invalidity(NETLIB):
                    valid.add(routine.name)
    assert valid == {"copy"}


@given(cases())
def test_index_maps_are_one_to_one_and_fill_their_extent(case):
    for placement in placements(case).values():
        numbered = np.arange(1.0, placement.extent + 1)
        dense = placement.read(numbered)
        positions = dense[dense > 0] - 1
        repeats = (
            placement.step == 0 and placement.operand.storage == "vector"
        ) or placement.stride == 0
        assert repeats or len(set(positions)) == len(positions)
        assert all(placement.offset <= position < placement.extent for position in positions)
        if placement.size and placement.mask is None:
            assert (positions.min(), positions.max()) == (placement.offset, placement.extent - 1)
        if not (placement.operand.structure == "triangular" and case.args.diag == "unit"):
            assert len(positions) == placement.held_count()
        placement.write(copy := np.zeros(placement.extent), dense)
        assert set(np.flatnonzero(copy)) == set(positions)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("gemv/s/layout=col,m=2,n=2,a_off=1,a_pad=1", [[2, 5], [3, 6]]),
        ("gbmv/s/layout=col,m=3,n=2,kl=1,ku=1", [[2, 4], [3, 5], [0, 6]]),
        ("sbmv/s/uplo=lower,n=3,kd=1", [[2, 0, 0], [3, 4, 0], [0, 5, 6]]),
        ("spmv/s/n=3", [[1, 2, 3], [0, 4, 5], [0, 0, 6]]),
        ("tpmv/s/layout=col,diag=unit,n=3", [[0, 2, 4], [0, 0, 5], [0, 0, 0]]),
        ("axpy/s/n=3,x_inc=-2", [5, 3, 1]),
    ],
)
def test_known_layouts(text, wanted):
    first = next(iter(placements(parse_case(text)).values()))
    assert first.read(np.arange(1, first.extent + 1)).tolist() == wanted
