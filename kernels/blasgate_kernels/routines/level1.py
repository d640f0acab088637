"""Vector routines that work element by element, and the rotations."""

from blasgate_kernels.arguments import Access, Argument, output_access
from blasgate_kernels.dispatch.vectors import (
    ELEMENTWISE_FAMILIES,
    Combination,
    Rotation,
    combine,
    rotate,
)
from blasgate_kernels.plan import Plan
from blasgate_kernels.routine import routine
from blasgate_kernels.scalars import ONE, ZERO, Scalar
from blasgate_kernels.views import Vector


def lone_vector(x: Argument, *, access: Access = Access.READ) -> Vector:
    """The view for a routine of one vector, other than nrm2.

    Netlib takes x as empty unless its `inc` is positive. An array has all of its elements.
    """
    view = x.vector(access=access, may_repeat=access is Access.READ)
    return view if view.inc > 0 or x.geometry.is_array else view._replace(n=0)


def _updated_pair(x: Argument, y: Argument) -> tuple[Vector, Vector]:
    first = x.vector(access=Access.UPDATE)
    return first, y.vector(first.n, access=Access.UPDATE)


def _set_up_rotation(plan: Plan, kernel: str, views: list[Vector]) -> None:
    plan.launch(
        plan.program(["givens"]),
        kernel,
        groups=(1,),
        group_size=(1,),
        slots=[view.slot for view in views],
        values=[view.offset for view in views],
    )


class Level1:
    @routine(families=ELEMENTWISE_FAMILIES, elementwise=True)
    @staticmethod
    def swap(plan: Plan, x: Argument, y: Argument) -> None:
        """x, y = y, x"""
        first, second = _updated_pair(x, y)
        rotate(plan, Rotation.SWAP, first, second)

    @routine(families=ELEMENTWISE_FAMILIES)
    @staticmethod
    def scal(plan: Plan, x: Argument, *, alpha: Scalar) -> None:
        """x = alpha x"""
        view = lone_vector(x, access=Access.UPDATE)
        combine(plan, Combination.SCALE, view, view, alpha=alpha)

    @routine(families=ELEMENTWISE_FAMILIES, precisions="cz", reals=("alpha",))
    @staticmethod
    def rscal(plan: Plan, x: Argument, *, alpha: Scalar) -> None:
        """x = alpha x for a real alpha (csscal, zdscal)"""
        view = lone_vector(x, access=Access.UPDATE)
        combine(plan, Combination.STRETCH, view, view, alpha=alpha)

    @routine(families=ELEMENTWISE_FAMILIES, elementwise=True)
    @staticmethod
    def copy(plan: Plan, x: Argument, y: Argument) -> None:
        """y = x; with an increment of 0, y gets the last element of x"""
        source = x.vector(may_repeat=True)
        target = y.vector(source.n, access=Access.WRITE, may_repeat=True)
        if target.inc == 0 and target.n > 0:
            last = range(target.n - 1, target.n)
            source, target = source.part(last), target.part(last)
        combine(plan, Combination.COPY, source, target)

    @routine(families=ELEMENTWISE_FAMILIES, elementwise=True)
    @staticmethod
    def axpy(plan: Plan, x: Argument, y: Argument, *, alpha: Scalar = ONE) -> None:
        """y += alpha x"""
        source = x.vector(may_repeat=True)
        target = y.vector(source.n, access=Access.UPDATE)
        combine(plan, Combination.ADD, source, target, alpha=alpha, beta=ONE)

    @routine(families=ELEMENTWISE_FAMILIES, elementwise=True)
    @staticmethod
    def had(
        plan: Plan,
        x: Argument,
        y: Argument,
        z: Argument,
        *,
        alpha: Scalar = ONE,
        beta: Scalar = ZERO,
    ) -> None:
        """z = alpha x y + beta z, element by element"""
        left = x.vector(may_repeat=True)
        right = y.vector(left.n, may_repeat=True)
        target = z.vector(left.n, access=output_access(beta))
        combine(plan, Combination.PRODUCT, left, target, y=right, alpha=alpha, beta=beta)

    @routine(families=ELEMENTWISE_FAMILIES, reals=("c", "s"))
    @staticmethod
    def rot(plan: Plan, x: Argument, y: Argument, *, c: Scalar, s: Scalar) -> None:
        """x, y = c x + s y, c y - s x for real c and s (also csrot, zdrot)"""
        first, second = _updated_pair(x, y)
        rotate(plan, Rotation.GIVENS, first, second, cosine=c, sine=s)

    @routine(families=ELEMENTWISE_FAMILIES, precisions="sd")
    @staticmethod
    def rotm(plan: Plan, x: Argument, y: Argument, param: Argument) -> None:
        """x, y = H (x, y), with H in the five elements of param"""
        first, second = _updated_pair(x, y)
        rotate(plan, Rotation.MODIFIED, first, second, param=param.contiguous(5))

    @routine(families=(), precisions="sdcz")
    @staticmethod
    def rotg(plan: Plan, a: Argument, b: Argument, c: Argument, s: Argument) -> None:
        """The rotation c, s that zeroes b; c is real"""
        is_complex = plan.element.parts == 2
        views = [
            a.vector(1, access=Access.UPDATE),
            b.vector(1, access=Access.READ if is_complex else Access.UPDATE),
            c.result(plan.element.real_dtype),
            s.result(),
        ]
        _set_up_rotation(plan, "givens", views)

    @routine(families=(), precisions="sd")
    @staticmethod
    def rotmg(
        plan: Plan, d1: Argument, d2: Argument, x1: Argument, y1: Argument, param: Argument
    ) -> None:
        """The modified rotation that zeroes y1, for rotm"""
        views = [
            d1.vector(1, access=Access.UPDATE),
            d2.vector(1, access=Access.UPDATE),
            x1.vector(1, access=Access.UPDATE),
            y1.vector(1),
            param.contiguous(5, access=Access.WRITE),
        ]
        _set_up_rotation(plan, "modified_givens", views)
