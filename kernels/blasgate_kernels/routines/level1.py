"""Vector routines."""

from blasgate_kernels.arguments import Argument
from blasgate_kernels.dispatch.vectors import (
    Combination,
    Reduction,
    Rotation,
    combine,
    reduce,
    rotate,
)
from blasgate_kernels.plan import Plan
from blasgate_kernels.routine import routine
from blasgate_kernels.views import Vector


def _forward_only(x: Vector) -> Vector:
    """Netlib's one-vector routines, other than nrm2, take x as empty unless inc is positive."""
    return x if x.inc > 0 else x._replace(n=0)


def _pair(x: Argument, y: Argument) -> tuple[Vector, Vector]:
    first = x.vector()
    return first, y.vector(first.n)


def _dot(
    plan: Plan,
    x: Argument,
    y: Argument,
    result: Vector,
    *,
    conjugate: bool = False,
    narrow: bool = False,
    bias: complex = 0,
) -> None:
    left = x.vector(may_repeat=True)
    right = y.vector(left.n, may_repeat=True)
    reduce(plan, Reduction.DOT, left, result, right, negate=conjugate, narrow=narrow, bias=bias)


def _search(plan: Plan, x: Argument, result: Argument, *, absolute: bool, negate: bool) -> None:
    source, index = _forward_only(x.vector(may_repeat=True)), result.result("uint32")
    reduce(plan, Reduction.SEARCH, source, index, absolute=absolute, negate=negate)


@routine()
def swap(plan: Plan, x: Argument, y: Argument) -> None:
    """x, y = y, x"""
    rotate(plan, Rotation.SWAP, *_pair(x, y))


@routine()
def scal(plan: Plan, x: Argument, *, alpha: complex) -> None:
    """x = alpha x"""
    view = _forward_only(x.vector())
    combine(plan, Combination.SCALE, view, view, plan.scalar("alpha", alpha))


@routine("cz")
def rscal(plan: Plan, x: Argument, *, alpha: float) -> None:
    """x = alpha x for a real alpha (csscal, zdscal)"""
    view = _forward_only(x.vector())
    combine(plan, Combination.STRETCH, view, view, plan.scalar("alpha", alpha, real=True))


@routine()
def copy(plan: Plan, x: Argument, y: Argument) -> None:
    """y = x"""
    source = x.vector(may_repeat=True)
    combine(plan, Combination.COPY, source, y.vector(source.n))


@routine()
def axpy(plan: Plan, x: Argument, y: Argument, *, alpha: complex = 1) -> None:
    """y += alpha x"""
    source = x.vector(may_repeat=True)
    combine(plan, Combination.ADD, source, y.vector(source.n), plan.scalar("alpha", alpha), 1)


@routine()
def had(
    plan: Plan, x: Argument, y: Argument, z: Argument, *, alpha: complex = 1, beta: complex = 0
) -> None:
    """z = alpha x y + beta z, element by element"""
    left = x.vector(may_repeat=True)
    right, target = y.vector(left.n, may_repeat=True), z.vector(left.n)
    scalars = plan.scalar("alpha", alpha), plan.scalar("beta", beta)
    combine(plan, Combination.PRODUCT, left, target, *scalars, right)


@routine("hsd")
def dot(plan: Plan, x: Argument, y: Argument, result: Argument) -> None:
    """result = x . y"""
    _dot(plan, x, y, result.result())


@routine("cz")
def dotu(plan: Plan, x: Argument, y: Argument, result: Argument) -> None:
    """result = x . y"""
    _dot(plan, x, y, result.result())


@routine("cz")
def dotc(plan: Plan, x: Argument, y: Argument, result: Argument) -> None:
    """result = conj(x) . y"""
    _dot(plan, x, y, result.result(), conjugate=True)


@routine("s")
def dsdot(plan: Plan, x: Argument, y: Argument, result: Argument) -> None:
    """result = x . y, summed in double; result is float64"""
    plan.element = plan.element._replace(real_size=8)
    _dot(plan, x, y, result.result("float64"))


