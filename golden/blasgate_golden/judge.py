"""Judges outputs: integers exactly, reals by Netlib's test ratio, solves by their residual."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from blasgate_golden.arguments import DenseArgs
from blasgate_golden.data import Inputs
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind

# Netlib's limit on error / (eps * the sum of the terms' magnitudes).
TEST_RATIO = 16
_ROUGH_RATIO = TEST_RATIO / 4
# How many standard deviations a partial sum of random signs is taken to stray at most.
_WANDER = 10


@dataclass(frozen=True)
class Mismatch:
    """An output with wrong elements. `wrong` is their mask."""

    operand: str
    wrong: Array
    expected: Array
    got: Array
    residual: bool = False  # the values are right-hand sides: as given, and as the answer implies


def _size(values: Array) -> Array:
    """Absolute values in double precision: enough for a bound, and far quicker than extended."""
    sizes: Array = np.abs(values.astype(complex if values.dtype.kind == "c" else float, copy=False))
    return sizes


def _dense_args(inputs: Inputs, convert: Callable[[Array], Array], **replaced: Array) -> DenseArgs:
    """A reference's arguments, with every array converted and some operands replaced."""
    values = dict(vars(inputs.case.args))
    for name, dense in (inputs.dense | replaced).items():
        values[name] = convert(dense)
    for name, scalar in inputs.scalars.items():
        if isinstance(scalar, np.ndarray):  # one for each member of a listed batch
            first = next(iter(inputs.placed.values()))
            member_axes = tuple(range(1, len(first.shape)))
            values[name] = np.expand_dims(convert(scalar), member_axes)
        else:
            values[name] = scalar
    return DenseArgs.from_dict(values)


def _as_given(dense: Array) -> Array:
    return dense


def _to_working_precision(inputs: Inputs) -> Callable[[Array], Array]:
    """A function that converts an operand to the precision in which the reference works.

    Integer sums are exact in single precision already, which spares large cases a wide copy.
    """
    precision = inputs.case.precision
    if inputs.integers and inputs.case.routine.exact:
        dtype = np.promote_types(precision.dtype, np.float32)
    else:
        dtype = precision.wide
    return lambda dense: dense.astype(dtype, copy=False)


def _held(inputs: Inputs, name: str, dense: Array) -> Array:
    """The part of an output that its storage holds, with zeros elsewhere."""
    placement = inputs.placed[name]
    if placement.mask is None:
        return dense
    held = np.where(placement.mask, dense, 0)
    if placement.operand.structure == "hermitian":
        np.fill_diagonal(held, held.diagonal().real)
    return held


def expected_outputs(inputs: Inputs) -> dict[str, Array]:
    """The right outputs, by name. Not for solves on reals, which are judged by their residual."""
    outputs: Mapping[str, Array]
    if inputs.idle:
        outputs = {
            name: inputs.dense[name]
            for name, placement in inputs.placed.items()
            if placement.operand.written
        }
    elif inputs.solution is not None:
        name = inputs.case.routine.operands[-1].name
        outputs = {name: inputs.scalars.get("alpha", 1) * inputs.solution}
    else:
        outputs = inputs.case.routine.reference(_dense_args(inputs, _to_working_precision(inputs)))
    return {name: _held(inputs, name, dense) for name, dense in outputs.items()}


def _magnitudes(inputs: Inputs, **replaced: Array) -> Mapping[str, Array]:
    """For each element of each output, the sum of its terms' magnitudes."""
    routine = inputs.case.routine
    sizes = _dense_args(inputs, _size, **replaced)
    for name in inputs.scalars:
        setattr(sizes, name, abs(getattr(sizes, name)))
    if routine.magnitude:
        sizes.signed = _dense_args(inputs, _to_working_precision(inputs))
    return (routine.magnitude or routine.reference)(sizes)


def _allowance(inputs: Inputs, name: str, expected: Array, magnitude: Array) -> Array:
    """The largest error that rounding can explain, for each element of an output."""
    routine, precision = inputs.case.routine, inputs.case.precision
    result = summed = np.finfo(inputs.placed[name].dtype)
    if precision.letter == "h" and routine.name in inputs.contract.half_rounded_once:
        summed = np.finfo(np.float32)
    if routine.sums_in_double:
        summed = np.finfo(np.float64)
    size, root = _size(expected), math.sqrt(inputs.terms)
    # A sum of one sign errs more the longer it is: as a random walk, or if increments of 0 make
    # all its terms the same, by the same rounding placement time.
    steps = [
        placement.step
        for placement in inputs.placed.values()
        if placement.operand.storage == "vector"
    ]
    growth = inputs.terms if steps and not any(steps) else root
    allowance: Array = (
        float(summed.eps) * TEST_RATIO * magnitude + float(summed.eps) * growth * size
    )
    allowance += float(result.eps) * size + float(result.smallest_normal)
    allowance += float(summed.smallest_normal) * inputs.terms  # devices may flush to zero
    if inputs.integers and routine.exact:
        largest_partial = np.minimum(magnitude, size + _WANDER * magnitude / root)
        allowance = np.where(largest_partial <= precision.largest_exact_integer, 0, allowance)
    return allowance


