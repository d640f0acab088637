"""The worker's side of a job: makes its cases, and checks them one by one."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from time import monotonic
from typing import NamedTuple

from blasgate.cases.effort import EFFORTS
from blasgate.cases.generate import generate
from blasgate.cases.variants import covering_set
from blasgate.checks.failure import Failure
from blasgate.checks.jobs import Job
from blasgate.checks.verdict import check_case
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import InvalidParameters, Refused
from blasgate.running.station import Station
from blasgate_golden.case import Case, Overrides, parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.precisions import PRECISIONS
from blasgate_golden.storage import placements
from blasgate_params.values import Values

MAX_CASE_ELEMENTS = 1 << 28
_SILENT_SECONDS = 0.05


class Opening(NamedTuple):
    cases: list[str]
    parameters: Parameters


class Progress(NamedTuple):
    """Sent for a case that fails or reaches something new to this job, and now and then."""

    done: int
    failures: list[Failure]
    kernels: list[tuple[str, str]]  # each with the call's layout and transposes
    branches: list[tuple[str, str, bool]]
    compiled: list[str]
    dispatch_checked: bool


@cache
def _covering_set(station: Station, family: str, wide: bool) -> list[Values]:
    return covering_set(station.library.tunables[family], station.device.limits, wide=wide)


def _overrides(station: Station, job: Job, plain: Case) -> Overrides:
    library, overrides = station.library, dict[str, Values](job.overrides)
    if job.variant is not None:
        forced: dict[str, Values] = {}
        for each in library.families_of(job.routine, job.precision):
            sets = _covering_set(station, each.family.name, "full" in job.effort)
            if job.variant < len(sets):
                overrides[each.family.name] = sets[job.variant]
                forced |= each.family.forces
                if job.variant == 0:  # with a set for each shape class, a wrong class shows
                    overrides |= zip(each.family.keys, sets, strict=False)
        # While thresholds have sets of their own, those put cases on both of their sides.
        overrides = {**library.relevant(forced, job.routine, job.precision), **overrides}
    if job.path:
        path = next(path for path in library.paths if path.name == job.path)
        overrides = {**path.overrides(station.apply(plain)), **overrides}
    return overrides


def refuse_impossible(case: Case) -> None:
    for name, each in placements(case).items():
        if max(each.size, each.extent) > MAX_CASE_ELEMENTS:
            raise BlasgateError(f"{case.id}: {name} is beyond the limit of 2^28 elements")
        if name == case.args.short and each.extent < 2:
            raise BlasgateError(f"{case.id}: a buffer cannot be empty, so give {name} an offset")


def _cases(station: Station, job: Job) -> tuple[list[Case], Parameters]:
    plain = Case(ROUTINES[job.routine], PRECISIONS[job.precision], overrides=job.overrides)
    try:
        if job.case:
            plain = parse_case(job.case)
            refuse_impossible(plain)
            return [plain], station.apply(plain)
        plain = plain.with_overrides(_overrides(station, job, plain))
        parameters = station.apply(plain)
    except (InvalidParameters, Refused):
        return [plain], {}  # checking this one reports it
    return generate(station.library, plain, parameters, EFFORTS[job.effort]), parameters


def run_job(station: Station, job: Job, start: int = 0) -> Iterator[Opening | Progress]:
    cases, parameters = _cases(station, job)
    yield Opening([case.id for case in cases], parameters)
    sent: set[object] = set()
    due, waiting = 0.0, deque(cases[start:])
    del cases  # so that each case's index maps are freed once it has run
    for index in range(start, start + len(waiting)):
        station.bookmark.position, case = index, waiting.popleft()
        failures, kernels, trace = check_case(station, case)
        orientation = " ".join(getattr(case.args, name) for name in case.routine.orientation)
        reached = {(kernel, orientation) for kernel in kernels} - sent
        branches = trace.branches - sent if trace else set()
        compiled = station.tracer.compiled - sent if reached else set()
        checked, done = trace is not None or not kernels, index + 1
        news = failures or reached or branches or not checked
        if news or not waiting or monotonic() > due:
            sent.update(reached, branches, compiled)
            yield Progress(done, failures, list(reached), list(branches), list(compiled), checked)
            due = monotonic() + _SILENT_SECONDS


def failures_of(station: Station, case: Case) -> list[Failure]:
    return check_case(station, case).failures
