"""Sliding windows over images. All operands are flat, in C order."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from blasgate_golden.algebra import product
from blasgate_golden.arguments import Args, DenseArgs
from blasgate_golden.precisions import Array
from blasgate_golden.routine import WINDOW, OperandSpec, Outputs, Routine

_GEOMETRY = f"mode channels height width {' '.join(WINDOW)}"


def _positions(size: int, taps: int, pad: int, stride: int, dilation: int) -> int:
    """How many positions a window has along one axis. One that is too large still has one."""
    if size == 0:
        return 0
    room = size + 2 * pad - dilation * (taps - 1) - 1
    return max(room, 0) // max(stride, 1) + 1


def output_size(args: Args) -> tuple[int, int]:
    return (
        _positions(args.height, args.kernel_h, args.pad_h, args.stride_h, args.dilation_h),
        _positions(args.width, args.kernel_w, args.pad_w, args.stride_w, args.dilation_w),
    )


def _patch_size(args: Args) -> int:
    return args.channels * args.kernel_h * args.kernel_w


def _patches(args: Args) -> int:
    height, width = output_size(args)
    return height * width


def _padded(args: Args, images: Array, planes: int) -> tuple[Array, Array]:
    """The images on a canvas of zeros that holds every window, and the part that is theirs."""
    height = args.height + 2 * args.pad_h + args.dilation_h * args.kernel_h
    width = args.width + 2 * args.pad_w + args.dilation_w * args.kernel_w
    canvas = np.zeros((planes, height, width), images.dtype)
    inside = canvas[:, args.pad_h : args.pad_h + args.height, args.pad_w : args.pad_w + args.width]
    inside[...] = images.reshape(inside.shape)
    return canvas, inside


def _taps(args: Args, canvas: Array) -> Iterator[Array]:
    """What each tap of the window sees, in the order of the patch's elements."""
    out_h, out_w = output_size(args)
    order = list(np.ndindex(args.kernel_h, args.kernel_w))
    for y, x in order[::-1] if args.mode == "convolution" else order:
        seen = canvas[:, y * args.dilation_h :: args.stride_h, x * args.dilation_w :: args.stride_w]
        yield seen[:, :out_h, :out_w]


def _im2col(args: DenseArgs, planes: int) -> Array:
    canvas, _ = _padded(args, args.im, planes)
    return np.stack(list(_taps(args, canvas)), axis=1)


def _col2im(args: DenseArgs) -> Outputs:
    canvas, inside = _padded(args, args.im, args.channels)
    height, width = output_size(args)
    patches = args.col.reshape(args.channels, args.kernel_h * args.kernel_w, height, width)
    for tap, seen in enumerate(_taps(args, canvas)):
        seen += patches[:, tap]
    return {"im": inside.ravel()}


def _convolve(args: DenseArgs) -> Outputs:
    columns = _im2col(args, planes=args.batch * args.channels)
    patches = columns.reshape(args.batch, _patch_size(args), _patches(args))
    weights = args.weights.reshape(args.kernels, _patch_size(args))
    return {"result": product(weights, patches).ravel()}


def _image_size(args: Args) -> int:
    return args.channels * args.height * args.width


_IMAGE = OperandSpec("im", storage="block", shape=lambda args: (_image_size(args),))
_COLUMNS = OperandSpec(
    "col", storage="block", shape=lambda args: (_patch_size(args) * _patches(args),)
)

ROUTINES = [
    Routine(
        name="im2col",
        level=2,
        precisions="hsdcz",
        signature=f"{_GEOMETRY} im col",
        operands=(_IMAGE, replace(_COLUMNS, role="out")),
        reference=lambda args: {"col": _im2col(args, planes=args.channels).ravel()},
        degree=1,
        only_moves=True,
    ),
    Routine(
        name="col2im",
        level=2,
        precisions="hsdcz",
        signature=f"{_GEOMETRY} col im",
        operands=(_COLUMNS, replace(_IMAGE, role="sum")),
        reference=_col2im,
        terms=lambda args: args.kernel_h * args.kernel_w,
        degree=1,
    ),
    Routine(
        name="convgemm",
        level=3,
        precisions="hsd",
        signature=f"{_GEOMETRY} kernels batch im weights result",
        operands=(
            replace(_IMAGE, shape=lambda args: (args.batch * _image_size(args),)),
            OperandSpec(
                "weights", storage="block", shape=lambda args: (args.kernels * _patch_size(args),)
            ),
            OperandSpec(
                "result",
                storage="block",
                shape=lambda args: (args.batch * args.kernels * _patches(args),),
                role="out",
            ),
        ),
        reference=_convolve,
        terms=_patch_size,
    ),
]
