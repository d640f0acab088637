"""Events and queues. The device is held back, so that a wrong order shows every time."""

from blasgate.backends.opencl.scheduling import Gates, is_event
from blasgate.cases.support import is_valid
from blasgate.engine.context import WorkerContext
from blasgate.engine.dispatch import Gap
from blasgate.engine.usage.trial import Trial, blamed, fault_alone, varied
from blasgate.errors import BlasgateError
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Symptom
from blasgate.model.units import counted
from blasgate_golden.case import Case

NO_EVENTS = Gap("the adapter returns no events", blocks=False)


def _early_event(late: int, circumstance: str = "") -> Failure | None:
    if not late:
        return None
    message = f"its event is complete with {counted(late, 'command')} still to run{circumstance}"
    return Failure(symptom=Symptom.EARLY_EVENT, message=message)


def check_event(context: WorkerContext, case: Case) -> Failure | Gap | None:
    backend, trial = context.opencl, Trial(context, case)
    gates = Gates(backend.tracer.tables, backend.queue)
    with gates.closed():
        trial.start(wants_event=True)
    late = gates.let_go(trial.returned)
    if fault := trial.fault():
        return blamed(fault, Symptom.NO_EVENT, "asked for its event")
    if is_event(trial.returned):
        return _early_event(late)
    if not context.contract(case).returns_events:
        return NO_EVENTS
    return Failure(symptom=Symptom.NO_EVENT, message="succeeds, but returns no event")


def _larger(context: WorkerContext, case: Case) -> Case:
    """A call that needs more scratch, while the last one's is still in use."""
    sizes = {name: 2 * getattr(case.args, name) for name in case.routine.dimensions}
    larger = case.replace(**sizes)
    return larger if is_valid(context.library, larger) else case


def check_unwaited(context: WorkerContext, case: Case) -> Failure | None:
    calls = [case, varied(context, case, 1), _larger(context, varied(context, case, 2))]
    trials = [Trial(context, call, number) for number, call in enumerate(calls)]
    gates = Gates(context.opencl.tracer.tables, context.opencl.queue)
    with gates.closed():
        for trial in trials:
            trial.start()
    gates.let_go()
    for number, fault in enumerate([trial.fault() for trial in trials]):
        if fault and not fault_alone(context, calls[number]):
            circumstance = f"as call {number + 1} of {len(calls)} that are not waited for"
            return blamed(fault, Symptom.UNWAITED_CALLS, circumstance)
    return None


def check_second_queue(context: WorkerContext, case: Case) -> Failure | None:
    backend, trial = context.opencl, Trial(context, case)
    gates = Gates(backend.tracer.tables, backend.queue)
    with gates.closed():
        trial.start(backend.timing_queue)
    with gates.patience():
        backend.finish_other(backend.timing_queue)
    left_behind = gates.count
    gates.let_go()
    fault = trial.fault()
    if left_behind and not fault:
        message = f"given a second queue, it leaves {counted(left_behind, 'command')} on the first"
        return Failure(symptom=Symptom.SECOND_QUEUE, message=message)
    return blamed(fault, Symptom.SECOND_QUEUE, "on a second queue")


def check_unordered(context: WorkerContext, case: Case) -> Failure | None:
    """A library may refuse such a queue. If it takes one, its commands must wait for each other."""
    if not context.device.has_unordered_queues:
        raise BlasgateError(f"{context.device.label} has no out-of-order queues")
    backend, trial = context.opencl, Trial(context, case)
    gates = Gates(backend.tracer.tables, backend.unordered_queue)
    with gates.closed():
        trial.start(backend.unordered_queue, wants_event=True)
    late = gates.let_go(trial.returned)
    backend.finish_other(backend.unordered_queue)
    fault = trial.fault()
    if trial.refusal and trial.refusal.is_deliberate:
        return None
    circumstance = "on an out-of-order queue"
    return blamed(fault, Symptom.OUT_OF_ORDER, circumstance) or _early_event(
        late, f", {circumstance}"
    )
