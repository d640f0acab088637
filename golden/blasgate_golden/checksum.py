"""Freivalds' check of a large product on integers: both sides times one random vector.

That takes n^2 steps in place of n^3. All sums are exact in double precision and no element of the
vector is 0, so one wrong element always shows, and several cancel about once in 2,000 rows.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from blasgate_golden.data import Inputs
from blasgate_golden.pool import draw
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind

_SMALLEST_SIDE = 200
_ROWS_AT_ONCE = 64
_AMPLITUDE = 1024
_DOUBLE = np.dtype(np.float64)


class _Deferred(NamedTuple):
    """A matrix that is never formed. A routine's reference works on it as on an array."""

    times: Callable[[Array], Array]
    transpose_times: Callable[[Array], Array]
    dtype: np.dtype[Any] = _DOUBLE

    def swapaxes(self, *axes: int) -> "_Deferred":
        return _Deferred(self.transpose_times, self.times)

    def conj(self) -> "_Deferred":
        return _Deferred(
            lambda v: self.times(v.conj()).conj(), lambda v: self.transpose_times(v.conj()).conj()
        )

    def __matmul__(self, other: "_Deferred") -> "_Deferred":
        return _Deferred(
            lambda v: self.times(other.times(v)),
            lambda v: other.transpose_times(self.transpose_times(v)),
        )

    def __rmul__(self, scalar: Any) -> "_Deferred":
        return _Deferred(
            lambda v: scalar * self.times(v), lambda v: scalar * self.transpose_times(v)
        )

    def __add__(self, other: Any) -> "_Deferred":
        return _Deferred(
            lambda v: self.times(v) + other.times(v),
            lambda v: self.transpose_times(v) + other.transpose_times(v),
        )


def _deferred(matrix: Array) -> _Deferred:
    """It widens a few rows at a time."""
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        return _deferred(matrix.T).swapaxes()
    parts = [slice(top, top + _ROWS_AT_ONCE) for top in range(0, len(matrix), _ROWS_AT_ONCE)]
    wide = np.promote_types(matrix.dtype, _DOUBLE)
    return _Deferred(
        lambda v: np.concatenate([matrix[part].astype(wide, copy=False) @ v for part in parts]),
        lambda v: np.sum([v[part] @ matrix[part].astype(wide, copy=False) for part in parts], 0),
    )


def _applies(inputs: Inputs) -> bool:
    routine, args = inputs.case.routine, vars(inputs.case.args)
    if routine.level < 3 or inputs.kind is not DataKind.INTS or inputs.idle:
        return False
    if routine.solves or "batch" in args or routine.operands[-1].structure == "half":
        return False
    return all(args[name] >= _SMALLEST_SIDE for name in routine.dimensions)


def checksum_agrees(inputs: Inputs, outputs: Mapping[str, Array]) -> bool:
    """Whether this is a large product on integers, and its output has the right checksum."""
    if not _applies(inputs):
        return False
    ((name, got),) = outputs.items()
    vector = draw(got.shape[1:], _DOUBLE, _AMPLITUDE, key="checksum")
    expected = inputs.case.routine.reference(inputs.dense_args(_deferred))[name].times(vector)
    held = _deferred(got)
    checksum = held.times(vector)
    structure = inputs.placed[name].operand.structure
    if structure == "symmetric":
        checksum += held.transpose_times(vector) - got.diagonal() * vector
    elif structure == "hermitian":
        checksum += (held.transpose_times(vector) - got.diagonal() * vector).conj()
    return np.array_equal(checksum, expected)
