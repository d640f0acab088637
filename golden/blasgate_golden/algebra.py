"""The dense arithmetic that references are made of."""

from typing import Any, NamedTuple

import numpy as np

from blasgate_golden.precisions import Array

_EXTENDED: dict[str, np.dtype[Any]] = {"g": np.dtype(np.float64), "G": np.dtype(np.complex128)}
_SPLIT_FROM = 4096


def op(a: Array, trans: str) -> Array:
    """BLAS's op(A): the matrix, its transpose or its conjugate transpose."""
    if trans == "n":
        return a
    return a.swapaxes(-1, -2).conj() if trans == "c" else a.swapaxes(-1, -2)


def rows_of_diagonal(distance: int, rows: int, columns: int) -> slice:
    """The rows that have an element this far to the right of the main diagonal."""
    first = max(-distance, 0)
    return slice(first, max(min(rows, columns - distance), first))


class Band(NamedTuple):
    """A band matrix that is too large to be dense. It has what `op` and `@` need.

    `diagonals[below + d, i]` is its element (i, i + d).
    """

    diagonals: Array
    below: int
    shape: tuple[int, ...]
    mirrored: bool  # each diagonal but the main one stands for its conjugate transpose too
    transposed: bool = False

    def swapaxes(self, *axes: int) -> "Band":
        return self._replace(transposed=not self.transposed)

    def conj(self) -> "Band":
        return self._replace(diagonals=self.diagonals.conj())

    def __matmul__(self, x: Array) -> Array:
        y = np.zeros(self.shape[self.transposed], np.result_type(self.diagonals, x))
        for distance, diagonal in enumerate(self.diagonals, start=-self.below):
            rows = rows_of_diagonal(distance, *self.shape)
            columns = slice(rows.start + distance, rows.stop + distance)
            to, source = (columns, rows) if self.transposed else (rows, columns)
            y[to] += diagonal[rows] * x[source]
            if self.mirrored and distance:
                y[source] += diagonal[rows].conj() * x[to]
        return y


def _leading_bits(a: Array, bits: int) -> Array:
    exponent = int(np.frexp(np.abs(a).max(initial=0))[1]) - bits
    unit = np.ldexp(1.0, max(exponent, np.finfo(a.dtype).minexp))
    rounded: Array = np.round(a / unit) * unit
    return rounded


def product(a: Array, b: Array) -> Any:
    """a @ b. Extended precision has no fast kernel, so it is made of three double products.

    The operands' leading bits multiply and add without error, and what remains is so much smaller
    that its rounding no longer counts.
    """
    double = _EXTENDED.get(a.dtype.char)
    if double is None or b.ndim == 1 or a.size * b.shape[-1] < _SPLIT_FROM:
        return a @ b
    left, right = a.astype(double), b.astype(double)
    bits = (51 - a.shape[-1].bit_length()) // 2
    left_high, right_high = _leading_bits(left, bits), _leading_bits(right, bits)
    rest = left_high @ (right - right_high) + (left - left_high) @ right
    return (left_high @ right_high).astype(a.dtype) + rest


def size_1(x: Array) -> Array:
    """BLAS's |re| + |im|."""
    sizes: Array = np.abs(x.real) + np.abs(x.imag) if x.dtype.kind == "c" else np.abs(x)
    return sizes


def norm(x: Array) -> Any:
    """The Euclidean norm, scaled so that the squares neither overflow nor underflow."""
    parts = np.ascontiguousarray(x).view(x.real.dtype)
    largest = np.abs(parts).max(initial=0)
    if largest == 0 or not np.isfinite(largest):
        return largest
    scaled = (parts / largest).astype(np.result_type(parts, np.float64), copy=False)
    return largest * np.sqrt(np.square(scaled, out=scaled).sum())
