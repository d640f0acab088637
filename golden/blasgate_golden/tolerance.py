"""How far rounding can take a result from the exact one."""

import math

import numpy as np

from blasgate_golden.data import Inputs
from blasgate_golden.precisions import TEST_RATIO, Array
from blasgate_golden.routine import DataKind

# How many standard deviations a partial sum of random signs is taken to stray at most.
_WANDER = 10
# How many times the smallest normal number a result may move when subnormals count as 0.
_FLUSHED = 64


def size_of(values: Array) -> Array:
    """Absolute values in double precision: enough for a bound, and far quicker than extended."""
    sizes: Array = np.abs(values.astype(complex if values.dtype.kind == "c" else float, copy=False))
    return sizes


def may_flush(inputs: Inputs) -> bool:
    """Whether the inputs are subnormal, and neither the device nor the library promises them."""
    return inputs.kind is DataKind.SUBNORMAL and not inputs.contract.keeps_subnormals


def _growth(inputs: Inputs, summed: np.finfo[np.floating]) -> float:
    """By how many eps of its own size a sum of one sign may err."""
    terms, eps = inputs.terms, float(summed.eps)
    steps = [p.step for p in inputs.placed.values() if p.operand.storage == "vector"]
    if steps and not any(steps):
        return terms  # all its terms are the same, and so is the rounding of each
    parts = 2 if inputs.case.precision.is_complex else 1
    if inputs.amplitude == 1 and not inputs.case.routine.exact and parts * terms * eps <= 2:
        return 0  # a norm of ones: only the root is rounded
    # It errs as a random walk. Once a term is only a few of the sum's last bits, a plain loop
    # rounds more often one way. No library may sum half for so long.
    added = terms * (parts if inputs.case.routine.has_real_operand else 1)
    bias = min(added * added * eps / 16, added / 2) if summed.bits > 16 else 0
    return math.sqrt(terms) + bias


def exact_allowance(inputs: Inputs) -> Array:
    """For results that are not rounded."""
    limits = inputs.case.precision.limits
    return np.array(_FLUSHED * float(limits.smallest_normal) if may_flush(inputs) else 0.0)


def allowance(inputs: Inputs, name: str, expected: Array, magnitude: Array) -> Array:
    """The largest error that rounding can explain, for each element of an output."""
    if may_flush(inputs):
        flushed: Array = magnitude + exact_allowance(inputs)
        return flushed
    routine, precision = inputs.case.routine, inputs.case.precision
    result = summed = np.finfo(inputs.placed[name].dtype)
    if precision.letter == "h" and routine.name in inputs.contract.half_rounded_once:
        summed = np.finfo(np.float32)
    if routine.sums_in_double:
        summed = np.finfo(np.float64)
    size = size_of(expected)
    allowed: Array = float(summed.eps) * (TEST_RATIO * magnitude + _growth(inputs, summed) * size)
    allowed += float(result.eps) * size
    if inputs.kind is DataKind.SUBNORMAL:
        allowed += 2 * float(result.smallest_subnormal)
    else:  # devices may flush to zero
        allowed += float(result.smallest_normal) + float(summed.smallest_normal) * inputs.terms
    if inputs.integers and routine.exact:
        wander = _WANDER * magnitude / math.sqrt(inputs.terms)
        # The whole sum is a partial one too. |re| + |im| makes it larger than its magnitude.
        largest_partial = np.clip(magnitude, size, size + wander)
        is_exact = largest_partial <= precision.largest_exact_integer * inputs.unit
        allowed = np.where(is_exact, 0, allowed)
    return allowed


def differs(expected: Array, got: Array, allowed: Array) -> Array:
    """The mask of elements that are beyond the allowance, or are the wrong special value."""
    error = size_of(got - expected)
    wrong: Array = ~((error <= allowed) & np.isfinite(error))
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
