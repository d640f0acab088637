"""Index maps: where a dense operand's elements lie in its buffer."""

from collections.abc import Mapping
from copy import copy
from functools import cached_property, lru_cache
from math import prod
from typing import Any

import numpy as np

from blasgate_golden.algebra import rows_of_diagonal
from blasgate_golden.case import Case
from blasgate_golden.contract import NETLIB, Contract
from blasgate_golden.precisions import Array
from blasgate_golden.routine import OperandSpec

BUFFER_ALIGNMENT = 128  # bytes: what OpenCL promises kernels of a buffer's start
# A band in a matrix of more elements than this is held by its diagonals, and not as a dense one.
LARGEST_DENSE_BAND = 1 << 17


@lru_cache(maxsize=16)
def _band(rows: int, columns: int, below: int, above: int) -> Array:
    """The mask of a band with this many diagonals below and above the main one."""
    up_to_top = np.tri(rows, columns, above, dtype=bool)
    under_bottom = np.tri(rows, columns, -below - 1, dtype=bool)
    mask: Array = up_to_top & ~under_bottom
    mask.flags.writeable = False
    return mask


def _dtype(case: Case, operand: OperandSpec, contract: Contract) -> np.dtype[Any]:
    if operand.element == "real" and not contract.real_results_in_complex:
        return case.precision.limits.dtype
    if operand.element == "index":
        return np.dtype(np.uint32)
    if operand.element == "double":
        return np.dtype(np.float64)
    return case.precision.dtype


class Placement:
    """One operand of one case. All distances count elements."""

    def __init__(self, case: Case, operand: OperandSpec, contract: Contract = NETLIB) -> None:
        args, name = vars(case.args), operand.name
        self.operand = operand
        self.dtype = _dtype(case, operand, contract)
        self.member_shape = operand.shape(case.args)
        self.offset: int = args[f"{name}_off"]
        self.by_rows: bool = args.get("layout", "row") == "row"
        self.by_diagonals = False  # its values are an array of diagonals, as algebra.Band has them
        self._unit = operand.structure == "triangular" and args["diag"] == "unit"
        if len(self.member_shape) == 1:
            self.step: int = args.get(f"{name}_inc", 1)  # the increment or ld
            footprint = span = (self.member_shape[0] - 1) * abs(self.step) + 1
        else:
            footprint, span = self._place_matrix(args)
        self.batch: int | None = args["batch"] if case.routine.batching else None
        self.stride = 0 if args.get(f"{name}_shared") else max(span, 1) + args.get(f"{name}_gap", 0)
        # A list of offsets need not ascend, so one with gaps runs backwards.
        self._backwards = case.routine.batching == "listed" and args[f"{name}_gap"] > 0
        self.shape = self.member_shape if self.batch is None else (self.batch, *self.member_shape)
        if operand.storage == "banded" and prod(self.shape) > LARGEST_DENSE_BAND:
            self.by_diagonals = True
            rows, columns = self.member_shape
            # The last rows of a tall matrix lie wholly below its band.
            self.shape = self.below + self.above + 1, min(rows, columns + self.below)
        self.size = prod(self.shape)
        # The smallest buffer that is valid.
        self.extent: int = self.offset
        if self.size:
            self.extent += footprint + ((self.batch or 1) - 1) * self.stride

    def _place_matrix(self, args: dict[str, Any]) -> tuple[int, int]:
        """Sets the band and ld. Returns a member's length without and with its last padding."""
        rows, columns = self.member_shape
        self.below, self.above = args.get("kl", rows), args.get("ku", columns)
        if self.operand.structure != "general":
            width = args.get("kd", rows)
            self.below, self.above = (0, width) if args["uplo"] == "upper" else (width, 0)
        lines, length = (rows, columns) if self.by_rows else (columns, rows)
        if self.operand.storage == "packed":
            self.step = 0
            triangle = rows * (rows + 1) // 2
            return triangle, triangle
        if self.operand.storage == "banded":
            length = self.below + self.above + 1
        self.step = max(length, 1) + args[f"{self.operand.name}_pad"]
        return (lines - 1) * self.step + length, lines * self.step

    def without_first(self, count: int) -> "Placement":
        """The operand as it lies in a buffer that lacks its first elements."""
        if not count:
            return self
        moved = copy(self)
        vars(moved).pop("_positions", None)
        moved.offset, moved.extent = self.offset - count, self.extent - count
        return moved

    def diagonal(self, dense: Array) -> Array:
        """The main diagonal of a square operand's values, as a view."""
        view: Array = dense[self.below] if self.by_diagonals else np.einsum("ii->i", dense)
        return view

    @property
    def starts(self) -> list[int]:
        """The offset of each member of the batch."""
        batch, stride = self.batch or 0, self.stride
        end = self.offset + batch * stride
        starts = list(range(self.offset, end, stride)) if stride else [self.offset] * batch
        return starts[::-1] if self._backwards else starts

    @cached_property
    def mask(self) -> Array | None:
        """Which elements are read or written, unless all are. A unit diagonal is not."""
        if self.operand.structure == "general" and self.operand.storage != "banded":
            return None
        below, above = self.below, self.above
        if self._unit:
            below, above = (-1, above) if below == 0 else (below, -1)
        rows, columns = self.member_shape
        if not self.by_diagonals:
            return _band(rows, columns, below, above)
        mask = np.zeros(self.shape, bool)
        for distance in range(-below, above + 1):
            mask[self.below + distance, rows_of_diagonal(distance, rows, columns)] = True
        return mask

    def _strided(self, buffer: Array) -> Array:
        """A view of the buffer in the operand's dense shape."""
        start = self.offset
        if len(self.member_shape) == 1:
            strides = [self.step]
            start -= min(self.step, 0) * (self.member_shape[0] - 1)
        else:
            strides = [self.step, 1] if self.by_rows else [1, self.step]
        if self.batch is not None:
            start += (self.batch - 1) * self.stride if self._backwards else 0
            strides.insert(0, -self.stride if self._backwards else self.stride)
        itemsize = buffer.itemsize
        byte_strides = [stride * itemsize for stride in strides]
        return np.ndarray(self.shape, buffer.dtype, buffer, start * itemsize, byte_strides)

    @cached_property
    def _positions(self) -> Array | None:
        """Where the held elements of band or packed storage lie, row by row."""
        if self.mask is None or self.operand.storage == "matrix":
            return None
        rows, columns = self.member_shape
        row, column = np.arange(rows)[:, None], np.arange(columns)
        line, position = (row, column) if self.by_rows else (column, row)
        before = self.below if self.by_rows else self.above
        if self.operand.storage == "banded":
            starts = line * (self.step - 1) + before
        else:
            triangle = line * (line + 1) // 2
            starts = triangle if before else line * rows - triangle
        positions: Array = (self.offset + starts + position)[self.mask]
        return positions

    def _write_diagonals(self, buffer: Array, diagonals: Array) -> None:
        for number, diagonal in enumerate(diagonals):
            distance = number - self.below
            if self._unit and distance == 0:
                continue
            rows = rows_of_diagonal(distance, *self.member_shape)
            if self.by_rows:
                first = rows.start * self.step + number
            else:
                first = (rows.start + distance) * self.step + self.above - distance
            values = diagonal[rows]
            buffer[self.offset + first :: self.step][: values.size] = values

    def write(self, buffer: Array, dense: Array) -> None:
        """Stores the held elements in the buffer."""
        if self.by_diagonals:
            self._write_diagonals(buffer, dense)
        elif self._positions is not None:
            buffer[self._positions] = dense[self.mask]
        elif self.size:
            held = True if self.mask is None else self.mask
            np.copyto(self._strided(buffer), dense, casting="unsafe", where=held)

    def read(self, buffer: Array) -> Array:
        """The held elements, with zeros between them."""
        if self.size and self.mask is None:
            return self._strided(buffer).copy("K")
        dense = np.zeros(self.shape, buffer.dtype)
        if self._positions is not None:
            dense[self.mask] = buffer[self._positions]
        elif self.size and self.mask is not None:
            np.copyto(dense, self._strided(buffer), where=self.mask)
        return dense

    def restore(self, buffer: Array, source: Array) -> None:
        """Gives the held elements the values that they have in another buffer."""
        if self._positions is not None:
            buffer[self._positions] = source[self._positions]
        elif self.size:
            self.write(buffer, self._strided(source))

    def held_count(self) -> int:
        """How many elements the storage holds, a unit diagonal included."""
        if self.operand.storage == "banded":
            rows, columns = self.member_shape
            diagonals = np.arange(-min(self.below, rows), min(self.above, columns) + 1)
            return int((np.minimum(rows, columns - diagonals) + np.minimum(diagonals, 0)).sum())
        general = self.operand.structure == "general"
        return self.size if general else (self.size + self.member_shape[0]) // 2