def _differs(expected: Array, got: Array, allowance: Array) -> Array:
    """The mask of elements that are beyond the allowance, or are the wrong special value."""
    error = _size(got - expected)
    wrong: Array = ~((error <= allowance) & np.isfinite(error))
    if not wrong.any():
        return wrong
    finite = np.isfinite(expected)
    wrong &= got != expected.astype(got.dtype)  # a result beyond the precision's range is infinite
    # Which of its parts turn to NaN depends on how a complex product is written.
    if got.dtype.kind == "c":
        special = np.isfinite(got)
    else:
        special = (got != expected) & ~(np.isnan(got) & np.isnan(expected))
    return np.where(finite, wrong, special)


def _judge_residual(inputs: Inputs, name: str, got: Array) -> Mismatch | None:
    alpha, convert = inputs.scalars.get("alpha", 1), _to_working_precision(inputs)
    given = alpha * convert(inputs.dense[name])
    if alpha == 0:
        return Mismatch(name, got != 0, given, got) if got.any() else None
    implied = inputs.case.routine.reference(_dense_args(inputs, convert, **{name: got}))[name]
    magnitude = _magnitudes(inputs, **{name: got})[name] + _size(given)
    wrong = _differs(given, implied, _allowance(inputs, name, given, magnitude))
    return Mismatch(name, wrong, given, implied, residual=True) if wrong.any() else None


def _equally_good(inputs: Inputs, expected: int, got: int) -> bool:
    """Whether a search may answer with this index in place of the expected one."""
    ranking, x = inputs.case.routine.ranking, inputs.dense["x"]
    if ranking is None or got >= x.size or inputs.case.args.x_inc <= 0:
        return False
    best, chosen = ranking(x[[expected, got]].astype(inputs.case.precision.wide))
    if best == chosen:
        return not inputs.contract.first_tie
    # |re| + |im| is rounded, which may tie or exchange two near neighbours.
    rounded = inputs.case.precision.is_complex and np.isfinite(best)
    return bool(rounded and best - chosen <= 2 * inputs.case.precision.limits.eps * abs(best))


def _plainly_right(inputs: Inputs, outputs: Mapping[str, Array]) -> bool:
    """Whether double outputs are well within the allowance of a reference in double precision.

    That spares the slow reference in extended precision. The rough one takes up only a small part
    of the allowance itself.
    """
    routine = inputs.case.routine
    plain = routine.exact and not (routine.ranking or inputs.idle or inputs.case.args.scale)
    if not plain or inputs.kind != DataKind.REALS or inputs.case.precision.limits.bits != 64:
        return False
    replaced = outputs if routine.solves else {}
    rough = routine.reference(_dense_args(inputs, _as_given, **replaced))
    magnitudes = _magnitudes(inputs, **replaced)
    for name, values in rough.items():
        got = inputs.scalars.get("alpha", 1) * inputs.dense[name] if replaced else outputs[name]
        bound = _ROUGH_RATIO * float(inputs.case.precision.limits.eps) * magnitudes[name]
        error = np.abs(got - _held(inputs, name, values))
        if not ((error <= bound) & np.isfinite(bound)).all():
            return False
    return True


def judge(inputs: Inputs, outputs: Mapping[str, Array]) -> Mismatch | None:
    """The first output that is wrong, if any is."""
    with np.errstate(all="ignore"):
        if _plainly_right(inputs, outputs):
            return None
        if inputs.case.routine.solves and not inputs.integers:
            name, got = next(iter(outputs.items()))
            return _judge_residual(inputs, name, got)
        magnitudes: Mapping[str, Any] | None = None
        for name, expected in expected_outputs(inputs).items():
            got = outputs[name]
            if inputs.placed[name].operand.element == "real":
                got = got.real
            wrong = got != expected
            if not wrong.any():
                continue
            if inputs.case.routine.ranking:
                if _equally_good(inputs, expected[0], got[0]):
                    continue
            elif inputs.idle or inputs.solution is not None:
                wrong &= _differs(expected, got, np.zeros(()))
            else:
                magnitudes = magnitudes or _magnitudes(inputs)
                allowance = _allowance(inputs, name, expected, magnitudes[name])
                wrong &= _differs(expected, got, allowance)
            if wrong.any():
                return Mismatch(name, wrong, expected, got)
    return None
