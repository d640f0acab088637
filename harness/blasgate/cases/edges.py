"""Cases at the edges of what BLAS defines, each made from an ordinary one."""

import math
from collections.abc import Iterator
from itertools import product

from blasgate.cases.factors import general_scalars
from blasgate_golden.case import Case
from blasgate_golden.routine import WINDOW


def _scales(case: Case) -> list[int]:
    """Binary exponents of results: near both ends of the range, and where squares leave it."""
    limits, routine = case.precision.limits, case.routine
    growth = 4 + math.ceil(math.log2(routine.terms(case.args) + 1))
    spare = 6 if case.precision.letter == "h" else limits.nmant + 1
    low, high = limits.minexp + spare, limits.maxexp - growth - spare * routine.solves
    if routine.degree == 2 and not routine.solves:
        return [low, high]
    return [low, high, limits.minexp // 2 + 1, (limits.maxexp - limits.nmant) // 2 - 1]


def _invalid(ordinary: Iterator[Case]) -> Iterator[Case]:
    routine = next(ordinary).routine
    for operand in routine.operands:
        name, case = operand.name, next(ordinary)
        yield case.replace(short=name, **{f"{name}_off": 2})
        geometry = routine.geometry(operand)
        for argument, value in ((f"{name}_inc", 0), (f"{name}_pad", -1), (f"{name}_shared", 1)):
            if argument in geometry:
                yield next(ordinary).replace(**{argument: value})
    for name in routine.names:
        if name in routine.dimensions or WINDOW.get(name):
            yield next(ordinary).replace(**{name: 0})
    if "k" in routine.dimensions:  # an empty sum still scales the output, unless beta is 1
        yield from (next(ordinary).replace(k=0, beta=beta) for beta in (0.0, 1.0))


def edge_cases(ordinary: Iterator[Case]) -> Iterator[Case]:
    """`ordinary` gives endless small valid cases with general scalars."""
    first = next(ordinary)
    routine = first.routine
    yield from _invalid(ordinary)
    if "alpha" in routine.scalars:
        general = general_scalars(routine, first.precision)
        betas = (
            [{"beta": beta} for beta in (0.0, 1.0, general["beta"])] if "beta" in general else [{}]
        )
        for beta, _ in product(betas, range(3 - len(betas) // 2)):
            yield next(ordinary).replace(alpha=0.0, **beta)
    if routine.degree:
        for _ in range(1 if routine.dimensions else 8):
            for position in range(len(_scales(first))):
                case = next(ordinary)
                divides = {"diag": "nonunit"} if routine.solves else {}
                yield case.replace(scale=_scales(case)[position], **divides)
    if routine.dimensions and not routine.solves:
        yield from (next(ordinary).replace(data="inf") for _ in range(2))
        if not routine.ranking:  # Netlib's answer depends on where the NaN is
            yield next(ordinary).replace(data="nan")
