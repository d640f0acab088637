"""The parent's side of a job: survives the worker's death, and reduces failures to findings."""

from collections.abc import Sequence

import msgspec

from blasgate.cases.shrink import shrink, size
from blasgate.checks.batch import Opening, failures_of, run_job
from blasgate.checks.failure import Failure
from blasgate.checks.jobs import Job
from blasgate.checks.known import Rule
from blasgate.reports.model import Finding
from blasgate.running.worker import Worker, WorkerDied
from blasgate_golden.case import Case, parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.precisions import PRECISIONS

# Each death costs a new process, each failed build another, and a hang the whole time limit.
_MAX_CRASHES = 3
_BUILD_FAILS = "refuses-with-status-11"
_SHRINK_TRIES = {"hang": 0, "crash": 4, "breaks-a-rule": 0, _BUILD_FAILS: 0}
_CACHE_SYMPTOMS = ("crash", _BUILD_FAILS, "refuses-with-status-45")


class JobResult(msgspec.Struct):
    cases: int = 0
    not_run: int = 0
    dispatch_unchecked: int = 0
    findings: list[Finding] = []
    kernels: set[tuple[str, str]] = set()
    branches: set[tuple[str, str, bool]] = set()
    compiled: set[str] = set()
    rules_tried: set[int] = set()  # known-failure entries that covered a case which ran
    rules_used: set[int] = set()


class Runner:
    def __init__(self, worker: Worker, rules: Sequence[Rule] = (), *, shrinks: bool = True) -> None:
        self.worker, self._rules, self._shrinks = worker, rules, shrinks
        self._shrunk: set[tuple[object, ...]] = set()
        self._cache_trusted = False

    def alone(self, case: Case) -> list[Failure]:
        try:
            return self.worker.call(failures_of, case)
        except WorkerDied as death:
            return [Failure.of_death(death, case.id)]

    def collect(self, job: Job, result: JobResult) -> tuple[list[Failure], Opening]:
        plain = Case(ROUTINES[job.routine], PRECISIONS[job.precision], overrides=job.overrides)
        opening, failures, crashes = Opening([job.case or plain.id], {}), [], 0
        while result.cases < len(opening.cases) and crashes < _MAX_CRASHES:
            try:
                for message in self.worker.on(job.device).stream(run_job, job, result.cases):
                    if isinstance(message, Opening):
                        opening = message
                        continue
                    result.cases = message.done
                    result.dispatch_unchecked += not message.dispatch_checked
                    result.kernels.update(message.kernels)
                    result.branches.update(message.branches)
                    result.compiled.update(message.compiled)
                    failures += message.failures
                    crashes += any(each.symptom == _BUILD_FAILS for each in message.failures)
                    if crashes >= _MAX_CRASHES:
                        break
            except WorkerDied as death:
                index = min(max(result.cases, death.bookmark), len(opening.cases) - 1)
                failures.append(Failure.of_death(death, opening.cases[index]))
                result.cases = index + 1
                crashes += _MAX_CRASHES if death.kind == "hang" else 1
        result.not_run = max(len(opening.cases) - result.cases, 0)
        return failures, opening

    def _smallest(self, job: Job, group: list[Failure], known: "KnownToJob") -> Failure:
        smallest = min(group, key=lambda failure: size(parse_case(failure.case)))
        key = (job.device.index, job.routine, job.precision, smallest.symptom)
        if job.case or not self._shrinks or key in self._shrunk:
            return smallest
        self._shrunk.add(key)
        symptom = smallest.symptom

        def still_fails(case: Case) -> bool:
            nonlocal smallest
            alike = [f for f in self.alone(case) if f.symptom == symptom and known.rule(f) is None]
            smallest = alike[0] if alike else smallest
            return bool(alike)

        case = parse_case(smallest.case)
        if smallest.kind == "crash":
            self.worker.stop()
            if not still_fails(case):
                note = "; not so in a new process, so an earlier call may have corrupted memory"
                return msgspec.structs.replace(smallest, message=smallest.message + note)
        tries = _SHRINK_TRIES.get(symptom, 30)
        if tries and case.overrides and still_fails(case.with_overrides({})):
            case = case.with_overrides({})
        shrink(case, still_fails, tries)
        return smallest

    def run(self, job: Job) -> JobResult:
        result = JobResult()
        failures, opening = self.collect(job, result)
        known = KnownToJob(self._rules, job, opening.parameters)
        groups: dict[tuple[str, str, int | None], list[Failure]] = {}
        for failure in failures:
            groups.setdefault((failure.kind, failure.symptom, known.rule(failure)), []).append(
                failure
            )
        suspects = [
            g[0] for (_, s, rule), g in groups.items() if rule is None and s in _CACHE_SYMPTOMS
        ]
        if suspects and not self._cache_trusted:
            self._cache_trusted, suspect = True, parse_case(suspects[0].case)
            symptom = suspects[0].symptom
            if self.worker.cache_was_corrupt(
                lambda: all(failure.symptom != symptom for failure in self.alone(suspect))
            ):
                return self.run(job)
        for (_, _, rule), group in groups.items():
            failure = group[0] if rule is not None else self._smallest(job, group, known)
            reason = "" if rule is None else self._rules[rule].reason
            result.findings.append(failure.finding(job.device, len(group), reason))
            result.rules_used |= {rule} if rule is not None else set()
        result.rules_tried = known.covering(opening.cases[: result.cases])
        # Overridden kernels that go wrong may also have overrun the library's own buffers.
        risky = ("crash", "wrong-values", "past-the-end", "before-the-start")
        if any(failure.symptom in risky and ":" in failure.case for failure in failures):
            self.worker.stop()
        self.worker.stop_if_bloated()
        return result


class KnownToJob:
    """The known-failure entries that concern one job."""

    def __init__(self, rules: Sequence[Rule], job: Job, parameters: Parameters) -> None:
        self._parameters = parameters
        self._rules = {
            index: rule
            for index, rule in enumerate(rules)
            if rule.concerns(job.routine, job.precision, job.device.label)
        }

    def rule(self, failure: Failure) -> int | None:
        for index, rule in self._rules.items():
            if rule.explains(failure) and rule.covers(parse_case(failure.case), self._parameters):
                return index
        return None

    def covering(self, cases: Sequence[str]) -> set[int]:
        parsed = [parse_case(case) for case in cases] if self._rules else []
        return {
            index
            for index, rule in self._rules.items()
            if any(rule.covers(case, self._parameters) for case in parsed)
        }
