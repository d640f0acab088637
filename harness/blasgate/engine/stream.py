"""The worker's side of a job: makes its cases, and checks them one by one."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from random import Random
from time import monotonic
from typing import NamedTuple

from msgspec.structs import replace

from blasgate.cases.effort import EFFORTS
from blasgate.cases.exploration import explored_cases, path_number, random_overrides
from blasgate.cases.generate import generate
from blasgate.cases.model import Model
from blasgate.cases.support import is_supported
from blasgate.cases.variants import covering_set, racing_sets
from blasgate.engine.calls import parameters_for
from blasgate.engine.context import WorkerContext
from blasgate.engine.dispatch import Gap, families_at_work
from blasgate.engine.jobs import Job
from blasgate.engine.one_call import CaseResult
from blasgate.engine.one_case import check_case
from blasgate.model.failure import Failure
from blasgate.model.report import Scratch
from blasgate_golden.case import Case, Overrides, parse_case
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.storage import operand_bytes, placements
from blasgate_params.values import Values

_SILENT_SECONDS = 0.05


class Opening(NamedTuple):
    cases: list[str]
    parameters: Parameters
    paths: frozenset[int] = frozenset()  # that random cases take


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


@cache
def _covering_set(context: WorkerContext, family: str, wide: bool) -> list[Values]:
    return covering_set(context.library.family(family), context.device.limits, wide=wide)


@cache
def _racing_sets(context: WorkerContext, family: str) -> list[Values]:
    return racing_sets(context.library.family(family), context.device.limits)


def _racing_overrides(context: WorkerContext, job: Job, variant: int) -> Overrides:
    """Small tiles for every kernel, and the way to those of the job's family."""
    library, overrides = context.library, {}
    for family, *_ in library.families_of(job.routine, job.precision):
        runs = family.runs_on(context.device.limits, job.precision) and not family.is_threshold
        if runs and (sets := _racing_sets(context, family.name)):
            overrides[family.name] = sets[variant if family.name == job.family else 0]
    forces = library.relevant(library.family(job.family).forces, job.routine, job.precision)
    return {**overrides, **forces}


def _variant_overrides(context: WorkerContext, job: Job, variant: int) -> Overrides:
    if job.effort == "races":
        return _racing_overrides(context, job, variant)
    overrides: dict[str, Values] = dict(job.overrides)
    forced: dict[str, Values] = {}
    for tunable in context.library.families_of(job.routine, job.precision):
        family = tunable.family
        sets = _covering_set(context, family.name, job.wide_sets)
        if variant < len(sets) and job.family in ("", family.name):
            overrides[family.name] = sets[variant]
            forced |= family.forces
            if variant == 0:  # with a set for each shape class, a wrong class shows
                overrides |= zip(family.keys, sets, strict=False)
    # While thresholds have sets of their own, those put cases on both of their sides.
    return {**context.library.relevant(forced, job.routine, job.precision), **overrides}


def _cases(context: WorkerContext, job: Job) -> tuple[list[Case], Parameters]:
    """If the parameters cannot be applied, there is one case, whose check reports that."""
    plain = parse_case(job.case) if job.case else job.plain_case
    if job.variant is not None:
        plain = plain.with_overrides(_variant_overrides(context, job, job.variant))
    random = Random(job.seed)
    if job.seed:
        plain = plain.with_overrides(
            random_overrides(context.library, plain, context.device, random)
        )
    parameters = parameters_for(context, plain)
    if job.path and not isinstance(parameters, Failure):
        path = next(path for path in context.library.paths if path.name == job.path)
        plain = plain.with_overrides({**path.overrides(parameters), **plain.overrides})
        parameters = parameters_for(context, plain)
    if isinstance(parameters, Failure):
        return [plain], {}
    if job.case:
        return [plain], parameters
    if job.seed:
        model = Model(context.library, parameters)
        return explored_cases(model, plain, context.device, random, job.seen), parameters
    if job.sized_for:
        theirs, _ = _cases(context, replace(job, overrides=job.sized_for, sized_for={}))
        ours = (case.with_overrides(plain.overrides) for case in theirs)
        return [case for case in ours if is_supported(context.library, case)], parameters
    effort = EFFORTS[job.effort]
    cases = generate(
        context.library,
        plain,
        parameters,
        effort,
        context.device,
        leads=job.leads,
        family=job.family,
    )
    return cases, parameters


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


def stream_job(context: WorkerContext, job: Job, start: int = 0) -> Iterator[Opening | Progress]:
    cases, parameters = _cases(context, job)
    model = Model(context.library, parameters)
    paths = frozenset(path_number(model, case) for case in cases if job.seed and len(cases) > 1)
    yield Opening([case.id for case in cases], parameters, paths)
    waiting = deque(cases[start:])
    del cases  # so that each case's index maps are freed once it has run
    news, due = _News(context), 0.0
    for index in range(start, start + len(waiting)):
        case = waiting.popleft()
        context.breadcrumbs.start_case(index)
        progress = news.of(index + 1, case, check_case(context, case))
        if any(progress[1:]) or not waiting or monotonic() > due:
            yield progress
            due = monotonic() + _SILENT_SECONDS
