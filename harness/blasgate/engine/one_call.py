"""Makes a case's plain call, and judges its status, memory, values and dispatch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from blasgate.backends.opencl import simulator
from blasgate.engine import poison
from blasgate.engine.context import WorkerContext
from blasgate.engine.description import SPECIAL_DATA_SYMPTOMS, stray_write, wrong_result
from blasgate.engine.dispatch import Dispatch, Gap, check_dispatch
from blasgate.engine.observation import Observation, observe
from blasgate.engine.output import read_output
from blasgate.model.device import DeviceKind
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Symptom
from blasgate.model.units import byte_count
from blasgate_golden.case import Case
from blasgate_golden.contract import Contract
from blasgate_golden.data import Inputs, data_kinds, plain_kind
from blasgate_golden.judge import Mismatch, judge, rounding_error
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import operand_bytes, placements

FREE_SCRATCH_BYTES = 16 << 20
_PLAIN_SYMPTOMS = (Symptom.WRONG_VALUES, Symptom.INACCURATE)


class CaseResult(NamedTuple):
    failures: list[Failure]
    kernels: tuple[str, ...] = ()
    dispatch: Dispatch = Dispatch()
    scratch: int = 0  # bytes
    usage_gap: Gap | None = None
    error: float | None = None  # from rounding, if that is measured


def _diagnose(
    context: WorkerContext, inputs: Inputs, mismatch: Mismatch, kernels: tuple[str, ...]
) -> Iterator[Failure]:
    """Names each source of NaN that leaks. The case runs without any too, so none hides more."""

    def rerun(*leaks: Symptom) -> Mismatch | None:
        seen = observe(context, inputs, leaks)
        return mismatch if seen.refusal else judge(inputs, seen.outputs)

    has_nan = np.isnan(mismatch.got[mismatch.wrong]).any()
    without_poison = rerun() if has_nan else mismatch
    explained = False
    if without_poison is None:
        for symptom, operands in poison.possible_leaks(inputs).items():
            if leak := rerun(symptom):
                explained = True
                message = poison.LEAKS[symptom].format(" and ".join(operands))
                yield wrong_result(inputs, leak, kernels, (symptom, message))
    if not explained:
        yield wrong_result(inputs, without_poison or mismatch, kernels)


def judge_invalid_call(case: Case, contract: Contract, seen: Observation) -> list[Failure]:
    invalid = str(case.invalidity(contract) or "a call that it must refuse")
    if not seen.refusal:
        symptom, message = Symptom.ACCEPTS, f"accepts {invalid}"
    elif not seen.refusal.is_deliberate:
        symptom, message = Symptom.TRIPS, f"trips over {invalid}, with {seen.refusal.text}"
    elif seen.strays:
        symptom = Symptom.CHANGES_ON_REFUSAL
        message = f"refuses {invalid}, but changes {seen.strays[0].operand}"
    else:
        return []
    return [
        Failure(
            symptom=symptom, detail=invalid, message=message, case=case.id, kernels=seen.kernels
        )
    ]


def _judge_valid_call(
    context: WorkerContext, inputs: Inputs, seen: Observation, kernels: tuple[str, ...]
) -> list[Failure]:
    found = [stray_write(inputs, stray, kernels) for stray in seen.strays]
    if context.device.kind is DeviceKind.SIMULATOR and (said := simulator.complaint(read_output())):
        symptom, message = said
        case = inputs.case.id
        found.append(
            Failure(symptom=symptom, message=message, case=case, data=inputs.kind, kernels=kernels)
        )
    if mismatch := judge(inputs, seen.outputs):
        found += _diagnose(context, inputs, mismatch, kernels)
    return found


def scratch_limit(inputs: Inputs) -> int:
    return max(
        int(inputs.contract.scratch_ratio * operand_bytes(inputs.placed)), FREE_SCRATCH_BYTES
    )


def _excess_scratch(inputs: Inputs, seen: Observation) -> Failure | None:
    operands = operand_bytes(inputs.placed)
    if seen.scratch <= scratch_limit(inputs):
        return None
    return Failure(
        symptom=Symptom.TOO_MUCH_SCRATCH,
        message=f"takes more scratch than {inputs.contract.scratch_ratio:g} times its operands",
        case=inputs.case.id,
        kernels=seen.kernels,
        where=f"{byte_count(seen.scratch)} for operands of {byte_count(operands)}",
    )


def check_on(context: WorkerContext, case: Case, kinds: Sequence[DataKind]) -> CaseResult:
    contract = context.contract(case)
    placed = placements(case, contract)
    failures: dict[Symptom, Failure] = {}  # the first of each symptom
    dispatch, scratch, error = Dispatch(), 0, None
    for kind in kinds:
        inputs = Inputs(case, kind, placed, contract)
        seen = observe(context, inputs)
        kernels = seen.kernels
        if seen.refusal:
            failures[Symptom.REFUSES_WITH] = seen.refusal.of_valid_call(case, kernels)
            break
        for failure in _judge_valid_call(context, inputs, seen, kernels):
            failures.setdefault(failure.symptom, failure)
        if context.measures_error and kind is DataKind.REALS and not failures:
            error = rounding_error(inputs, seen.outputs)
        if kind is kinds[0]:
            dispatch, scratch = check_dispatch(context, case, seen.launches), seen.scratch
            for other in (dispatch.failure, scratch and _excess_scratch(inputs, seen)):
                if other:
                    failures[other.symptom] = other
        if Symptom.WRONG_VALUES in failures or Symptom.WRONG_INDEX in failures:
            break  # what is wrong on integers is wrong on all else
        del inputs, seen  # before the next ones are made
    return CaseResult(list(failures.values()), kernels, dispatch, scratch, error=error)


def check_call(context: WorkerContext, case: Case) -> CaseResult:
    """Special data gets the blame only if the same call is right on the data it is made from."""
    kinds = data_kinds(case)
    result = check_on(context, case, kinds)
    if any(f.symptom in SPECIAL_DATA_SYMPTOMS for f in result.failures):
        plain = check_on(context, case, list(dict.fromkeys([DataKind.INTS, plain_kind(kinds[0])])))
        if any(f.symptom in _PLAIN_SYMPTOMS for f in plain.failures):
            return plain
    return result
