"""Copying and transposing dense matrices."""

from blasgate_kernels.dispatch.vectors import Combination, combine
from blasgate_kernels.plan import Plan, ceil_div
from blasgate_kernels.scalars import ONE, ZERO, Scalar
from blasgate_kernels.views import Matrix, Vector

COPY_FAMILIES = ("Vector", "Transpose")


def _lines(a: Matrix, *, joined: bool) -> Vector:
    """A matrix as a batch of vectors, or as one vector if its lines have no gaps between them."""
    if joined:
        return Vector(slot=a.slot, offset=a.offset, n=a.lines * a.length)
    return Vector(slot=a.slot, offset=a.offset, n=a.length, stride=a.ld, batch=a.lines)


def copy_matrix(plan: Plan, a: Matrix, b: Matrix, *, alpha: Scalar = ONE) -> None:
    """B = alpha A."""
    if a.lines == 0 or a.length == 0:
        return
    if alpha.is_zero:
        target = _lines(b, joined=b.ld == b.length)
        combine(plan, Combination.ADD, target, target, alpha=ZERO)
    elif a.across == b.across:
        joined = a.ld == b.ld == a.length
        mode = Combination.COPY if alpha.is_one else Combination.SCALE
        combine(plan, mode, _lines(a, joined=joined), _lines(b, joined=joined), alpha=alpha)
    else:
        p = plan.parameters("Transpose")
        plan.launch(
            plan.program(["transpose"], "Transpose"),
            "transpose",
            groups=(ceil_div(a.length, p.TILE), ceil_div(a.lines, p.TILE)),
            group_size=(p.LANES, p.LINES),
            slots=[a.slot, b.slot],
            values=[a.struct, b.struct, alpha],
        )
