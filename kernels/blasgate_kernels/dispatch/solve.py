"""Triangular solves by halving, so that nearly all the work is in large products."""

from collections.abc import Iterator

from blasgate_kernels.dispatch.matvec import MATVEC_FAMILIES, matvec
from blasgate_kernels.dispatch.product import PRODUCT_FAMILIES, product
from blasgate_kernels.plan import Plan, ceil_div
from blasgate_kernels.views import Matrix, Vector

VECTOR_SOLVE_FAMILIES = ("Trsv", *MATVEC_FAMILIES)
MATRIX_SOLVE_FAMILIES = ("Trsm", *PRODUCT_FAMILIES)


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


def solve_vector(plan: Plan, a: Matrix, x: Vector) -> None:
    """Solves A x = b, in place."""
    if x.n == 0:
        return
    p = plan.parameters("Trsv")
    program = plan.program(["solve_vector"], "Trsv")
    band = max(a.below, a.above)
    for rows, known in _steps(range(x.n), p.BLOCK, forward=a.lower):
        if rows == known:
            plan.launch(
                program,
                "solve_vector",
                groups=(1,),
                group_size=(p.BLOCK,),
                slots=[a.slot, x.slot],
                values=[a.block(rows, rows).struct, x.part(rows).struct, a.lower],
            )
        elif band:
            # Only the corner next to the diagonal lies in the band.
            if a.lower:
                rows, known = rows[:band], known[-band:]
            else:
                rows, known = rows[-band:], known[:band]
            matvec(plan, a.block(rows, known), x.part(known), x.part(rows), alpha=-1, beta=1)


def solve_matrix(plan: Plan, a: Matrix, b: Matrix, *, alpha: complex) -> None:
    """Solves A X = alpha B, in place."""
    if b.rows == 0 or b.columns == 0:
        return
    if alpha == 0:
        product(plan, a, b, b, alpha=0)
        return
    p = plan.parameters("Trsm")
    program = plan.program(["solve_matrix"], "Trsm")
    columns = range(b.columns)
    first_row = 0 if a.lower else b.rows - 1
    for rows, known in _steps(range(b.rows), p.BLOCK, forward=a.lower):
        # The steps that involve the first row to be solved meet each row of B once, and first.
        scale = alpha if first_row in known else 1
        factor, target = a.block(rows, known), b.block(rows, columns)
        if rows == known:
            plan.launch(
                program,
                "solve_matrix",
                groups=(ceil_div(b.columns, p.WGS * p.COLUMNS),),
                group_size=(p.WGS,),
                slots=[a.slot, b.slot],
                values=[factor.struct, target.struct, plan.element.number(scale), a.lower],
            )
        else:
            product(plan, factor, b.block(known, columns), target, alpha=-1, beta=scale)
