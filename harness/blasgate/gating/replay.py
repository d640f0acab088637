"""Checks a set of parameters through each routine that uses it, against what the base has."""

import hashlib
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

import blasgate
import blasgate_golden
import blasgate_kernels
from blasgate.cases.shrink import size
from blasgate.checks.failure import Failure
from blasgate.checks.jobs import Job
from blasgate.checks.known import load_known
from blasgate.checks.runner import JobResult, KnownToJob, Runner
from blasgate.devices.info import Device
from blasgate.errors import BlasgateError
from blasgate.files import cache_folder, read_bytes, read_json, write_atomically
from blasgate.libraries.interface import Library
from blasgate.reports.model import Finding
from blasgate.running.pool import Pool
from blasgate.running.worker import Worker
from blasgate.settings import Settings
from blasgate_golden.case import parse_case
from blasgate_params.values import Values

# What a kernel that leaves its buffers may show, depending on what lies beside them.
_CORRUPTION = (
    "crash",
    "hang",
    "wrong-values",
    "past-the-end",
    "before-the-start",
    "between-elements",
)


class _Verdict(msgspec.Struct):
    cases: int
    findings: list[Finding]
    complete: bool


@dataclass
class Replay:
    device: Device
    family: str
    precision: str
    values: Values
    base: Values | None
    cases: dict[str, int] = field(default_factory=dict)  # by routine
    findings: list[Finding] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)


def _alike(symptom: str) -> str:
    return "corruption" if symptom in _CORRUPTION else symptom


def _signature(failure: Failure) -> Hashable:
    """Sizes follow the tiles, so one fault shows in other cases under other parameters."""
    case = parse_case(failure.case)
    orientation = tuple(getattr(case.args, name) for name in case.routine.orientation)
    return _alike(failure.symptom), frozenset(failure.kernels), orientation


def _code_digest(settings: Settings, library: Library) -> bytes:
    digest = hashlib.sha256(library.fingerprint())
    digest.update(settings.library.encode())
    digest.update(read_bytes(Path(settings.known)) if settings.known else b"")
    for package in (blasgate, blasgate_golden, blasgate_kernels):
        for path in sorted(Path(package.__path__[0]).rglob("*")):
            digest.update(path.read_bytes() if path.suffix in (".py", ".cl") else b"")
    return digest.digest()


class Replayer:
    def __init__(self, settings: Settings, library: Library, pool: Pool) -> None:
        self._library, self._pool = library, pool
        self._rules = load_known(settings.known, library)
        self._digest = _code_digest(settings, library)
        self._base_faults: dict[bytes, set[Hashable]] = {}

    def _job(self, replay: Replay, routine: str, values: Values) -> Job:
        case = self._library.reaching(
            replay.family, values, parse_case(f"{routine}/{replay.precision}")
        )
        plain = {key: dict(each) for key, each in case.overrides.items()}
        return Job(replay.device, routine, replay.precision, "variant", plain)

    def _base_has(self, runner: Runner, base: Job, failure: Failure) -> bool:
        same_case = parse_case(failure.case).with_overrides(base.overrides)
        if any(_alike(f.symptom) == _alike(failure.symptom) for f in runner.alone(same_case)):
            return True
        if (key := msgspec.json.encode(base)) not in self._base_faults:
            self._base_faults[key] = set(map(_signature, runner.collect(base, JobResult())[0]))
        return _signature(failure) in self._base_faults[key]

    def _judge(self, worker: Worker, job: Job, base: Job | None) -> _Verdict:
        runner, result = Runner(worker), JobResult()
        failures, opening = runner.collect(job, result)
        known = KnownToJob(self._rules, job, opening.parameters)
        failures = sorted(failures, key=lambda failure: size(parse_case(failure.case)))
        corrupting = any(failure.symptom in _CORRUPTION for failure in failures)
        if corrupting:
            worker.stop()  # the base must not be judged in a damaged process
        findings: dict[str, Finding] = {}
        for failure in failures:
            new = failure.symptom not in findings and known.rule(failure) is None
            if new and not (base and self._base_has(runner, base, failure)):
                count = sum(each.symptom == failure.symptom for each in failures)
                findings[failure.symptom] = failure.finding(job.device, count)
        if corrupting:
            worker.stop()
        return _Verdict(result.cases, list(findings.values()), complete=not result.not_run)

    def _cached(self, worker: Worker, replay: Replay, routine: str) -> _Verdict:
        job = self._job(replay, routine, replay.values)
        usable = replay.base and not self._library.violations(
            {replay.family: replay.base}, replay.precision, replay.device.limits
        )
        base = self._job(replay, routine, replay.base) if usable and replay.base else None
        key = hashlib.sha256(self._digest + msgspec.json.encode((job, base), order="sorted"))
        path = cache_folder() / "verdicts" / f"{key.hexdigest()}.json"
        try:
            return read_json(path, _Verdict)
        except BlasgateError:  # absent or damaged
            verdict = self._judge(worker, job, base)
        if verdict.complete:
            write_atomically(path, msgspec.json.encode(verdict).decode())
        return verdict

    def routines(self, replay: Replay) -> list[str]:
        library, letter = self._library, replay.precision
        return [
            routine
            for routine in library.tunables[replay.family].routines
            if library.has(routine, letter) and not library.obstacle(routine, letter, replay.device)
        ]

    def run(
        self, replays: Sequence[Replay], deadline: float, show: Callable[[int, int, str], None]
    ) -> None:
        """In the order given. A set is settled by its first finding."""

        def step(worker: Worker, task: tuple[Replay, str]) -> Replay:
            replay, routine = task
            if replay.findings:
                return replay
            verdict = self._cached(worker, *task) if time.monotonic() < deadline else None
            if verdict:
                replay.cases[routine] = verdict.cases
                replay.findings += verdict.findings
            if not (verdict and verdict.complete):
                replay.not_run.append(routine)
            return replay

        tasks = [(replay, routine) for replay in replays for routine in self.routines(replay)]
        for done, replay in enumerate(self._pool.map(step, tasks), 1):
            show(done, len(tasks), f"replaying {replay.family}/{replay.precision}")
