"""`check --against`: another build runs the same cases, and excuses the failures that it shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from blasgate.cases.support import is_supported
from blasgate.engine.conditions import facts_of
from blasgate.engine.engine import Engine
from blasgate.engine.jobs import Job
from blasgate.engine.known import KnownFailures
from blasgate.engine.result_cache import cached_result
from blasgate.engine.results import JobResult
from blasgate.engine.runner import JobRun
from blasgate.engine.stability import and_their_kin, by_chance, with_reruns
from blasgate.engine.stream import list_job
from blasgate.engine.worker import Worker
from blasgate.errors import BlasgateError
from blasgate.files import digest_of
from blasgate.libraries.interface import Library
from blasgate.model.device import Device
from blasgate.model.failure import CallFailed, Failure
from blasgate.model.launch import listing
from blasgate.model.outcome import Outcome
from blasgate.model.report import Difference, DifferenceKind, Skipped
from blasgate.model.symptoms import CHANCE, Kind, Signature
from blasgate_golden.case import parse_case

_FAILS_ALIKE = "the other side fails alike"
_FAILS_WORSE = "the other side fails in this case before it gets that far"
_BY_CHANCE = "with these parameters, the other side fails at random"


def changed_kernels(ours: Library, theirs: Library) -> list[str]:
    """Those whose source differs, as far as the adapters can tell."""
    before = theirs.kernel_sources()
    return sorted(k for k, source in ours.kernel_sources().items() if before.get(k) != source)


class _Reference:
    """What the other side makes of one job's cases."""

    def __init__(self, engine: Engine, worker: Worker, job: Job, *, takes_overrides: bool) -> None:
        """`job` is for the other side's device."""
        self._engine, self._worker, self._job = engine, worker, job
        self._takes_overrides = takes_overrides
        self._outcomes: dict[str, Outcome] = {}
        self._first_run: tuple[JobResult, Callable[[set[Signature]], JobResult]] | None = None

    @cached_property
    def _library(self) -> Library | None:
        job, library = self._job, self._engine.library
        reason = library.why_not_runnable(job.routine, job.precision, job.device)
        return None if reason else library.on(job.device)

    def _twin(self, case_id: str) -> str:
        """The case as the other side takes it, or nothing if it does not."""
        case = parse_case(case_id)
        case = case if self._takes_overrides else case.with_overrides({})
        return case.id if self._library and is_supported(self._library, case) else ""

    def run(self, cases: Sequence[str]) -> list[Skipped]:
        """Gives what could not be judged."""
        twins = {case: twin for case in cases if (twin := self._twin(case))}
        if not twins:
            return []
        job = replace(self._job, listed=tuple(dict.fromkeys(twins.values())))
        key = digest_of(self._engine.fingerprint, job.device.fingerprint, job.listed)

        def run(familiar: Iterable[Signature] = ()) -> JobResult:
            run = JobRun(
                self._worker, job, KnownFailures(), excuse=lambda _: _FAILS_ALIKE, familiar=familiar
            )
            result = run.run()
            # A crash that is confirmed is the library's, and will be there the next time.
            failures = [failure for outcome in result.outcomes for failure in outcome.failures]
            result.is_repeatable = not any(f.intermittent or f.kind is Kind.HANG for f in failures)
            return result

        result = cached_result(key, run)
        self._first_run = self._first_run or (result, run)
        outcomes = {outcome.case: outcome for outcome in result.outcomes}
        self._outcomes |= {case: outcomes[twin] for case, twin in twins.items() if twin in outcomes}
        return [skipped for skipped in result.skipped if skipped.blocks]

    @cached_property
    def by_chance(self) -> set[str]:
        """The symptoms that may come and go in the job. Finding out runs it again."""
        return and_their_kin(by_chance(with_reruns(*self._first_run))) if self._first_run else set()

    @property
    def crashes(self) -> set[Signature]:
        return self._first_run[0].steady_crashes if self._first_run else set()

    def outcome(self, case: str) -> Outcome | None:
        return self._outcomes.get(case)

    def asked(self, case: str) -> Outcome | None:
        """Runs a case that is none of the job's, as shrinking makes them."""
        if case not in self._outcomes:
            self.run([case])
        return self.outcome(case)


