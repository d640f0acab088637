"""Routines beyond the BLAS: listed batches, matrix copies and convolution."""

from collections.abc import Sequence

from blasgate_kernels.annotations import Mode, Scalars, Trans
from blasgate_kernels.arguments import Access, Argument
from blasgate_kernels.dispatch.image import (
    CONVOLUTION_FAMILIES,
    IMAGE_FAMILIES,
    convolve,
    make_window,
    sizes,
    slide,
)
from blasgate_kernels.dispatch.moves import COPY_FAMILIES, copy_matrix
from blasgate_kernels.dispatch.product import BATCH_FAMILIES, product
from blasgate_kernels.dispatch.vectors import ELEMENTWISE_FAMILIES, Combination, combine
from blasgate_kernels.plan import Plan
from blasgate_kernels.routine import routine
from blasgate_kernels.routines.level3 import factors, product_target
from blasgate_kernels.scalars import ONE, Scalar, listed
from blasgate_kernels.views import Matrix, dense, member_offsets


def _offsets(view: Matrix, batch: int) -> Sequence[int]:
    """The offset of each member. A single matrix serves the whole batch."""
    offsets = member_offsets(view)
    return offsets if view.batch == batch else [offsets[0]] * batch


class Extensions:
    @routine(families=ELEMENTWISE_FAMILIES, elementwise=True)
    @staticmethod
    def axpybatched(plan: Plan, x: Argument, y: Argument, *, alpha: Scalars = 1) -> None:
        """axpy on vectors that list their offsets, with an alpha for each"""
        target = y.vector(access=Access.UPDATE, batch=None, listed=True)
        source = x.vector(target.n, may_repeat=True, batch=target.batch, listed=True)
        plan.list_batch(
            alphas=listed("alpha", alpha, plan.element, target.batch),
            betas=listed("beta", 1, plan.element, target.batch),
            offsets=[member_offsets(source), member_offsets(target)],
        )
        combine(plan, Combination.ADD, source, target, alpha=ONE, beta=ONE)

    @routine(families=BATCH_FAMILIES)
    @staticmethod
    def gemmbatched(
        plan: Plan,
        a: Argument,
        b: Argument,
        c: Argument,
        *,
        alpha: Scalars = 1,
        beta: Scalars = 0,
        trans_a: Trans = "n",
        trans_b: Trans = "n",
    ) -> None:
        """gemm on batches that may list their offsets, with an alpha and a beta for each member"""
        alphas = listed("alpha", alpha, plan.element, c.geometry.batch)
        betas = listed("beta", beta, plan.element, c.geometry.batch)
        access = Access.UPDATE if betas.any() else Access.WRITE
        target = product_target(plan, c).matrix(access=access, batch=None, listed=True)
        left, right = factors(a, b, target, trans_a=trans_a, trans_b=trans_b, listed=True)
        # A column-major C is computed as its transpose, which exchanges the factors.
        views = [right, left, target] if target.across else [left, right, target]
        plan.list_batch(alphas, betas, offsets=[_offsets(view, target.batch) for view in views])
        # The kernels add the table's offsets to the views'.
        product(plan, left._replace(offset=0), right._replace(offset=0), target._replace(offset=0))

    @routine(families=COPY_FAMILIES, elementwise=True)
    @staticmethod
    def omatcopy(
        plan: Plan, a: Argument, b: Argument, *, alpha: Scalar = ONE, trans: Trans = "n"
    ) -> None:
        """B = alpha op(A)"""
        source = a.matrix(trans=trans)
        target = b.matrix(access=Access.WRITE, shape=(source.rows, source.columns))
        if source.conjugate and source.across == target.across and plan.element.parts == 2:
            raise b.refusal("must have A's layout for trans='c'")
        copy_matrix(plan, source, target, alpha=alpha)

    @routine(families=IMAGE_FAMILIES)
    @staticmethod
    def im2col(
        plan: Plan,
        im: Argument,
        col: Argument,
        *,
        image: tuple[int, int, int],
        kernel: tuple[int, int],
        pad: tuple[int, int] = (0, 0),
        stride: tuple[int, int] = (1, 1),
        dilation: tuple[int, int] = (1, 1),
        mode: Mode = "correlation",
    ) -> None:
        """col (channels, kernel h, kernel w, out h, out w) = the patches of im (channels, h, w)"""
        window = make_window(image, kernel, pad, stride, dilation, mode)
        pixels = im.contiguous(window.pixels)
        patches = col.contiguous(window.patch_size * window.patches, access=Access.WRITE)
        slide(plan, "im2col", window, image=pixels, patches=patches)

    @routine(families=IMAGE_FAMILIES)
    @staticmethod
    def col2im(
        plan: Plan,
        col: Argument,
        im: Argument,
        *,
        image: tuple[int, int, int],
        kernel: tuple[int, int],
        pad: tuple[int, int] = (0, 0),
        stride: tuple[int, int] = (1, 1),
        dilation: tuple[int, int] = (1, 1),
        mode: Mode = "correlation",
    ) -> None:
        """im += each element of col, at the pixel that im2col takes it from"""
        window = make_window(image, kernel, pad, stride, dilation, mode)
        pixels = im.contiguous(window.pixels, access=Access.UPDATE)
        patches = col.contiguous(window.patch_size * window.patches)
        slide(plan, "col2im", window, image=pixels, patches=patches)

    @routine(families=CONVOLUTION_FAMILIES, precisions="hsd")
    @staticmethod
    def convgemm(
        plan: Plan,
        im: Argument,
        weights: Argument,
        result: Argument,
        *,
        kernels: int,
        batch: int = 1,
        image: tuple[int, int, int],
        kernel: tuple[int, int],
        pad: tuple[int, int] = (0, 0),
        stride: tuple[int, int] = (1, 1),
        dilation: tuple[int, int] = (1, 1),
        mode: Mode = "correlation",
    ) -> None:
        """result (batch, kernels, out h, out w) = im (batch, channels, h, w) under the weights"""
        window = make_window(image, kernel, pad, stride, dilation, mode)
        kernels, batch = sizes("kernels and batch", (kernels, batch), count=2, least=0)
        images = im.contiguous(batch * window.pixels)
        filters = weights.contiguous(kernels * window.patch_size)
        target = result.contiguous(batch * kernels * window.patches, access=Access.WRITE)
        convolve(
            plan,
            window,
            images,
            weights=dense(filters.slot, filters.offset, kernels, window.patch_size),
            result=dense(target.slot, target.offset, kernels, window.patches, batch=batch),
        )
