"""Cases at the edges of what BLAS defines, each made from an ordinary one."""

import math
from collections.abc import Iterator

from blasgate.cases.anchors import orientations
from blasgate.cases.factors import general_scalars
from blasgate_golden.case import Case
from blasgate_golden.contract import NETLIB, Contract
from blasgate_golden.routine import Role

_SEVERAL_WORK_GROUPS = 1031  # elements


def scales(case: Case) -> list[int]:
    """Binary exponents of results: near both ends of the range, and where squares leave it."""
    limits, routine = case.precision.limits, case.routine
    growth = 4 + math.ceil(math.log2(routine.terms(case.args) + 1))
    spare = 6 if case.precision.letter == "h" else limits.nmant + 1
    low = limits.minexp + spare
    high = limits.maxexp - growth
    if routine.solves:
        high -= spare
    elif routine.degree == 2:
        return [low, high]
    return [low, high, limits.minexp // 2 + 1, (limits.maxexp - limits.nmant) // 2 - 1]


def _invalid_or_empty(ordinary: Iterator[Case]) -> Iterator[Case]:
    """Cases with one argument at or beyond its limit. The contract says which must be refused."""
    routine = next(ordinary).routine
    limits = {Role.INCREMENT: 0, Role.PADDING: -1, Role.SHARED: 1}
    for operand in routine.operands:
        # The offset keeps the short buffer from being empty.
        yield next(ordinary).replace(short=operand.name, **{f"{operand.name}_off": 2})
        for name in routine.geometry(operand):
            if (role := routine.roles[name]) in limits:
                yield next(ordinary).replace(**{name: limits[role]})
    for name in routine.names:
        if name in routine.dimensions or name in routine.window_factors:
            yield next(ordinary).replace(**{name: 0})
    if "k" in routine.dimensions:  # an empty sum still scales the output, unless beta is 1
        yield next(ordinary).replace(k=0, beta=0.0)
        yield next(ordinary).replace(k=0, beta=1.0)


def _zero_alpha(first: Case, ordinary: Iterator[Case]) -> Iterator[Case]:
    general = general_scalars(first.routine, first.precision)
    if "beta" in general:
        for beta in (0.0, 1.0, general["beta"]):
            for _ in range(2):
                yield next(ordinary).replace(alpha=0.0, beta=beta)
    else:
        for _ in range(3):
            yield next(ordinary).replace(alpha=0.0)


def _scaled(first: Case, ordinary: Iterator[Case]) -> Iterator[Case]:
    """Cases whose results are very large or very small."""
    routine = first.routine
    for _ in range(1 if routine.dimensions else 8):
        for position in range(len(scales(first))):
            case = next(ordinary)
            if routine.solves:
                case = case.replace(diag="nonunit")  # so that it divides
            yield case.replace(scale=scales(case)[position])


def _zero_output_increment(first: Case, contract: Contract) -> Iterator[Case]:
    """Copies into one element: short ones, and long ones in which work-groups would race for it."""
    increments = (0, 1, -2) if contract.negative_increments else (0, 1, 2)
    for x_inc in increments:
        for n in (first.args.n, _SEVERAL_WORK_GROUPS):
            yield first.replace(n=n, x_inc=x_inc, y_inc=0)


def empty_sums(ordinary: Iterator[Case]) -> Iterator[Case]:
    """Calls in which a kernel's loop has no round, and the output is only scaled."""
    case = next(ordinary)
    if "alpha" in case.routine.scalars:
        yield case.replace(alpha=0.0)
    if "k" in case.routine.dimensions:
        yield next(ordinary).replace(k=0)


def edge_cases(
    ordinary: Iterator[Case], contract: Contract = NETLIB, *, each_orientation: bool = False
) -> Iterator[Case]:
    """A routine's edge cases. `ordinary` gives endless small valid cases with general scalars."""
    first = next(ordinary)
    routine = first.routine
    for case in _invalid_or_empty(ordinary):
        turns = orientations(routine) if each_orientation else [{}]
        yield from (case.replace(**orientation) for orientation in turns)
    if "alpha" in routine.scalars:
        yield from _zero_alpha(first, ordinary)
    if routine.degree:
        yield from _scaled(first, ordinary)
    if routine.zero_output_increment and contract.zero_increments:
        yield from _zero_output_increment(first, contract)
