"""Checks rows of parameters through each routine that uses them. Gate, audit and tuner share it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import batched, chain
from typing import NamedTuple

from msgspec.structs import replace

from blasgate.cases.variants import plain_sets
from blasgate.commands.delivery import Show
from blasgate.engine.engine import Engine
from blasgate.engine.jobs import Job
from blasgate.engine.result_cache import cached_result
from blasgate.engine.results import JobResult
from blasgate.engine.runner import JobRun
from blasgate.engine.worker import Worker
from blasgate.errors import OutOfTime
from blasgate.files import digest_of
from blasgate.grouping import grouped
from blasgate.model.device import Device
from blasgate.model.report import Cell, Finding, Report
from blasgate.model.symptoms import Signature
from blasgate.timing.workload import trials_for
from blasgate_golden.case import Overrides
from blasgate_params.database import first_row
from blasgate_params.values import Values, family_of

_SETS_AT_ONCE = 64


class Tested(NamedTuple):
    """A row that is under test."""

    key: str
    values: Values
    past: Values | None  # what it takes the place of
    routines: Sequence[str]


class Replayed(NamedTuple):
    routine: str
    result: JobResult
    is_copy: bool = False  # of a result that another replay has too, and counts


@dataclass(eq=False)
class Replay:
    device: Device
    precision: str
    tested: Sequence[Tested]
    companions: Overrides = field(default_factory=dict)  # in place of the device's own rows
    results: list[Replayed] = field(default_factory=list)
    is_out_of_time: bool = False

    @property
    def findings(self) -> list[Finding]:
        return [finding for _, result, _ in self.results for finding in result.findings]

    @property
    def is_whole(self) -> bool:
        return not self.is_out_of_time and all(result.is_judged for _, result, _ in self.results)

    def has_run(self, key: str) -> bool:
        """Whether the row was at work in a case that passed."""
        return any(key in result.families for _, result, _ in self.results)

    def obstacles(self) -> Iterator[tuple[str, str, tuple[str, ...]]]:
        """What kept routines from being judged: each routine, with a reason and a log."""
        for routine, result, _ in self.results:
            yield from ((routine, s.reason, s.output) for s in result.skipped if s.blocks)
            if result.is_judged and not (result.evidence.passed or result.findings):
                yield routine, f"every case of {routine} fails, if with other rows too", ()

    @property
    def troubled_routines(self) -> set[str]:
        troubled = {finding.routine for finding in self.findings}
        return troubled | {routine for routine, _, _ in self.obstacles()}

    def gaps(self, *, must_reach: bool = True) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Why the rows are not cleared although nothing was found: reasons, each with a log."""
        if self.is_out_of_time:
            yield OutOfTime.REASON, ()
        yield from ((reason, output) for _, reason, output in self.obstacles())
        if must_reach and self.is_whole and not all(self.has_run(row.key) for row in self.tested):
            yield f"no case that passed was seen to run its kernel on {self.device.name}", ()

    def _counted(self) -> list[Replayed]:
        return [each for each in self.results if not each.is_copy]

    def add_to(self, report: Report) -> None:
        """Adds what ran, and what is known."""
        for routine, result, _ in self._counted():
            report.cells.append(
                Cell(routine, self.precision, self.device.label, result.evidence.run)
            )
            report.known += result.excused
            report.entries += (entry for entry in result.entries if entry.used)

    @property
    def shared(self) -> list[Finding]:
        """The failures that other rows have too, and that no known-failure entry lists."""
        return [finding for each in self._counted() for finding in each.result.shared]

    def add_evidence_to(self, report: Report) -> None:
        for each in self._counted():
            report.evidence.add(each.result.evidence)


class _Task(NamedTuple):
    replay: Replay
    job: Job
    references: list[Overrides]  # the past rows come first, if there are any


