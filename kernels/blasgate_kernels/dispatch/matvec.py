"""y = alpha A x + beta y, for every storage and structure of A."""

from collections.abc import Sequence
from typing import NamedTuple

from blasgate_kernels.dispatch.vectors import Combination, combine
from blasgate_kernels.families.common import both_forms
from blasgate_kernels.families.matvec import SHORT_LINE
from blasgate_kernels.plan import (
    NOTHING,
    RESERVATION_STEP,
    WORKSPACE,
    Plan,
    Variant,
    ceil_div,
    round_up,
    spans,
    splits,
)
from blasgate_kernels.programs import Program
from blasgate_kernels.views import Matrix, Mirror, Vector

MATVEC_FAMILIES = ("Vector", "Gemv", "GemvRoutine", "GemvDot", "GemvAxpy")


class _Matvec(NamedTuple):
    a: Matrix
    x: Vector
    y: Vector
    alpha: bytes
    beta: bytes

    @property
    def slots(self) -> list[int]:
        return [self.a.slot, self.x.slot, self.y.slot]

    @property
    def values(self) -> list[bytes]:
        return [self.a.struct, self.x.struct, self.y.struct, self.alpha, self.beta]


class _Pass(NamedTuple):
    """One reading of the stored elements by a fast kernel, along their lines or across them."""

    a: Matrix
    x: Vector
    program: Program
    kernel: str
    groups: int
    parts: int  # into which the sum is split
    group_size: tuple[int, int]
    gathers: bool  # x must first be copied to the workspace


def _along(plan: Plan, a: Matrix, x: Vector) -> _Pass:
    depth = min(a.length, a.below + a.above + 1)
    key = "GemvDot.short" if depth < SHORT_LINE else "GemvDot"
    p = plan.parameters(key)
    form, width = plan.choose_form("gemv_dot", p, [a])
    groups = ceil_div(a.lines, p.LINES * p.ROWS)
    alignment = width if p.ALIGN else 1
    gathers = x.inc != 1 or not x.aligned(alignment)
    if not gathers:
        plan.require_alignment(x.slot, alignment)
    return _Pass(
        a=a,
        x=x,
        program=plan.program(["gemv_output", "gemv_dot"], key, width=width),
        kernel=form,
        groups=groups,
        parts=splits(p, groups, depth),
        group_size=(p.LANES, p.LINES),
        gathers=gathers,
    )


def _across(plan: Plan, a: Matrix, x: Vector) -> _Pass:
    depth = min(a.lines, a.below + a.above + 1)
    p = plan.parameters("GemvAxpy")
    form, width = plan.choose_form("gemv_axpy", p, [a])
    groups = ceil_div(a.length, p.LANES * p.WPT * p.VW)
    files = ["gemv_output", "gemv_axpy"]
    return _Pass(
        a=a,
        x=x,
        program=plan.program(files, "GemvAxpy", width=p.VW, UNALIGNED=int(width == 1)),
        kernel=form,
        groups=groups,
        parts=splits(p, groups, depth),
        group_size=(p.LANES, p.LINES),
        gathers=False,
    )


def _pass_over(plan: Plan, a: Matrix, x: Vector) -> _Pass:
    return _across(plan, a, x) if a.across else _along(plan, a, x)


def _partial_count(job: _Matvec, passes: Sequence[_Pass], *, adds_diagonal: bool) -> int:
    """How many sums the passes leave for gemv_finish, or 0 if one pass can write y itself."""
    parts = sum(reading.parts for reading in passes)
    return parts * job.y.n if adds_diagonal or parts > 1 else 0


def _fits(plan: Plan, job: _Matvec, passes: Sequence[_Pass], *, adds_diagonal: bool) -> bool:
    """Whether there is room for the partial sums and the copy of x."""
    partials = _partial_count(job, passes, adds_diagonal=adds_diagonal) * plan.element.number_size
    copied = sum(reading.x.n for reading in passes if reading.gathers)
    return round_up(partials, RESERVATION_STEP) + copied * plan.element.size <= plan.room


def _gathered(plan: Plan, x: Vector) -> Vector:
    copy = Vector(slot=WORKSPACE, offset=plan.reserve(x.n, plan.element.size), n=x.n)
    combine(plan, Combination.COPY, x, copy)
    return copy


