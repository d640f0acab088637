"""Judges outputs: integers exactly, reals by Netlib's test ratio, solves by their residual."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from blasgate_golden import blocks, tolerance
from blasgate_golden.arguments import DenseArgs
from blasgate_golden.checksum import checksum_agrees
from blasgate_golden.data import Inputs
from blasgate_golden.precisions import TEST_RATIO, Array
from blasgate_golden.routine import DataKind
from blasgate_golden.tolerance import differs, size_of

_ROUGH_RATIO = TEST_RATIO / 4
_MOST_MEASURED_TERMS = 100_000
_JACOBI_STEPS = 60
_INVERSE_NORM = 4  # bounds what the rest of a dominated triangle adds to an error


@dataclass(frozen=True)
class Mismatch:
    """An output with wrong elements. `wrong` is their mask."""

    operand: str
    wrong: Array
    expected: Array
    got: Array
    residual: bool = False  # the values are right-hand sides: as given, and as the answer implies


def _to_working_precision(inputs: Inputs) -> Callable[[Array], Array]:
    """A function that converts an operand to the precision in which the reference works.

    Integer sums are exact in single precision already, and a search does no arithmetic to speak
    of. That spares large cases a wide copy.
    """
    precision, routine = inputs.case.precision, inputs.case.routine
    is_exact = inputs.integers and routine.exact and inputs.kind is not DataKind.SUBNORMAL
    if is_exact or routine.ranking:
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
        placement.diagonal(held).imag = 0
    return held


def expected_outputs(inputs: Inputs) -> dict[str, Array]:
    """The right outputs, by name. Not for solves on reals, which are judged by their residual."""
    outputs: Mapping[str, Array]
    routine = inputs.case.routine
    if inputs.idle:
        outputs = {
            name: inputs.dense[name]
            for name, placement in inputs.placed.items()
            if placement.operand.written
        }
    elif inputs.solution is not None:
        outputs = {routine.operands[-1].name: inputs.scalars.get("alpha", 1) * inputs.solution}
    else:
        convert = _to_working_precision(inputs)
        outputs = blocks.summed(inputs, lambda part: part.dense_args(convert), routine.reference)
    return {name: _held(inputs, name, dense) for name, dense in outputs.items()}


def _magnitudes(inputs: Inputs, **replaced: Array) -> Mapping[str, Array]:
    """For each element of each output, the sum of its terms' magnitudes."""
    routine = inputs.case.routine

    def sizes_of(part: Inputs) -> DenseArgs:
        sizes = part.dense_args(size_of, **replaced)
        for name in part.scalars:
            setattr(sizes, name, abs(getattr(sizes, name)))
        if routine.magnitude:
            sizes.signed = part.dense_args(_to_working_precision(part))
        return sizes

    return blocks.summed(inputs, sizes_of, routine.magnitude or routine.reference)


def _residual(inputs: Inputs, name: str, got: Array) -> tuple[Array, Array, Array]:
    """A solve's right-hand side as given, as its answer implies, and its terms' magnitudes."""
    convert = _to_working_precision(inputs)
    given = inputs.scalars.get("alpha", 1) * convert(inputs.dense[name])
    implied = inputs.case.routine.reference(inputs.dense_args(convert, **{name: got}))[name]
    return given, implied, _magnitudes(inputs, **{name: got})[name] + size_of(given)


def _judge_residual(inputs: Inputs, name: str, got: Array) -> Mismatch | None:
    if inputs.scalars.get("alpha", 1) == 0:
        return Mismatch(name, got != 0, np.zeros_like(got), got) if got.any() else None
    given, implied, magnitude = _residual(inputs, name, got)
    wrong = differs(given, implied, tolerance.allowance(inputs, name, given, magnitude))
    return Mismatch(name, wrong, given, implied, residual=True) if wrong.any() else None


def _judge_non_finite_solve(inputs: Inputs, name: str, got: Array) -> Mismatch | None:
    """How far a NaN or an infinity spreads depends on the method, but it must not vanish."""
    given = inputs.dense[name]
    vanished = ~np.isfinite(given) & np.isfinite(got)
    return Mismatch(name, vanished, given, got) if vanished.any() else None