@routine("s")
def sdsdot(plan: Plan, x: Argument, y: Argument, result: Argument, *, bias: float = 0) -> None:
    """result = bias + x . y, summed in double"""
    single = plan.scalar("bias", bias)
    plan.element = plan.element._replace(real_size=8)
    _dot(plan, x, y, result.result(), narrow=True, bias=single)


@routine()
def nrm2(plan: Plan, x: Argument, result: Argument) -> None:
    """result = the Euclidean norm of x; result is real"""
    reduce(plan, Reduction.NORM, x.vector(may_repeat=True), result.result(plan.element.real_dtype))


@routine()
def asum(plan: Plan, x: Argument, result: Argument) -> None:
    """result = the sum of |re x| + |im x|; result is real"""
    source = _forward_only(x.vector(may_repeat=True))
    reduce(plan, Reduction.SUM, source, result.result(plan.element.real_dtype), absolute=True)


@routine()
def sum(plan: Plan, x: Argument, result: Argument) -> None:
    """result = the sum of x"""
    reduce(plan, Reduction.SUM, _forward_only(x.vector(may_repeat=True)), result.result())


@routine()
def amax(plan: Plan, x: Argument, result: Argument) -> None:
    """result = the index, from 0, of the first largest |re x| + |im x|; result is uint32"""
    _search(plan, x, result, absolute=True, negate=False)


@routine()
def amin(plan: Plan, x: Argument, result: Argument) -> None:
    """As amax, for the smallest"""
    _search(plan, x, result, absolute=True, negate=True)


@routine()
def max(plan: Plan, x: Argument, result: Argument) -> None:
    """As amax, for the largest re x"""
    _search(plan, x, result, absolute=False, negate=False)


@routine()
def min(plan: Plan, x: Argument, result: Argument) -> None:
    """As amax, for the smallest re x"""
    _search(plan, x, result, absolute=False, negate=True)


@routine()
def rot(plan: Plan, x: Argument, y: Argument, *, c: float, s: float) -> None:
    """x, y = c x + s y, c y - s x for real c and s (also csrot, zdrot)"""
    angle = plan.scalar("c", c, real=True), plan.scalar("s", s, real=True)
    rotate(plan, Rotation.GIVENS, *_pair(x, y), *angle)


@routine("sd")
def rotm(plan: Plan, x: Argument, y: Argument, param: Argument) -> None:
    """x, y = H (x, y), with H in the five elements of param"""
    rotate(plan, Rotation.MODIFIED, *_pair(x, y), param=param.contiguous(5))


def _set_up(plan: Plan, kernel: str, *views: Vector) -> None:
    slots, offsets = tuple(view.slot for view in views), (view.offset for view in views)
    plan.launch(plan.program("givens"), kernel, (1,), (1,), slots, *offsets)


@routine("sdcz")
def rotg(plan: Plan, a: Argument, b: Argument, c: Argument, s: Argument) -> None:
    """The rotation c, s that zeroes b; c is real"""
    _set_up(plan, "givens", a.result(), b.result(), c.result(plan.element.real_dtype), s.result())


@routine("sd")
def rotmg(
    plan: Plan, d1: Argument, d2: Argument, x1: Argument, y1: Argument, param: Argument
) -> None:
    """The modified rotation that zeroes y1, for rotm"""
    scalars = (scalar.result() for scalar in (d1, d2, x1, y1))
    _set_up(plan, "modified_givens", *scalars, param.contiguous(5))


class Level1:
    swap, scal, rscal, copy, axpy, had = swap, scal, rscal, copy, axpy, had
    dot, dotu, dotc, dsdot, sdsdot = dot, dotu, dotc, dsdot, sdsdot
    nrm2, asum, sum, amax, amin, max, min = nrm2, asum, sum, amax, amin, max, min
    rot, rotm, rotg, rotmg = rot, rotm, rotg, rotmg
