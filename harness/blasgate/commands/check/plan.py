"""Turns the options of `check` into jobs, for the command and for pytest alike."""

from collections.abc import Iterator, Sequence
from typing import Self

from blasgate.cases.real_sizes import has_far_offsets
from blasgate.commands import selection
from blasgate.commands.check.tiers import Tier, TierJobs
from blasgate.commands.flags import CheckOptions
from blasgate.commands.replay_line import with_replay
from blasgate.commands.selection import Filter, Shard
from blasgate.engine.engine import Engine
from blasgate.engine.jobs import Job, jobs_of
from blasgate.engine.results import JobResult
from blasgate.errors import BlasgateError
from blasgate.files import digest_of
from blasgate.model.device import Device, DeviceKind
from blasgate.model.report import Report, Skipped
from blasgate_golden.catalogue import ROUTINES

_JOBS_PER_PROCESS = 8  # starting a process pays only for this many
_JOBS_PER_PRECISION = 4  # of a routine, roughly, beyond the quick tier


class Request:
    """What the options ask for. Making one refuses bad usage, and needs no device."""

    def __init__(self, options: CheckOptions) -> None:
        self.options, self.tier = options, Tier(options.tier)
        self.filter, self.shard = Filter.of(options), Shard.parse(options.shard)
        self.subject = selection.subject_of(options)
        library = self.subject.library
        self.overrides = selection.overrides_named(library, "--set", options.set)
        given = selection.cases_named("--case", options.case)
        self.generates = self.tier is not Tier.NONE and bool(
            self.filter.named_routines or not given
        )
        given += filter(self.filter.includes, selection.cases_in_files(options.cases))
        under_set = (selection.under_overrides(library, case, self.overrides) for case in given)
        self.cases = list(dict.fromkeys(under_set))

    @property
    def wants_simulator(self) -> bool:
        """Unasked. Parameters that suit a real device need not suit it, so `--set` keeps it out."""
        if self.subject.library.runs_on_host:
            return False
        is_default = self.tier is Tier.DEFAULT and not self.overrides
        return self.generates and not self.options.device and (is_default or self.tier is Tier.FULL)

    @property
    def most_useful_processes(self) -> int:
        jobs, library = len(self.cases), self.subject.library
        for routine in self.filter.routines if self.generates else ():
            precisions = [p for p in self.filter.precisions if p in ROUTINES[routine].precisions]
            count = len([p for p in precisions if library.has(routine, p)])
            jobs += min(count, 1) if self.tier is Tier.QUICK else count * _JOBS_PER_PRECISION
        return max(jobs // self.shard.total // _JOBS_PER_PROCESS, 1)

    def remarks(self, devices: Sequence[Device]) -> Iterator[str]:
        """What the flags leave out, which their user may not know."""
        if not self.generates:
            return
        if self.tier is Tier.QUICK and not self.filter.named_precisions:
            yield "The quick tier runs each routine in one precision; --precision names others."
        is_simulated = any(device.kind is DeviceKind.SIMULATOR for device in devices)
        can_race = self.tier is not Tier.QUICK and not self.subject.library.runs_on_host
        if can_race and not (is_simulated or self.wants_simulator):
            yield "Races and local memory were not checked: add `simulator` to --device."

    def _beyond(self, device: Device) -> Iterator[Skipped]:
        """The parts of the tier that the device cannot take."""
        if device.kind is DeviceKind.SIMULATOR or self.tier is Tier.QUICK:
            return
        if device.is_emulated:
            yield Skipped(device.label, "a call would take minutes", ("real sizes",))
        elif self.tier is Tier.FULL and not has_far_offsets(device):
            reason = "it allocates no buffer that large"
            yield Skipped(device.label, reason, ("offsets beyond 2^31 bytes",))

    def tier_jobs(
        self, device: Device, skipped: list[Skipped], *, races_only: bool = False
    ) -> list[Job]:
        """In an order in which neighbours share programs."""
        library, all_named = self.subject.library, bool(self.filter.named_precisions)
        skipped += self._beyond(device) if self.generates else ()
        runnable = self.filter.runnable([library], device, skipped) if self.generates else {}
        jobs = TierJobs(
            library,
            device,
            self.tier,
            runnable,
            self.overrides,
            all_named=all_named,
            races_only=races_only,
        )
        return sorted(jobs, key=lambda job: (job.precision, job.variant or 0))

    def jobs_on(self, device: Device, skipped: list[Skipped]) -> list[Job]:
        cases = selection.runnable_cases([self.subject.library], device, self.cases, skipped)
        return [*jobs_of(device, cases), *self.tier_jobs(device, skipped)]


class Check:
    """A run that is ready to start: its engine, its share of the jobs, and its report's heading."""

    def __init__(self, options: CheckOptions, threads: int = 0) -> None:
        self._request = request = Request(options)
        self.engine = Engine(
            request.subject,
            timeout=options.timeout,
            known=options.known,
            processes=options.jobs,
            most_useful=request.most_useful_processes,
            threads=threads,
        )
        try:
            self.engine.start_workers()
            self.jobs, self.heading = self._plan()
        except BaseException:
            self.engine.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.engine.close()

    def _unmet_requests(self, jobs: list[Job]) -> list[Skipped]:
        request, engine = self._request, self.engine
        generated = [job for job in jobs if not job.case]
        used = [*(job.overrides for job in generated), *(case.overrides for case in request.cases)]
        calls = [job.plain_case for job in generated] if request.options.database else []
        unmet = [
            *selection.unused_overrides("--set", request.overrides, used),
            *selection.unused_database(request.options, engine.library, engine.devices, calls),
        ]
        if not request.generates:
            unmet += request.filter.unmet_by(request.cases)
        return unmet

    def _plan(self) -> tuple[list[Job], Report]:
        request, options, engine = self._request, self._request.options, self.engine
        wants_simulator = request.wants_simulator
        devices = engine.open(options.device, with_simulator=wants_simulator, every_kernel_set=True)
        skipped = [Skipped("", reason, (what,)) for what, reason in engine.library.gaps.items()]
        jobs = []
        for device in devices:
            if wants_simulator and device.kind is DeviceKind.SIMULATOR:
                jobs += request.tier_jobs(device, [], races_only=request.tier is Tier.DEFAULT)
            else:
                jobs += request.jobs_on(device, skipped)
        if not jobs:
            raise selection.nothing_selected(skipped)
        if not (share := request.shard.share(jobs)):
            raise BlasgateError(f"nothing is selected: the run has only {len(jobs)} jobs to share")
        skipped += self._unmet_requests(jobs)
        if wants_simulator and all(device.kind is not DeviceKind.SIMULATOR for device in devices):
            reason = "Oclgrind was not found (install the `oclgrind` extra, or give --device)"
            skipped.append(Skipped("", reason, ("race checks",), blocks=request.tier is Tier.FULL))
        is_filtered = bool(options.routine or options.precision or options.set or options.case)
        generated = {key for job in jobs for key in job.overrides}
        return share, Report(
            command="check",
            library=options.library,
            plan=digest_of(
                [(j.name, j.effort, j.leads, j.overrides) for j in jobs], engine.known.digest
            ),
            fingerprint=engine.fingerprint,
            devices=[device.label for device in devices],
            shards=request.shard.names,
            exhaustive=not is_filtered and request.tier in (Tier.DEFAULT, Tier.FULL),
            overridden=[key for key in request.overrides if key in generated],
            skipped=skipped,
            notes=[*engine.library.remarks, *request.remarks(devices)],
        )

    def part_of_report(self, job: Job, result: JobResult) -> Report:
        part, subject = result.as_report(job, self.engine.library), self.engine.subject
        part.findings = [with_replay(f, "check", subject, job.device) for f in part.findings]
        part.known = [with_replay(f, "check", subject, job.device) for f in part.known]
        return part