def _equally_good(inputs: Inputs, expected: int, got: int) -> bool:
    """Whether a search may answer with this index in place of the expected one."""
    ranking, x = inputs.case.routine.ranking, inputs.dense["x"]
    if ranking is None or got >= x.size or inputs.case.args.x_inc <= 0:
        return False
    if tolerance.may_flush(inputs):
        return True
    if np.isnan(x[expected]):  # a search may stop at the NaN, as numpy does, or pass over it
        ranks = ranking(x)
        expected = int(np.where(np.isnan(ranks), -np.inf, ranks).argmax())
    best, chosen = ranking(x[[expected, got]].astype(inputs.case.precision.wide))
    if best == chosen:
        return got <= expected or not inputs.contract.first_tie
    # |re| + |im| is rounded, which may tie or exchange two near neighbours.
    rounded = inputs.case.precision.is_complex and np.isfinite(best)
    return bool(rounded and best - chosen <= 2 * inputs.case.precision.limits.eps * abs(best))


def _plainly_right(inputs: Inputs, outputs: Mapping[str, Array]) -> bool:
    """Whether double outputs are well within the allowance of a reference in double precision.

    That spares the slow reference in extended precision. The rough one takes up only a small part
    of the allowance itself.
    """
    if inputs.kind is not DataKind.REALS or inputs.case.precision.limits.bits != 64:
        return False
    routine = inputs.case.routine
    if not routine.exact or routine.ranking or inputs.idle or inputs.case.args.scale:
        return False
    replaced = outputs if routine.solves else {}
    rough = blocks.summed(inputs, lambda part: part.dense_args(None, **replaced), routine.reference)
    magnitudes = _magnitudes(inputs, **replaced)
    for name, values in rough.items():
        got = inputs.scalars.get("alpha", 1) * inputs.dense[name] if replaced else outputs[name]
        bound = _ROUGH_RATIO * float(inputs.case.precision.limits.eps) * magnitudes[name]
        error = np.abs(got - _held(inputs, name, values))
        if not ((error <= bound) & np.isfinite(bound)).all():
            return False
    return True


def _wrong_signs(inputs: Inputs, expected: Array, got: Array) -> Array | bool:
    """The zeros of the wrong sign, where every way of computing them gives the same one."""
    case = inputs.case
    if not (case.routine.only_moves and inputs.contract.signed_zeros):
        return False
    if inputs.scalars and (case.precision.is_complex or inputs.scalars["alpha"] == 0):
        return False
    wrong: Array = np.signbit(got.real) != np.signbit(expected.real)
    wrong |= np.signbit(got.imag) != np.signbit(expected.imag)
    return wrong


def _judge_elements(inputs: Inputs, outputs: Mapping[str, Array]) -> Mismatch | None:
    magnitudes: Mapping[str, Any] | None = None
    for name, expected in expected_outputs(inputs).items():
        got = outputs[name]
        if inputs.placed[name].operand.element == "real":
            got = got.real
        wrong = got != expected
        if not wrong.any():
            if inputs.kind is not DataKind.SIGNED_ZEROS:
                continue
            wrong |= _wrong_signs(inputs, expected, got)
        elif inputs.case.routine.ranking:
            if _equally_good(inputs, expected[0], got[0]):
                continue
        elif inputs.idle or inputs.solution is not None:
            wrong &= differs(expected, got, tolerance.exact_allowance(inputs))
        else:
            magnitudes = magnitudes or _magnitudes(inputs)
            allowed = tolerance.allowance(inputs, name, expected, magnitudes[name])
            wrong &= differs(expected, got, allowed)
        if wrong.any():
            return Mismatch(name, wrong, expected, got)
    return None


def _judge_at_once(inputs: Inputs, outputs: Mapping[str, Array]) -> Mismatch | None:
    routine = inputs.case.routine
    if _plainly_right(inputs, outputs):
        return None
    if routine.solves and not inputs.integers:
        return _judge_residual(inputs, *next(iter(outputs.items())))
    if routine.solves and inputs.planted_at is not None:
        return _judge_non_finite_solve(inputs, *next(iter(outputs.items())))
    mismatch = _judge_elements(inputs, outputs)
    if mismatch and routine.also_valid:
        args = inputs.dense_args(_to_working_precision(inputs))
        return None if routine.also_valid(args, outputs) else mismatch
    return mismatch


