"""The parent's side of a job: survives the worker's death, and decides what is excused."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from blasgate.cases.support import invalidity_of
from blasgate.engine.conditions import facts_of
from blasgate.engine.description import with_operands
from blasgate.engine.entries import entries_of
from blasgate.engine.jobs import Job
from blasgate.engine.known import KnownFailures, Rule
from blasgate.engine.one_case import check_case
from blasgate.engine.recovery import confirm_unless_familiar
from blasgate.engine.reduction import USUAL_TRIES, reduced, smallest
from blasgate.engine.references import References
from blasgate.engine.results import JobResult
from blasgate.engine.stream import Opening, Progress, stream_job
from blasgate.engine.worker import Worker
from blasgate.errors import BlasgateError
from blasgate.grouping import grouped
from blasgate.model.failure import CallFailed, Failure
from blasgate.model.outcome import Outcome
from blasgate.model.report import Finding, Skipped
from blasgate.model.symptoms import Kind, Signature, Symptom
from blasgate_golden.case import Overrides, parse_case

# Each death costs a new process, each failed build another build, and a hang the whole time limit.
_MOST_FATAL_FAILURES, _MOST_MISHAPS = 3, 5
_MOST_EXCUSED_FATAL_FAILURES = 12
_TRIES_FOR_A_ROW = 120  # an audit tells from which size on it fails
_SHARED = "other rows fail in the same way"
_MAY_BE_KNOWN = "rows have changed since `accept`, and new cases fail with a known symptom"

# The reason for which a failure is no finding, or nothing.
Excuse = Callable[[Failure], str]


class _Unjudged(Exception):
    """The rest of a job cannot be judged."""

    def __init__(self, reason: str, output: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.reason, self.output = reason, output


def _may_corrupt(failure: Failure) -> bool:
    """A kernel that goes wrong under overrides may also have overrun the library's own buffers."""
    risky = (
        failure.kind in (Kind.CRASH, Kind.STRAY_WRITE) or failure.symptom is Symptom.WRONG_VALUES
    )
    return risky and bool(parse_case(failure.case).overrides)


