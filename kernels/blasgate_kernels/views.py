"""Checked operands in the form that kernels take. The structs mirror those of views.cl."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Self

_VECTOR = struct.Struct("3i")
_MATRIX = struct.Struct("12i")


class Mirror(IntEnum):
    """How the triangle that is not held follows from the one that is."""

    NONE = 0
    SYMMETRIC = 1
    HERMITIAN = 2


class Vector(NamedTuple):
    slot: int  # which of the call's buffers
    offset: int  # of element 0, which a negative increment puts at the far end
    n: int
    inc: int = 1
    stride: int = 0
    batch: int = 1
    offsets: tuple[int, ...] | None = None

    @property
    def struct(self) -> bytes:
        return _VECTOR.pack(self.offset, self.inc, self.stride)

    def part(self, span: range) -> Self:
        return self._replace(offset=self.offset + span.start * self.inc, n=len(span))

    def aligned(self, width: int) -> bool:
        """Whether every member of the batch starts at a multiple of `width`."""
        starts = self.offsets or (self.offset, self.stride)
        return all(start % width == 0 for start in starts)


class Matrix(NamedTuple):
    """Lines that are contiguous in memory; line i holds positions i - below to i + above."""

    slot: int
    offset: int
    lines: int
    length: int
    ld: int
    below: int
    above: int
    taper: int = 0  # by how much ld grows with each line, in packed storage
    across: bool = False  # lines are columns
    conjugate: bool = False
    mirror: Mirror = Mirror.NONE
    unit: bool = False
    stride: int = 0
    batch: int = 1
    offsets: tuple[int, ...] | None = None

    @property
    def struct(self) -> bytes:
        # fmt: off
        return _MATRIX.pack(
            self.offset, self.ld, self.taper, self.stride,
            self.lines, self.length, self.below, self.above,
            self.across, self.conjugate, self.mirror, self.unit,
        )
        # fmt: on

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

    @property
    def holds_all(self) -> bool:
        """Whether every element is stored where a general matrix has it."""
        is_plain = not self.unit and not self.mirror
        return is_plain and self.below >= self.lines - 1 and self.above >= self.length - 1

    def transposed(self, *, conjugate: bool = False) -> Self:
        return self._replace(across=not self.across, conjugate=self.conjugate != conjugate)

    def block(self, rows: range, columns: range) -> Self:
        """The held elements in these rows and columns."""
        lines, positions = (columns, rows) if self.across else (rows, columns)
        first = lines.start
        shift = positions.start - first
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

    def members(self, span: range) -> Self:
        """A part of a strided batch."""
        return self._replace(offset=self.offset + span.start * self.stride, batch=len(span))

    def without_diagonal(self) -> Self:
        """The rest of the triangle that is held, as a plain matrix."""
        plain = self._replace(mirror=Mirror.NONE, unit=False)
        return plain._replace(below=-1) if self.below == 0 else plain._replace(above=-1)

    def aligned(self, width: int) -> bool:
        """Whether every line starts at a multiple of `width`."""
        return self.taper == 0 and self.offset % width == 0 and self.ld % width == 0


def dense(slot: int, offset: int, rows: int, columns: int, batch: int = 1) -> Matrix:
    """A row-major matrix with no gaps, or a batch of them."""
    return Matrix(
        slot=slot,
        offset=offset,
        lines=rows,
        length=columns,
        ld=columns,
        below=rows,
        above=columns,
        stride=rows * columns if batch > 1 else 0,
        batch=batch,
    )


def member_offsets(view: Vector | Matrix) -> Sequence[int]:
    """Where each member of a batch starts."""
    if view.offsets is not None:
        return view.offsets
    return [view.offset + member * view.stride for member in range(view.batch)]