def _judge_in_blocks(
    inputs: Inputs, outputs: Mapping[str, Array], cut: blocks.Cut
) -> Mismatch | None:
    """The mismatch has values only in the blocks that have a wrong one."""
    whole: Mismatch | None = None
    for part in cut.parts():
        found = _judge_at_once(cut.inputs(inputs, part), cut.of(outputs, part))
        if found is None or (whole and whole.operand != found.operand):
            continue
        name, shape = found.operand, outputs[found.operand].shape
        if whole is None:
            expected, got = (np.zeros(shape, outputs[name].dtype) for _ in range(2))
            whole = Mismatch(name, np.zeros(shape, bool), expected, got, found.residual)
        for field in ("wrong", "expected", "got"):
            cut.of({name: getattr(whole, field)}, part)[name][...] = getattr(found, field)
    return whole


def _solved(inputs: Inputs, name: str) -> tuple[Array, Array]:
    """A solve's answer on reals, by Jacobi's iteration, since the diagonal dominates."""
    routine, convert = inputs.case.routine, _to_working_precision(inputs)
    matrix, placement = convert(inputs.dense["a"]), inputs.placed["a"]
    diagonal, answer = np.zeros_like(matrix), np.zeros_like(convert(inputs.dense[name]))
    placement.diagonal(diagonal)[...] = placement.diagonal(matrix)
    divisors = routine.reference(inputs.dense_args(convert, a=diagonal, **{name: answer + 1}))[name]
    for _ in range(_JACOBI_STEPS):
        given, implied, magnitude = _residual(inputs, name, answer)
        answer = answer + (given - implied) / divisors
    slack = tolerance.allowance(inputs, name, given, magnitude) / size_of(divisors)
    return answer, _INVERSE_NORM * slack.max(initial=0)


def expected_within(inputs: Inputs) -> dict[str, tuple[Array, Array]]:
    """Each right output with how far one may be from it, for judging without this package."""
    routine, exact = inputs.case.routine, tolerance.exact_allowance(inputs)
    if routine.solves and not inputs.integers:
        return {routine.operands[-1].name: _solved(inputs, routine.operands[-1].name)}
    outputs = expected_outputs(inputs)
    if routine.solves and inputs.planted_at is not None:
        return {name: (values, np.array(np.inf)) for name, values in outputs.items()}
    if inputs.idle or routine.solves or routine.ranking:
        return {name: (values, exact) for name, values in outputs.items()}
    magnitudes = _magnitudes(inputs)
    return {
        name: (values, tolerance.allowance(inputs, name, values, magnitudes[name]))
        for name, values in outputs.items()
    }


def rounding_error(inputs: Inputs, outputs: Mapping[str, Array]) -> float | None:
    """The mean error of a small call on reals, in eps of its terms' magnitudes."""
    case, routine = inputs.case, inputs.case.routine
    terms = inputs.terms * sum(output.size for output in outputs.values())
    if routine.ranking or inputs.idle or case.args.scale or not 0 < terms <= _MOST_MEASURED_TERMS:
        return None
    name, got = next(iter(outputs.items()))
    with np.errstate(all="ignore"):
        if routine.solves:
            expected, got, magnitude = _residual(inputs, name, got)
        else:
            expected, magnitude = expected_outputs(inputs)[name], _magnitudes(inputs)[name]
        ratios = size_of(got - expected) / size_of(magnitude) / float(case.precision.limits.eps)
    measured = ratios[np.isfinite(ratios)]
    return float(measured.mean()) if measured.size else None


def judge(inputs: Inputs, outputs: Mapping[str, Array]) -> Mismatch | None:
    """The first output that is wrong, if any is."""
    with np.errstate(all="ignore"):
        if checksum_agrees(inputs, outputs):
            return None
        if cut := blocks.find_cut(inputs, through_outputs=True):
            return _judge_in_blocks(inputs, outputs, cut)
        return _judge_at_once(inputs, outputs)
