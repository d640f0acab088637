"""Turns friendly random operands into those that users really have: zeros, NaN, wide ranges."""

import math
from collections.abc import Iterator

import numpy as np

from blasgate_golden.case import Case
from blasgate_golden.pool import draw
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind, OperandSpec, Routine
from blasgate_golden.storage import Placement

NON_FINITE = (DataKind.NAN, DataKind.INF)
WITH_ZEROS = (DataKind.ZEROS, DataKind.SPARSE, DataKind.SIGNED_ZEROS)
_FLOAT = np.dtype(np.float32)


def _multiplies_implied_zeros(routine: Routine, operand: OperandSpec) -> bool:
    """Whether a dense reference multiplies it by zeros that a library may just as well skip."""
    if operand is routine.operands[0] or operand.role == "sum":
        return False
    first = routine.operands[0]
    has_gaps = first.storage == "banded" or first.structure == "triangular"
    return has_gaps or bool(routine.window_factors)


def _suited(routine: Routine, kind: DataKind) -> Iterator[OperandSpec]:
    if not routine.dimensions:  # they have special values of their own
        return
    if routine.solves:  # the matrix must stay invertible
        yield routine.operands[-1]
        return
    for operand in routine.operands:
        is_ambiguous = kind in NON_FINITE and _multiplies_implied_zeros(routine, operand)
        if not (operand.role == "out" or operand.starts_with_flag or is_ambiguous):
            yield operand


def takers(routine: Routine, kind: DataKind) -> list[str]:
    """The operands that can hold data of this kind, and leave one right answer."""
    return [operand.name for operand in _suited(routine, kind)]


def put_zeros(case: Case, name: str, dense: Array, kind: DataKind) -> None:
    """All of them, most of them with a run at one end, or some or all with either sign."""
    seed = case.args.seed
    chance = np.abs(draw(dense.shape, _FLOAT, amplitude=7, key=f"{seed} {name} zeros"))
    if kind is DataKind.ZEROS:
        dense[...] = 0
    elif kind is DataKind.SPARSE:
        dense[chance > 2] = 0
        flat, run = dense.reshape(-1), -(-dense.size // 3)
        flat[slice(run) if seed % 2 else slice(dense.size - run, None)] = 0
    else:
        for part in (dense.real, dense.imag) if dense.dtype.kind == "c" else (dense,):
            part[(chance > 3) | (seed % 2 == 1)] *= 0


def spread_exponents(case: Case, dense: Array, terms: int) -> None:
    """By the seed over the whole range, two mantissas, or the lower or the upper half."""
    routine, limits, seed = case.routine, case.precision.limits, case.args.seed
    reach = limits.maxexp - 6 - math.ceil(math.log2(terms + 1)) - abs(case.args.scale)
    factors = [operand for operand in routine.operands if operand.role in ("in", "inout")]
    if len(factors) < routine.degree:  # it is multiplied by itself
        reach //= 2
    shares = draw(dense.shape, _FLOAT, amplitude=64, key=f"{seed} exponents") / 64
    if seed % 4 == 1:
        reach = min(reach, limits.nmant + 2)
    elif seed % 4:
        shares = np.abs(shares) * (-1 if seed % 4 == 2 else 1)
    dense *= np.ldexp(1.0, (shares * max(reach, 0)).astype(int))


def plant(case: Case, placement: Placement, dense: Array, kind: DataKind) -> int | None:
    """Makes one held element NaN or infinite, and gives its flat position."""
    seed = case.args.seed
    value = np.nan if kind is DataKind.NAN else np.inf * (-1) ** seed
    if not placement.size:
        return None
    if placement.mask is not None:
        held = np.flatnonzero(placement.mask)
        if not held.size:
            return None
        position = int(held[seed * 7919 % held.size])
    else:
        count = math.prod(placement.member_shape) if placement.stride == 0 else placement.size
        position = seed * 7919 % count
        if placement.operand.storage == "vector" and placement.step == 0:
            position -= position % placement.shape[-1]  # the element that stands for all
    dense.flat[position] = value
    return position
