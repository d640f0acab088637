"""Everything that is checked of one case. This runs in a worker."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blasgate.backends.opencl import simulator
from blasgate.engine import poison
from blasgate.engine.calls import parameters_for
from blasgate.engine.context import WorkerContext
from blasgate.engine.description import stray_write, wrong_result
from blasgate.engine.dispatch import Dispatch, check_dispatch
from blasgate.engine.observation import Observation, observe
from blasgate.engine.output import read_output
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Support
from blasgate.model.device import DeviceKind
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case
from blasgate_golden.contract import Contract
from blasgate_golden.data import Inputs, data_kinds
from blasgate_golden.judge import Mismatch, judge
from blasgate_golden.storage import placements

MAX_CASE_ELEMENTS = 1 << 28


class CaseResult(NamedTuple):
    failures: list[Failure]
    kernels: tuple[str, ...] = ()
    dispatch: Dispatch = Dispatch()


def refuse_impossible(case: Case) -> None:
    """Stops at a user's case that no buffers can be made for."""
    for name, placement in placements(case).items():
        if max(placement.size, placement.extent) > MAX_CASE_ELEMENTS:
            raise BlasgateError(f"{case.id}: {name} is beyond the limit of 2^28 elements")
        if name == case.args.short and placement.extent < 2:
            raise BlasgateError(f"{case.id}: a buffer cannot be empty, so give {name} an offset")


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


def _judge_invalid_call(case: Case, contract: Contract, seen: Observation) -> list[Failure]:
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


def check_case(context: WorkerContext, case: Case) -> CaseResult:
    """Checks the status, the memory, the values and the dispatch. A failed build raises."""
    if isinstance(failure := parameters_for(context, case), Failure):
        return CaseResult([failure])
    contract = context.library.contract
    placed, kinds = placements(case, contract), data_kinds(case)
    if context.library.support(case) is Support.MUST_REFUSE:
        seen = observe(context, Inputs(case, kinds[0], placed, contract), valid=False)
        return CaseResult(_judge_invalid_call(case, contract, seen), seen.kernels)
    failures: dict[Symptom, Failure] = {}  # the first of each symptom
    dispatch = Dispatch()
    for kind in kinds:
        inputs = Inputs(case, kind, placed, contract)
        seen = observe(context, inputs)
        kernels = seen.kernels
        if seen.refusal:
            failures[Symptom.REFUSES_WITH] = seen.refusal.of_valid_call(case, kernels)
            break
        for failure in _judge_valid_call(context, inputs, seen, kernels):
            failures.setdefault(failure.symptom, failure)
        if kind is kinds[0]:
            dispatch = check_dispatch(context, case, seen.launches)
            if dispatch.failure:
                failures[dispatch.failure.symptom] = dispatch.failure
        if Symptom.WRONG_VALUES in failures or Symptom.WRONG_INDEX in failures:
            break  # what is wrong on integers is wrong on all else
    return CaseResult(list(failures.values()), kernels, dispatch)


def check_stepwise(context: WorkerContext, case: Case) -> CaseResult:
    """Waits after each launch, so that the last kernel before a crash is the one that crashed."""
    context.backend.tracer.waits_after_each = True
    try:
        return check_case(context, case)
    finally:
        context.backend.tracer.waits_after_each = False
