"""Checked operands in the form that kernels take. The structs mirror those of views.cl."""

import struct
from typing import NamedTuple, Self

SYMMETRIC, HERMITIAN = 1, 2
_VECTOR, _MATRIX = struct.Struct("3i"), struct.Struct("12i")


class Vector(NamedTuple):
    offset: int  # of element 0, which a negative increment puts at the far end
    inc: int
    stride: int
    n: int
    slot: int  # which of the call's buffers
    batch: int = 1
    offsets: tuple[int, ...] | None = None

    @property
    def struct(self) -> bytes:
        return _VECTOR.pack(*self[:3])

    def part(self, span: range) -> Self:
        return self._replace(offset=self.offset + span.start * self.inc, n=len(span))

    def aligned(self, width: int) -> bool:
        return not any(start % width for start in self.offsets or (self.offset, self.stride))


class Matrix(NamedTuple):
    """Lines that are contiguous in memory; line i holds positions i - below to i + above."""

    offset: int
    ld: int
    taper: int
    stride: int
    lines: int
    length: int
    below: int
    above: int
    across: bool  # lines are columns
    conjugate: bool
    mirror: int
    unit: bool
    slot: int
    batch: int = 1
    offsets: tuple[int, ...] | None = None

    @property
    def struct(self) -> bytes:
        return _MATRIX.pack(*self[:12])

    @property
    def rows(self) -> int:
        return self.length if self.across else self.lines

    @property
    def columns(self) -> int:
        return self.lines if self.across else self.length

    @property
    def lower(self) -> bool:
        """Whether a triangular matrix has nothing above its diagonal."""
        return (self.below if self.across else self.above) == 0

    def transposed(self, conjugate: bool = False) -> Self:
        return self._replace(across=not self.across, conjugate=self.conjugate != conjugate)

    def block(self, rows: range, columns: range) -> Self:
        lines, positions = (columns, rows) if self.across else (rows, columns)
        first, shift = lines.start, positions.start - lines.start
        start = self.offset + first * self.ld + self.taper * (first * (first - 1) // 2)
        return self._replace(
            offset=start + positions.start,
            ld=self.ld + self.taper * first,
            lines=len(lines),
            length=len(positions),
            below=min(self.below + shift, len(lines)),
            above=min(self.above - shift, len(positions)),
            unit=self.unit and shift == 0,
        )

    def without_diagonal(self) -> Self:
        plain = self._replace(mirror=0, unit=False)
        return plain._replace(below=-1) if self.below == 0 else plain._replace(above=-1)

    def aligned(self, width: int) -> bool:
        return self.taper == 0 and self.offset % width == 0 and self.ld % width == 0


def dense(slot: int, offset: int, rows: int, columns: int, batch: int = 1) -> Matrix:
    """A row-major matrix with no gaps."""
    stride = rows * columns if batch > 1 else 0
    plain = (False, False, 0, False)
    return Matrix(offset, columns, 0, stride, rows, columns, rows, columns, *plain, slot, batch)