def placements(case: Case, contract: Contract = NETLIB) -> dict[str, Placement]:
    """Each operand's placement, by name. The case keeps the answer for the next call."""
    key = contract.real_results_in_complex and case.routine.has_real_operand
    if key not in case.derived:
        case.derived[key] = {
            operand.name: Placement(case, operand, contract) for operand in case.routine.operands
        }
    placed: dict[str, Placement] = case.derived[key]
    return placed


def operand_bytes(placed: Mapping[str, Placement]) -> int:
    """The bytes that the operands span, each from its first element to its last."""
    return sum([(p.extent - p.offset) * p.dtype.itemsize for p in placed.values()])


def case_size(case: Case) -> tuple[bool, int, int]:
    """A key that orders cases: those without overrides first, then by memory and length of id."""
    elements = sum(placement.extent for placement in placements(case).values())
    return bool(case.overrides), elements, len(case.id)


def work(case: Case) -> tuple[int, int]:
    """The floating-point operations and the bytes of traffic that a call needs at least."""
    routine = case.routine
    reads_sum = vars(case.args).get("beta", 1) != 0
    passes = {"in": 1, "out": 1, "inout": 2, "sum": 2 if reads_sum else 1}
    outputs = traffic = 0
    for placement in placements(case).values():
        count = placement.held_count()
        traffic += count * placement.dtype.itemsize * passes[placement.operand.role]
        if placement.operand.written:
            outputs += count
    flops_per_term = 8 if case.precision.is_complex else 2
    flops = flops_per_term * routine.terms(case.args) * outputs
    first = routine.operands[0]
    if first.structure == "triangular" and first.storage != "banded":
        flops //= 2
    return flops, traffic
