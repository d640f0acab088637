"""Copying and transposing dense matrices."""

from blasgate_kernels.dispatch.vectors import Combination, combine
from blasgate_kernels.plan import Plan, ceil_div
from blasgate_kernels.views import Matrix, Vector


def _lines(a: Matrix, joined: bool) -> Vector:
    if joined:
        return Vector(a.offset, 1, 0, a.lines * a.length, a.slot)
    return Vector(a.offset, 1, a.ld, a.length, a.slot, a.lines)


def copy_matrix(plan: Plan, a: Matrix, b: Matrix, alpha: complex = 1) -> None:
    """B = alpha A."""
    if a.lines == 0 or a.length == 0:
        return
    if alpha == 0:
        target = _lines(b, b.ld == b.length)
        combine(plan, Combination.ADD, target, target, 0)
    elif a.across == b.across:
        joined = a.ld == b.ld == a.length
        mode = Combination.COPY if alpha == 1 else Combination.SCALE
        combine(plan, mode, _lines(a, joined), _lines(b, joined), alpha)
    else:
        p = plan.parameters("Transpose")
        plan.launch(
            plan.program("transpose", p),
            "transpose",
            (ceil_div(a.length, p.TILE), ceil_div(a.lines, p.TILE)),
            (p.LANES, p.LINES),
            (a.slot, b.slot),
            *(a.struct, b.struct, plan.element.number(alpha)),
        )
