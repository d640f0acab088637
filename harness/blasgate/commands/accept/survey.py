"""Runs all that `accept` has to see, and keeps every case's outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import replace as with_options
from functools import partial

from msgspec.structs import replace

from blasgate.commands.accept import tables
from blasgate.commands.accept.sightings import Sightings
from blasgate.commands.check.plan import Check
from blasgate.commands.check.request import Request
from blasgate.commands.check.tiers import Tier
from blasgate.commands.delivery import Show
from blasgate.engine.jobs import Job, jobs_of
from blasgate.engine.results import JobResult
from blasgate.engine.stability import with_reruns
from blasgate.engine.worker import Worker
from blasgate.model.combine import add_part
from blasgate.model.device import DeviceKind
from blasgate_golden.catalogue import ROUTINES

# So that what was accepted for a tier holds for the smaller ones too.
_SMALLER_TIERS = {Tier.DEFAULT: [Tier.QUICK], Tier.FULL: [Tier.DEFAULT, Tier.QUICK]}


class Survey:
    def __init__(self, check: Check, show: Show) -> None:
        self._check, self._engine, self._show = check, check.engine, show
        self.sightings, self.report = Sightings(), check.heading

    def _smaller_tiers(self) -> Iterator[Job]:
        request = self._check.request
        for tier in _SMALLER_TIERS.get(request.tier, ()):
            options = with_options(request.options, tier=tier.value, case=(), cases=())
            smaller = Request(options, request.subject)
            for device in self._engine.devices if request.generates else ():
                is_named = bool(options.device) or smaller.wants_simulator
                if is_named or device.kind is not DeviceKind.SIMULATOR:
                    yield from map(self._check.completed, smaller.jobs_on(device, []))

    def _with_rows(self, job: Job) -> Job:
        """The rows of the routine's table run with today's parameters, and not with their own."""
        if job.case or job.device.is_host:
            return job
        table = self._engine.subject.accepted_dispatch.table(job.device, job.routine)
        rows, routine = list(table.rows if table else ()), ROUTINES[job.routine]
        if job.device.kind is not DeviceKind.SIMULATOR:
            rows += tables.grid_cases(routine, tables.leading_precision(routine))
        ids = (row.id for row in rows if row.precision.letter == job.precision)
        return replace(job, also=(*job.also, *ids), with_table=False)

    def _own_cases_left(self) -> Iterator[Job]:
        """The entries' own cases that no job has come to. They tell whether one is stale."""
        for device in self._engine.devices:
            ran = {s.cell for s in self.sightings.of(ROUTINES) if s.device == device}
            cases = (
                case
                for rule in self._engine.known.rules
                for case in rule.own_cases
                if (cell := (case.routine.name, case.precision.letter)) in ran
                and rule.concerns(*cell, device)
                and rule.is_at_home_on(device)
                and not self.sightings.find(device, case.id)
            )
            if self._check.request.is_whole and device.kind is not DeviceKind.SIMULATOR:
                yield from jobs_of(device, dict.fromkeys(cases))

    def _record(self, job: Job, worker: Worker) -> list[JobResult]:
        run = partial(self._engine.record_job, job, worker)
        return with_reruns(run(), run)

    def _run(self, jobs: Sequence[Job]) -> None:
        results = {}
        for job, runs in self._engine.run(jobs, self._record):
            results[id(job)] = runs
            self._show(len(results), len(jobs), f"{job.routine}/{job.precision}")
        for job in jobs:
            first, *reruns = results[id(job)]
            add_part(self.report, self._check.part_of_report(job, first))
            self.sightings.add(job, [first, *reruns])

    def run(self) -> None:
        jobs = [*self._check.jobs, *self._smaller_tiers()]
        jobs.sort(key=lambda job: (job.precision, job.variant or 0))  # neighbours share programs
        self._run([self._with_rows(job) for job in jobs])
        self._run(list(self._own_cases_left()))
