"""The numbers of a C program: what each buffer is given, and what it must hold afterwards."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from blasgate.engine import poison
from blasgate.errors import BlasgateError
from blasgate.model.symptoms import Symptom
from blasgate_golden import sharing
from blasgate_golden.case import Case
from blasgate_golden.contract import Contract
from blasgate_golden.data import Inputs
from blasgate_golden.judge import expected_within, judge
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import Placement, placements

_MOST_LISTED = 1024  # numbers in a buffer; a longer one gets a pattern, if that will do
_MOST_NUMBERS = 4_000_000
_MOST_TIES = 4096
UNCHANGED = -1  # the tolerance of what is no output
# program.c has the same pattern and checksum.
_SCATTER, _CHECKSUM_PERIOD, _NAN_COUNTS_AS = 2654435761, 8191, 12345


@dataclass
class Buffer:
    """All its lengths count real numbers, of which a complex element has two."""

    name: str
    dtype: np.dtype[Any]  # of a real number
    parts: int
    first: int  # where its operands begin
    length: int
    given: Array | None = None  # from `first` on. NaN stands for all that is not to be read
    amplitude: int = 0  # of the pattern that it has in place of `given`
    wanted: Array | None = None
    allowed: Array | None = None
    checksum: int | None = None  # in place of those two
    answers: list[int] | None = None  # of a search; any of them is right


def _pattern(positions: Array, amplitude: int) -> Array:
    """Integers up to the amplitude in size, other than 0."""
    drawn = (positions.astype(np.uint32) * np.uint32(_SCATTER) >> 16) % (2 * amplitude)
    values: Array = drawn.astype(np.float32) - amplitude
    return values + (values >= 0)


def _reals(image: Array) -> Array:
    return image.view(image.real.dtype)


def _patterned(placement: Placement, amplitude: int) -> Array:
    """The operand's buffer, from its offset on."""
    parts = 2 if placement.dtype.kind == "c" else 1
    positions = np.arange(parts * (placement.extent - placement.offset), dtype=np.uint32)
    reals = _pattern(positions, amplitude).astype(np.finfo(placement.dtype).dtype)
    return reals.view(placement.dtype)


class _PatternedInputs(Inputs):
    """Large operands get integers that a program can compute, in place of random ones."""

    def _random(self, placement: Placement) -> Array:
        dense, routine = super()._random(placement), self.case.routine
        is_plain = placement.operand.role != "out" and not (routine.solves or routine.ranking)
        if is_plain and placement.extent - placement.offset > _MOST_LISTED // 2:
            at_start = placement.without_first(placement.offset)
            sources = np.full(at_start.extent, -1)
            at_start.write(sources, np.arange(dense.size).reshape(dense.shape))
            held = sources >= 0
            dense.flat[sources[held]] = _patterned(placement, self.amplitude)[held]
        return dense


def inputs_for(case: Case, kind: DataKind, contract: Contract) -> Inputs:
    can_be_patterned = kind is DataKind.INTS and not sharing.is_crowded(case)
    maker = _PatternedInputs if can_be_patterned else Inputs
    return maker(case, kind, placements(case, contract), contract)


def _checksum(image: Array) -> int:
    values = np.nan_to_num(_reals(image).astype(float), nan=_NAN_COUNTS_AS).astype(np.int64)
    weights = np.arange(values.size) % _CHECKSUM_PERIOD + 1
    return int((values * weights).sum()) % 2**64


def _answers(inputs: Inputs, name: str, expected: Array) -> list[int]:
    """Where a library may give any tie, or pass over a NaN, there are several."""
    ranking, x = inputs.case.routine.ranking, inputs.dense["x"]
    assert ranking
    best_first = np.argsort(-np.nan_to_num(ranking(x), nan=-np.inf), kind="stable")
    candidates = dict.fromkeys([int(expected[0]), *best_first[:_MOST_TIES].tolist()])
    return sorted(i for i in candidates if not judge(inputs, {name: np.array([i], np.uint32)}))