class Replayer:
    def __init__(self, engine: Engine, show: Show, *, exhaustive: bool = False) -> None:
        """Unless it is `exhaustive`, a replay ends at its first finding, which is not shrunk."""
        self._engine, self._library = engine, engine.library
        self._show, self._exhaustive = show, exhaustive
        self._familiar: dict[str, set[Signature]] = {}  # the crashes confirmed on each device
        self._plain_sets = cache(
            lambda family, precision, limits: plain_sets(
                engine.library.family(family), precision, limits
            )
        )

    def routines(
        self, family: str, precision: str, device: Device, among: Collection[str] | None = None
    ) -> list[str]:
        """Those that use the family and can run here, the one of its first trial first."""
        runnable = [
            routine
            for routine in self._library.tunables[family].routines
            if (among is None or routine in among)
            and not self._library.why_not_runnable(routine, precision, device)
        ]
        if len(runnable) < 2:
            return runnable
        trials = trials_for(self._library.on(device), family, precision, device.kind)
        return sorted(runnable, key=lambda name: name != trials.tuned[0].routine.name)

    def stand_in(self, family: str, precision: str, device: Device) -> str:
        """The precision in which the device can replay a row, if it can."""
        declared = self._library.family(family)
        if not declared.runs_on(device.limits, precision):
            return ""
        if self.routines(family, precision, device):
            return precision
        return "s" if precision == "h" and "s" in declared.precisions else ""

    def host_for(self, key: str, precision: str, values: Values) -> Device | None:
        """The first device that can hold a row and run its kernel."""
        for device in self._engine.devices:
            fits = not self._library.violations({key: values}, precision, device.limits)
            if fits and self.stand_in(family_of(key), precision, device):
                return device
        return None

    def _reference_rows(self, replay: Replay) -> list[Overrides]:
        """The past rows, and plain ones: a fault that the past has too may still be the row's."""
        past, plain, limits = {}, {}, replay.device.limits
        for key, values, before, _ in replay.tested:
            is_usable = before and not self._library.violations(
                {key: before}, replay.precision, limits
            )
            past[key] = before if before and is_usable else values
            others = self._plain_sets(family_of(key), replay.precision, limits)
            plain[key] = next((other for other in others if other != values), values)
        return [past, plain]

    def _task(self, replay: Replay, key: str, routine: str, effort: str) -> _Task:
        def overrides(rows: Overrides) -> dict[str, dict[str, int]]:
            forced = self._library.forcing(key, {**replay.companions, **rows})
            relevant = self._library.relevant(forced, routine, replay.precision)
            return {name: dict(values) for name, values in relevant.items()}

        own = overrides({row.key: row.values for row in replay.tested})
        references: list[Overrides] = []
        for reference in map(overrides, self._reference_rows(replay)):
            if reference != own and reference not in references:
                references.append(reference)
        job = Job(
            device=replay.device,
            routine=routine,
            precision=replay.precision,
            effort=effort,
            overrides=own,
        )
        return _Task(replay, job, references)

    def _other_rows(self, job: Job) -> dict[str, Values]:
        """The rows that the library itself has for the job, where it overrides none."""
        device, rows = job.device, dict[str, Values]()
        for tunable in self._library.families_of(job.routine, job.precision):
            family = tunable.family
            is_overridden = job.overrides.get(family.name, {}).keys() >= family.space.keys()
            for key in () if is_overridden else family.keys:
                place = device.identity, key, job.precision, device.limits
                if row := first_row(self._library.databases, *place):
                    rows[key] = dict(row.values)
        return rows

    def _result(self, worker: Worker, task: _Task) -> JobResult:
        """From the cache, if all that it depends on is the same."""
        engine, (replay, job, references) = self._engine, task
        shrinks = self._exhaustive and len(replay.tested) == 1
        cases = job.routine, job.precision, job.effort, job.sized_for, shrinks
        work = cases, job.overrides, references, self._other_rows(job)
        key = digest_of(engine.code_fingerprint, engine.known.digest, job.device.fingerprint, work)
        familiar = self._familiar.setdefault(job.device.slot, set())
        run = JobRun(worker, job, engine.known, references=references, familiar=familiar.copy())
        result = cached_result(key, lambda: run.run(set() if shrinks else None))
        familiar |= run.familiar
        return result

    def _step(self, worker: Worker, task: _Task) -> None:
        replay, job, references = task
        is_settled = replay.findings or not all(result.is_judged for _, result, _ in replay.results)
        if is_settled and not self._exhaustive:
            return
        if worker.is_out_of_time:
            replay.is_out_of_time = True
            return
        result = self._result(worker, task)
        replay.results.append(Replayed(job.routine, result))
        is_change = not self._exhaustive
        if is_change and result.may_hide_faults and result.is_judged and not result.findings:
            # Sizes follow the tiles, so these cases may miss all that the past rows get right.
            job = replace(job, sized_for={key: dict(row) for key, row in references[0].items()})
            replay.results.append(
                Replayed(job.routine, self._result(worker, task._replace(job=job)))
            )

    def _run(self, tasks: Sequence[_Task]) -> None:
        done = 0
        for share in grouped(tasks, lambda task: task.job.device.slot):
            width = self._engine.width_on(share[0].job.device)
            for index, _ in self._engine.pool.map(self._step, share, width=width):
                done, replay = done + 1, share[index].replay
                keys = ", ".join(row.key for row in replay.tested)
                self._show(done, len(tasks), f"replaying {keys} in {replay.precision}")

    def _tasks(self, replay: Replay) -> Iterator[_Task]:
        """Rows whose kernels lie on one path share their jobs."""
        tasks = (
            self._task(replay, row.key, routine, "variant")
            for row in replay.tested
            for routine in row.routines
        )
        alike = grouped(tasks, lambda task: digest_of(task.job.routine, task.job.overrides))
        return (group[0] for group in alike)

    def _in_order(self, replays: Sequence[Replay]) -> list[_Task]:
        """An audit takes several sets through one routine after another.

        The references' programs then stay loaded, which a routine that crashes would undo.
        """
        tasks: list[_Task] = []
        for batch in batched(replays, _SETS_AT_ONCE if self._exhaustive else 1):
            own = [task for replay in batch for task in self._tasks(replay)]
            tasks += chain.from_iterable(grouped(own, lambda task: task.job.routine))
        return tasks

    def run(self, replays: Sequence[Replay]) -> None:
        """In the order given, device by device."""
        self._run(self._in_order(replays))
        self._run(
            [
                self._task(replay, row.key, row.routines[0], "large variant")
                for replay in replays
                for row in replay.tested
                if row.routines and not (replay.findings or replay.has_run(row.key))
            ]
        )
