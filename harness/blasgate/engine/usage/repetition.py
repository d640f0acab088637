"""The same call again and again: nothing may pile up, and every result must be right."""

import gc

from blasgate.engine.context import WorkerContext
from blasgate.engine.usage.trial import Trial, blamed, fault_alone
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Symptom
from blasgate.model.units import counted
from blasgate_golden.case import Case

# Runs of calls. Each follows only if the last one kept something, as a cache that fills may do.
_RUNS = (4, 60, 200, 16)
_HOST_RUNS = (32, 60, 200, 32)  # the allocator has a few blocks at hand, which it counts as used
_RERUNS = 12


def check_loop(context: WorkerContext, case: Case) -> Failure | None:
    backend, trial = context.backend, Trial(context, case)

    def kept_by(calls: int, *, is_first: bool) -> dict[str, int]:
        gc.collect(0)  # so that no collection starts by itself within the run
        with backend.counting(calls) as count:
            for number in range(calls):
                trial.start(wants_event=number % 2 == 1)
                if trial.refusal:
                    return {}
                trial.returned = None
            if kept := count():
                gc.collect()  # a library in Python may leave its objects to the collector
                # The first collection also frees older garbage, which would offset a leak.
                kept = kept if is_first else count()
        backend.finish()
        return kept

    runs = _HOST_RUNS if context.device.is_host else _RUNS
    for place, calls in enumerate(runs):
        if not (kept := kept_by(calls, is_first=place == 0)):
            fault = trial.refusal and trial.refusal.of_valid_call(case)
            return blamed(fault, Symptom.LEAK, "when it is repeated")
    objects = " and ".join(counted(count, kind) for kind, count in sorted(kept.items()))
    where = f"{objects} in the last {runs[-1]} of {sum(runs)} calls"
    message = f"never releases some of its {' and '.join(f'{kind}s' for kind in sorted(kept))}"
    return Failure(symptom=Symptom.LEAK, message=message, where=where)


def check_reruns(context: WorkerContext, case: Case) -> Failure | None:
    for number in range(_RERUNS):
        if fault := fault_alone(context, case):
            return blamed(fault, Symptom.RACE, f"in run {number + 2} of the same call")
    return None