def _tolerances(placement: Placement, expected: Array, allowed: Array) -> Array:
    """For each part of each element. Infinity lets it be anything."""
    allowed = np.broadcast_to(allowed, expected.shape).astype(float)
    if placement.dtype.kind != "c":
        return np.where(np.isfinite(expected), allowed, 0)
    both = np.empty(expected.shape, complex)
    both.real = both.imag = np.where(np.isfinite(expected), allowed, np.inf)
    if placement.operand.element == "real":
        both.imag = np.inf
    return both


class _Builder:
    def __init__(self, inputs: Inputs, leaks: Collection[Symptom], *, is_valid: bool) -> None:
        self._inputs, self._leaks, self._is_valid = inputs, leaks, is_valid
        self._expected = expected_within(inputs) if is_valid else {}

    def _add_outputs(self, buffer: Buffer, placed: Mapping[str, Placement], image: Array) -> None:
        wanted, is_complex = image.copy(), buffer.parts == 2
        allowed = np.full(image.size, UNCHANGED * (1 + 1j if is_complex else 1.0))
        for name in placed.keys() & self._expected.keys():
            expected, allowance = self._expected[name]
            placed[name].write(wanted, expected)
            placed[name].write(allowed, _tolerances(placed[name], expected, allowance))
        reals, tolerances = _reals(wanted), _reals(allowed)
        is_whole = np.array_equal(np.nan_to_num(reals) % 1, np.zeros(reals.size))
        if reals.size > _MOST_LISTED and is_whole and not (tolerances > 0).any():
            buffer.checksum = _checksum(wanted)
        else:
            buffer.wanted, buffer.allowed = reals, tolerances

    def buffer(self, names: list[str]) -> Buffer:
        inputs = self._inputs
        first = min(inputs.placed[name].offset for name in names)
        placed = {name: inputs.placed[name].without_first(first) for name in names}
        dtype, size = placed[names[0]].dtype, max(p.extent for p in placed.values())
        parts = 2 if dtype.kind == "c" else 1
        length = max(first + size, 1) - (inputs.case.args.short in names)
        real = np.empty(0, dtype).real.dtype
        buffer = Buffer(names[0], real, parts, parts * min(first, length), parts * length)
        if not self._is_valid:
            buffer.amplitude = 2
            return buffer
        if dtype.kind == "u":
            buffer.answers = _answers(inputs, names[0], self._expected[names[0]][0])
            return buffer
        image = np.full(parts * size, np.nan, real).view(dtype)
        held = np.zeros(size, bool)
        for name, placement in placed.items():
            if placement.operand.role != "out":
                placement.write(image, poison.values_given(inputs, name, self._leaks))
                placement.write(held, np.ones(placement.shape, bool))
        if parts * size > _MOST_LISTED and inputs.amplitude and held.any():
            pattern = _patterned(placed[names[0]], inputs.amplitude)
            if pattern.size == size and np.array_equal(pattern[held], image[held]):
                buffer.amplitude, image = inputs.amplitude, pattern
        if not (buffer.amplitude or np.isnan(_reals(image)).all()):
            buffer.given = _reals(image)
        if size and not placed.keys().isdisjoint(self._expected):
            self._add_outputs(buffer, placed, image)
        return buffer


def buffers_of(inputs: Inputs, leaks: Collection[Symptom], *, is_valid: bool) -> list[Buffer]:
    with np.errstate(all="ignore"):
        builder = _Builder(inputs, leaks, is_valid=is_valid)
        buffers = list(map(builder.buffer, sharing.by_buffer(inputs.case)))
    for buffer in buffers:
        if any(a is not None and a.size > _MOST_NUMBERS for a in (buffer.given, buffer.wanted)):
            raise BlasgateError(
                f"{buffer.name} has too many numbers for a program; "
                "`blasgate check --case ID --shrink` finds a smaller call"
            )
    return buffers
