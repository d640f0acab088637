"""Turns the options of `check` into jobs, for the command and for pytest alike."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Self

from msgspec.structs import replace

from blasgate.commands import selection
from blasgate.commands.check.against import Against
from blasgate.commands.check.request import Request
from blasgate.commands.check.tiers import Tier
from blasgate.commands.replay_line import with_replay
from blasgate.engine.engine import Engine
from blasgate.engine.jobs import Job
from blasgate.engine.results import JobResult
from blasgate.engine.subject import Subject
from blasgate.engine.worker import Worker
from blasgate.errors import BlasgateError
from blasgate.files import digest_of
from blasgate.model.device import DeviceKind
from blasgate.model.report import Entry, Report, Skipped
from blasgate.reports import wording


class Check:
    """A run that is ready to start: its engine, its share of the jobs, and its report's heading."""

    def __init__(self, request: Request, threads: int = 0) -> None:
        self.request, self._threads = request, threads
        with ExitStack() as stack:
            self.engine = stack.enter_context(self._engine_for(request.subject))
            self._against = None
            if request.other:
                other = stack.enter_context(self._engine_for(request.other))
                self._against = Against(self.engine, other)
                other.worker.start()
            self.engine.start_workers()
            self.jobs, self.heading = self._plan()
            self.close = stack.pop_all().close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _engine_for(self, subject: Subject) -> Engine:
        return Engine(
            subject,
            timeout=self.request.options.timeout,
            processes=self.request.options.jobs,
            most_useful=self.request.most_useful_processes,
            threads=self._threads,
        )

    def _unmet_requests(self, jobs: list[Job]) -> list[Skipped]:
        request, engine = self.request, self.engine
        generated = [job for job in jobs if not job.case]
        used = [*(job.overrides for job in generated), *(case.overrides for case in request.cases)]
        calls = [job.plain_case for job in generated] if request.options.database else []
        unmet = list(selection.unused_overrides("--set", request.parameters.set, used))
        if not request.options.as_device:
            unmet += selection.unused_database(
                request.options, engine.library, engine.devices, calls
            )
        if not request.generates:
            unmet += request.filter.unmet_by(request.cases)
        return unmet

    def completed(self, job: Job) -> Job:
        """With what the flags and the project's expectations add to a job."""
        request = self.request
        if job.case:
            return replace(job, shrinks=request.options.shrink)
        rules = self.engine.known.concerning(job.routine, job.precision, job.device)
        own_cases = [
            case.id
            for rule in rules
            for case in rule.own_cases
            if (case.routine.name, case.precision.letter) == (job.routine, job.precision)
        ]
        is_simulated = job.device.kind is DeviceKind.SIMULATOR
        return replace(
            job,
            also=() if is_simulated else tuple(own_cases),
            with_table=True,
            reaching=frozenset(name.lower() for name in (*request.kernels, *request.families)),
        )

    def _all_jobs(self, skipped: list[Skipped]) -> list[Job]:
        request, devices = self.request, self.engine.devices
        jobs = [self.completed(j) for device in devices for j in request.jobs_on(device, skipped)]
        if not jobs:
            raise selection.nothing_selected(skipped)
        skipped += self._unmet_requests(jobs)
        is_simulated = any(device.kind is DeviceKind.SIMULATOR for device in devices)
        if request.wants_simulator and not is_simulated:
            reason = "Oclgrind was not found (install the `oclgrind` extra, or give --device)"
            skipped.append(Skipped("", reason, ("race checks",), blocks=request.tier is Tier.FULL))
        self._changed_routines = request.routines_with(request.changed_kernels)
        return sorted(jobs, key=lambda job: job.routine not in self._changed_routines)

    def _notes(self) -> Iterator[str]:
        request, subject = self.request, self.engine.subject
        yield from (*subject.library.remarks, *request.remarks(self.engine.devices))
        if subject.known_file and not subject.known:
            yield f"With the expectations in {subject.known_file}."
        if self._against:
            theirs = self._against.other.setting(self.engine.devices[0])
            yield f"The other side: {wording.build_of(theirs)}."
        if request.changed_kernels:
            yield f"Kernels whose source has changed: {', '.join(request.changed_kernels)}."

    def _plan(self) -> tuple[list[Job], Report]:
        request, options, engine = self.request, self.request.options, self.engine
        devices = engine.open(
            options.device, with_simulator=request.wants_simulator, every_kernel_set=True
        )
        if self._against:
            self._against.connect(devices)
        skipped = [Skipped("", reason, (what,)) for what, reason in engine.library.gaps.items()]
        jobs = self._all_jobs(skipped)
        if not (share := request.shard.share(jobs)):
            raise BlasgateError(f"nothing is selected: the run has only {len(jobs)} jobs to share")
        is_filtered = bool(options.routine or options.precision or options.case)
        generated = {key for job in jobs for key in job.overrides}
        self._cells = {(job.routine, job.precision) for job in jobs if not job.case}
        planned = [(job.name, job.effort, job.leads, job.overrides, job.reaching) for job in jobs]
        other = self._against.other.fingerprint if self._against else ""
        return share, Report(
            command="check",
            library=options.library,
            against=options.against,
            plan=digest_of(planned, engine.known.digest, other),
            fingerprint=engine.fingerprint,
            devices=[device.label for device in devices],
            shards=request.shard.names,
            exhaustive=request.is_whole and not is_filtered and not self._against,
            overridden=[key for key in request.parameters.set if key in generated],
            # A source that has changed may hold kernels that no call of this run can get to.
            reaching=[
                name
                for name in (*request.kernels, *request.families)
                if name not in request.changed_kernels
                or name in options.kernel.replace(",", " ").split()
            ],
            settings=[engine.setting(device) for device in devices],
            skipped=skipped,
            notes=list(self._notes()),
        )

    def _entry(self, entry: Entry) -> Entry:
        rule = self.engine.known.rules[entry.number - 1]
        has_all_cases = self.request.is_whole and self._cells >= rule.cells_in(self.engine.library)
        can_tell = entry.needed is None and has_all_cases
        return replace(entry, needed=0) if can_tell else entry

    def part_of_report(self, job: Job, result: JobResult) -> Report:
        subject = self.engine.subject
        part = result.as_report(job, subject)
        flags = ["--against", self.request.options.against] if self._against else []
        part.findings = [
            with_replay(f, "check", subject, job.device, *flags) for f in part.findings
        ]
        unexcused = ["--known", "none"] if subject.known_file and not subject.known else []
        part.known = [with_replay(f, "check", subject, job.device, *unexcused) for f in part.known]
        part.entries = [self._entry(entry) for entry in part.entries]
        if job.variant is None and not job.path:
            rows = {f"{key}/{job.precision}": row for key, row in result.parameters.items()}
            part.settings = [replace(self.engine.setting(job.device), rows=rows)]
        return part

    def run_job(self, job: Job, worker: Worker | None = None) -> Report:
        """Its part of the report."""
        worker = worker or self.engine.worker
        if not self._against:
            return self.part_of_report(job, self.engine.run_job(job, worker))
        result, differences = self._against.run_job(job, worker)
        part = self.part_of_report(job, result)
        part.differences = differences
        return part

    def run(self) -> Iterator[tuple[Job, Report]]:
        """Each job's part of the report, as it becomes ready. Changed kernels go first."""
        for is_changed in (True, False):
            wave = [j for j in self.jobs if (j.routine in self._changed_routines) == is_changed]
            yield from self.engine.run(wave, self.run_job)
