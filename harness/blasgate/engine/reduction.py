"""Makes a failure easy to read: the smallest case that shows it, and where it crashes."""

from collections.abc import Callable, Iterable

from blasgate.cases.shrink import shrink, shrink_parameters
from blasgate.cases.support import is_supported
from blasgate.engine.one_case import check_case, check_stepwise
from blasgate.engine.worker import Worker
from blasgate.model.device import DeviceKind
from blasgate.model.failure import CallFailed, Failure
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case, parse_case
from blasgate_golden.storage import case_size

USUAL_TRIES, _MOST_DEATHS = 30, 4
_TRIES = {Symptom.CRASH: _MOST_DEATHS, Symptom.HANG: 0, Symptom.BREAKS_A_RULE: 0}


def smallest(failures: Iterable[Failure]) -> Failure:
    """Of those that can be replayed, if any can."""
    return min(failures, key=lambda f: (f.intermittent, case_size(parse_case(f.case))))


def _failures(worker: Worker, case: Case, *, stepwise: bool = False) -> list[Failure]:
    try:
        return worker.call(check_stepwise if stepwise else check_case, case).failures
    except CallFailed as failed:
        return [failed.failure.in_case(case.id)]


def reduced(
    worker: Worker,
    failure: Failure,
    is_known: Callable[[Failure], object],
    *,
    shrinks: bool,
    with_parameters: bool = False,
    tries: int = USUAL_TRIES,
) -> Failure:
    """Shrinking parameters costs a build for each try, so it is done only on request."""
    if failure.intermittent or failure.does_not_build:
        return failure
    best, library, deaths = failure, worker.subject.library, 0

    def still_fails(case: Case, stepwise: bool = False) -> bool:
        nonlocal best, deaths
        if not is_supported(library, case) or (deaths >= _MOST_DEATHS and not stepwise):
            return False
        for other in _failures(worker, case, stepwise=stepwise):
            deaths += other.symptom in (Symptom.CRASH, Symptom.HANG) and other.kind != failure.kind
            if other.signature == failure.signature and not is_known(other):
                best = other
                return True
        return False

    case, tries = parse_case(failure.case), _TRIES.get(failure.symptom, tries)
    if shrinks and tries:
        if case.overrides and still_fails(case.with_overrides({})):
            case = case.with_overrides({})
        if with_parameters and case.overrides:
            case = shrink_parameters(library, case, still_fails, tries)
        shrink(case, still_fails, tries)
    has_fences = worker.device is not None and worker.device.kind is DeviceKind.CPU
    if best.symptom is Symptom.CRASH and (has_fences or len(best.kernels) > 1):
        still_fails(parse_case(best.case), stepwise=True)
    return best
