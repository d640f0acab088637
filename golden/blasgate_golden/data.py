"""The numbers that a case runs on."""

import math
import zlib
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np

from blasgate_golden.arguments import DenseArgs
from blasgate_golden.case import Case
from blasgate_golden.contract import Contract
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import Placement

# Operands are slices of one random pool. Its length is prime, so no stride falls in step with it.
_POOL = 131071
_AMPLITUDES = (7, 3, 2, 1)
_SCALAR_ROOM = 8
_SPECIAL_KINDS = (DataKind.NAN, DataKind.INF)
_INTEGER_KINDS = (DataKind.INTS, *_SPECIAL_KINDS)


def data_kinds(case: Case) -> tuple[DataKind, ...]:
    """The data kinds that a case runs on, in order.

    Special values come after integers, so that a plain fault is not blamed on them.
    """
    if case.args.data == "both":
        return DataKind.INTS, DataKind.REALS
    kind = DataKind(case.args.data)
    return (DataKind.INTS, kind) if kind in _SPECIAL_KINDS else (kind,)


@cache
def _pool(dtype: np.dtype[Any], amplitude: int) -> Array:
    """Non-zero integers up to `amplitude`, or for 0, reals from 1/8 to 1; of either sign."""
    random = np.random.RandomState(amplitude)  # the one generator whose stream numpy freezes
    count = _POOL * (2 if dtype.kind == "c" else 1)
    if amplitude:
        sizes: Array = random.randint(1, amplitude + 1, count)
    else:
        sizes = random.uniform(0.125, 1, count)
    signed = sizes * (random.randint(0, 2, count) * 2 - 1)
    return signed.astype(np.finfo(dtype).dtype).view(dtype)


def draw(shape: tuple[int, ...], dtype: np.dtype[Any], amplitude: int, key: str) -> Array:
    """Random numbers that depend on the key alone: integers up to `amplitude`, or for 0, reals."""
    pool, size = _pool(dtype, amplitude), math.prod(shape)
    start = zlib.crc32(key.encode()) % _POOL
    if start + size <= _POOL:
        return pool[start : start + size].reshape(shape).copy()
    whole, rest = divmod(size - (_POOL - start), _POOL)
    pieces = [pool[start:], *repeat(pool, whole), pool[:rest]]
    return np.concatenate(pieces).reshape(shape)


def _as_integer(value: float) -> float:
    """An integer to use for a scalar. A general scalar never becomes 0, 1 or -1."""
    return value if value.is_integer() else math.copysign(math.ceil(abs(value)) + 1, value)


def _units(values: Array) -> Array:
    """1 or -1 for each real value; for a complex one, also i or -i."""
    units: Array = np.sign(values.real) * np.where(values.imag > 0, 1j, 1)
    return units if values.dtype.kind == "c" else units.real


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
        self.integers = kind in _INTEGER_KINDS
        self.terms = max(routine.terms(args), 1)
        self.scalars = {name: self._scalar(name) for name in routine.scalars}
        self.solution: Array | None = None  # of a solve on integers, which is known exactly
        self.idle = routine.idle(args) or self._changes_nothing()
        amplitude = self._amplitude()
        self.dense = {
            name: self._random(placement, amplitude) for name, placement in placed.items()
        }
        if routine.prepare:
            routine.prepare(self._dense_args(), kind)
        if kind in _SPECIAL_KINDS:
            infinity = -np.inf if args.seed % 2 else np.inf
            self._plant(np.nan if kind == DataKind.NAN else infinity)
        for name, placement in placed.items():
            self.dense[name] = self._structured(placement, self.dense[name])
        if routine.solves and self.integers:
            self._pose_solve()
        if args.scale and not self.integers:
            self._rescale()

    def _dense_args(self) -> DenseArgs:
        return DenseArgs.from_dict(vars(self.case.args) | self.dense)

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
        return next((size for size in _AMPLITUDES if size**2 <= room), 1)

    def _random(self, placement: Placement, amplitude: int) -> Array:
        if placement.operand.role == "out":
            return np.zeros(placement.shape, placement.dtype)
        key = f"{self.case.args.seed} {placement.operand.name}"
        dense = draw(placement.shape, placement.dtype, amplitude, key)
        if self.case.routine.ranks_real_parts and not self.contract.orders_complex:
            dense[...] = dense.real
        return dense

    def _plant(self, value: float) -> None:
        """Puts a special value into the first operand, where no implied zero multiplies it."""
        first = next(iter(self.placed.values()))
        size = math.prod(first.member_shape) if first.stride == 0 and first.size else first.size
        held = np.arange(size) if first.mask is None else np.flatnonzero(first.mask)
        if held.size:
            position = held[self.case.args.seed * 7919 % held.size]
            self.dense[first.operand.name].flat[position] = value

    def _structured(self, placement: Placement, dense: Array) -> Array:
        """The operand as its storage implies it: repeated, banded, mirrored or triangular."""
        mask, structure = placement.mask, placement.operand.structure
        if placement.operand.storage == "vector" and placement.step == 0:
            dense[...] = dense[..., :1]
        if placement.batch is not None and placement.stride == 0:
            dense[...] = dense[:1]
        if mask is None:
            return dense
        if structure == "triangular" and (self.case.routine.solves or self.kind == DataKind.STEADY):
            dense = self._well_conditioned(dense)
        dense = np.where(mask, dense, 0)
        diagonal = dense.diagonal()
        if structure in ("symmetric", "hermitian"):
            hermitian = structure == "hermitian"
            dense = np.where(mask, dense, dense.T.conj() if hermitian else dense.T)
            np.fill_diagonal(dense, diagonal.real if hermitian else diagonal)
        elif structure == "triangular" and self.case.args.diag == "unit":
            np.fill_diagonal(dense, 1)
        return dense

    def _exactly_invertible(self, n: int, dtype: np.dtype[Any]) -> Array:
        """A matrix of ones, with its rows and columns scaled by units and twos.

        Every diagonal block of its triangles has an inverse that small, so substitution and block
        inversion are both exact.
        """
        left, right = draw((2, n), dtype, amplitude=2, key=f"{self.case.args.seed} signs")
        rows, columns = _units(left), _units(right)
        if self.case.args.diag == "unit":
            columns = rows.conj()
        else:
            rows = rows * np.abs(left.real)
        return np.outer(rows.astype(dtype), columns.astype(dtype))

    def _well_conditioned(self, dense: Array) -> Array:
        """A matrix whose triangles are safe to solve with, or to multiply by again and again."""
        if self.integers:
            return self._exactly_invertible(len(dense), dense.dtype)
        diagonal = dense.diagonal() / np.abs(dense.diagonal())
        if self.kind == DataKind.STEADY:
            dense *= 2.0**-10 / self.terms
        else:
            diagonal *= 1 + np.abs(dense.diagonal())
            dense *= 0.5 / self.terms
        np.fill_diagonal(dense, diagonal)
        return dense

    def _pose_solve(self) -> None:
        """Takes the random numbers as the solution, and computes their right-hand side."""
        name = self.case.routine.operands[-1].name
        self.solution = self.dense[name]
        self.dense[name] = self.case.routine.reference(self._dense_args())[name]

    def _rescale(self) -> None:
        """Scales the operands so that the results have the binary exponent `scale`."""
        routine, scale = self.case.routine, self.case.args.scale
        share = scale if routine.solves else scale // max(routine.degree, 1)
        for name, placement in self.placed.items():
            operand = placement.operand
            unit = operand.structure == "triangular" and self.case.args.diag == "unit"
            if operand.role == "out" or unit:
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
