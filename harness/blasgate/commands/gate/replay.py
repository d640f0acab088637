"""Checks a set of parameters through each routine that uses it, against what the base has."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from blasgate.commands.delivery import Show
from blasgate.engine.engine import Engine
from blasgate.engine.jobs import Job
from blasgate.engine.result_cache import cached_result
from blasgate.engine.results import JobResult
from blasgate.engine.runner import JobRun
from blasgate.engine.worker import Worker
from blasgate.files import digest_of
from blasgate.grouping import grouped
from blasgate.model.device import Device
from blasgate.model.report import Cell, Finding, Report
from blasgate.timing.workload import trials_for
from blasgate_golden.case import Overrides, parse_case
from blasgate_params.database import first_row
from blasgate_params.values import Values


@dataclass(eq=False)
class Replay:
    device: Device
    family: str
    precision: str
    values: Values
    base: Values | None
    results: list[tuple[str, JobResult]] = field(default_factory=list)  # each with its routine
    is_out_of_time: bool = False

    @property
    def findings(self) -> list[Finding]:
        return [finding for _, result in self.results for finding in result.findings]

    @property
    def has_run_its_kernel(self) -> bool:
        return any(self.family in result.families for _, result in self.results)

    def gaps(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Why the values are not cleared although nothing was found: reasons, each with a log."""
        if self.is_out_of_time:
            yield "the budget ran out", ()
        for routine, result in self.results:
            yield from ((skip.reason, skip.output) for skip in result.skipped if skip.blocks)
            if result.is_judged and not (result.evidence.passed or result.findings):
                yield f"every case of {routine} fails, if for reasons that are excused", ()
        is_whole = not self.is_out_of_time and all(result.is_judged for _, result in self.results)
        if is_whole and not self.has_run_its_kernel:
            yield f"no case that passed was seen to run its kernel on {self.device.name}", ()

    def add_to(self, report: Report) -> None:
        """Adds what ran and what was excused."""
        for routine, result in self.results:
            report.cells.append(
                Cell(routine, self.precision, self.device.label, result.evidence.run)
            )
            report.known += result.excused
            report.entries += (entry for entry in result.entries if entry.used)

    def add_evidence_to(self, report: Report) -> None:
        for _, result in self.results:
            report.evidence.add(result.evidence)


class Replayer:
    def __init__(self, engine: Engine, show: Show, deadline: float) -> None:
        self._engine, self._library = engine, engine.library
        self._show, self._deadline = show, deadline

    def _overrides(self, replay: Replay, routine: str, values: Values) -> dict[str, dict[str, int]]:
        plain = parse_case(f"{routine}/{replay.precision}")
        reaching = self._library.reaching(replay.family, values, plain)
        return {key: dict(each) for key, each in reaching.overrides.items()}

    def _other_rows(self, job: Job, family: str) -> dict[str, Values]:
        """The rows in effect for the job's other families."""
        device, rows = job.device, {}
        for tunable in self._library.families_of(job.routine, job.precision):
            for key in tunable.family.keys if tunable.family.name != family else ():
                place = device.identity, key, job.precision, device.limits
                if row := first_row(self._library.databases, *place):
                    rows[key] = dict(row.values)
        return dict(rows)

    def _result(self, worker: Worker, job: Job, family: str, base: Overrides | None) -> JobResult:
        """From the cache, if all that it depends on is the same."""
        engine = self._engine
        cases = job.routine, job.precision, job.effort, job.sized_for
        work = cases, job.overrides, base, self._other_rows(job, family)
        key = digest_of(engine.code_fingerprint, engine.known.digest, job.device.fingerprint, work)
        return cached_result(key, JobRun(worker, job, engine.known, base).run)

    def _results(
        self, worker: Worker, replay: Replay, routine: str, effort: str
    ) -> Iterator[JobResult]:
        device, precision, family = replay.device, replay.precision, replay.family
        overrides = self._overrides(replay, routine, replay.values)
        job = Job(
            device=device, routine=routine, precision=precision, effort=effort, overrides=overrides
        )
        base = None
        if replay.base and not self._library.violations(
            {family: replay.base}, precision, device.limits
        ):
            base = self._overrides(replay, routine, replay.base)
        result = self._result(worker, job, family, base)
        yield result
        if base and result.leans_on_base and result.is_judged and not result.findings:
            # Sizes follow the tiles, so these cases may miss all that the base gets right.
            yield self._result(worker, replace(job, sized_for=base), family, base)

    def routines(self, family: str, precision: str, device: Device) -> list[str]:
        """Those that use the family and can run here, the one of its first trial first."""
        tunable = self._library.tunables[family]
        trials = trials_for(self._library.on(device), family, precision, device.kind)
        central = trials.tuned[0].routine.name
        return [
            routine
            for routine in sorted(tunable.routines, key=lambda name: name != central)
            if not self._library.why_not_runnable(routine, precision, device)
        ]

    def _step(self, worker: Worker, task: tuple[Replay, str, str]) -> None:
        replay, routine, _ = task
        if replay.findings or not all(result.is_judged for _, result in replay.results):
            return  # nothing more could clear it
        if time.monotonic() > self._deadline:
            replay.is_out_of_time = True
        else:
            replay.results += [(routine, each) for each in self._results(worker, *task)]

    def _run(self, tasks: Sequence[tuple[Replay, str, str]]) -> None:
        done = 0
        for share in grouped(tasks, lambda task: task[0].device.slot):
            width = self._engine.width_on(share[0][0].device)
            for index, _ in self._engine.pool.map(self._step, share, width=width):
                done, replay = done + 1, share[index][0]
                self._show(done, len(tasks), f"replaying {replay.family}/{replay.precision}")

    def run(self, replays: Sequence[Replay]) -> None:
        """In the order given, device by device."""
        routines = {r: self.routines(r.family, r.precision, r.device) for r in replays}
        self._run([(replay, name, "variant") for replay in replays for name in routines[replay]])
        unreached = [r for r in replays if routines[r] and not r.has_run_its_kernel]
        self._run([(replay, routines[replay][0], "large variant") for replay in unreached])
