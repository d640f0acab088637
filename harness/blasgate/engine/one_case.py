"""Everything that is checked of one case. This runs in a worker."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from blasgate.backends.opencl import simulator
from blasgate.engine import poison
from blasgate.engine.calls import parameters_for
from blasgate.engine.context import WorkerContext
from blasgate.engine.description import SPECIAL_DATA_SYMPTOMS, stray_write, wrong_result
from blasgate.engine.dispatch import Dispatch, Gap, check_dispatch
from blasgate.engine.observation import Observation, observe
from blasgate.engine.output import read_output
from blasgate.engine.usage import check_usage
from blasgate.engine.usage.trial import blamed
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Support
from blasgate.model.device import DeviceKind
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Kind, Symptom
from blasgate.model.units import byte_count
from blasgate_golden import sharing
from blasgate_golden.case import Case
from blasgate_golden.contract import Contract
from blasgate_golden.data import Inputs, data_kinds, plain_kind
from blasgate_golden.judge import Mismatch, judge
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import operand_bytes, placements
from blasgate_golden.usage import Usage

MAX_CASE_ELEMENTS = 1 << 28
_FREE_SCRATCH_BYTES = 16 << 20
_PLAIN_SYMPTOMS = (Symptom.WRONG_VALUES, Symptom.INACCURATE)


class CaseResult(NamedTuple):
    failures: list[Failure]
    kernels: tuple[str, ...] = ()
    dispatch: Dispatch = Dispatch()
    scratch: int = 0  # bytes
    usage_gap: Gap | None = None


def refuse_impossible(case: Case) -> None:
    """Stops at a user's case that no buffers can be made for."""
    for name, placement in placements(case).items():
        if max(placement.size, placement.extent - placement.offset) > MAX_CASE_ELEMENTS:
            raise BlasgateError(f"{case.id}: {name} is beyond the limit of 2^28 elements")
        if name == case.args.short and placement.extent < 2:
            raise BlasgateError(f"{case.id}: a buffer cannot be empty, so give {name} an offset")
    if reason := sharing.why_undefined(case):
        raise BlasgateError(f"{case.id}: {reason}")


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


def _excess_scratch(inputs: Inputs, seen: Observation) -> Failure | None:
    operands = operand_bytes(inputs.placed)
    if seen.scratch <= max(inputs.contract.scratch_ratio * operands, _FREE_SCRATCH_BYTES):
        return None
    return Failure(
        symptom=Symptom.TOO_MUCH_SCRATCH,
        message=f"takes more scratch than {inputs.contract.scratch_ratio:g} times its operands",
        case=inputs.case.id,
        kernels=seen.kernels,
        where=f"{byte_count(seen.scratch)} for operands of {byte_count(operands)}",
    )


def _check_on(context: WorkerContext, case: Case, kinds: Sequence[DataKind]) -> CaseResult:
    contract = context.contract(case)
    placed = placements(case, contract)
    failures: dict[Symptom, Failure] = {}  # the first of each symptom
    dispatch, scratch = Dispatch(), 0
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
            dispatch, scratch = check_dispatch(context, case, seen.launches), seen.scratch
            for other in (dispatch.failure, scratch and _excess_scratch(inputs, seen)):
                if other:
                    failures[other.symptom] = other
        if Symptom.WRONG_VALUES in failures or Symptom.WRONG_INDEX in failures:
            break  # what is wrong on integers is wrong on all else
        del inputs, seen  # before the next ones are made
    return CaseResult(list(failures.values()), kernels, dispatch, scratch)


def _check_call(context: WorkerContext, case: Case) -> CaseResult:
    """Special data gets the blame only if the same call is right on the data it is made from."""
    kinds = data_kinds(case)
    result = _check_on(context, case, kinds)
    if any(f.symptom in SPECIAL_DATA_SYMPTOMS for f in result.failures):
        plain = _check_on(context, case, [plain_kind(kinds[0])])
        if any(f.symptom in _PLAIN_SYMPTOMS for f in plain.failures):
            return plain
    return result


def _is_broken(result: CaseResult) -> bool:
    """Whether the call fails even without poison, so that no harder use of it can be judged."""
    return any(
        failure.symptom not in (*poison.LEAKS, Symptom.TOO_MUCH_SCRATCH)
        and failure.kind is not Kind.DISPATCH
        for failure in result.failures
    )


def _blame_crowding(context: WorkerContext, case: Case, result: CaseResult) -> CaseResult:
    """Renames the failures that the same call does not have when its operands lie apart."""
    anyway = {failure.symptom for failure in _check_call(context, sharing.apart(case)).failures}
    symptom, circumstance = Symptom.SHARED_BUFFER, "with its operands in one buffer"
    if sharing.interleaves(case):
        symptom, circumstance = Symptom.INTERLEAVED_BATCH, "with members that interleave"
    failures = [failure for failure in result.failures if failure.symptom in anyway]
    new = next((failure for failure in result.failures if failure.symptom not in anyway), None)
    if renamed := blamed(new, symptom, circumstance):
        failures.append(renamed)
    return result._replace(failures=failures)


def _check_in_use(context: WorkerContext, case: Case) -> CaseResult:
    # Threads come before the plain call, which would leave them nothing to be the first at.
    is_first = case.args.usage == Usage.THREADS
    outcome = check_usage(context, case) if is_first else None
    result = _check_on(context, case, [DataKind.INTS])
    if _is_broken(result):
        return result
    if not is_first:
        outcome = check_usage(context, case)
    if isinstance(outcome, Failure):
        result.failures.append(replace(outcome, kernels=result.kernels))
    elif outcome:
        return result._replace(usage_gap=outcome)
    return result


def check_case(context: WorkerContext, case: Case) -> CaseResult:
    """Checks the status, the memory, the values and the dispatch. A failed build raises."""
    if isinstance(failure := parameters_for(context, case), Failure):
        return CaseResult([failure])
    contract = context.library.contract
    placed = placements(case, contract)
    if context.library.support(case) is Support.MUST_REFUSE:
        seen = observe(context, Inputs(case, data_kinds(case)[0], placed, contract), valid=False)
        return CaseResult(_judge_invalid_call(case, contract, seen), seen.kernels)
    if case.args.usage != Usage.ONCE:
        return _check_in_use(context, case)
    if operand_bytes(placed) > _FREE_SCRATCH_BYTES / contract.scratch_ratio:
        context = context.sibling(context.backend)  # scratch from earlier calls would not show
        context.apply(case)
    result = _check_call(context, case)
    if result.failures and sharing.is_crowded(case):
        return _blame_crowding(context, case, result)
    return result


def check_stepwise(context: WorkerContext, case: Case) -> CaseResult:
    """Waits after each launch, so that the last kernel before a crash is the one that crashed."""
    context.backend.tracer.waits_after_each = True
    try:
        return check_case(context, case)
    finally:
        context.backend.tracer.waits_after_each = False
