"""The numbers that a case runs on."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from blasgate_golden import sharing, special_data, structure
from blasgate_golden.algebra import Band
from blasgate_golden.arguments import DenseArgs
from blasgate_golden.case import Case
from blasgate_golden.contract import Contract
from blasgate_golden.pool import draw
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import Placement

_AMPLITUDES = (7, 3, 2, 1)
# A norm may divide by its largest element. Unless that is exact, the same few roundings pile up.
_NORM_AMPLITUDES = (4, 2, 1)
_SCALAR_ROOM = 8
_REAL_KINDS = (DataKind.REALS, DataKind.WIDE, DataKind.STEADY)
_PLAIN_KINDS = (DataKind.INTS, DataKind.REALS, DataKind.STEADY)


def data_kinds(case: Case) -> tuple[DataKind, ...]:
    """The data kinds that a case runs on, in order."""
    if case.args.data == "both":
        return DataKind.INTS, DataKind.REALS
    return (DataKind(case.args.data),)


def plain_kind(kind: DataKind) -> DataKind:
    """The friendly data that this kind is made from."""
    if kind in _PLAIN_KINDS:
        return kind
    return DataKind.REALS if kind in _REAL_KINDS else DataKind.INTS


def _as_integer(value: float) -> float:
    """An integer to use for a scalar. A general scalar never becomes 0, 1 or -1."""
    return value if value.is_integer() else math.copysign(math.ceil(abs(value)) + 1, value)


class Inputs:
    """A case's dense operands and scalars for one data kind, as the library gets them."""

    def __init__(
        self, case: Case, kind: DataKind, placed: dict[str, Placement], contract: Contract
    ) -> None:
        self.case = case
        self.kind = kind
        self.placed = placed
        self.contract = contract
        routine, args = case.routine, case.args
        self.integers = kind not in _REAL_KINDS
        self.unit = 1.0  # on integers, all results are multiples of this
        self.terms = max(routine.terms(args), 1)
        self.scalars = {name: self._scalar(name) for name in routine.scalars}
        self.solution: Array | None = None  # of a solve on integers, which is known exactly
        self.planted_at: int | None = None  # the flat position of a NaN or an infinity
        self.idle = routine.idle(args) or self._changes_nothing()
        self.amplitude = self._amplitude()
        self.dense = {name: self._random(placement) for name, placement in placed.items()}
        special = [] if kind in _PLAIN_KINDS else self._special_operands()

        for name in special if kind in special_data.WITH_ZEROS else ():
            special_data.put_zeros(case, name, self.dense[name], kind)
        if special and kind is DataKind.WIDE:
            special_data.spread_exponents(case, self.dense[special[0]], self.terms)
        if routine.prepare:
            routine.prepare(self.dense_args(), kind)
        plants = special and kind in special_data.NON_FINITE
        if plants and not routine.solves:
            self._plant(special[0])
        for name, placement in placed.items():
            self.dense[name] = self._structured(placement, self.dense[name])
        if routine.solves and self.integers:
            self._pose_solve()
            if plants:
                self._plant(special[0])
        if special and kind is DataKind.SUBNORMAL:
            self._make_subnormal()
        elif args.scale and not self.integers:
            self._rescale(args.scale)
        if sharing.is_crowded(case):
            for name, dense in sharing.as_overlaid(case, placed, self.dense).items():
                self.dense[name] = structure.structured(args, placed[name], dense)

    def dense_args(
        self, convert: Callable[[Array], Any] | None = None, **replaced: Array
    ) -> DenseArgs:
        """A reference's arguments, with every array converted and some operands replaced."""
        values = dict(vars(self.case.args))
        values["older_netlib"] = self.contract.older_netlib
        for name, dense in (self.dense | replaced).items():
            values[name] = convert(dense) if convert else dense
            if (band := self.placed[name]).by_diagonals:
                mirrored = band.operand.structure in ("symmetric", "hermitian")
                values[name] = Band(values[name], band.below, band.member_shape, mirrored)
        for name, scalar in self.scalars.items():
            if isinstance(scalar, np.ndarray):  # one for each member of a listed batch
                first = next(iter(self.placed.values()))
                member_axes = tuple(range(1, len(first.shape)))
                values[name] = np.expand_dims(convert(scalar) if convert else scalar, member_axes)
            else:
                values[name] = scalar
        return DenseArgs.from_dict(values)

    def _scalar(self, name: str) -> Any:
        """A scalar, rounded to the case's precision. A listed batch has one for each member."""
        value = complex(getattr(self.case.args, name))
        if self.integers:
            value = complex(_as_integer(value.real), _as_integer(value.imag))
        precision = self.case.precision
        real = name in self.case.routine.real_scalars or not precision.is_complex
        rounded = precision.limits.dtype.type(value.real) if real else precision.dtype.type(value)
        if self.case.routine.batching != "listed":
            return rounded.item()
        # Every other member differs, so a 0 or 1 of one member must not decide for another.
        members = np.full(self.case.args.batch, rounded)
        members[1::2] = -rounded if rounded else 1
        return members

    def _changes_nothing(self) -> bool:
        """Whether the call adds nothing to an output that it does not scale."""
        routine = self.case.routine
        if routine.batching == "listed" or self.scalars.get("beta", 1) != 1:
            return False
        if not any(placement.operand.role == "sum" for placement in self.placed.values()):
            return False
        return bool(self.scalars.get("alpha", 1) == 0 or routine.terms(self.case.args) == 0)

    def _amplitude(self) -> int:
        """The largest integers whose sums stay exact, or 0 for reals."""
        if not self.integers:
            return 0
        room = self.case.precision.largest_exact_integer / (2 * _SCALAR_ROOM * (self.terms + 1))
        routine = self.case.routine
        amplitudes = _NORM_AMPLITUDES if routine.dimensions and not routine.exact else _AMPLITUDES
        return next((size for size in amplitudes if size**2 <= room), 1)

    def _random(self, placement: Placement) -> Array:
        operand, routine = placement.operand, self.case.routine
        if operand.role == "out":
            return np.zeros(placement.shape, placement.dtype)
        if operand.structure == "triangular" and routine.solves and self.integers:
            return structure.exactly_invertible(self.case.args, placement)
        key = f"{self.case.args.seed} {operand.name}"
        dense = draw(placement.shape, placement.dtype, self.amplitude, key)
        if routine.ranks_real_parts and not self.contract.orders_complex:
            dense[...] = dense.real
        return dense

    def _special_operands(self) -> list[str]:
        """Those that get the special data. One that is not read is poisoned already."""
        wanted = self.case.args.data_in
        takers = special_data.takers(self.case.routine, self.kind)
        return [name for name in takers if wanted in ("", name) and not self._meets_zero(name)]

    def _meets_zero(self, name: str) -> bool:
        """Whether a scalar of 0 keeps it from being read, if only by one member of a batch."""
        if self.case.routine.batching != "listed":
            return bool(self.unread(name))
        scalar = "beta" if self.placed[name].operand.role == "sum" else "alpha"
        return bool(np.any(self.scalars.get(scalar, 1) == 0))

    def _plant(self, name: str) -> None:
        placement, dense = self.placed[name], self.dense[name]
        self.planted_at = special_data.plant(self.case, placement, dense, self.kind)

    def _structured(self, placement: Placement, dense: Array) -> Array:
        steady = self.kind is DataKind.STEADY
        is_inverted = self.case.routine.solves and not self.integers
        if placement.operand.structure == "triangular" and (steady or is_inverted):
            structure.make_diagonal_dominate(placement, dense, self.terms, steady=steady)
        return structure.structured(self.case.args, placement, dense)

    def _pose_solve(self) -> None:
        """Takes the random numbers as the solution, and computes their right-hand side."""
        name, dtype = self.case.routine.operands[-1].name, self.case.precision.dtype
        self.solution = self.dense[name]
        self.dense[name] = self.case.routine.reference(self.dense_args())[name].astype(dtype)

    def _make_subnormal(self) -> None:
        """Scales the integers so that the results are subnormal, and still exact."""
        limits, routine = self.case.precision.limits, self.case.routine
        exponent = limits.minexp - limits.nmant + 2  # with two bits to spare for halves
        self.unit = 2.0 ** (exponent - 1)
        if self.solution is not None:
            self.solution *= 2.0**exponent
            self.dense[routine.operands[-1].name] *= 2.0**exponent
        else:
            self._rescale(exponent, only_factor=self.case.args.data_in)

    def _rescale(self, scale: int, only_factor: str = "") -> None:
        """Scales the operands so that the results have the binary exponent `scale`."""
        routine = self.case.routine
        share = scale if routine.solves or only_factor else scale // max(routine.degree, 1)
        for name, placement in self.placed.items():
            operand = placement.operand
            unit = operand.structure == "triangular" and self.case.args.diag == "unit"
            is_other_factor = operand.role != "sum" and only_factor not in ("", name)
            if operand.role == "out" or unit or is_other_factor:
                continue
            exponent = scale if operand.role == "sum" else share
            first = 1 if operand.starts_with_flag else 0
            self.dense[name][first:] *= 2.0**exponent

    def unread(self, name: str) -> tuple[str, Any] | None:
        """The scalar whose 0 means that an operand is not read, and for which members it is 0."""
        placement = self.placed[name]
        operand = placement.operand
        if operand.role == "out" or self.case.routine.zero_alpha_reads:
            return None
        if operand.written and self.idle:
            return None
        scalar = "beta" if operand.role == "sum" else "alpha"
        zero = self.scalars.get(scalar, 1) == 0
        if isinstance(zero, np.ndarray):
            if placement.stride == 0:  # the members share it, so any one of them may read it
                zero = zero & zero.all()
            return (scalar, zero) if zero.any() else None
        return (scalar, ...) if zero else None
