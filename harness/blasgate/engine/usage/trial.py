"""One of the calls that a way of use is made of."""

from typing import Any

from msgspec.structs import replace

from blasgate.cases.support import is_valid
from blasgate.engine.calls import Refusal, attempt
from blasgate.engine.context import WorkerContext
from blasgate.engine.description import stray_write, wrong_result
from blasgate.engine.observation import Stage
from blasgate.model.failure import Failure
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case
from blasgate_golden.data import Inputs
from blasgate_golden.judge import judge
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import placements

_ALPHA_FACTORS = (1, -1, 2)


def varied(context: WorkerContext, case: Case, number: int) -> Case:
    """The call with other data and another alpha, so that calls cannot pass for one another."""
    case = case.rerun(seed=case.args.seed + number)
    if "alpha" not in case.routine.scalars:
        return case
    scaled = case.replace(alpha=case.args.alpha * _ALPHA_FACTORS[number % len(_ALPHA_FACTORS)])
    return scaled if is_valid(context.library, scaled) else case


class Trial:
    """A call on integers and without poison, which is made ready, started and judged in steps."""

    def __init__(self, context: WorkerContext, case: Case, number: int = 0) -> None:
        self._context, contract = context, context.contract(case)
        context.apply(case)
        context.breadcrumbs.start_call(DataKind.INTS)
        self._inputs = Inputs(case, DataKind.INTS, placements(case, contract), contract)
        self._stage = Stage(context, self._inputs, leaks=(), number=number)
        context.backend.finish()  # the operands are on the device, whichever queue takes them
        self.returned: object = None

    @property
    def refusal(self) -> Refusal | None:
        return self.returned if isinstance(self.returned, Refusal) else None

    def start(self, queue: Any = None, *, wants_event: bool = False) -> None:
        call = self._stage.call
        call = call._replace(queue=queue or call.queue, wants_event=wants_event)
        self.returned = attempt(self._context, call)

    def fault(self) -> Failure | None:
        """What is wrong, as if the call had been made alone."""
        seen, inputs = self._stage.inspect(self.refusal), self._inputs
        if seen.refusal:
            return seen.refusal.of_valid_call(inputs.case)
        if mismatch := judge(inputs, seen.outputs):
            return wrong_result(inputs, mismatch, ())
        return stray_write(inputs, seen.strays[0], ()) if seen.strays else None


def fault_alone(context: WorkerContext, case: Case) -> Failure | None:
    trial = Trial(context, case)
    trial.start()
    return trial.fault()


def blamed(fault: Failure | None, symptom: Symptom, circumstance: str) -> Failure | None:
    """A fault that the plain call does not have, under the name of what brings it out."""
    if fault is None:
        return None
    message = f"right when alone, but {circumstance}: {fault.message}"
    return replace(fault, symptom=symptom, detail="", message=message)
