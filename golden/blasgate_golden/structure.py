"""Gives random numbers the structure that an operand's storage implies."""

import numpy as np

from blasgate_golden.arguments import Args
from blasgate_golden.pool import draw
from blasgate_golden.precisions import Array
from blasgate_golden.storage import Placement


def structured(args: Args, placement: Placement, dense: Array) -> Array:
    """The operand as its storage implies it: repeated, banded, mirrored or triangular."""
    mask, structure = placement.mask, placement.operand.structure
    if placement.operand.storage == "vector" and placement.step == 0:
        dense[...] = dense[..., :1]
    if placement.batch is not None and placement.stride == 0:
        dense[...] = dense[:1]
    if mask is None:
        return dense
    if structure in ("symmetric", "hermitian") and not placement.by_diagonals:
        dense = np.where(mask, dense, dense.T.conj() if structure == "hermitian" else dense.T)
        if placement.operand.storage == "banded":
            dense[~(mask | mask.T)] = 0
    else:
        dense[~mask] = 0
    if structure == "hermitian":
        placement.diagonal(dense).imag = 0
    elif structure == "triangular" and args.diag == "unit":
        placement.diagonal(dense)[:] = 1
    return dense


def _units(values: Array) -> Array:
    """1 or -1 for each real value; for a complex one, also i or -i."""
    units: Array = np.sign(values.real)
    return np.where(values.imag > 0, units * 1j, units) if values.dtype.kind == "c" else units


def exactly_invertible(args: Args, placement: Placement) -> Array:
    """A matrix of ones, with its rows and columns scaled by units and twos.

    Every diagonal block of its triangles has an inverse that small, so substitution and block
    inversion are both exact.
    """
    n, dtype = placement.member_shape[0], placement.dtype
    left, right = draw((2, n), dtype, amplitude=2, key=f"{args.seed} signs")
    rows, columns = _units(left), _units(right)
    if args.diag == "unit":
        columns = rows.conj()
    else:
        rows = rows * np.abs(left.real)
    if not placement.by_diagonals:
        return np.outer(rows, columns)
    distances = range(-placement.below, placement.above + 1)
    return np.stack([rows * np.roll(columns, -distance) for distance in distances])


def make_diagonal_dominate(placement: Placement, dense: Array, terms: int, *, steady: bool) -> None:
    """Makes a triangle safe to solve with, or if `steady`, to multiply by again and again."""
    sizes = np.abs(placement.diagonal(dense))
    diagonal = placement.diagonal(dense) / sizes
    if steady:
        dense *= 2.0**-10 / terms
    else:
        diagonal *= 1 + sizes
        dense *= 0.5 / terms
    placement.diagonal(dense)[:] = diagonal
