"""The numbers that a case runs on."""

import math
import zlib
from functools import cache
from typing import Any

import numpy as np

from blasgate_golden.case import Case
from blasgate_golden.contract import Contract
from blasgate_golden.precisions import Array
from blasgate_golden.routine import Args, DataKind
from blasgate_golden.storage import Placement

# Operands are slices of one random pool. Its length is prime, so no stride falls in step with it.
_POOL = 131071
_AMPLITUDES = (7, 3, 2, 1)
_SCALAR_ROOM = 8


def data_kinds(case: Case) -> tuple[DataKind, ...]:
    """Special values come after integers, so that a plain fault is not blamed on them."""
    if case.args.data == "both":
        return DataKind.INTS, DataKind.REALS
    kind = DataKind(case.args.data)
    return (DataKind.INTS, kind) if kind in (DataKind.NAN, DataKind.INF) else (kind,)


@cache
def _pool(dtype: np.dtype[Any], amplitude: int) -> Array:
    """Non-zero integers up to `amplitude`, or for 0, reals from 1/8 to 1; of either sign."""
    random = np.random.RandomState(amplitude)  # the one generator whose stream numpy freezes
    count = _POOL * (2 if dtype.kind == "c" else 1)
    sizes = (
        random.randint(1, amplitude + 1, count) if amplitude else random.uniform(0.125, 1, count)
    )
    signed = sizes * (random.randint(0, 2, count) * 2 - 1)
    return signed.astype(np.finfo(dtype).dtype).view(dtype)


def draw(shape: tuple[int, ...], dtype: np.dtype[Any], amplitude: int, key: str) -> Array:
    pool, size = _pool(dtype, amplitude), math.prod(shape)
    start = zlib.crc32(key.encode()) % _POOL
    if start + size <= _POOL:
        return pool[start : start + size].reshape(shape).copy()
    whole, rest = divmod(size - (_POOL - start), _POOL)
    return np.concatenate([pool[start:], *[pool] * whole, pool[:rest]]).reshape(shape)


def _as_integer(value: float) -> float:
    """A general scalar stays general: it never becomes 0, 1 or -1."""
    return value if value.is_integer() else math.copysign(math.ceil(abs(value)) + 1, value)


class Inputs:
    """A case's dense operands and scalars for one sort of data, as the library gets them."""

    def __init__(
        self, case: Case, sort: str, placed: dict[str, Placement], contract: Contract
    ) -> None:
        self.case, self.kind, self.placed, self.contract = case, sort, placed, contract
        routine, args = case.routine, case.args
        self.integers = sort in ("ints", "nan", "inf")
        self.terms = max(routine.terms(args), 1)
        self.scalars = {name: self._scalar(name) for name in routine.scalars}
        self.solution: Array | None = None
        self.idle = routine.idle(args) or self._changes_nothing()
        self.dense = {name: self._random(each) for name, each in placed.items()}
        if routine.prepare:
            routine.prepare(Args(**vars(args), **self.dense), sort)
        if sort in ("nan", "inf"):
            self._plant(np.nan if sort == "nan" else np.inf * (-1) ** args.seed)
        for name, each in placed.items():
            self.dense[name] = self._structured(each, self.dense[name])
        if routine.solves and self.integers:
            self._pose_solve()
        if args.scale and not self.integers:
            self._rescale()

    def _scalar(self, name: str) -> Any:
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
        if not any(each.operand.role == "sum" for each in self.placed.values()):
            return False
        no_terms = self.case.routine.terms(self.case.args) == 0
        alpha, beta = self.scalars.get("alpha", 1), self.scalars.get("beta", 1)
        return self.case.routine.batching != "listed" and (no_terms or alpha == 0) and beta == 1

    def _amplitude(self) -> int:
        if not self.integers:
            return 0
        room = self.case.precision.largest_exact_integer / (2 * _SCALAR_ROOM * (self.terms + 1))
        return next((size for size in _AMPLITUDES if size**2 <= room), 1)

    def _random(self, each: Placement) -> Array:
        if each.operand.role == "out":
            return np.zeros(each.shape, each.dtype)
        key = f"{self.case.args.seed} {each.operand.name}"
        dense = draw(each.shape, each.dtype, self._amplitude(), key)
        if self.case.routine.name in ("max", "min") and not self.contract.orders_complex:
            dense[...] = dense.real
        return dense

    def _plant(self, value: float) -> None:
        """Into the first operand: there, no zero that a structure implies is multiplied by it."""
        each = next(iter(self.placed.values()))
        size = math.prod(each.member_shape) if each.stride == 0 and each.size else each.size
        held = np.arange(size) if each.mask is None else np.flatnonzero(each.mask)
        if held.size:
            self.dense[each.operand.name].flat[held[self.case.args.seed * 7919 % held.size]] = value

    def _structured(self, each: Placement, dense: Array) -> Array:
        mask, structure = each.mask, each.operand.structure
        if each.operand.storage == "vector" and each.step == 0:
            dense[...] = dense[..., :1]
        if each.batch is not None and each.stride == 0:
            dense[...] = dense[:1]
        if mask is None:
            return dense
        if structure == "triangular" and (self.case.routine.solves or self.kind == "steady"):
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

    def _well_conditioned(self, dense: Array) -> Array:
        n, unit = len(dense), self.case.args.diag == "unit"
        if self.integers:
            # Rows and columns of a triangle of ones, scaled by units and twos: every diagonal block
            # has an inverse that small, so substitution and block inversion are both exact.
            left, right = draw((2, n), dense.dtype, 2, f"{self.case.args.seed} signs")
            turns = [np.sign(v.real) * np.where(v.imag > 0, 1j, 1) for v in (left, right)]
            rows, columns = turns if dense.dtype.kind == "c" else (t.real for t in turns)
            scaled = (rows, rows.conj()) if unit else (rows * np.abs(left.real), columns)
            return np.outer(scaled[0].astype(dense.dtype), scaled[1].astype(dense.dtype))
        diagonal = dense.diagonal() / np.abs(dense.diagonal())
        if self.kind == "steady":
            dense *= 2.0**-10 / self.terms
        else:
            diagonal *= 1 + np.abs(dense.diagonal())
            dense *= 0.5 / self.terms
        np.fill_diagonal(dense, diagonal)
        return dense

    def _pose_solve(self) -> None:
        name = self.case.routine.operands[-1].name
        self.solution = self.dense[name]
        given_inputs = Args(**vars(self.case.args), **self.dense)
        self.dense[name] = self.case.routine.reference(given_inputs)[name]

    def _rescale(self) -> None:
        routine, scale = self.case.routine, self.case.args.scale
        share = scale // (1 if routine.solves else max(routine.degree, 1))
        for name, each in self.placed.items():
            unit = each.operand.structure == "triangular" and self.case.args.diag == "unit"
            if each.operand.role != "out" and not unit:
                self.dense[name] *= 2.0 ** (scale if each.operand.role == "sum" else share)
        if routine.name == "rotm":
            self.dense["param"][0] /= 2.0**share

    def unread(self, name: str) -> tuple[str, Any] | None:
        """The scalar whose 0 means that an operand is not read, and for which members it is 0."""
        role = self.placed[name].operand.role
        scalar = "beta" if role == "sum" else "alpha"
        written = role != "in"
        if role == "out" or self.case.routine.zero_alpha_reads or (written and self.idle):
            return None
        zero = self.scalars.get(scalar, 1) == 0
        if isinstance(zero, np.ndarray):
            if self.placed[name].stride == 0:
                zero = zero & zero.all()
            return (scalar, zero) if zero.any() else None
        return (scalar, ...) if zero else None