class JobRun:
    """One run of one job."""

    def __init__(
        self,
        worker: Worker,
        job: Job,
        known: KnownFailures,
        *,
        references: Sequence[Overrides] | None = None,
        excuse: Excuse = lambda failure: "",
        familiar: Iterable[Signature] = (),
    ) -> None:
        """With `references`, a failure is excused only if it shows under each of them too.

        `familiar` crashes have been confirmed elsewhere, and need not be again.
        """
        self._worker, self._job = worker.on(job.device), job
        self.familiar = set(familiar)
        self._references = None
        if references is not None:
            self._references = References(worker, references, self.familiar)
        self._rules = known.concerning(job.routine, job.precision, job.device)
        self._excuse = excuse
        self._result = JobResult()
        self._opening: Opening | None = None
        self._done = 0
        self._pending: list[Failure] = []  # not yet excused or counted
        self._failures: list[Failure] = []
        self._excused: list[tuple[Failure, str]] = []

    def _rule_for(self, failure: Failure) -> Rule | None:
        parameters = self._opening.parameters if self._opening else {}
        facts = facts_of(parse_case(failure.case), parameters) if self._rules else {}
        return next((rule for rule in self._rules if rule.accepts(failure, facts)), None)

    def _excuse_for(self, failure: Failure) -> str:
        if rule := self._rule_for(failure):
            return rule.reason
        if failure.does_not_build:  # nothing is tested then, whatever the other side does
            return ""
        is_unfamiliar = self._opening and failure.case in self._opening.unfamiliar
        if is_unfamiliar and any(failure.signature.symptom in r.symptoms for r in self._rules):
            return _MAY_BE_KNOWN
        return self._excuse(failure)

    def _is_shared(self, failure: Failure) -> bool:
        """Whether the references have the failure too."""
        assert self._references
        is_shared = self._references.share(failure)
        if failure.does_not_build and self._references.do_not_build:
            raise _Unjudged(
                "the kernels build neither with this row nor with others", failure.output
            )
        return is_shared

    def _beside_references(self, failure: Failure) -> str:
        """The excuse of a job that has references. Being known is none by itself."""
        if any(other.signature == failure.signature for other in self._failures):
            return ""  # one such failure is the row's already, so the rest change nothing
        return (self._excuse_for(failure) or _SHARED) if self._is_shared(failure) else ""

    def _sort_out(self, failure: Failure) -> bool:
        """Files the failure as excused or not, and says whether it is."""
        reason = self._beside_references(failure) if self._references else self._excuse_for(failure)
        if not reason:
            self._failures.append(failure)
            return False
        self._excused.append((failure, reason))
        if reason is _MAY_BE_KNOWN:
            what = (f"{self._job.routine}/{self._job.precision}",)
            self._result.skipped.append(Skipped(self._job.device.label, reason, what))
        return True

    def _has_condemned_its_row(self) -> bool:
        """Whether a job with references can end here. A faulty row's crashes take long."""
        if self._references:
            self._sort_out_pending()
        return bool(self._references and self._failures)

    def _record(self, progress: Progress) -> None:
        result, job = self._result, self._job
        self._done = progress.done
        self._pending += progress.failures
        result.outcomes += filter(None, [progress.outcome])
        result.kernels.update(progress.kernels)
        result.branches.update(progress.branches)
        result.families.update(progress.families)
        result.compiled.update(progress.compiled)
        result.most_scratch = max(
            filter(None, (result.most_scratch, progress.scratch)), default=None
        )
        for reason, blocks in progress.gaps:
            what = (f"{job.routine}/{job.precision}",)
            result.skipped.append(Skipped(job.device.label, reason, what, blocks))

    def _stream(self) -> Failure | None:
        """Runs the cases that remain, up to a fatal failure, which it gives."""
        opened = False
        try:
            for message in self._worker.stream(stream_job, self._job, self._done):
                if isinstance(message, Opening):
                    self._opening, opened = message, True
                    self._result.paths = message.paths
                    self._result.parameters = {k: dict(v) for k, v in message.parameters.items()}
                else:
                    self._record(message)
        except CallFailed as failed:
            self._result.is_repeatable = False
            if not (opened and self._opening):
                return failed.failure.in_case(self._job.case or self._job.plain_case.id)
            last = len(self._opening.cases) - 1
            self._done = min(max(self._done, self._worker.position), last)
            return failed.failure.in_case(self._opening.cases[self._done])
        return None

    def _libraries_own(self, failure: Failure) -> Failure | None:
        """The fatal failure, unless the machine was to blame."""
        familiar = {failure.signature} if self._rule_for(failure) else self.familiar
        call = partial(self._worker.call, check_case, parse_case(failure.case))
        return confirm_unless_familiar(self._worker, failure, call, familiar)

    def _run_cases(self) -> None:
        mishaps = fatal_failures = excused_failures = 0
        while fatal := self._stream():
            if self._has_condemned_its_row():
                return
            failure = self._libraries_own(fatal)
            if failure is None:
                mishaps += 1
                if mishaps >= _MOST_MISHAPS:
                    raise _Unjudged("the worker keeps being killed, or losing its kernel cache")
                continue
            took_long = failure.symptom is Symptom.HANG and not self._job.device.is_host
            weight = _MOST_FATAL_FAILURES if took_long else 1
            if not self._sort_out(failure):
                fatal_failures += weight
            elif not self._rule_for(failure) and (self._references or took_long):
                excused_failures += weight
            if not self._opening or self._opening.cases[self._done] != failure.case:
                raise _Unjudged("the library fails before a job's cases are made", failure.output)
            if self._job.is_recorded:
                invalidity = invalidity_of(self._worker.subject.library, parse_case(failure.case))
                outcome = Outcome(failure.case, (failure,), failure.kernels, invalidity)
                self._result.outcomes.append(outcome)
            self._done += 1
            if self._done == len(self._opening.cases) or self._has_condemned_its_row():
                return
            if excused_failures >= _MOST_EXCUSED_FATAL_FAILURES:
                raise _Unjudged("case after case crashes or hangs, in a way that is excused")
            if fatal_failures >= _MOST_FATAL_FAILURES:
                raise _Unjudged(
                    "their job was ended by a hang, or by repeated crashes or failed builds"
                )

    def _attempt(self, step: Callable[[], None]) -> bool:
        """Takes a step, and says whether it was finished. If not, the reason is recorded."""
        try:
            step()
        except BlasgateError as error:
            unjudged = _Unjudged(str(error))
        except _Unjudged as raised:
            unjudged = raised
        else:
            return True
        left = len(self._opening.cases) - self._done if self._opening else 0
        what = f"{self._job.name} ({left} cases)" if left else self._job.name
        device = self._job.device.label
        self._result.skipped.append(
            Skipped(device, unjudged.reason, (what,), True, unjudged.output)
        )
        return False

    def _sort_out_pending(self) -> None:
        corrupted = any(map(_may_corrupt, self._pending))
        if corrupted:
            self._worker.stop()  # a reference must not be judged in a damaged process
        while self._pending:
            self._sort_out(self._pending[-1])
            self._pending.pop()
        if corrupted:
            self._worker.stop()

    def _count(self, finished: bool) -> None:
        evidence = self._result.evidence
        failed = {failure.case for failure in (*self._failures, *self._pending)}
        excused = {failure.case for failure, _ in self._excused} - failed
        evidence.planned = len(self._opening.cases) if self._opening else 0
        evidence.run, evidence.excused = self._done, len(excused) if self._done else 0
        evidence.passed = max(self._done - len(failed) - len(excused), 0)
        evidence.tasks_judged = int(finished)

    def _note_entries(self) -> None:
        cases, parameters, *_ = self._opening or Opening([], {})
        self._result.entries += entries_of(
            self._rules,
            self._job.device,
            parameters,
            cases[: self._done],
            excused=[failure for failure, _ in self._excused],
            unexcused=[*self._failures, *self._pending],
        )

    def _require_cases(self) -> None:
        if not (self._opening and (self._opening.cases or self._job.reaching)):
            raise _Unjudged("the library supports none of the cases that could be made")

    def _is_steady(self, references: References) -> bool:
        """Whether the machine cannot have decided the verdict on a row."""
        if self._failures:
            return any(failure.is_steady for failure in self._failures)
        return references.are_steady and all(failure.is_steady for failure, _ in self._excused)

    def _finding(self, group: list[Failure], shrunk: set[Signature] | None) -> Finding:
        job, failure = self._job, smallest(group)
        is_new = shrunk is not None and failure.signature not in shrunk
        shrinks = job.shrinks if job.case else is_new
        if shrunk is not None and shrinks:
            shrunk.add(failure.signature)
        with suppress(BlasgateError, _Unjudged):  # the failure stands, as large as it is
            failure = reduced(
                self._worker,
                failure,
                self._is_shared if self._references else self._excuse_for,
                shrinks=shrinks,
                with_parameters=bool(job.seed) or job.shrinks,
                tries=_TRIES_FOR_A_ROW if self._references else USUAL_TRIES,
            )
        if rule := self._rule_for(failure):
            failure = replace(failure, message=f"{failure.message} (known: {rule.reason})")
        contract = self._worker.subject.library.contract.of(job.routine)
        return with_operands(failure, contract).finding(job.device, len(group))

    def run(self, shrunk: set[Signature] | None = None) -> JobResult:
        """Failures are shrunk if there is a set, to which their signatures are added."""
        result = self._result
        finished = self._attempt(self._run_cases) and self._attempt(self._require_cases)
        finished &= self._attempt(self._sort_out_pending)
        self._count(finished)
        for pairs in grouped(self._excused, lambda pair: (pair[0].signature, pair[1])):
            failure, reason = smallest([failure for failure, _ in pairs]), pairs[0][1]
            finding = failure.finding(self._job.device, len(pairs), known=reason)
            (result.shared if reason is _SHARED else result.excused).append(finding)
        for group in grouped(self._failures, lambda failure: failure.signature):
            result.findings.append(self._finding(group, shrunk))
        result.may_hide_faults = any(f.symptom.ends_the_case for f, _ in self._excused)
        if self._references:
            result.is_repeatable = self._is_steady(self._references)
        self._note_entries()
        self._worker.stop_if_bloated()
        return result
