"""Puts what went wrong in a case into words."""

from collections.abc import Iterator

import msgspec
import numpy as np

from blasgate.engine import poison
from blasgate.engine.observation import Stray
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import parse_case
from blasgate_golden.contract import Contract
from blasgate_golden.data import Inputs
from blasgate_golden.judge import Mismatch
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import placements

_SAMPLES, _PICTURE_SIDE, _MOST_RANGES = 3, 48, 4
_MOST_ELEMENTS_SHOWN = 64
_ON_DATA = {
    DataKind.INTS: (Symptom.WRONG_VALUES, "wrong values on small integers"),
    DataKind.NAN: (
        Symptom.SPECIAL_VALUES,
        "a NaN in the input does not reach the outputs that depend on it alone",
    ),
    DataKind.INF: (Symptom.SPECIAL_VALUES, "an infinity in the input gives a wrong result"),
    DataKind.ZEROS: (Symptom.WRONG_ON_ZEROS, "wrong when an operand is all zeros"),
    DataKind.SPARSE: (Symptom.WRONG_ON_ZEROS, "wrong when most elements are zeros"),
    DataKind.SIGNED_ZEROS: (Symptom.SIGNED_ZEROS, "wrong on zeros of both signs"),
    DataKind.SUBNORMAL: (Symptom.SUBNORMALS, "wrong on subnormal numbers"),
    DataKind.WIDE: (Symptom.WIDE_RANGE, "wrong when an operand's elements differ widely in size"),
}
SPECIAL_DATA_SYMPTOMS = {symptom for symptom, _ in _ON_DATA.values()} - {Symptom.WRONG_VALUES}


def _ranges(indices: Array) -> str:
    runs = np.split(indices, np.flatnonzero(np.diff(indices) > 1)[:_MOST_RANGES] + 1)
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES]]
    return ", ".join(shown) + (f" ... {indices[-1]}" if len(runs) > _MOST_RANGES else "")


def _picture(wrong: Array) -> tuple[str, ...]:
    """A map of the wrong elements. A cell stands for a block of them when there are too many."""
    plane = wrong.reshape(-1, wrong.shape[-1])
    for axis, length in enumerate(plane.shape):
        block = -(-length // _PICTURE_SIDE)
        plane = np.logical_or.reduceat(plane, range(0, length, block), axis)
    return tuple("".join("#" if cell else "." for cell in row) for row in plane.tolist())


def _where(mismatch: Mismatch, batched: bool) -> str:
    wrong = mismatch.wrong
    names = ["members"] if batched else []
    names += ["rows", "columns"] if wrong.ndim - len(names) == 2 else ["elements"]
    spans = []
    for axis, name in enumerate(names):
        others = tuple(other for other in range(wrong.ndim) if other != axis)
        spans.append(f"{name} {_ranges(np.flatnonzero(wrong.any(axis=others)))}")
    return f"{np.count_nonzero(wrong)} of {wrong.size} in {mismatch.operand}: {'; '.join(spans)}"


def _samples(mismatch: Mismatch) -> Iterator[str]:
    verb = "the answer gives" if mismatch.residual else "got"
    for flat_position in np.flatnonzero(mismatch.wrong)[:_SAMPLES]:
        position = np.unravel_index(flat_position, mismatch.wrong.shape)
        expected, got = mismatch.expected[position], mismatch.got[position]
        if got.dtype.kind != "u":
            with np.errstate(over="ignore"):
                expected = expected.astype(np.result_type(got.dtype, np.float16))
        element = f"{mismatch.operand}[{', '.join(map(str, position))}]"
        yield f"{element}: expected {expected!s}, {verb} {got!s}"


def _symptom_of_values(inputs: Inputs) -> tuple[Symptom, str]:
    scale = inputs.case.args.scale
    if inputs.case.routine.ranking:
        return Symptom.WRONG_INDEX, "gives the wrong index"
    if inputs.kind in _ON_DATA:
        return _ON_DATA[inputs.kind]
    if scale > 0:
        return Symptom.OVERFLOW, "wrong on large values, although the result is within range"
    if scale < 0:
        return Symptom.UNDERFLOW, "wrong on small values, although the result is within range"
    return Symptom.INACCURATE, "right on small integers, but beyond the error bound on reals"


def wrong_result(
    inputs: Inputs,
    mismatch: Mismatch,
    kernels: tuple[str, ...],
    cause: tuple[Symptom, str] | None = None,
) -> Failure:
    symptom, message = cause or _symptom_of_values(inputs)
    return Failure(
        symptom=symptom,
        message=message,
        case=inputs.case.id,
        data=inputs.kind,
        kernels=kernels,
        where=_where(mismatch, bool(inputs.case.routine.batching)),
        samples=tuple(_samples(mismatch)),
        picture=_picture(mismatch.wrong),
    )


def stray_write(inputs: Inputs, stray: Stray, kernels: tuple[str, ...]) -> Failure:
    placement, (name, positions) = inputs.placed[stray.operand], stray
    if positions[-1] >= placement.extent:
        symptom, place = Symptom.PAST_THE_END, f"past the end of {name}"
    elif positions[0] < placement.offset:
        symptom, place = Symptom.BEFORE_THE_START, f"before the start of {name}"
    elif placement.operand.written:
        symptom, place = Symptom.BETWEEN_ELEMENTS, f"between the elements of {name}"
    else:
        symptom, place = Symptom.INTO_AN_INPUT, f"into the input {name}"
    where = f"{len(positions)} elements from {positions[0]} to {positions[-1]} of the buffer"
    where += f"; the operand lies from {placement.offset} to {placement.extent - 1}"
    return Failure(
        symptom=symptom,
        message=f"writes {place}",
        case=inputs.case.id,
        data=inputs.kind,
        kernels=kernels,
        where=where,
    )


def _spelled_out(values: Array) -> str:
    """With as many digits as it takes to get the same bits back."""
    if values.ndim == 0:
        return str(values[()]).strip("()").removesuffix(".0")
    return f"[{', '.join(_spelled_out(np.asarray(part)) for part in values)}]"


def with_operands(failure: Failure, contract: Contract) -> Failure:
    """Adds the values that the call got, if they are few.

    On integers the scalars are whole too, and so may differ from those in the case's id.
    """
    case = parse_case(failure.case)
    placed = placements(case, contract)
    is_small = sum(placement.size for placement in placed.values()) <= _MOST_ELEMENTS_SHOWN
    if not (failure.data and is_small) or case.invalidity(contract):
        return failure
    inputs = Inputs(case, failure.data, placed, contract)
    lines = []
    for name, scalar in inputs.scalars.items():
        dtype = case.precision.dtype if np.iscomplexobj(scalar) else case.precision.limits.dtype
        lines.append(f"{name} = {_spelled_out(np.asarray(scalar, dtype))}")
    for name, placement in placed.items():
        if placement.operand.role != "out":
            values = poison.values_given(inputs, name, [failure.symptom])
            lines.append(f"{name} = {_spelled_out(values)}")
    return msgspec.structs.replace(failure, operands=tuple(lines))
