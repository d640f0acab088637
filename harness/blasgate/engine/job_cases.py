"""Makes a job's cases. This runs in a worker, since they depend on the device's parameters."""

from collections.abc import Iterator
from functools import cache
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from blasgate.cases.effort import EFFORTS
from blasgate.cases.exploration import explored_cases, random_overrides
from blasgate.cases.generate import generate
from blasgate.cases.model import Model
from blasgate.cases.support import is_supported
from blasgate.cases.variants import covering_set, racing_sets
from blasgate.engine.calls import parameters_for
from blasgate.engine.context import WorkerContext
from blasgate.engine.dispatch import families_at_work
from blasgate.engine.jobs import Job
from blasgate.model.failure import Failure
from blasgate_golden.case import Case, Overrides, parse_case
from blasgate_golden.dispatch.trace import Parameters
from blasgate_params.values import Values


class JobCases(NamedTuple):
    cases: list[Case]
    parameters: Parameters
    unfamiliar: frozenset[str] = frozenset()  # the ids of those that `accept` cannot have seen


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


def _added(context: WorkerContext, job: Job, plain: Case, parameters: Parameters) -> Iterator[Case]:
    """The calls that the project's expectations name, of those with this job's overrides."""
    yield from (case for case in map(parse_case, job.also) if case.overrides == plain.overrides)
    table, _ = context.accepted(job.routine)
    if table and job.with_table:
        for row in table.rows:
            if row.precision is plain.precision and row.overrides == plain.overrides:
                yield table.as_accepted(row, parameters)


def _reaching(
    context: WorkerContext, job: Job, parameters: Parameters, cases: list[Case]
) -> list[Case]:
    """The cases that get to the kernels or families which were named, if the model can tell."""
    table, renamed = context.accepted(job.routine)
    known = {name.lower() for name in (*context.library.kernels, *context.library.keys)}
    known |= {name.lower() for name in renamed.values()}
    if (table and not table.section.follows_model) or not job.reaching <= known:
        return cases

    def reaches(model: Model, case: Case) -> bool:
        if (trace := model.trace(case)) is None:
            return model.is_valid(case)
        kernels = (renamed.get(kernel, kernel) for kernel in trace.kernels)
        reached = *kernels, *families_at_work(context, trace)
        return not job.reaching.isdisjoint(name.lower() for name in reached)

    # Also those that did before a fix, since they show it.
    models = [
        Model(each, parameters) for each in (context.library.for_generation(), context.library)
    ]
    return [case for case in cases if any(reaches(model, case) for model in models)]


def _generated(context: WorkerContext, job: Job, plain: Case, parameters: Parameters) -> JobCases:
    """Where rows have changed since they were accepted, the cases of that day run too."""

    def sized_for(rows: Parameters) -> list[Case]:
        library, effort = context.library.for_generation(), EFFORTS[job.effort]
        device = context.device
        return generate(library, plain, rows, effort, device, leads=job.leads, family=job.family)

    cases, (table, _) = sized_for(parameters), context.accepted(job.routine)
    accepted = table.parameters.get(job.precision) if table and job.with_table else None
    unfamiliar: set[Case] = set()
    if accepted and accepted.keys() == parameters.keys():
        accepted = context.library.merged(accepted, plain.overrides)
        if accepted != parameters:
            familiar = [c for c in sized_for(accepted) if is_supported(context.library, c)]
            unfamiliar = set(cases) - set(familiar)
            cases += familiar
    added = [c for c in _added(context, job, plain, parameters) if is_supported(context.library, c)]
    cases = list(dict.fromkeys([*cases, *added]))
    if job.reaching:
        cases = _reaching(context, job, parameters, cases)
    return JobCases(cases, parameters, frozenset(case.id for case in unfamiliar - set(added)))


def cases_of(context: WorkerContext, job: Job) -> JobCases:
    """If the parameters cannot be applied, there is one case, whose check reports that."""
    listed = [parse_case(case) for case in job.listed or filter(None, [job.case])]
    plain = listed[0] if listed else job.plain_case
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
        return JobCases([plain], {})
    if listed:
        return JobCases(listed, parameters)
    if job.seed:
        model = Model(context.library, parameters)
        return JobCases(explored_cases(model, plain, context.device, random, job.seen), parameters)
    if job.sized_for:
        theirs = cases_of(context, replace(job, overrides=job.sized_for, sized_for={})).cases
        ours = (case.with_overrides(plain.overrides) for case in theirs)
        return JobCases([c for c in ours if is_supported(context.library, c)], parameters)
    return _generated(context, job, plain, parameters)
