"""Vector routines that give one number: sums, norms and searches."""

from blasgate_kernels.arguments import Argument
from blasgate_kernels.dispatch.vectors import REDUCTION_FAMILIES, Reduction, reduce
from blasgate_kernels.plan import Plan
from blasgate_kernels.routine import routine
from blasgate_kernels.routines.level1 import lone_vector
from blasgate_kernels.scalars import ZERO, Scalar
from blasgate_kernels.views import Vector


def _dot(
    plan: Plan,
    x: Argument,
    y: Argument,
    result: Vector,
    *,
    conjugate: bool = False,
    narrow: bool = False,
    bias: Scalar = ZERO,
) -> None:
    left = x.vector(may_repeat=True)
    right = y.vector(left.n, may_repeat=True)
    reduce(plan, Reduction.DOT, left, result, y=right, negate=conjugate, narrow=narrow, bias=bias)


def _search(plan: Plan, x: Argument, result: Argument, *, absolute: bool, smallest: bool) -> None:
    source, index = lone_vector(x), result.result("uint32")
    reduce(plan, Reduction.SEARCH, source, index, absolute=absolute, negate=smallest)


class Reductions:
    @routine(families=REDUCTION_FAMILIES, precisions="hsd")
    @staticmethod
    def dot(plan: Plan, x: Argument, y: Argument, result: Argument) -> None:
        """result = x . y"""
        _dot(plan, x, y, result.result())

    @routine(families=REDUCTION_FAMILIES, precisions="cz")
    @staticmethod
    def dotu(plan: Plan, x: Argument, y: Argument, result: Argument) -> None:
        """result = x . y"""
        _dot(plan, x, y, result.result())

    @routine(families=REDUCTION_FAMILIES, precisions="cz")
    @staticmethod
    def dotc(plan: Plan, x: Argument, y: Argument, result: Argument) -> None:
        """result = conj(x) . y"""
        _dot(plan, x, y, result.result(), conjugate=True)

    @routine(families=REDUCTION_FAMILIES, precisions="s")
    @staticmethod
    def dsdot(plan: Plan, x: Argument, y: Argument, result: Argument) -> None:
        """result = x . y, summed in double; result is float64"""
        plan.element = plan.element._replace(real_size=8)
        _dot(plan, x, y, result.result("float64"))

    @routine(families=REDUCTION_FAMILIES, precisions="s")
    @staticmethod
    def sdsdot(
        plan: Plan, x: Argument, y: Argument, result: Argument, *, bias: Scalar = ZERO
    ) -> None:
        """result = bias + x . y, summed in double"""
        plan.element = plan.element._replace(real_size=8)
        _dot(plan, x, y, result.result(), narrow=True, bias=bias)

    @routine(families=REDUCTION_FAMILIES)
    @staticmethod
    def nrm2(plan: Plan, x: Argument, result: Argument) -> None:
        """result = the Euclidean norm of x; result is real"""
        source = x.vector(may_repeat=True)
        reduce(plan, Reduction.NORM, source, result.result(plan.element.real_dtype))

    @routine(families=REDUCTION_FAMILIES)
    @staticmethod
    def asum(plan: Plan, x: Argument, result: Argument) -> None:
        """result = the sum of |re x| + |im x|; result is real"""
        source = lone_vector(x)
        reduce(plan, Reduction.SUM, source, result.result(plan.element.real_dtype), absolute=True)

    @routine(families=REDUCTION_FAMILIES)
    @staticmethod
    def sum(plan: Plan, x: Argument, result: Argument) -> None:
        """result = the sum of x"""
        reduce(plan, Reduction.SUM, lone_vector(x), result.result())

    @routine(families=REDUCTION_FAMILIES)
    @staticmethod
    def amax(plan: Plan, x: Argument, result: Argument) -> None:
        """result = the index, from 0, of the first largest |re x| + |im x|; result is uint32"""
        _search(plan, x, result, absolute=True, smallest=False)

    @routine(families=REDUCTION_FAMILIES)
    @staticmethod
    def amin(plan: Plan, x: Argument, result: Argument) -> None:
        """As amax, for the smallest"""
        _search(plan, x, result, absolute=True, smallest=True)

    @routine(families=REDUCTION_FAMILIES)
    @staticmethod
    def max(plan: Plan, x: Argument, result: Argument) -> None:
        """As amax, for the largest re x"""
        _search(plan, x, result, absolute=False, smallest=False)

    @routine(families=REDUCTION_FAMILIES)
    @staticmethod
    def min(plan: Plan, x: Argument, result: Argument) -> None:
        """As amax, for the smallest re x"""
        _search(plan, x, result, absolute=False, smallest=True)