def _hides(theirs: Outcome, failure: Failure) -> bool:
    """Whether a graver failure keeps the other side from showing this one."""
    fatal = Kind.CRASH, Kind.HANG
    if any(other.kind in fatal for other in theirs.failures):
        return failure.kind not in fatal
    is_grave = failure.symptom.ends_the_case or failure.kind in (*fatal, Kind.STRAY_WRITE)
    return not is_grave and any(other.symptom.ends_the_case for other in theirs.failures)


def _differences(job: Job, ours: Outcome, theirs: Outcome) -> Iterator[Difference]:
    def difference(kind: DifferenceKind, before: str = "", after: str = "") -> Difference:
        return Difference(
            kind=kind,
            routine=job.routine,
            precision=job.precision,
            device=job.device.label,
            count=1,
            case=ours.case,
            before=before,
            after=after,
        )

    if not any(failure.symptom.ends_the_case for failure in ours.failures):
        for failure in theirs.failures:
            if not (failure.intermittent or ours.fails_like(failure)):
                yield difference(DifferenceKind.FIXED, failure.symptom_name)
    if ours.has_dispatch and theirs.has_dispatch and ours.kernels != theirs.kernels:
        sides = [list(dict.fromkeys(outcome.kernels)) for outcome in (theirs, ours)]
        if sides[0] == sides[1]:  # they differ only in how often
            sides = [list(theirs.kernels), list(ours.kernels)]
        yield difference(DifferenceKind.DISPATCH, *map(listing, sides))
    if ours.error is not None and theirs.error is not None and ours.error != theirs.error:
        yield replace(difference(DifferenceKind.ACCURACY), errors=(theirs.error, ours.error))


class Against:
    def __init__(self, engine: Engine, other: Engine) -> None:
        self._engine, self.other = engine, other
        self._workers = dict(zip(engine.pool.workers, other.pool.workers, strict=True))
        self._devices: dict[Device, Device] = {}
        self._takes_overrides = type(engine.library).__name__ == type(other.library).__name__
        # Which of their cases fail is chance, so the other side's passing one says nothing.
        self._unstable = KnownFailures([r for r in engine.known.rules if r.entry.unstable])

    def connect(self, devices: Sequence[Device]) -> None:
        self._devices = {device: self._engine.counterpart(device, self.other) for device in devices}

    def _reference(self, job: Job, worker: Worker) -> _Reference:
        theirs = Job(
            device=self._devices[job.device],
            routine=job.routine,
            precision=job.precision,
            is_recorded=True,
            measures_error=True,
        )
        return _Reference(
            self.other, self._workers[worker], theirs, takes_overrides=self._takes_overrides
        )

    def run_job(self, job: Job, worker: Worker) -> tuple[JobResult, list[Difference]]:
        job = replace(job, is_recorded=True, measures_error=True)
        reference, skipped = self._reference(job, worker), []
        with suppress(CallFailed, BlasgateError):  # our own run will meet that again, and judge it
            skipped = reference.run(worker.on(job.device).call(list_job, job))
        rules = self._engine.known.concerning(job.routine, job.precision, job.device)

        def excuse(failure: Failure) -> str:
            if theirs := reference.asked(failure.case):
                if theirs.fails_like(failure):
                    return _FAILS_ALIKE
                if _hides(theirs, failure):
                    return _FAILS_WORSE
                return _BY_CHANCE if failure.signature.symptom in reference.by_chance else ""
            # What the other side lacks can only have been accepted.
            facts = facts_of(parse_case(failure.case), {})
            return next((rule.reason for rule in rules if rule.accepts(failure, facts)), "")

        result = self._engine.run_job(
            job, worker, known=self._unstable, excuse=excuse, familiar=reference.crashes
        )
        for skip in skipped:
            reason = f"the other side, {self.other.subject.name}, was not judged: {skip.reason}"
            result.skipped.append(replace(skip, device=job.device.label, reason=reason))
        result.entries = []
        differences = [
            difference
            for ours in result.outcomes
            if (theirs := reference.outcome(ours.case))
            for difference in _differences(job, ours, theirs)
        ]
        by_luck = [d for d in differences if d.kind is DifferenceKind.FIXED and d.before in CHANCE]
        still_fails = any(outcome.is_damaged for outcome in result.outcomes)
        if by_luck and still_fails and reference.by_chance:
            differences = [d for d in differences if d.kind is DifferenceKind.DISPATCH]
        return result, differences
