"""`blasgate explore`: fresh random cases and parameters, for as long as the budget lasts."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random

from blasgate.commands import selection
from blasgate.commands.case_files import add_cases, read_cases
from blasgate.commands.delivery import Show
from blasgate.commands.flags import ExploreOptions
from blasgate.commands.replay_line import with_replay
from blasgate.commands.selection import Filter
from blasgate.engine.engine import Engine
from blasgate.engine.jobs import Job, jobs_of
from blasgate.engine.results import JobResult
from blasgate.engine.worker import Worker
from blasgate.errors import BlasgateError
from blasgate.files import digest_of
from blasgate.grouping import grouped
from blasgate.model.combine import add_part
from blasgate.model.device import Device
from blasgate.model.report import Report, Skipped
from blasgate.model.symptoms import Signature
from blasgate.model.units import counted
from blasgate_golden.case import parse_case

_DEFAULT_OUTPUT = "explored.cases"
_FEWEST_JOBS = 64  # in a round, so that the workers seldom wait for one another at its end


class _Exploration:
    def __init__(self, options: ExploreOptions, engine: Engine, show: Show) -> None:
        self._options, self._engine, self._show = options, engine, show
        self._started = time.monotonic()
        self._seed = secrets.randbelow(10**9) if options.seed is None else options.seed
        self._output = Path(options.output or next(iter(options.cases), _DEFAULT_OUTPUT))
        self._paths: dict[tuple[str, str], frozenset[int]] = defaultdict(frozenset)
        self._recorded: set[tuple[str, Signature]] = set()
        self._added = 0
        self.report = Report("explore", options.library)

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _stored_jobs(self, devices: Sequence[Device], wanted: Filter) -> Iterator[Job]:
        """Reads the output too, so that a faulty one stops the run before anything is found."""
        library, skipped = self._engine.library, self.report.skipped
        if self._output.exists():
            read_cases(self._output)
        files = [p for p in self._options.cases if Path(p) != self._output or Path(p).exists()]
        stored = filter(wanted.includes, dict.fromkeys(selection.cases_in_files(files)))
        cases = [selection.under_overrides(library, case, {}) for case in stored]
        for device in devices:
            yield from jobs_of(device, selection.runnable_cases([library], device, cases, skipped))

    def _round(self, number: int, runnable: dict[Device, dict[str, str]]) -> Iterator[Job]:
        """Each routine in a random precision. What a job draws depends only on earlier rounds."""
        random = Random(f"{self._seed} {number}")
        for device, routines in runnable.items():
            names = list(routines) * -(-_FEWEST_JOBS // max(len(routines), 1))
            for turn, routine in enumerate(random.sample(names, len(names))):
                yield Job(
                    device=device,
                    routine=routine,
                    precision=random.choice(routines[routine]),
                    seed=f"seed{self._seed}.{number}.{turn}",
                    seen=self._paths[device.slot, routine],
                )

    def _take(self, job: Job, result: JobResult) -> None:
        engine = self._engine
        part = result.as_report(job, engine.subject)
        part.findings = [with_replay(f, "check", engine.subject, job.device) for f in part.findings]
        add_part(self.report, part)
        self._paths[job.device.slot, job.routine] |= result.paths
        new = {}
        for finding in part.findings:
            if (place := (job.device.slot, finding.signature)) not in self._recorded:
                self._recorded.add(place)
                new[parse_case(finding.case)] = f"{finding.symptom} on {finding.device}"
        if new and job.seed:  # at once, since the run may be stopped
            self._added += add_cases(self._output, new)
        budget = self._options.budget
        self._show(round(min(self._seconds, budget)), round(budget), f"s, {job.routine}")

    def _run_until(self, deadline: float, jobs: Sequence[Job], owed: int) -> None:
        """The first `owed` of one device's jobs run whatever the time."""

        def step(worker: Worker, index: int) -> JobResult | None:
            is_due = index < owed or self._seconds < deadline
            return self._engine.run_job(jobs[index], worker) if is_due else None

        width = self._engine.width_on(jobs[0].device)
        for index, result in self._engine.pool.map(step, range(len(jobs)), width=width):
            if result:
                self._take(jobs[index], result)

    def _run(self, jobs: Sequence[Job], owed: int) -> None:
        """Each device has its share of the time that is left."""
        shares = grouped(jobs, lambda job: job.device.slot)
        for number, share in enumerate(shares):
            left = self._options.budget - self._seconds
            self._run_until(self._seconds + left / (len(shares) - number), share, owed)

    def run(self) -> None:
        engine, report, wanted = self._engine, self.report, Filter.of(self._options)
        devices = engine.open(self._options.device, every_kernel_set=True)
        runnable = {d: wanted.runnable([engine.library], d, report.skipped) for d in devices}
        if not any(runnable.values()):
            raise selection.nothing_selected(report.skipped)
        report.skipped += selection.unused_database(self._options, engine.library, devices, [])
        stored = list(self._stored_jobs(devices, wanted))
        self._run(stored, owed=len(stored))
        for number in count():
            self._run(list(self._round(number, runnable)), owed=1 if number == 0 else 0)
            if self._seconds >= self._options.budget:
                break
        engine.describe(report)
        report.plan = digest_of(self._seed, wanted, engine.known.digest)
        report.fingerprint = engine.fingerprint
        ran = {cell.routine for cell in report.cells}
        if idle := [routine for routine in wanted.named_routines if routine not in ran]:
            report.skipped.append(Skipped("", "the budget ran out", tuple(idle), blocks=True))
        paths = counted(sum(map(len, self._paths.values())), "combination")
        report.notes.append(f"Seed {self._seed}: {paths} of options and dispatch conditions.")
        if self._added:
            report.notes.append(f"Added {counted(self._added, 'case')} to {self._output}.")


def run_explore(options: ExploreOptions, show: Show) -> Report:
    subject = selection.subject_of(options)
    if options.output and Path(options.output).is_dir():
        raise BlasgateError(f"--output is to be a file of cases, and {options.output} is a folder")
    with Engine(subject, timeout=options.timeout, processes=options.jobs) as engine:
        engine.start_workers()
        exploration = _Exploration(options, engine, show)
        exploration.run()
    return exploration.report
