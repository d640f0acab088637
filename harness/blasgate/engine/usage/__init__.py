"""Checks of the ways in which programs really make a call. This runs in a worker."""

from collections.abc import Callable

from msgspec.structs import replace

from blasgate.engine.context import WorkerContext
from blasgate.engine.dispatch import Gap
from blasgate.engine.usage import concurrency, ordering, repetition
from blasgate.engine.usage.trial import fault_alone
from blasgate.model.failure import Failure
from blasgate_golden.case import Case, parse_case
from blasgate_golden.usage import Usage

_CHECKS: dict[str, Callable[[WorkerContext, Case], Failure | Gap | None]] = {
    Usage.EVENT: ordering.check_event,
    Usage.UNWAITED: ordering.check_unwaited,
    Usage.QUEUES: ordering.check_second_queue,
    Usage.UNORDERED: ordering.check_unordered,
    Usage.CONTEXTS: concurrency.check_second_context,
    Usage.THREADS: concurrency.check_threads,
    Usage.LOOP: repetition.check_loop,
    Usage.RERUNS: repetition.check_reruns,
}


def check_usage(context: WorkerContext, case: Case) -> Failure | Gap | None:
    # With the plain call's data, scratch that is read too early would hold the right values.
    outcome = _CHECKS[case.args.usage](context, case.rerun(seed=case.args.seed + 1))
    if not isinstance(outcome, Failure):
        return outcome
    # Its calls have other data, on which they may fail alone too. A second context may do lasting
    # damage, though.
    if outcome.data and case.args.usage != Usage.CONTEXTS:
        outcome = fault_alone(context, parse_case(outcome.case)) or outcome
    return replace(outcome, case=case.id, data=None)  # of the whole case, whichever call failed
