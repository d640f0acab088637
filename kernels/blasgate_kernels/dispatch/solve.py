"""Triangular solves by halving, so that nearly all the work is in large products."""

from collections.abc import Iterator

from blasgate_kernels.dispatch.matvec import matvec
from blasgate_kernels.dispatch.product import product
from blasgate_kernels.plan import Plan, ceil_div
from blasgate_kernels.views import Matrix, Vector


def _steps(rows: range, block: int, forward: bool) -> Iterator[tuple[range, range]]:
    """(rows, columns) in order: equal for a diagonal block, else an update by solved columns."""
    if len(rows) <= block:
        yield rows, rows
        return
    half = ceil_div(len(rows), 2 * block) * block
    first, second = (rows[:half], rows[half:]) if forward else (rows[-half:], rows[:-half])
    yield from _steps(first, block, forward)
    yield second, first
    yield from _steps(second, block, forward)


def solve_vector(plan: Plan, a: Matrix, x: Vector) -> None:
    """A x = b, in place."""
    if x.n == 0:
        return
    p = plan.parameters("Trsv")
    program, band = plan.program("solve_vector", p), max(a.below, a.above)
    for rows, columns in _steps(range(x.n), p.BLOCK, a.lower):
        if rows == columns:
            values = a.block(rows, rows).struct, x.part(rows).struct, a.lower
            plan.launch(program, "solve_vector", (1,), (p.BLOCK,), (a.slot, x.slot), *values)
        elif band:
            near, far = slice(band), slice(-band, None)
            targets, known = (rows[near], columns[far]) if a.lower else (rows[far], columns[near])
            matvec(plan, a.block(targets, known), x.part(known), x.part(targets), -1, 1)


def solve_matrix(plan: Plan, a: Matrix, b: Matrix, alpha: complex) -> None:
    """A X = alpha B, in place."""
    if b.rows == 0 or b.columns == 0:
        return
    if alpha == 0:
        product(plan, a, b, b, 0)
        return
    p = plan.parameters("Trsm")
    program, columns = plan.program("solve_matrix", p), range(b.columns)
    groups = (ceil_div(b.columns, p.WGS * p.COLUMNS),)
    start = 0 if a.lower else b.rows - 1
    for rows, known in _steps(range(b.rows), p.BLOCK, a.lower):
        # The steps that involve the first row to be solved meet each row of B once, and first.
        scale = alpha if start in known else 1
        target = b.block(rows, columns)
        if rows == known:
            values = a.block(rows, rows).struct, target.struct, plan.element.number(scale), a.lower
            plan.launch(program, "solve_matrix", groups, (p.WGS,), (a.slot, b.slot), *values)
        else:
            product(plan, a.block(rows, known), b.block(known, columns), target, -1, scale)
