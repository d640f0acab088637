"""Everything that is checked of one case. This runs in a worker."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blasgate.checks import poison, simulator
from blasgate.checks.dispatch import disagreement
from blasgate.checks.execution import Observation, Stray, observe
from blasgate.checks.failure import Failure, describe
from blasgate.libraries.interface import InvalidParameters, Refused
from blasgate.running.station import Station
from blasgate_golden.case import Case
from blasgate_golden.data import Inputs, data_kinds
from blasgate_golden.dispatch.trace import Trace
from blasgate_golden.judge import Mismatch, judge
from blasgate_golden.storage import placements

_WRONG = {
    "index": ("wrong-index", "gives the wrong index"),
    "ints": ("wrong-values", "wrong values on small integers"),
    "reals": ("inaccurate", "right on small integers, but beyond the error bound on reals"),
    "large": ("overflow", "wrong on large values, although the result is within range"),
    "small": ("underflow", "wrong on small values, although the result is within range"),
    "nan": (
        "special-values",
        "a NaN in the input does not reach the outputs that depend on it alone",
    ),
    "inf": ("special-values", "an infinity in the input gives a wrong result"),
}


class Outcome(NamedTuple):
    failures: list[Failure]
    kernels: tuple[str, ...] = ()
    trace: Trace | None = None


def wrong_result(
    inputs: Inputs,
    mismatch: Mismatch,
    kernels: tuple[str, ...],
    cause: tuple[str, str] | None = None,
) -> Failure:
    scale = 0 if inputs.integers else inputs.case.args.scale
    sort = "large" if scale > 0 else "small" if scale < 0 else inputs.kind
    sort = "index" if inputs.case.routine.ranking else sort
    symptom, message = cause or _WRONG.get(sort, _WRONG["reals"])
    details = describe(mismatch, bool(inputs.case.routine.batching))
    return Failure("wrong-result", symptom, message, inputs.case.id, kernels, *details)


def _stray_write(inputs: Inputs, stray: Stray, kernels: tuple[str, ...]) -> Failure:
    each, positions = inputs.placed[stray.operand], stray.positions
    if positions[-1] >= each.extent:
        symptom, place = "past-the-end", f"past the end of {stray.operand}"
    elif positions[0] < each.offset:
        symptom, place = "before-the-start", f"before the start of {stray.operand}"
    elif each.operand.written:
        symptom, place = "between-elements", f"between the elements of {stray.operand}"
    else:
        symptom, place = "into-an-input", f"into the input {stray.operand}"
    where = f"{len(positions)} elements from {positions[0]} to {positions[-1]} of the buffer"
    where += f"; the operand lies from {each.offset} to {each.extent - 1}"
    return Failure("stray-write", symptom, f"writes {place}", inputs.case.id, kernels, where)


def _diagnose(
    station: Station, inputs: Inputs, mismatch: Mismatch, kernels: tuple[str, ...]
) -> Iterator[Failure]:
    """Names each source of NaN that leaks, and judges the case without, so none hides more."""

    def rerun(*poisoned: str) -> Mismatch | None:
        return judge(inputs, observe(station, inputs, poisoned, valid=True).outputs)

    has_nan = np.isnan(mismatch.got[mismatch.wrong]).any()
    clean = rerun() if has_nan else mismatch
    leaks = 0
    if clean is None:
        for cause, operands in poison.causes(inputs).items():
            if leak := rerun(cause):
                leaks += 1
                message = poison.CAUSES[cause].format(" and ".join(operands))
                yield wrong_result(inputs, leak, kernels, (f"nan-from-{cause}", message))
    if not leaks:
        yield wrong_result(inputs, clean or mismatch, kernels)


def _must_refuse(
    case: Case, reason: str, seen: Observation, kernels: tuple[str, ...]
) -> list[Failure]:
    if not seen.refused:
        symptom = "accepts-" + reason.replace(",", "").replace(" ", "-")
        return [Failure("bad-status", symptom, f"accepts {reason}", case.id, kernels)]
    if not seen.refused.deliberate:
        message = f"trips over {reason}, with {seen.refused}"
        return [Failure("bad-status", "trips", message, case.id, kernels)]
    if seen.strays:
        message = f"refuses {reason}, but changes {seen.strays[0].operand}"
        return [Failure("stray-write", "changes-on-refusal", message, case.id, kernels)]
    return []


def refusal_of_valid(case: Case, refused: Refused, kernels: tuple[str, ...] = ()) -> Failure:
    symptom = f"refuses-with-{refused.code.replace(' ', '')}"
    message = f"refuses a valid call with {refused}"
    return Failure("bad-status", symptom, message, case.id, kernels)


def check_case(station: Station, case: Case) -> Outcome:
    library = station.library
    try:
        parameters = station.apply(case)
    except InvalidParameters as error:
        return Outcome([Failure("invalid-parameters", "breaks-a-rule", str(error), case.id)])
    except Refused as refused:
        return Outcome([refusal_of_valid(case, refused)])
    placed, reason = placements(case, library.contract), case.invalidity(library.contract)
    trace = None if reason else library.expected(case, parameters)
    failures: dict[str, Failure] = {}
    for turn, sort in enumerate(data_kinds(case)):
        inputs = Inputs(case, sort, placed, library.contract)
        seen = observe(station, inputs, valid=not reason)
        kernels = tuple(launch.kernel for launch in seen.launches)
        if reason:
            return Outcome(_must_refuse(case, reason, seen, kernels))
        if seen.refused:
            return Outcome([refusal_of_valid(case, seen.refused, kernels)])
        found = [_stray_write(inputs, stray, kernels) for stray in seen.strays]
        if station.device.kind == "simulator" and (complaint := simulator.complaint()):
            found.append(Failure(*complaint, case.id, kernels))
        if turn == 0 and trace and (differs := disagreement(trace, seen.launches, parameters)):
            found.append(Failure("dispatch", *differs, case.id, kernels))
        if mismatch := judge(inputs, seen.outputs):
            found += _diagnose(station, inputs, mismatch, kernels)
        failures = {failure.symptom: failure for failure in found} | failures
        if failures.keys() & {"wrong-values", "wrong-index"}:
            break
    return Outcome(list(failures.values()), kernels, trace)
