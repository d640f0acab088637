"""Routines beyond the BLAS: listed batches, matrix copies and convolution."""

from collections.abc import Sequence
from typing import Any

from blasgate_kernels.arguments import Argument
from blasgate_kernels.dispatch.image import sizes, slide, window
from blasgate_kernels.dispatch.moves import copy_matrix
from blasgate_kernels.dispatch.product import product
from blasgate_kernels.dispatch.vectors import Combination, combine
from blasgate_kernels.errors import BlasError
from blasgate_kernels.plan import WORKSPACE, Plan
from blasgate_kernels.routine import routine
from blasgate_kernels.routines.level3 import factors
from blasgate_kernels.views import Matrix, Vector, dense


def _scalars(plan: Plan, name: str, values: Sequence[complex], batch: int) -> list[complex]:
    if not hasattr(values, "__len__") or len(values) != batch:
        raise BlasError(f"{name} must be a sequence of {batch} numbers, one for each member")
    return [plan.scalar(name, value) for value in values]


def _offsets(view: Vector | Matrix, batch: int) -> Sequence[int]:
    listed = view.offsets or [view.offset + i * view.stride for i in range(view.batch)]
    return listed if view.batch == batch else [listed[0]] * batch


@routine()
def axpybatched(plan: Plan, x: Argument, y: Argument, *, alpha: Sequence[complex]) -> None:
    """axpy on vectors that list their offsets, with an alpha for each"""
    target = y.vector(written=True, batch=None)
    source = x.vector(target.n, may_repeat=True, batch=target.batch)
    alphas = _scalars(plan, "alpha", alpha, target.batch)
    starts = (_offsets(view, target.batch) for view in (source, target))
    plan.list_batch(alphas, [1] * target.batch, *starts)
    combine(plan, Combination.ADD, source, target, 1, 1)


@routine()
def gemmbatched(
    plan: Plan,
    a: Argument,
    b: Argument,
    c: Argument,
    *,
    alpha: Sequence[complex],
    beta: Sequence[complex],
    trans_a: str = "n",
    trans_b: str = "n",
) -> None:
    """gemm on batches that may list their offsets, with an alpha and a beta for each member"""
    target = c.matrix(written=True, batch=None)
    left, right = factors(a, b, target, trans_a, trans_b)
    alphas = _scalars(plan, "alpha", alpha, target.batch)
    betas = _scalars(plan, "beta", beta, target.batch)
    # A column-major C is computed as its transpose, which exchanges the factors.
    views = (right, left, target) if target.across else (left, right, target)
    plan.list_batch(alphas, betas, *(_offsets(view, target.batch) for view in views))
    product(plan, left, right, target)


@routine()
def omatcopy(plan: Plan, a: Argument, b: Argument, *, alpha: complex = 1, trans: str = "n") -> None:
    """B = alpha op(A)"""
    source = a.matrix(trans=trans)
    target = b.matrix(shape=(source.rows, source.columns))
    if source.conjugate and source.across == target.across and plan.element.parts == 2:
        raise b.refusal("must have A's layout for trans='c'")
    copy_matrix(plan, source, target, plan.scalar("alpha", alpha))


@routine()
def im2col(plan: Plan, im: Argument, col: Argument, **geometry: Any) -> None:
    """col (channels, kernel h, kernel w, out h, out w) = the patches of im (channels, h, w)"""
    w = window(**geometry)
    slide(plan, "im2col", w, im.contiguous(w.pixels), col.contiguous(w.patch_size * w.patches))


@routine()
def col2im(plan: Plan, col: Argument, im: Argument, **geometry: Any) -> None:
    """im += each element of col, at the pixel that im2col takes it from"""
    w = window(**geometry)
    slide(plan, "col2im", w, im.contiguous(w.pixels), col.contiguous(w.patch_size * w.patches))


@routine("hsd")
def convgemm(
    plan: Plan,
    im: Argument,
    weights: Argument,
    result: Argument,
    *,
    kernels: int,
    batch: int = 1,
    **geometry: Any,
) -> None:
    """result (batch, kernels, out h, out w) = im (batch, channels, h, w) under the weights"""
    w = window(**geometry)
    kernels, batch = sizes("kernels and batch", (kernels, batch), 2, 0)
    images, filters = im.contiguous(batch * w.pixels), weights.contiguous(kernels * w.patch_size)
    target = result.contiguous(batch * kernels * w.patches)
    if target.n == 0:
        return
    count = batch * w.patch_size * w.patches
    patches = Vector(plan.reserve(count, plan.element.size), 1, 0, count, WORKSPACE)
    slide(plan, "im2col", w, images, patches, batch)
    product(
        plan,
        dense(filters.slot, filters.offset, kernels, w.patch_size),
        dense(WORKSPACE, patches.offset, w.patch_size, w.patches, batch),
        dense(target.slot, target.offset, kernels, w.patches, batch),
    )


class Extensions:
    axpybatched, gemmbatched, omatcopy = axpybatched, gemmbatched, omatcopy
    im2col, col2im, convgemm = im2col, col2im, convgemm
