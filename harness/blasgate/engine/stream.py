"""The worker's side of a job: checks its cases one by one."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from time import monotonic
from typing import NamedTuple

from blasgate.cases.exploration import path_number
from blasgate.cases.model import Model
from blasgate.cases.support import invalidity_of
from blasgate.engine.context import WorkerContext
from blasgate.engine.dispatch import Gap, families_at_work
from blasgate.engine.job_cases import cases_of
from blasgate.engine.jobs import Job
from blasgate.engine.one_call import CaseResult
from blasgate.engine.one_case import check_case
from blasgate.model.failure import Failure
from blasgate.model.outcome import Outcome
from blasgate.model.report import Scratch
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.storage import operand_bytes, placements

_SILENT_SECONDS = 0.05


class Opening(NamedTuple):
    cases: list[str]
    parameters: Parameters
    paths: frozenset[int] = frozenset()  # that random cases take
    unfamiliar: frozenset[str] = frozenset()


class Progress(NamedTuple):
    """Sent for a case that fails or shows something new to this job, and now and then."""

    done: int
    failures: list[Failure]
    kernels: list[tuple[str, str]]  # each with the call's layout and transposes
    branches: list[tuple[str, str, bool]]
    families: list[str]
    gaps: list[Gap]
    compiled: list[str]
    scratch: Scratch | None  # if it is the most so far
    outcome: Outcome | None = None  # if the job is recorded


class _News:
    """Turns results into messages that hold only what this job has not sent yet."""

    def __init__(self, context: WorkerContext) -> None:
        self._context = context
        self._sent: set[Hashable] = set()
        self._compiled: set[str] = set()
        self._most_scratch = 0

    def _unsent[T: Hashable](self, items: Iterable[T]) -> list[T]:
        new = [item for item in items if item not in self._sent]
        self._sent.update(new)
        return new

    def of(self, done: int, case: Case, result: CaseResult) -> Progress:
        trace, _, gap = result.dispatch
        orientation = " ".join([getattr(case.args, name) for name in case.routine.orientation])
        kernels = self._unsent({(kernel, orientation) for kernel in result.kernels})
        families: Iterable[str] = ()
        if trace and not result.failures and not (gap and gap.blocks):
            families = families_at_work(self._context, trace)
        compiled = self._context.backend.tracer.compiled - self._compiled if kernels else set()
        self._compiled |= compiled
        scratch = None
        if result.scratch > self._most_scratch:
            self._most_scratch = result.scratch
            scratch = Scratch(result.scratch, operand_bytes(placements(case)), case.id)
        return Progress(
            done=done,
            failures=result.failures,
            kernels=kernels,
            branches=self._unsent(trace.branches) if trace else [],
            families=self._unsent(families),
            gaps=self._unsent(filter(None, (gap, result.usage_gap))),
            compiled=list(compiled),
            scratch=scratch,
        )


def _outcome(model: Model, case: Case, result: CaseResult) -> Outcome:
    trace = model.trace(case) if result.dispatch.trace else None
    return Outcome(
        case=case.id,
        failures=tuple(result.failures),
        kernels=result.kernels,
        invalidity=invalidity_of(model.library, case),
        expected=trace.kernels if trace else None,
        error=result.error,
    )


def list_job(context: WorkerContext, job: Job) -> list[str]:
    return [case.id for case in cases_of(context, job).cases]


def stream_job(context: WorkerContext, job: Job, start: int = 0) -> Iterator[Opening | Progress]:
    context.judges_kernels, context.measures_error = not job.is_recorded, job.measures_error
    cases, parameters, unfamiliar = cases_of(context, job)
    model = Model(context.library, parameters)
    paths = frozenset(path_number(model, case) for case in cases if job.seed and len(cases) > 1)
    yield Opening([case.id for case in cases], parameters, paths, unfamiliar)
    waiting = deque(cases[start:])
    del cases  # so that each case's index maps are freed once it has run
    news, due = _News(context), 0.0
    for index in range(start, start + len(waiting)):
        case = waiting.popleft()
        context.breadcrumbs.start_case(index)
        result = check_case(context, case)
        progress = news.of(index + 1, case, result)
        if job.is_recorded:
            progress = progress._replace(outcome=_outcome(model, case, result))
        if any(progress[1:]) or not waiting or monotonic() > due:
            yield progress
            due = monotonic() + _SILENT_SECONDS
