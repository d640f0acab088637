"""Sliding windows over images. All operands are flat, in C order."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from blasgate_golden.algebra import product
from blasgate_golden.precisions import Array
from blasgate_golden.routine import WINDOW, Args, OperandSpec, Routine

_GEOMETRY = f"mode channels height width {' '.join(WINDOW)}"


def _positions(size: int, taps: int, pad: int, stride: int, dilation: int) -> int:
    """A window that is larger than the padded image still has one position."""
    return max(size + 2 * pad - dilation * (taps - 1) - 1, 0) // max(stride, 1) + 1 if size else 0


def output_size(v: Args) -> tuple[int, int]:
    return (
        _positions(v.height, v.kernel_h, v.pad_h, v.stride_h, v.dilation_h),
        _positions(v.width, v.kernel_w, v.pad_w, v.stride_w, v.dilation_w),
    )


def _patch_size(v: Args) -> int:
    return int(v.channels * v.kernel_h * v.kernel_w)


def _patches(v: Args) -> int:
    return output_size(v)[0] * output_size(v)[1]


def _padded(v: Args, images: Array, planes: int) -> tuple[Array, Array]:
    """The images on a canvas of zeros that holds every window, and the part that is theirs."""
    height = v.height + 2 * v.pad_h + v.dilation_h * v.kernel_h
    width = v.width + 2 * v.pad_w + v.dilation_w * v.kernel_w
    canvas = np.zeros((planes, height, width), images.dtype)
    inside = canvas[:, v.pad_h : v.pad_h + v.height, v.pad_w : v.pad_w + v.width]
    inside[...] = images.reshape(inside.shape)
    return canvas, inside


def _taps(v: Args, canvas: Array) -> Iterator[Array]:
    """What each tap of the window sees, in the order of the patch's elements."""
    out_h, out_w = output_size(v)
    order = list(np.ndindex(v.kernel_h, v.kernel_w))
    for y, x in order[::-1] if v.mode == "convolution" else order:
        seen = canvas[:, y * v.dilation_h :: v.stride_h, x * v.dilation_w :: v.stride_w]
        yield seen[:, :out_h, :out_w]


def _im2col(v: Args, planes: int) -> Array:
    return np.stack(list(_taps(v, _padded(v, v.im, planes)[0])), axis=1)


def _col2im(v: Args) -> dict[str, Any]:
    canvas, inside = _padded(v, v.im, v.channels)
    patches = v.col.reshape(v.channels, v.kernel_h * v.kernel_w, *output_size(v))
    for tap, seen in enumerate(_taps(v, canvas)):
        seen += patches[:, tap]
    return {"im": inside.ravel()}


def _convolve(v: Args) -> dict[str, Any]:
    patches = _im2col(v, v.batch * v.channels).reshape(v.batch, _patch_size(v), _patches(v))
    return {"result": product(v.weights.reshape(v.kernels, _patch_size(v)), patches).ravel()}


def _image(role: Any = "in") -> OperandSpec:
    return OperandSpec(
        "im", "block", lambda v: (vars(v).get("batch", 1) * v.channels * v.height * v.width,), role
    )


def _columns(role: Any = "in") -> OperandSpec:
    return OperandSpec("col", "block", lambda v: (_patch_size(v) * _patches(v),), role)


ROUTINES = [
    Routine(
        *("im2col", 2, "hsdcz", f"{_GEOMETRY} im col", (_image(), _columns("out"))),
        lambda v: {"col": _im2col(v, v.channels).ravel()},
        degree=1,
    ),
    Routine(
        *("col2im", 2, "hsdcz", f"{_GEOMETRY} col im", (_columns(), _image("sum"))),
        _col2im,
        terms=lambda v: v.kernel_h * v.kernel_w,
        degree=1,
    ),
    Routine(
        *("convgemm", 3, "hsd", f"{_GEOMETRY} kernels batch im weights result"),
        (
            _image(),
            OperandSpec("weights", "block", lambda v: (v.kernels * _patch_size(v),)),
            OperandSpec("result", "block", lambda v: (v.batch * v.kernels * _patches(v),), "out"),
        ),
        _convolve,
        _patch_size,
    ),
]
