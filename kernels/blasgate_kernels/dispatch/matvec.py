"""y = alpha A x + beta y, for every storage and structure of A."""

from typing import NamedTuple

from blasgate_kernels.dispatch.vectors import Combination, combine
from blasgate_kernels.families.common import both_forms
from blasgate_kernels.families.matvec import SHORT_LINE
from blasgate_kernels.plan import (
    NOTHING,
    RESERVATION_STEP,
    WORKSPACE,
    Plan,
    Value,
    Variant,
    ceil_div,
    round_up,
    spans,
    splits,
)
from blasgate_kernels.programs import Program
from blasgate_kernels.scalars import ONE, ZERO, Scalar
from blasgate_kernels.views import Matrix, Vector

MATVEC_FAMILIES = ("Vector", "Gemv", "GemvRoutine", "GemvDot", "GemvAxpy")
MIRRORED_FAMILIES = ("Vector", "Gemv", "GemvRoutine", "GemvMirrored")


class _Matvec(NamedTuple):
    a: Matrix
    x: Vector
    y: Vector
    alpha: Scalar
    beta: Scalar

    @property
    def slots(self) -> list[int]:
        return [self.a.slot, self.x.slot, self.y.slot]

    @property
    def values(self) -> list[Value]:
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


def _partial_count(job: _Matvec, reading: _Pass, *, adds_diagonal: bool) -> int:
    """How many sums the pass leaves for gemv_finish, or 0 if it can write y itself."""
    return reading.parts * job.y.n if adds_diagonal or reading.parts > 1 else 0


def _fits(plan: Plan, job: _Matvec, reading: _Pass) -> bool:
    """Whether there is room for the partial sums and the copy of x."""
    partials = _partial_count(job, reading, adds_diagonal=False) * plan.element.number_size
    copied = reading.x.n if reading.gathers else 0
    return round_up(partials, RESERVATION_STEP) + copied * plan.element.size <= plan.room


def _gathered(plan: Plan, x: Vector) -> Vector:
    copy = Vector(slot=WORKSPACE, offset=plan.reserve(x.n, plan.element.size), n=x.n)
    combine(plan, Combination.COPY, x, copy)
    return copy


def _finish(plan: Plan, job: _Matvec, parts: int, *, adds_diagonal: bool, strip: int = 0) -> None:
    p = plan.parameters("Gemv")
    plan.launch(
        plan.program(["gemv_general"], "Gemv"),
        "gemv_finish",
        groups=(ceil_div(job.y.n, p.LINES if p.LANES == 1 else p.LANES),),
        group_size=(p.LANES * p.LINES,),
        slots=[*job.slots, WORKSPACE],
        values=[*job.values, job.y.n, parts, adds_diagonal, strip],
    )


def _fast(plan: Plan, job: _Matvec, reading: _Pass, *, adds_diagonal: bool) -> None:
    """Launches the pass, and gemv_finish if its sums or the diagonal must be added up."""
    partials = _partial_count(job, reading, adds_diagonal=adds_diagonal)
    with plan.step():
        plan.reserve(partials, plan.element.number_size)
        x = _gathered(plan, reading.x) if reading.gathers else reading.x
        share = job._replace(a=reading.a, x=x)
        plan.launch(
            reading.program,
            reading.kernel,
            groups=(reading.groups, reading.parts),
            group_size=reading.group_size,
            slots=[*share.slots, WORKSPACE if partials else NOTHING],
            values=[*share.values, bool(partials)],
        )
    if partials:
        _finish(plan, job, reading.parts, adds_diagonal=adds_diagonal)


def _try_mirrored(plan: Plan, job: _Matvec) -> bool:
    """Plans one reading of the triangle that is held. Returns False if its sums find no room."""
    p, n = plan.parameters("GemvMirrored"), job.y.n
    strip, band = p.LANES * p.WPT * p.VW, min(job.a.below + job.a.above, n)
    strips = ceil_div(n, strip)
    parts = splits(p, groups=strips, depth=min(band + strip, n))
    partials = (parts + min(ceil_div(band, strip) + 1, strips)) * n
    if partials * plan.element.number_size > plan.room:
        return False
    with plan.step():
        plan.reserve(partials, plan.element.number_size)
    plan.launch(
        plan.program(["gemv_mirrored"], "GemvMirrored", width=p.VW),
        "gemv_mirrored",
        groups=(strips, parts),
        group_size=(p.LANES, p.LINES),
        slots=[job.a.slot, job.x.slot, WORKSPACE],
        values=[job.a.without_diagonal()._replace(mirror=job.a.mirror).struct, job.x.struct],
    )
    _finish(plan, job, parts, adds_diagonal=True, strip=strip)
    return True


def _try_fast(plan: Plan, job: _Matvec) -> bool:
    if job.a.mirror:
        return _try_mirrored(plan, job)
    reading = _pass_over(plan, job.a, job.x)
    if not _fits(plan, job, reading):
        return False
    _fast(plan, job, reading, adds_diagonal=False)
    return True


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


def _fast_variant(a: Matrix) -> Variant:
    if a.mirror:
        return Variant("gemv_mirrored")
    kernel = "gemv_axpy" if a.across else "gemv_dot"
    return Variant(kernel, forms=both_forms(kernel))


def matvec(plan: Plan, a: Matrix, x: Vector, y: Vector, *, alpha: Scalar, beta: Scalar) -> None:
    """y = alpha A x + beta y."""
    if x.n == 0 or y.n == 0:
        return
    if alpha.is_zero:
        combine(plan, Combination.ADD, y, y, alpha=ZERO, beta=beta)
        return
    job = _Matvec(a, x, y, alpha, beta)
    threshold = plan.parameters("GemvRoutine").MIN_FAST_SIZE
    if a.mirror:
        threshold *= (
            3  # its fast path takes two launches, of which the first is long, so it starts later
        )
    general = Variant("gemv_general", preferred=x.n * y.n < threshold**2)
    chosen = plan.choose(general, _fast_variant(a))
    if chosen == general.name:
        _general(plan, job)
        return
    if not _try_fast(plan, job):
        plan.give_up(chosen)
        _general(plan, job)


def triangular_matvec(plan: Plan, a: Matrix, x: Vector) -> None:
    """x = A x. A long x is done in strips, each before the elements that it reads are replaced."""
    if x.n == 0:
        return
    general = Variant("gemv_general", {"an output that is not the input": False})
    plan.choose(general, _fast_variant(a))
    band = max(a.below, a.above)
    strips = spans(x.n, plan.room // (4 * plan.element.number_size))
    if a.lower:
        strips.reverse()
    for rows in strips:
        if a.lower:
            columns = range(max(rows.start - band, 0), rows.stop)
        else:
            columns = range(rows.start, min(rows.stop + band, x.n))
        job = _Matvec(a.block(rows, rows), x.part(rows), x.part(rows), alpha=ONE, beta=ZERO)
        rest = a.without_diagonal().block(rows, columns)
        _fast(plan, job, _pass_over(plan, rest, x.part(columns)), adds_diagonal=True)
