"""Judges outputs: integers exactly, reals by Netlib's test ratio, solves by their residual."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from blasgate_golden.data import Inputs
from blasgate_golden.precisions import Array
from blasgate_golden.routine import Args

# Netlib's limit on error / (eps * the sum of the terms' magnitudes).
TEST_RATIO = 16
_ROUGH_RATIO = TEST_RATIO / 4
# How many standard deviations a partial sum of random signs is taken to stray at most.
_WANDER = 10


@dataclass(frozen=True)
class Mismatch:
    operand: str
    wrong: Array
    expected: Array
    got: Array
    residual: bool = False  # the values are right-hand sides: as given, and as the answer implies


def _size(values: Array) -> Array:
    """In double precision, which is enough for a bound, and many times quicker than extended."""
    sizes: Array = np.abs(values.astype(complex if values.dtype.kind == "c" else float, copy=False))
    return sizes


def _inputs(inputs: Inputs, convert: Callable[[Array], Array], **replaced: Array) -> Args:
    values = vars(inputs.case.args) | {
        name: convert(dense) for name, dense in (inputs.dense | replaced).items()
    }
    depth = len(next(iter(inputs.placed.values())).member_shape)
    for name, scalar in inputs.scalars.items():
        listed = isinstance(scalar, np.ndarray)
        values[name] = convert(scalar).reshape(-1, *[1] * depth) if listed else scalar
    return Args(**values)


def _as_given(dense: Array) -> Array:
    return dense


def _working(inputs: Inputs) -> Callable[[Array], Array]:
    """Integer sums are exact in single precision already, which spares large cases a wide copy."""
    precision = inputs.case.precision
    dtype = np.promote_types(precision.dtype, np.float32) if inputs.integers else precision.wide
    if not inputs.case.routine.exact:
        dtype = precision.wide
    return lambda dense: dense.astype(dtype, copy=False)


def _held(inputs: Inputs, name: str, dense: Array) -> Array:
    each = inputs.placed[name]
    if each.mask is None:
        return dense
    held = np.where(each.mask, dense, 0)
    if each.operand.structure == "hermitian":
        np.fill_diagonal(held, held.diagonal().real)
    return held


def expected_outputs(inputs: Inputs) -> dict[str, Array]:
    """For all but solves on reals, whose answers are judged by their residual."""
    outputs: Mapping[str, Array]
    if inputs.idle:
        outputs = {n: inputs.dense[n] for n, p in inputs.placed.items() if p.operand.written}
    elif inputs.solution is not None:
        name = inputs.case.routine.operands[-1].name
        outputs = {name: inputs.scalars.get("alpha", 1) * inputs.solution}
    else:
        outputs = inputs.case.routine.reference(_inputs(inputs, _working(inputs)))
    return {name: _held(inputs, name, dense) for name, dense in outputs.items()}


def _magnitudes(inputs: Inputs, **replaced: Array) -> Mapping[str, Array]:
    routine = inputs.case.routine
    sizes = _inputs(inputs, _size, **replaced)
    for name in inputs.scalars:
        setattr(sizes, name, abs(getattr(sizes, name)))
    if routine.magnitude:
        sizes.signed = _inputs(inputs, _working(inputs))
    return (routine.magnitude or routine.reference)(sizes)


def _allowance(inputs: Inputs, name: str, expected: Array, magnitude: Array) -> Array:
    routine, precision = inputs.case.routine, inputs.case.precision
    result = summed = np.finfo(inputs.placed[name].dtype)
    if precision.letter == "h" and routine.name in inputs.contract.half_rounded_once:
        summed = np.finfo(np.float32)
    if routine.sums_in_double:
        summed = np.finfo(np.float64)
    size, root = _size(expected), math.sqrt(inputs.terms)
    # A sum of one sign errs more the longer it is: as a random walk, or if increments of 0 make
    # all its terms the same, by the same rounding each time.
    steps = [each.step for each in inputs.placed.values() if each.operand.storage == "vector"]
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
    alpha, convert = inputs.scalars.get("alpha", 1), _working(inputs)
    given = alpha * convert(inputs.dense[name])
    if alpha == 0:
        return Mismatch(name, got != 0, given, got) if got.any() else None
    implied = inputs.case.routine.reference(_inputs(inputs, convert, **{name: got}))[name]
    magnitude = _magnitudes(inputs, **{name: got})[name] + _size(given)
    wrong = _differs(given, implied, _allowance(inputs, name, given, magnitude))
    return Mismatch(name, wrong, given, implied, residual=True) if wrong.any() else None


def _equally_good(inputs: Inputs, expected: int, got: int) -> bool:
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
    """Extended precision is slow, and not needed for outputs that are close to a reference in
    double precision: that reference takes up a small part of the allowance itself.
    """
    routine = inputs.case.routine
    plain = routine.exact and not (routine.ranking or inputs.idle or inputs.case.args.scale)
    if not plain or inputs.kind != "reals" or inputs.case.precision.limits.bits != 64:
        return False
    replaced = outputs if routine.solves else {}
    rough = routine.reference(_inputs(inputs, _as_given, **replaced))
    magnitudes = _magnitudes(inputs, **replaced)
    for name, values in rough.items():
        got = inputs.scalars.get("alpha", 1) * inputs.dense[name] if replaced else outputs[name]
        bound = _ROUGH_RATIO * float(inputs.case.precision.limits.eps) * magnitudes[name]
        if not ((np.abs(got - _held(inputs, name, values)) <= bound) & np.isfinite(bound)).all():
            return False
    return True


def judge(inputs: Inputs, outputs: Mapping[str, Array]) -> Mismatch | None:
    """The first output that is wrong, if any is."""
    with np.errstate(all="ignore"):
        if _plainly_right(inputs, outputs):
            return None
        if inputs.case.routine.solves and not inputs.integers:
            return _judge_residual(inputs, *next(iter(outputs.items())))
        magnitudes: Mapping[str, Any] | None = None
        for name, expected in expected_outputs(inputs).items():
            got = (
                outputs[name].real
                if inputs.placed[name].operand.element == "real"
                else outputs[name]
            )
            wrong = got != expected
            if not wrong.any():
                continue
            if inputs.case.routine.ranking:
                wrong &= not _equally_good(inputs, expected[0], got[0])
            elif inputs.idle or inputs.solution is not None:
                wrong &= _differs(expected, got, np.zeros(()))
            else:
                magnitudes = magnitudes or _magnitudes(inputs)
                wrong &= _differs(
                    expected, got, _allowance(inputs, name, expected, magnitudes[name])
                )
            if wrong.any():
                return Mismatch(name, wrong, expected, got)
    return None
