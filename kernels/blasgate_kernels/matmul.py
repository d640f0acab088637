"""`matmul` on pyopencl arrays, with numpy's rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike

from blasgate_kernels.errors import BlasError
from blasgate_kernels.executor import Executor
from blasgate_kernels.operands import native_dtype
from blasgate_kernels.routine import PLANNERS

if TYPE_CHECKING:
    from pyopencl.array import Array


class _Axis(NamedTuple):
    """A dimension of the batch, with its stride in bytes in A, B and the result."""

    size: int
    strides: tuple[int, ...]


class _Stack(NamedTuple):
    """An array as a stack of matrices."""

    array: "Array"
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def with_axis(self, after: int) -> "_Stack":
        """With a dimension of 1 that has so many others after it."""
        at = len(self.shape) - after
        shape, strides = (*self.shape[:at], 1, *self.shape[at:]), self.strides
        return self._replace(shape=shape, strides=(*strides[:at], 0, *strides[at:]))

    def stride(self, from_end: int) -> int:
        is_broadcast = from_end > len(self.shape) or self.shape[-from_end] == 1
        return 0 if is_broadcast else self.strides[-from_end]

    def batch(self, size: int, stride: int, skipped: int) -> "Array":
        """A view of three dimensions that starts so many bytes in."""
        array = self.array
        return type(array)(
            array.queue or array.context,
            (size, *self.shape[-2:]),
            array.dtype,
            data=array.base_data,
            offset=array.offset + skipped,
            strides=(stride, *self.strides[-2:]),
            events=array.events,
        )


def _stack(name: str, array: "Array") -> _Stack:
    if not hasattr(array, "base_data"):
        raise BlasError(f"matmul: {name} must be a pyopencl array, not {type(array).__name__}")
    return _Stack(array, array.shape, array.strides)


def _batch_axes(batch: tuple[int, ...], stacks: Sequence[_Stack]) -> list[_Axis]:
    """The batch's dimensions, with those joined that run on evenly in every operand."""
    axes: list[_Axis] = []
    for from_end, size in enumerate(reversed(batch), start=3):
        strides = tuple(stack.stride(from_end) for stack in stacks)
        if axes and strides == tuple(axes[-1].size * stride for stride in axes[-1].strides):
            axes[-1] = axes[-1]._replace(size=axes[-1].size * size)
        elif size > 1:
            axes.append(_Axis(size, strides))
    return sorted(axes, reverse=True) or [_Axis(1, (0, 0, 0))]


def _batch_shape(left: _Stack, right: _Stack) -> tuple[int, ...]:
    mismatch = BlasError(f"matmul: shapes {left.array.shape} and {right.array.shape} do not match")
    if min(len(left.shape), len(right.shape)) < 2 or left.shape[-1] != right.shape[-2]:
        raise mismatch
    try:
        return np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    except ValueError:
        raise mismatch from None


class Matmul(Executor):
    def matmul(
        self,
        a: "Array",
        b: "Array",
        /,
        *,
        out: "Array | None" = None,
        dtype: DTypeLike | None = None,
        wait_for: Sequence[cl.Event] | None = None,
    ) -> "Array":
        """a @ b as in numpy: a vector is a row or a column, and other dimensions are a batch.

        The result is `out`, or a new array. Its `dtype` is the factors', or float32 for float16.
        """
        left, right = _stack("a", a), _stack("b", b)
        left = left.with_axis(after=1) if a.ndim == 1 else left
        right = right.with_axis(after=0) if b.ndim == 1 else right
        batch = _batch_shape(left, right)
        shape = (*batch, *a.shape[-2:-1], *(b.shape[-1:] if b.ndim > 1 else ()))
        out = self._result(a, shape, out, dtype)
        result = _stack("out", out)
        result = result.with_axis(after=0) if b.ndim == 1 else result
        result = result.with_axis(after=1) if a.ndim == 1 else result
        stacks = left, right, result
        longest, *others = _batch_axes(batch, stacks)
        planner = PLANNERS["gemm" if longest.size == 1 else "gemmstridedbatched"]
        for indices in np.ndindex(*(axis.size for axis in others)) if out.size else ():
            views = []
            for which, stack in enumerate(stacks):
                steps = zip(indices, others, strict=True)
                skipped = sum(index * axis.strides[which] for index, axis in steps)
                views.append(stack.batch(longest.size, longest.strides[which], skipped))
            self._run(planner, views, {}, wait_for, None)
        return out

    def _result(
        self, a: "Array", shape: tuple[int, ...], out: "Array | None", dtype: DTypeLike | None
    ) -> "Array":
        wanted = None if dtype is None else native_dtype(dtype)
        if out is None:
            return type(a)(self.queue, shape, wanted or a.dtype, allocator=a.allocator)
        if _stack("out", out).shape != shape:
            raise BlasError(f"matmul: out must have the shape {shape}, not {out.shape}")
        if wanted is not None and wanted != out.dtype:
            raise BlasError(f"matmul: out must have the dtype {wanted}, not {out.dtype}")
        return out
