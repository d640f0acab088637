"""Rank-1 and rank-2 updates."""

from blasgate_kernels.plan import Plan, ceil_div
from blasgate_kernels.views import Matrix, Vector


def rank_update(
    plan: Plan,
    a: Matrix,
    x: Vector,
    y: Vector,
    alpha: complex,
    *,
    conjugate: bool = False,
    twice: bool = False,
) -> None:
    """A += alpha x y', and with `twice` the (conjugate) transpose of that term as well."""
    if x.n == 0 or y.n == 0 or alpha == 0:
        return
    if a.across:
        x, y = y, x
    p = plan.parameters("Rank")
    along_lines = [x, y] if twice else [y]
    name, width = plan.vectorise(
        "rank_update",
        p,
        contiguous=all(view.inc == 1 for view in along_lines),
        aligned=a.aligned(p.VW) and all(view.aligned(p.VW) for view in along_lines),
    )
    second = alpha.conjugate() if conjugate else alpha
    plan.launch(
        plan.program("rank", p, width),
        name,
        (ceil_div(a.length, p.LANES * p.WPT * width), ceil_div(a.lines, p.LINES)),
        (p.LANES, p.LINES),
        (a.slot, x.slot, y.slot),
        *(a.struct, x.struct, y.struct, plan.element.number(alpha), plan.element.number(second)),
        *(conjugate and a.across, conjugate and not a.across, twice),
    )
