"""Everything that is checked of one case. This runs in a worker."""

from msgspec.structs import replace

from blasgate.engine import poison
from blasgate.engine.calls import parameters_for_call
from blasgate.engine.context import WorkerContext
from blasgate.engine.observation import observe
from blasgate.engine.one_call import (
    FREE_SCRATCH_BYTES,
    CaseResult,
    check_call,
    check_on,
    judge_invalid_call,
)
from blasgate.engine.usage import check_usage
from blasgate.engine.usage.trial import blamed
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Support
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Kind, Symptom
from blasgate_golden import sharing
from blasgate_golden.case import Case
from blasgate_golden.data import Inputs, data_kinds
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import operand_bytes, placements
from blasgate_golden.usage import Usage

MAX_CASE_ELEMENTS = 1 << 28


def refuse_impossible(case: Case) -> None:
    """Stops at a user's case that no buffers can be made for."""
    for name, placement in placements(case).items():
        if max(placement.size, placement.extent - placement.offset) > MAX_CASE_ELEMENTS:
            raise BlasgateError(f"{case.id}: {name} is beyond the limit of 2^28 elements")
        if name == case.args.short and placement.extent < 2:
            raise BlasgateError(f"{case.id}: a buffer cannot be empty, so give {name} an offset")
    if reason := sharing.why_undefined(case):
        raise BlasgateError(f"{case.id}: {reason}")


def _is_broken(result: CaseResult) -> bool:
    """Whether the call fails even without poison, so that no harder use of it can be judged."""
    return any(
        failure.symptom not in (*poison.LEAKS, Symptom.TOO_MUCH_SCRATCH)
        and failure.kind is not Kind.DISPATCH
        for failure in result.failures
    )


def _blame_crowding(context: WorkerContext, case: Case, result: CaseResult) -> CaseResult:
    """Renames the failures that the same call does not have when its operands lie apart."""
    anyway = {failure.symptom for failure in check_call(context, sharing.apart(case)).failures}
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
    result = check_on(context, case, [DataKind.INTS])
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
    if isinstance(failure := parameters_for_call(context, case), Failure):
        return CaseResult([failure])
    contract = context.contract(case)
    placed = placements(case, contract)
    if context.library.support(case) is Support.MUST_REFUSE:
        seen = observe(context, Inputs(case, data_kinds(case)[0], placed, contract), valid=False)
        return CaseResult(judge_invalid_call(case, contract, seen), seen.kernels)
    if case.args.usage != Usage.ONCE:
        return _check_in_use(context, case)
    if operand_bytes(placed) > FREE_SCRATCH_BYTES / contract.scratch_ratio:
        context = context.sibling(context.backend)  # scratch from earlier calls would not show
        context.apply(case)
    result = check_call(context, case)
    if result.failures and sharing.is_crowded(case):
        return _blame_crowding(context, case, result)
    return result


def check_stepwise(context: WorkerContext, case: Case) -> CaseResult:
    """Waits after each launch, so that a crash leaves the kernel and the access that it came of."""
    context.backend.tracer.waits_after_each = context.is_diagnosing = True
    try:
        return check_case(context, case)
    finally:
        context.backend.tracer.waits_after_each = context.is_diagnosing = False
