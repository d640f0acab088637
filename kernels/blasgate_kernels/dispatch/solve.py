"""Triangular solves by halving, so that nearly all the work is in large products."""

import math
import struct
from collections.abc import Iterator

from blasgate_kernels.dispatch.matvec import MATVEC_FAMILIES, matvec
from blasgate_kernels.dispatch.product import PRODUCT_FAMILIES, product
from blasgate_kernels.plan import Plan, ceil_div
from blasgate_kernels.scalars import MINUS_ONE, ONE, ZERO, Scalar
from blasgate_kernels.views import Matrix, Vector, dense

VECTOR_SOLVE_FAMILIES = ("Trsv", *MATVEC_FAMILIES)
MATRIX_SOLVE_FAMILIES = ("Trsm", *PRODUCT_FAMILIES)
_WIDEST_VECTOR = 16


def _steps(rows: range, block: int, forward: bool) -> Iterator[tuple[range, range]]:
    """The rows and columns of A in each step: a diagonal block, or an update by solved columns."""
    if len(rows) <= block:
        yield rows, rows
        return
    half = ceil_div(len(rows), 2 * block) * block
    first, second = (rows[:half], rows[half:]) if forward else (rows[-half:], rows[:-half])
    yield from _steps(first, block, forward)
    yield second, first
    yield from _steps(second, block, forward)


def _solve_block(
    plan: Plan, key: str, a: Matrix, b: Matrix, *, alpha: Scalar, by_rows: bool
) -> None:
    """Launches the kernel for a diagonal block. `key` is its family."""
    p, files = plan.parameters(key), ["solve_common"]
    if by_rows:
        columns = p.COLUMNS if key == "Trsm" else 1
        kernel, group, groups = "solve_rows", p.BLOCK, ceil_div(b.columns, columns)
        program = plan.program([*files, kernel], key, COLUMNS=columns)
    elif key == "Trsm":
        kernel, group, groups = "solve_matrix", p.WGS, ceil_div(b.columns, p.WGS * p.COLUMNS)
        program = plan.program([*files, kernel], key, VW=math.gcd(p.COLUMNS, _WIDEST_VECTOR))
    else:
        kernel, group, groups = "solve_vector", 1, 1
        program = plan.program([*files, kernel], key, width=p.VW)
    down, right = (1, b.ld) if b.across else (b.ld, 1)
    plan.launch(
        program,
        kernel,
        groups=(groups,),
        group_size=(group,),
        slots=[a.slot, b.slot],
        values=[a.struct, struct.pack("4i", b.offset, down, right, b.columns), alpha, a.lower],
    )


def solve_vector(plan: Plan, a: Matrix, x: Vector) -> None:
    """Solves A x = b, in place."""
    if x.n == 0:
        return
    p = plan.parameters("Trsv")
    band = max(a.below, a.above)
    column = dense(x.slot, x.offset, x.n, 1)._replace(ld=x.inc)
    # The products of a narrow band would be too small to be worth their launches.
    block = x.n if p.SERIAL and band <= p.BLOCK else p.BLOCK
    for rows, known in _steps(range(x.n), block, forward=a.lower):
        if rows == known:
            part = column.block(rows, range(1))
            _solve_block(plan, "Trsv", a.block(rows, rows), part, alpha=ONE, by_rows=not p.SERIAL)
        elif band:
            # Only the corner next to the diagonal lies in the band.
            if a.lower:
                rows, known = rows[:band], known[-band:]
            else:
                rows, known = rows[-band:], known[:band]
            matvec(
                plan, a.block(rows, known), x.part(known), x.part(rows), alpha=MINUS_ONE, beta=ONE
            )


def solve_matrix(plan: Plan, a: Matrix, b: Matrix, *, alpha: Scalar) -> None:
    """Solves A X = alpha B, in place."""
    if b.rows == 0 or b.columns == 0:
        return
    if alpha.is_zero:
        product(plan, a, b, b, alpha=ZERO)
        return
    p = plan.parameters("Trsm")
    columns = range(b.columns)
    first_row = 0 if a.lower else b.rows - 1
    for rows, known in _steps(range(b.rows), p.BLOCK, forward=a.lower):
        # The steps that involve the first row to be solved meet each row of B once, and first.
        scale = alpha if first_row in known else ONE
        factor, target = a.block(rows, known), b.block(rows, columns)
        if rows == known:
            _solve_block(plan, "Trsm", factor, target, alpha=scale, by_rows=p.BY_ROWS == 1)
        else:
            product(plan, factor, b.block(known, columns), target, alpha=MINUS_ONE, beta=scale)
