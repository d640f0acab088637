"""What the options of `check` ask for. Making a request refuses bad usage, and needs no device."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from blasgate.cases.real_sizes import has_far_offsets
from blasgate.commands import given_parameters, selection
from blasgate.commands.check.against import changed_kernels
from blasgate.commands.check.tiers import Tier, TierJobs
from blasgate.commands.flags import CheckOptions
from blasgate.commands.given_parameters import GivenParameters
from blasgate.commands.selection import Filter, Shard
from blasgate.engine.jobs import Job, jobs_of
from blasgate.engine.subject import Subject
from blasgate.errors import BlasgateError
from blasgate.model.device import Device, DeviceKind
from blasgate.model.report import Skipped
from blasgate_golden.catalogue import ROUTINES
from blasgate_params.values import family_of

_JOBS_PER_PROCESS = 8  # starting a process pays only for this many
_JOBS_PER_PRECISION = 4  # of a routine, roughly, beyond the quick tier
_CHANGED = "changed"


class Request:
    def __init__(self, options: CheckOptions, subject: Subject | None = None) -> None:
        self.options, self.tier = options, Tier(options.tier)
        self.filter, self.shard = Filter.of(options), Shard.parse(options.shard)
        self.subject = subject or given_parameters.subject_of(options)
        self.parameters = GivenParameters(options, self.subject)
        self.other = self._other_side()
        self.kernels, self.families = self._kernels(), self._families()
        given = selection.cases_named("--case", options.case)
        if options.shrink and not (given or options.cases):
            raise BlasgateError("--shrink is for --case or --cases; a tier always shrinks")
        narrowed = self.filter.named_routines or self.kernels or self.families
        self.generates = self.tier is not Tier.NONE and bool(narrowed or not given)
        stored = filter(self.filter.includes, selection.cases_in_files(options.cases))
        given += (case for case in stored if self._may_reach(case.routine.name))
        self.cases = list(dict.fromkeys(map(self.parameters.applied_to, given)))

    def _other_side(self) -> Subject | None:
        if not self.options.against:
            return None
        other = Subject.named(self.options.against, repo=self.options.repo)
        if other.adapter == self.subject.adapter and self.subject.contract:
            return replace(other, contract=self.subject.contract)
        return other

    @cached_property
    def changed_kernels(self) -> list[str]:
        library = self.subject.library
        changed = changed_kernels(library, self.other.library) if self.other else []
        return [kernel for kernel in changed if kernel in library.kernels] or changed

    def _kernels(self) -> list[str]:
        """In the library's own letter case, if it lists them."""
        names = {kernel.lower(): kernel for kernel in self.subject.library.kernels}
        words = self.options.kernel.replace(",", " ").split()
        if _CHANGED in words and not self.changed_kernels:
            raise BlasgateError("--kernel changed needs --against a build whose kernels differ")
        changed = self.changed_kernels if _CHANGED in words else []
        return [*changed, *(names.get(word.lower(), word) for word in words if word != _CHANGED)]

    def _families(self) -> list[str]:
        words = self.options.family.replace(",", " ").split()
        return [self.subject.library.canonical_key(word) for word in words]

    def routines_with(self, kernels: Sequence[str]) -> set[str]:
        """Those that may launch one of these kernels. The project's tables know of new ones."""
        library, routines = self.subject.library, set[str]()
        for kernel in kernels:
            tables = self.subject.accepted_dispatch.tables.items()
            accepted = {routine for (_, routine), table in tables if kernel in table.kernels}
            if kernel in library.kernels or not accepted:
                routines.update(library.routines_with(kernel))
            routines |= accepted
        return routines

    @cached_property
    def _reaching_routines(self) -> set[str]:
        tunables = [self.subject.library.tunables[family_of(key)] for key in self.families]
        return self.routines_with(self.kernels).union(*(tunable.routines for tunable in tunables))

    def _may_reach(self, routine: str) -> bool:
        return not (self.kernels or self.families) or routine in self._reaching_routines

    @property
    def is_whole(self) -> bool:
        """Whether each routine and precision that it runs gets all of the default tier, or more."""
        is_narrowed = self.parameters or self.kernels or self.families
        return self.generates and self.tier in (Tier.DEFAULT, Tier.FULL) and not is_narrowed

    @property
    def wants_simulator(self) -> bool:
        """Unasked. Parameters that suit a real device need not suit it, so `--set` keeps it out."""
        if self.subject.library.runs_on_host:
            return False
        is_default = self.tier is Tier.DEFAULT and not self.parameters
        return self.generates and not self.options.device and (is_default or self.tier is Tier.FULL)

    @property
    def most_useful_processes(self) -> int:
        jobs, library = len(self.cases), self.subject.library
        for routine in filter(self._may_reach, self.filter.routines) if self.generates else ():
            precisions = [p for p in self.filter.precisions if p in ROUTINES[routine].precisions]
            count = len([p for p in precisions if library.has(routine, p)])
            jobs += min(count, 1) if self.tier is Tier.QUICK else count * _JOBS_PER_PRECISION
        return max(jobs // self.shard.total // _JOBS_PER_PROCESS, 1)

    def remarks(self, devices: Sequence[Device]) -> Iterator[str]:
        """What the flags change or leave out, which their user may not know."""
        if self.parameters.device is not None:
            yield f"With the rows of {self.parameters.device}."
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
            {routine: letters for routine, letters in runnable.items() if self._may_reach(routine)},
            self.parameters,
            all_named=all_named,
            races_only=races_only,
        )
        return sorted(jobs, key=lambda job: (job.precision, job.variant or 0))

    def jobs_on(self, device: Device, skipped: list[Skipped]) -> list[Job]:
        if self.wants_simulator and device.kind is DeviceKind.SIMULATOR:
            return self.tier_jobs(device, [], races_only=self.tier is Tier.DEFAULT)
        cases = selection.runnable_cases([self.subject.library], device, self.cases, skipped)
        return [*jobs_of(device, cases), *self.tier_jobs(device, skipped)]
