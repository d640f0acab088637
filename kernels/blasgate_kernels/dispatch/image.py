"""The geometry of a sliding window, and moving between an image and its patches."""

import struct
from typing import NamedTuple

from blasgate_kernels.arguments import MAX_DIMENSION, option
from blasgate_kernels.errors import BlasError
from blasgate_kernels.plan import Plan, ceil_div
from blasgate_kernels.views import Vector


class Axis(NamedTuple):
    size: int
    taps: int
    pad: int
    stride: int
    dilation: int
    out: int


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


def sizes(name: str, values: tuple[int, ...], count: int, least: int) -> tuple[int, ...]:
    valid = isinstance(values, tuple | list) and len(values) == count
    if not valid or not all(
        hasattr(v, "__index__") and least <= v <= MAX_DIMENSION for v in values
    ):
        raise BlasError(f"{name} must be {count} whole numbers of {least} or more, not {values!r}")
    return tuple(map(int, values))


def window(
    *,
    image: tuple[int, int, int],
    kernel: tuple[int, int],
    pad: tuple[int, int] = (0, 0),
    stride: tuple[int, int] = (1, 1),
    dilation: tuple[int, int] = (1, 1),
    mode: str = "correlation",
) -> Window:
    channels, *extent = sizes("image", image, 3, 0)
    axes = []
    for size, taps, padding, step, spread in zip(
        extent,
        sizes("kernel", kernel, 2, 1),
        sizes("pad", pad, 2, 0),
        sizes("stride", stride, 2, 1),
        sizes("dilation", dilation, 2, 1),
        strict=True,
    ):
        padded, reach = size + 2 * padding, spread * (taps - 1) + 1
        if max(padded, reach) > MAX_DIMENSION:
            raise BlasError(f"pad or dilation reaches beyond {MAX_DIMENSION}, the kernels' limit")
        out = max(padded - reach, 0) // step + 1 if size else 0
        axes.append(Axis(size, taps, padding, step, spread, out))
    flip = option("mode", mode, "correlation", "convolution") == "convolution"
    return Window(channels, axes[0], axes[1], flip)


def slide(
    plan: Plan, kernel: str, w: Window, image: Vector, patches: Vector, batch: int = 1
) -> None:
    """Launches im2col or col2im."""
    if image.n == 0:
        return
    p = plan.parameters("Image")
    planes = batch * w.channels
    height, width = (w.h.out, w.w.out) if kernel == "im2col" else (w.h.size, w.w.size)
    plan.launch(
        plan.program("image", p),
        kernel,
        (ceil_div(width, p.LANES * p.WPT), ceil_div(planes * height, p.LINES)),
        (p.LANES, p.LINES),
        (image.slot, patches.slot),
        *(image.offset, patches.offset, planes),
        *(struct.pack("6i", *w.h), struct.pack("6i", *w.w), w.flip),
    )