def _fast(plan: Plan, job: _Matvec, passes: Sequence[_Pass], *, adds_diagonal: bool) -> None:
    """Launches the passes, and gemv_finish if their sums or the diagonal must be added up."""
    partials = _partial_count(job, passes, adds_diagonal=adds_diagonal)
    parts_done = 0
    with plan.step():
        plan.reserve(partials, plan.element.number_size)
        for reading in passes:
            x = _gathered(plan, reading.x) if reading.gathers else reading.x
            share = job._replace(a=reading.a, x=x)
            plan.launch(
                reading.program,
                reading.kernel,
                groups=(reading.groups, reading.parts),
                group_size=reading.group_size,
                slots=[*share.slots, WORKSPACE if partials else NOTHING],
                values=[*share.values, parts_done if partials else -1],
            )
            parts_done += reading.parts
    if partials:
        p = plan.parameters("Gemv")
        plan.launch(
            plan.program(["gemv_general"], "Gemv"),
            "gemv_finish",
            groups=(ceil_div(job.y.n, p.LANES * p.LINES),),
            group_size=(p.LANES * p.LINES,),
            slots=[*job.slots, WORKSPACE],
            values=[*job.values, job.y.n, parts_done, adds_diagonal],
        )


def _general(plan: Plan, job: _Matvec) -> None:
    p = plan.parameters("Gemv")
    plan.launch(
        plan.program(["gemv_general"], "Gemv"),
        "gemv_general",
        groups=(1, ceil_div(job.y.n, p.LINES)),
        group_size=(p.LANES, p.LINES),
        slots=job.slots,
        values=job.values,
    )


def _fast_variants(a: Matrix) -> list[Variant]:
    across = Variant("gemv_axpy", forms=both_forms("gemv_axpy"))
    along = Variant("gemv_dot", forms=both_forms("gemv_dot"))
    if a.mirror:
        return [across, along]
    return [across] if a.across else [along]


def matvec(plan: Plan, a: Matrix, x: Vector, y: Vector, *, alpha: complex, beta: complex) -> None:
    """y = alpha A x + beta y."""
    if x.n == 0 or y.n == 0:
        return
    if alpha == 0:
        combine(plan, Combination.ADD, y, y, alpha=0, beta=beta)
        return
    job = _Matvec(a, x, y, plan.element.number(alpha), plan.element.number(beta))
    threshold = plan.parameters("GemvRoutine").MIN_FAST_SIZE
    if a.mirror:
        threshold *= 3  # its fast path takes three launches, so it starts later
    general = Variant("gemv_general", preferred=x.n * y.n < threshold**2)
    chosen = plan.choose(general, *_fast_variants(a))
    if chosen == general.name:
        _general(plan, job)
        return
    if a.mirror:
        held = a.without_diagonal()
        mirrored = held.transposed(conjugate=a.mirror is Mirror.HERMITIAN)
        passes = [_pass_over(plan, held, x), _pass_over(plan, mirrored, x)]
    else:
        passes = [_pass_over(plan, a, x)]
    if _fits(plan, job, passes, adds_diagonal=bool(a.mirror)):
        _fast(plan, job, passes, adds_diagonal=bool(a.mirror))
    else:
        plan.give_up(chosen)
        _general(plan, job)


def triangular_matvec(plan: Plan, a: Matrix, x: Vector) -> None:
    """x = A x. A long x is done in strips, each before the elements that it reads are replaced."""
    if x.n == 0:
        return
    general = Variant("gemv_general", {"an output that is not the input": False})
    plan.choose(general, *_fast_variants(a))
    band = max(a.below, a.above)
    strips = spans(x.n, plan.room // (4 * plan.element.number_size))
    if a.lower:
        strips.reverse()
    one, zero = plan.element.number(1), plan.element.number(0)
    for rows in strips:
        if a.lower:
            columns = range(max(rows.start - band, 0), rows.stop)
        else:
            columns = range(rows.start, min(rows.stop + band, x.n))
        job = _Matvec(a.block(rows, rows), x.part(rows), x.part(rows), alpha=one, beta=zero)
        rest = a.without_diagonal().block(rows, columns)
        _fast(plan, job, [_pass_over(plan, rest, x.part(columns))], adds_diagonal=True)
