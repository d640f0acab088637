"""Puts what went wrong in a case into words."""

from collections.abc import Iterator, Sequence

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


def _ranges(indices: Sequence[int]) -> str:
    runs = np.split(np.array(indices), np.flatnonzero(np.diff(indices) > 1) + 1)
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES]]
    return ", ".join(shown) + (f" ... {indices[-1]}" if len(runs) > _MOST_RANGES else "")


def _picture(wrong: Array) -> tuple[str, ...]:
    """A map of the wrong elements. A cell stands for a block of them when there are too many."""
    plane = wrong.reshape(-1, wrong.shape[-1])
    for axis, length in enumerate(plane.shape):
        block = -(-length // _PICTURE_SIDE)
        plane = np.logical_or.reduceat(plane, range(0, length, block), axis)
    return tuple("".join("#" if cell else "." for cell in row) for row in plane.tolist())


def _where(mismatch: Mismatch, found: Array, batched: bool) -> str:
    axes = ["members"] if batched else []
    axes += ["rows", "columns"] if mismatch.wrong.ndim - len(axes) == 2 else ["elements"]
    spans = [f"{axis} {_ranges(np.unique(found[:, i]).tolist())}" for i, axis in enumerate(axes)]
    return f"{len(found)} of {mismatch.wrong.size} in {mismatch.operand}: {'; '.join(spans)}"


def _samples(mismatch: Mismatch, found: Array) -> Iterator[str]:
    verb, expected = "the answer gives" if mismatch.residual else "got", mismatch.expected
    if mismatch.got.dtype.kind != "u":
        with np.errstate(over="ignore"):
            expected = expected.astype(np.result_type(mismatch.got.dtype, np.float16))
    for position in map(tuple, found[:_SAMPLES]):
        element = f"{mismatch.operand}[{', '.join(map(str, position))}]"
        yield f"{element}: expected {expected[position]!s}, {verb} {mismatch.got[position]!s}"


def _symptom_of_values(inputs: Inputs) -> tuple[Symptom, str]:
    scale = inputs.case.args.scale
    if inputs.case.routine.ranking:
        return Symptom.WRONG_INDEX, "gives the wrong index"
    if inputs.kind == DataKind.INTS:
        return Symptom.WRONG_VALUES, "wrong values on small integers"
    if inputs.kind == DataKind.NAN:
        message = "a NaN in the input does not reach the outputs that depend on it alone"
        return Symptom.SPECIAL_VALUES, message
    if inputs.kind == DataKind.INF:
        return Symptom.SPECIAL_VALUES, "an infinity in the input gives a wrong result"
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
    found = np.argwhere(mismatch.wrong)
    return Failure(
        symptom=symptom,
        message=message,
        case=inputs.case.id,
        data=inputs.kind,
        kernels=kernels,
        where=_where(mismatch, found, bool(inputs.case.routine.batching)),
        samples=tuple(_samples(mismatch, found)),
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
