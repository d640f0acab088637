"""`blasgate repro`: one call as a standalone C program."""

from collections.abc import Callable, Sequence

from blasgate.backends.opencl.devices import driver_file
from blasgate.commands import given_parameters, selection
from blasgate.commands.flags import ReproOptions
from blasgate.commands.given_parameters import GivenParameters
from blasgate.commands.repro.program import Target, program
from blasgate.engine.context import WorkerContext
from blasgate.engine.engine import Engine
from blasgate.engine.jobs import jobs_of
from blasgate.engine.recovery import despite_mishaps
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Connection
from blasgate.model.failure import CallFailed, Failure
from blasgate.model.symptoms import Kind, Symptom
from blasgate.reports import wording
from blasgate_golden.case import Case
from blasgate_golden.usage import Usage

_INEXPRESSIBLE = (Kind.DISPATCH, Kind.RACE, Kind.INVALID_PARAMETERS)


def _target(context: WorkerContext, case: Case) -> Target | None:
    function = context.connection.c_function(case, context.apply(case))
    driver = (
        str(driver_file(context.opencl.queue.device.platform)) if context.device.is_wheel else ""
    )
    return function and Target(function, context.device, context.contract(case), driver)


def _chosen(failures: Sequence[Failure], wanted: str) -> Failure | None:
    """The one that is wanted, or else the gravest."""
    if not wanted:
        by_gravity = sorted(failures, key=lambda failure: not failure.symptom.ends_the_case)
        return next(iter(by_gravity), None)
    for failure in failures:
        if failure.signature.symptom == wanted.strip().lower():
            return failure
    found = ", ".join(failure.symptom_name for failure in failures) or "no failure"
    raise BlasgateError(f"the case does not show {wanted}, but {found}")


def _refuse_inexpressible(case: Case, failure: Failure | None) -> None:
    if case.args.usage not in (Usage.ONCE, Usage.EVENT):
        what = f"usage={case.args.usage}"
    elif failure and (failure.kind in _INEXPRESSIBLE or failure.symptom is Symptom.INVALID_ACCESS):
        what = f"{failure.symptom_name} ({failure.message})"
    else:
        return
    raise BlasgateError(f"a C program cannot show {what}; use `blasgate check --case`")


def run_repro(options: ReproOptions, text: str, remark: Callable[[str], None]) -> str:
    """The case runs first, so that the program looks for its fault and for no other."""
    subject = given_parameters.subject_of(options)
    (case,) = selection.cases_named("repro", [text])
    case = GivenParameters(options, subject).applied_to(case)
    _refuse_inexpressible(case, None)
    with Engine(subject, timeout=options.timeout, processes=1) as engine:
        device = engine.open(options.device)[0]
        if reason := engine.library.why_not_runnable(*_cell(case), device):
            raise BlasgateError(f"{device.label}: {reason}")
        worker = engine.worker.on(device)
        if not worker.call(_has_c_interface):
            raise BlasgateError(
                f"{subject.name} has no C interface; repro is for CLBlast and host libraries"
            )
        (job,) = jobs_of(device, [case])
        result = engine.record_job(job)
        if not result.outcomes:
            lines = [*map(wording.skipped_line, result.skipped)]
            raise BlasgateError("\n".join([*lines, *(f.message for f in result.findings)]))
        failures = result.outcomes[0].failures
        failure = _chosen(failures, options.symptom)
        _refuse_inexpressible(case, failure)
        worker.stop()  # the call may have damaged it
        try:
            target = despite_mishaps(worker, lambda: worker.call(_target, case))
        except CallFailed as failed:
            raise BlasgateError(f"the case's parameters cannot be applied: {failed}") from None
    assert target
    if not failure:
        remark(f"the case passes on {device.label}, so the program looks for any fault")
    elif others := [other.symptom_name for other in failures if other is not failure]:
        remark(f"this shows {failure.symptom_name}; --symptom also takes {', '.join(others)}")
    return program(case, target, failure, round(options.timeout) or 1)


def _cell(case: Case) -> tuple[str, str]:
    return case.routine.name, case.precision.letter


def _has_c_interface(context: WorkerContext) -> bool:
    return type(context.connection).c_function is not Connection.c_function
