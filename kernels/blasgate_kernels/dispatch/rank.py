"""Rank-1 and rank-2 updates."""

from blasgate_kernels.plan import Plan, ceil_div
from blasgate_kernels.scalars import Scalar
from blasgate_kernels.views import Matrix, Vector

RANK_FAMILIES = ("Rank",)


def rank_update(
    plan: Plan,
    a: Matrix,
    x: Vector,
    y: Vector,
    *,
    alpha: Scalar,
    conjugate: bool = False,
    twice: bool = False,
) -> None:
    """A += alpha x y', and with `twice` the (conjugate) transpose of that term as well."""
    if x.n == 0 or y.n == 0 or alpha.is_zero:
        return
    if a.across:
        x, y = y, x
    p = plan.parameters("Rank")
    form, width = plan.choose_form("rank_update", p, [a, x, y] if twice else [a, y])
    second_alpha = alpha.conjugate() if conjugate else alpha
    flip_line = conjugate and a.across
    flip_position = conjugate and not a.across
    plan.launch(
        plan.program(["rank"], "Rank", width=width),
        form,
        groups=(ceil_div(a.length, p.LANES * p.WPT * width), ceil_div(a.lines, p.LINES)),
        group_size=(p.LANES, p.LINES),
        slots=[a.slot, x.slot, y.slot],
        values=[
            a.struct,
            x.struct,
            y.struct,
            alpha,
            second_alpha,
            flip_line,
            flip_position,
            twice,
        ],
    )
