"""A second context, and several threads."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext

from blasgate.engine.context import THREADS, WorkerContext
from blasgate.engine.usage.trial import Trial, blamed, fault_alone, varied
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case
from blasgate_golden.usage import Usage


def check_second_context(context: WorkerContext, case: Case) -> Failure | None:
    if fault := fault_alone(context.in_second_context, case):
        return blamed(fault, Symptom.SECOND_CONTEXT, "in a second context")
    circumstance = "back in the first context after a second"
    return blamed(fault_alone(context, case), Symptom.SECOND_CONTEXT, circumstance)


def _side_by_side(
    contexts: Sequence[WorkerContext],
    case: Case,
    hooks: AbstractContextManager[None] | None = None,
    done: Callable[[], None] = lambda: None,
) -> Failure | None:
    trials = [Trial(own, varied(own, case, number)) for number, own in enumerate(contexts)]
    start = threading.Barrier(len(trials))

    def run(trial: Trial) -> None:
        start.wait()
        try:
            trial.start()
        finally:
            done()

    with hooks or nullcontext(), ThreadPoolExecutor(len(trials)) as threads:
        list(threads.map(run, trials))
    return next(filter(None, [trial.fault() for trial in trials]), None)


def check_threads(context: WorkerContext, case: Case) -> Failure | None:
    """Cold, then warm and in lockstep, and then cold again in a context of their own."""
    threads = f"in {THREADS} threads"
    if fault := _side_by_side(context.for_threads, case):
        return blamed(fault, Symptom.THREADS, f"{threads} that start together")
    lockstep = context.backend.in_lockstep([own.backend for own in context.for_threads])
    if fault := _side_by_side(context.for_threads, case, *lockstep):
        return blamed(fault, Symptom.THREADS, f"{threads} that take turns")
    if Usage.CONTEXTS in context.contract(case).unpromised:
        return None
    fault = _side_by_side(context.in_second_context.for_threads, case)
    if fault and (anyway := fault_alone(context.in_second_context, case)):
        return blamed(anyway, Symptom.SECOND_CONTEXT, "in a second context")
    return blamed(fault, Symptom.THREADS, f"{threads} that start together in a new context")
