"""y = alpha A x + beta y, for every storage and structure of A."""

from typing import NamedTuple

from blasgate_kernels.dispatch.vectors import Combination, combine
from blasgate_kernels.plan import NOTHING, WORKSPACE, Plan, Variant, ceil_div, splits
from blasgate_kernels.programs import Program
from blasgate_kernels.views import HERMITIAN, Matrix, Vector

SHORT_LINE = 2048


class _Pass(NamedTuple):
    """One reading of the stored elements, along their lines or across them."""

    a: Matrix
    program: Program
    kernel: str
    groups: int
    parts: int
    group_size: tuple[int, int]
    x_alignment: int | None  # None when any increment and offset will do


def _along(plan: Plan, a: Matrix) -> _Pass:
    depth = min(a.length, a.below + a.above + 1)
    p = plan.parameters("GemvDot.short" if depth < SHORT_LINE else "GemvDot")
    name, width = plan.vectorise("gemv_dot", p, aligned=a.aligned(p.VW))
    groups = ceil_div(a.lines, p.LINES * p.ROWS)
    program = plan.program("gemv_output gemv_dot", p, width)
    alignment = width if p.ALIGN else 1
    return _Pass(a, program, name, groups, splits(p, groups, depth), (p.LANES, p.LINES), alignment)


def _across(plan: Plan, a: Matrix) -> _Pass:
    depth = min(a.lines, a.below + a.above + 1)
    p = plan.parameters("GemvAxpy")
    name, width = plan.vectorise("gemv_axpy", p, aligned=a.aligned(p.VW))
    groups = ceil_div(a.length, p.LANES * p.WPT * p.VW)
    program = plan.program("gemv_output gemv_axpy", p, p.VW, UNALIGNED=int(width == 1))
    return _Pass(a, program, name, groups, splits(p, groups, depth), (p.LANES, p.LINES), None)


def _passes(plan: Plan, a: Matrix, triangle: bool) -> list[_Pass]:
    held = a.without_diagonal() if triangle else a
    passes = [(_across if a.across else _along)(plan, held)]
    if a.mirror:
        mirrored = held.transposed(conjugate=a.mirror == HERMITIAN)
        passes.append((_along if a.across else _across)(plan, mirrored))
    return passes


def _gathered(plan: Plan, x: Vector, alignment: int | None) -> Vector:
    if alignment is None or (x.inc == 1 and x.aligned(alignment)):
        return x
    copy = Vector(plan.reserve(x.n, plan.element.size), 1, 0, x.n, WORKSPACE)
    combine(plan, Combination.COPY, x, copy)
    return copy


def matvec(
    plan: Plan,
    a: Matrix,
    x: Vector,
    y: Vector,
    alpha: complex = 1,
    beta: complex = 0,
    *,
    in_place: bool = False,
) -> None:
    """With `in_place`, A is triangular and y is x."""
    if x.n == 0 or y.n == 0:
        return
    if alpha == 0:
        combine(plan, Combination.ADD, y, y, 0, beta)
        return
    # The fast path of a mirrored matrix takes three launches, so it starts later.
    small = x.n * y.n < (plan.parameters("GemvRoutine").MIN_FAST_SIZE * (3 if a.mirror else 1)) ** 2
    fast = ["gemv_axpy", "gemv_dot"] if a.mirror else ["gemv_axpy" if a.across else "gemv_dot"]
    general = Variant("gemv_general", {"an output that is not the input": not in_place}, small)
    chosen = plan.choose(general, *map(Variant, fast))

    p = plan.parameters("Gemv")
    program = plan.program("gemv_general", p)
    scalars = plan.element.number(alpha), plan.element.number(beta)
    slots, values = (a.slot, x.slot, y.slot), (a.struct, x.struct, y.struct, *scalars)
    if chosen == "gemv_general":
        plan.launch(
            program, chosen, (1, ceil_div(y.n, p.LINES)), (p.LANES, p.LINES), slots, *values
        )
        return

    triangle = in_place or bool(a.mirror)
    passes = _passes(plan, a, triangle)
    parts = sum(each.parts for each in passes)
    finish = triangle or parts > 1
    with plan.step():
        if finish:
            plan.reserve(parts * y.n, plan.element.number_size)
        first_slot = 0 if finish else -1
        for each in passes:
            source = _gathered(plan, x, each.x_alignment)
            plan.launch(
                *(each.program, each.kernel, (each.groups, each.parts), each.group_size),
                (a.slot, source.slot, y.slot, WORKSPACE if finish else NOTHING),
                *(each.a.struct, source.struct, y.struct, *scalars, first_slot),
            )
            first_slot += each.parts
    if finish:
        size = p.LANES * p.LINES
        grid = (ceil_div(y.n, size),), (size,)
        plan.launch(
            program, "gemv_finish", *grid, (*slots, WORKSPACE), *values, y.n, parts, triangle
        )
