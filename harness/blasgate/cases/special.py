"""Cases on the data that users really have: zeros, NaN, infinity, tiny and widely spread values."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from blasgate_golden.case import Case
from blasgate_golden.routine import DataKind
from blasgate_golden.special_data import NON_FINITE, takers

_SPECIAL_SCALARS = (0.0, 1.0, -1.0)


def _each_kind(case: Case, turn: int) -> Iterator[Case]:
    """Neighbouring turns give each kind its other variety, and another operand."""
    routine = case.routine

    def in_one(kind: DataKind) -> Case:
        names = takers(routine, kind)
        return case.rerun(data=kind.value, data_in=names[turn % len(names)])

    yield case.rerun(data=DataKind.ZEROS.value)
    if len(takers(routine, DataKind.ZEROS)) > 1:
        yield in_one(DataKind.ZEROS)
    yield case.rerun(data=DataKind.SPARSE.value)
    signed = case.rerun(data=DataKind.SIGNED_ZEROS.value)
    yield signed.replace(beta=-0.0) if "beta" in routine.scalars and turn % 2 else signed
    # Products that are subnormal, or one factor that is.
    yield case.rerun(data=DataKind.SUBNORMAL.value) if turn % 2 else in_one(DataKind.SUBNORMAL)
    yield from map(in_one, (DataKind.WIDE, *NON_FINITE))
    yield in_one(DataKind.WIDE).rerun(seed=case.args.seed + 2)


def _meets(case: Case, scalar: str, value: float) -> list[str]:
    """The operands whose NaN tells whether a special value of this scalar is handled rightly."""
    routine = case.routine
    names = takers(routine, DataKind.NAN)
    if scalar not in ("alpha", "beta") or routine.zero_alpha_reads:
        return names
    summed = [operand.name for operand in routine.operands if operand.role == "sum"]
    factors = [name for name in names if name not in summed]
    scaled, other = (factors, summed) if scalar == "alpha" else (summed, factors)
    return (scaled if value else other)[:1]  # what a 0 scales is not read, and always holds NaN


def special_data_cases(examples: Sequence[Case]) -> Iterator[Case]:
    """Each kind of data on each of the examples, and NaN and infinity with each special scalar."""
    routine = examples[0].routine
    if not routine.dimensions:
        return
    for turn, example in enumerate(examples if len(examples) > 1 else [examples[0]] * 2):
        yield from _each_kind(example.rerun(seed=example.args.seed * 4 + turn), turn)
    turns = cycle(examples)
    for scalar in routine.scalars:
        for value in _SPECIAL_SCALARS:
            case = next(turns).replace(**{scalar: value})
            for name in _meets(case, scalar, value):
                yield from (case.rerun(data=kind.value, data_in=name) for kind in NON_FINITE)
