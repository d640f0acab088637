"""The geometry of a sliding window, moving between an image and its patches, and convolution."""

import itertools
import struct
from numbers import Integral
from typing import NamedTuple, Self

from blasgate_kernels.arguments import MAX_DIMENSION, option
from blasgate_kernels.dispatch.product import BATCH_FAMILIES, product
from blasgate_kernels.errors import BlasError
from blasgate_kernels.plan import WORKSPACE, Plan, ceil_div, spans
from blasgate_kernels.views import Matrix, Vector, dense

IMAGE_FAMILIES = ("Image",)
CONVOLUTION_FAMILIES = ("Image", *BATCH_FAMILIES)


class Axis(NamedTuple):
    """A window's movement in one direction. It mirrors the struct of image.cl."""

    size: int
    taps: int
    pad: int
    stride: int
    dilation: int
    out: int

    @property
    def struct(self) -> bytes:
        return struct.pack("6i", *self)

    def part(self, outputs: range) -> Self:
        """The axis that gives only these outputs."""
        return self._replace(pad=self.pad - outputs.start * self.stride, out=len(outputs))


class Window(NamedTuple):
    channels: int
    h: Axis
    w: Axis
    flip: bool

    @property
    def pixels(self) -> int:
        return self.channels * self.h.size * self.w.size

    @property
    def patch_size(self) -> int:
        return self.channels * self.h.taps * self.w.taps

    @property
    def patches(self) -> int:
        return self.h.out * self.w.out


def sizes(name: str, values: tuple[int, ...], *, count: int, least: int) -> tuple[int, ...]:
    """The values, if they are `count` whole numbers from `least` up to the kernels' limit."""

    def is_size(value: int) -> bool:
        return isinstance(value, Integral) and least <= value <= MAX_DIMENSION

    has_count = isinstance(values, tuple | list) and len(values) == count
    if not has_count or not all(map(is_size, values)):
        raise BlasError(f"{name} must be {count} whole numbers of {least} or more, not {values!r}")
    return tuple(map(int, values))


def _axis(size: int, taps: int, pad: int, stride: int, dilation: int) -> Axis:
    padded = size + 2 * pad
    reach = dilation * (taps - 1) + 1
    if max(padded, reach) > MAX_DIMENSION:
        raise BlasError(f"pad or dilation reaches beyond {MAX_DIMENSION}, the kernels' limit")
    out = max(padded - reach, 0) // stride + 1 if size else 0
    return Axis(size, taps, pad, stride, dilation, out)


def make_window(
    image: tuple[int, int, int],
    kernel: tuple[int, int],
    pad: tuple[int, int],
    stride: tuple[int, int],
    dilation: tuple[int, int],
    mode: str,
) -> Window:
    """Checks a caller's keywords, and works out the size of the output."""
    channels, height, width = sizes("image", image, count=3, least=0)
    taps_h, taps_w = sizes("kernel", kernel, count=2, least=1)
    pad_h, pad_w = sizes("pad", pad, count=2, least=0)
    stride_h, stride_w = sizes("stride", stride, count=2, least=1)
    dilation_h, dilation_w = sizes("dilation", dilation, count=2, least=1)
    return Window(
        channels=channels,
        h=_axis(height, taps_h, pad_h, stride_h, dilation_h),
        w=_axis(width, taps_w, pad_w, stride_w, dilation_w),
        flip=option("mode", mode, "correlation", "convolution") == "convolution",
    )


def slide(
    plan: Plan, kernel: str, window: Window, *, image: Vector, patches: Vector, batch: int = 1
) -> None:
    """Launches im2col or col2im."""
    if image.n == 0:
        return
    p = plan.parameters("Image")
    planes = batch * window.channels
    h, w = window.h, window.w
    height, width = (h.out, w.out) if kernel == "im2col" else (h.size, w.size)
    plan.launch(
        plan.program(["image"], "Image"),
        kernel,
        groups=(ceil_div(width, p.LANES * p.WPT), ceil_div(planes * height, p.LINES)),
        group_size=(p.LANES, p.LINES),
        slots=[image.slot, patches.slot],
        values=[image.offset, patches.offset, planes, h.struct, w.struct, window.flip],
    )


def convolve(plan: Plan, window: Window, images: Vector, weights: Matrix, result: Matrix) -> None:
    """Multiplies the weights by the images' patches, taking as many as fill half the workspace.

    Those are whole images if one fits, or else whole rows of the output, or else a part of a row.
    """
    if result.rows == 0 or result.columns == 0:
        return
    at_once = max(plan.room // 2 // (max(window.patch_size, 1) * plan.element.size), 1)
    for members, rows, columns in itertools.product(
        spans(result.batch, max(at_once // window.patches, 1)),
        spans(window.h.out, max(at_once // window.w.out, 1)),
        spans(window.w.out, at_once),
    ):
        part = window._replace(h=window.h.part(rows), w=window.w.part(columns))
        image = images.part(range(members.start * window.pixels, members.stop * window.pixels))
        first = rows.start * window.w.out + columns.start
        target = result.members(members).block(
            range(result.rows), range(first, first + part.patches)
        )
        with plan.step():
            count = len(members) * part.patch_size * part.patches
            offset = plan.reserve(count, plan.element.size)
            patches = Vector(slot=WORKSPACE, offset=offset, n=count)
            slide(plan, "im2col", part, image=image, patches=patches, batch=len(members))
            factor = dense(WORKSPACE, offset, part.patch_size, part.patches, batch=len(members))
            product(plan, weights, factor, target)
