"""`blasgate bench`: times calls against a baseline, another library or other parameters."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from msgspec.structs import replace

from blasgate.cases.effort import CENTRAL_ROUTINES
from blasgate.cases.support import invalidity_of, is_valid, supported_like
from blasgate.commands import selection
from blasgate.commands.delivery import Show
from blasgate.commands.flags import BenchOptions
from blasgate.commands.replay_line import override_flags, with_replay
from blasgate.commands.selection import Filter, Shard
from blasgate.engine.engine import Engine
from blasgate.engine.resident import Verification
from blasgate.engine.subject import Subject
from blasgate.errors import BlasgateError
from blasgate.files import digest_of
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate.model.device import Device, DeviceKind
from blasgate.model.report import Cell, Evidence, Report, Skipped, TimingVerdict
from blasgate.timing.baselines import Baselines, Stored, driver_of
from blasgate.timing.calibration import probe_for
from blasgate.timing.comparison import Comparison
from blasgate.timing.outcome import ceiling_for, finding_of, timing_of, why_unjudged, workload_of
from blasgate.timing.procedure import judge, record
from blasgate.timing.sampling import Sampler
from blasgate.timing.verification import verifications
from blasgate.timing.workload import workload
from blasgate_golden.case import Case, Overrides
from blasgate_golden.catalogue import ROUTINES

_FEWEST_SIDE_BY_SIDE = 16  # for fewer cases, starting the processes takes longer than it saves


def require_valid(library: Library, case: Case) -> None:
    if invalid := invalidity_of(library, case):
        raise BlasgateError(f"{case.id} cannot be timed: it has {invalid}")


def _usual_precisions(routine: str, precisions: str) -> str:
    """Single, or else the first that there is; and gemm and gemv in all."""
    first = next(letter for letter in "scdzh" if letter in precisions)
    return precisions if routine in CENTRAL_ROUTINES else first


def _under(library: Library, case: Case, overrides: Overrides) -> Case:
    return case.with_overrides(
        library.relevant(overrides, case.routine.name, case.precision.letter)
    )


class _Bench:
    def __init__(self, options: BenchOptions, show: Show, stack: ExitStack) -> None:
        self._options, self._show = options, show
        self._filter, self._shard = Filter.of(options), Shard.parse(options.shard)
        subject = selection.subject_of(options)
        self._engine = stack.enter_context(
            Engine(subject, timeout=options.timeout, timed=True, whole_builds=True)
        )
        self._library = self._engine.library
        # Where no other library is named, the other side differs in its parameters alone.
        self._other = self._engine if options.against_set else None
        if (
            options.against
            and (other := Subject.named(options.against, repo=options.repo)) != subject
        ):
            self._other = stack.enter_context(
                Engine(other, timeout=options.timeout, timed=True, whole_builds=True)
            )
        elif options.against:
            self._other = self._engine
        self._libraries = [engine.library for engine in (self._engine, self._other) if engine]
        self._set = selection.overrides_named(self._library, "--set", options.set)
        self._against_set = selection.overrides_named(
            self._libraries[-1], "--against-set", options.against_set
        )
        self._cases = selection.cases_named("--case", options.case)
        self._cases += selection.cases_named("--shape", options.shape)
        self._report = Report("bench", options.library, shards=self._shard.names)
        recorded = selection.workload_in_files(options, self._filter, self._report.notes)
        self._cases += recorded
        self._counts: Counter[Case] = Counter()
        for case, count in recorded.items():
            self._counts[selection.under_overrides(self._library, case, self._set)] += count
        # A file of cases is the whole workload, and the filters select from it.
        self._takes_usual = not recorded and bool(self._filter.named_routines or not options.case)
        self._refuse_bad_usage()
        self._others_devices: dict[Device, Device] = {}

    def _refuse_bad_usage(self) -> None:
        if self._options.save and self._other:
            raise BlasgateError(
                "--save stores one library's times, so it does not go with --against"
            )
        if self._options.save and (self._set or any(case.overrides for case in self._cases)):
            raise BlasgateError(
                "--save stores the times of the library as it is, so it does not go with overrides"
            )
        for case in self._cases:
            require_valid(self._library, selection.under_overrides(self._library, case, self._set))

    def _supported(self, cases: list[Case], device: Device) -> list[Case]:
        """The cases, moved to shapes that each side supports with its parameters."""
        sides = [(self._library.on(device), self._set)]
        if self._other:
            sides.append((self._other.library.on(device), self._against_set))
        for library, overrides in sides:
            cases = supported_like(library, [_under(library, case, overrides) for case in cases])
        return [
            case.with_overrides({})
            for case in cases
            if all(is_valid(lib, _under(lib, case, overrides)) for lib, overrides in sides)
        ]

    def _workload(self, device: Device) -> Iterator[Case]:
        skipped = self._report.skipped
        for routine, precisions in self._filter.runnable(self._libraries, device, skipped).items():
            if not self._filter.named_precisions:
                precisions = _usual_precisions(routine, precisions)
            for precision in precisions:
                valid = self._supported(workload(ROUTINES[routine], precision, device.kind), device)
                yield from valid
                if not valid:
                    blocks = routine in self._filter.named_routines
                    what = (f"{routine}/{precision}",)
                    skipped.append(
                        Skipped(device.label, "none of its shapes is supported", what, blocks)
                    )

    def _comparisons(self, device: Device) -> list[Comparison]:
        skipped = self._report.skipped
        cases = list(selection.runnable_cases(self._libraries, device, self._cases, skipped))
        if self._takes_usual:
            cases = [*self._workload(device), *cases]
        else:
            skipped += self._filter.unmet_by(self._cases)
        comparisons = []
        for case in dict.fromkeys(cases):
            comparison = Comparison(selection.under_overrides(self._library, case, self._set))
            if self._other:
                plain, other = case.with_overrides({}), self._other.library
                comparison.reference = selection.under_overrides(other, plain, self._against_set)
                require_valid(other, comparison.reference)
            comparisons.append(comparison)
        return comparisons

    def _plan(self, devices: Sequence[Device]) -> list[list[Comparison]]:
        """This shard's comparisons for each device."""
        report, options = self._report, self._options
        planned = [self._comparisons(device) for device in devices]
        cases = [comparison.case for comparisons in planned for comparison in comparisons]
        references = [c.reference for comparisons in planned for c in comparisons if c.reference]
        if not any(map(self._shard.share, planned)):
            raise selection.nothing_selected(report.skipped)
        report.skipped += (
            *selection.unused_overrides("--set", self._set, (case.overrides for case in cases)),
            *selection.unused_overrides(
                "--against-set", self._against_set, (case.overrides for case in references)
            ),
            *selection.unused_database(
                options, self._library, devices, cases if self._takes_usual else []
            ),
        )
        ids = [case.id for case in (*cases, *references)]
        other = self._other.fingerprint if self._other else ""
        report.plan = digest_of([device.slot for device in devices], ids, other, options.save)
        report.fingerprint = self._engine.fingerprint
        return [self._shard.share(comparisons) for comparisons in planned]

    def _save(
        self, comparisons: Sequence[Comparison], device: Device, baselines: Baselines
    ) -> None:
        entries = {
            comparison.case.id: Stored(
                driver=driver_of(device),
                calibration=probe_for(comparison.case, device),
                profile=replace(comparison.profile, macros={}),
                runs=comparison.runs,
                host_share=comparison.host_share,
            )
            for comparison in comparisons
            if comparison.verdict is TimingVerdict.SAVED and comparison.profile
        }
        if entries:
            baselines.save(entries)
            self._report.notes.append(f"Saved {len(entries)} cases in {baselines.path}.")

    def _connect_other(self, device: Device) -> Device:
        """Gives its device: the same one, unless either side is a host library."""
        other = self._other
        if not other or other is self._engine:
            return device
        if (own := self._engine.counterpart(device, other)) is device:
            return device
        self._report.notes.append(f"{self._options.against} runs on {own.label}.")
        return replace(own, cache_bytes=device.cache_bytes)  # so that both flush in the same cases

    def _verified(
        self, engine: Engine, device: Device, cases: list[Case]
    ) -> dict[Case, Verification]:
        with Engine(engine.subject, timeout=self._options.timeout) as checker:
            return verifications(checker, device, cases, self._show)

    def _verify_side_by_side(self, comparisons: Sequence[Comparison], device: Device) -> None:
        """Most of a GPU's run would go to one core's references.

        A CPU device is verified where it is timed, as a share of its threads may run other code.
        """
        is_gpu = self._others_devices[device].kind is device.kind is DeviceKind.GPU
        if not is_gpu or len(comparisons) < _FEWEST_SIDE_BY_SIDE:
            return
        cases = [comparison.case for comparison in comparisons]
        references = [comparison.reference for comparison in comparisons if comparison.reference]
        if self._other and self._other is not self._engine:
            own = self._verified(self._engine, device, cases)
            others = self._verified(self._other, device, references)
        else:
            own = others = self._verified(self._engine, device, cases + references)
        for comparison in comparisons:
            other = others[comparison.reference] if comparison.reference else None
            comparison.note_verified(own[comparison.case], other)

    def _time(
        self, comparisons: Sequence[Comparison], device: Device, baselines: Baselines
    ) -> None:
        options, other = self._options, self._other
        name = f"the other side, {options.against}," if options.against else "the other side"
        worker = other.worker if other else None
        theirs, slowdown = self._others_devices[device], options.slowdown_share
        sampler = Sampler(
            device, self._engine.worker, worker, self._show, name, theirs, slowdown=slowdown
        )
        stored = {} if other else baselines.load()
        if options.save:
            self._verify_side_by_side(comparisons, device)
            record(sampler, comparisons)
            self._save(comparisons, device, baselines)
            return
        for comparison in comparisons:
            comparison.stored = stored.get(comparison.case.with_overrides({}).id)
            if options.require_baseline and not (other or comparison.stored):
                comparison.verdict = TimingVerdict.NO_BASELINE
        undecided = [comparison for comparison in comparisons if not comparison.verdict]
        self._verify_side_by_side(undecided, device)
        judge(sampler, undecided)
        drivers = {c.stored.driver for c in comparisons if c.stored} - {driver_of(device)}
        for driver in sorted(drivers):
            note = f"The baseline's driver was {driver}; it is now {driver_of(device)}."
            self._report.notes.append(note)

    def _replay_flags(self) -> list[str]:
        flags = ["--against", self._options.against] if self._options.against else []
        flags += override_flags("--against-set", self._against_set)
        slowdown = ["--slowdown", f"{self._options.slowdown:g}"] if self._options.slowdown else []
        return [*(flags or ["--baselines", self._options.baselines]), *slowdown]

    def _add(self, comparisons: Sequence[Comparison], device: Device, baselines: Baselines) -> None:
        report, worker = self._report, self._engine.worker
        for comparison in comparisons:
            case, timing = comparison.case, timing_of(comparison, device)
            if timing.rate:
                timing.ceiling = ceiling_for(worker, case)
            timing.calls = self._counts[case]
            report.timings.append(timing)
            ran = int(bool(comparison.first_call or comparison.failure))
            report.cells.append(Cell(case.routine.name, case.precision.letter, device.label, ran))
            finding, passed = finding_of(comparison, device), int(timing.verdict.is_acceptable)
            judged = 1 if finding else passed
            report.evidence.add(
                Evidence(tasks=1, tasks_judged=judged, planned=1, run=ran, passed=passed)
            )
            if finding:
                flags = self._replay_flags()
                report.findings.append(
                    with_replay(finding, "bench", self._engine.subject, device, *flags)
                )
            elif timing.verdict is TimingVerdict.NO_BASELINE:
                report.skipped.append(
                    Skipped(device.label, baselines.why_missing(), (timing.case,), True)
                )
            elif not passed:
                report.skipped.append(why_unjudged(comparison, device))

    def run(self) -> Report:
        engine, other = self._engine, self._other
        if other:
            other.worker.start()
        devices = engine.open(self._options.device)
        self._others_devices = {device: self._connect_other(device) for device in devices}
        engine.describe(self._report)
        files = [
            Baselines(self._options.baselines, self._library.name, device) for device in devices
        ]
        for device, comparisons, baselines in zip(devices, self._plan(devices), files, strict=True):
            self._time(comparisons, device, baselines)
            self._add(comparisons, device, baselines)
        recorded = (timing for timing in self._report.timings if timing.calls)
        self._report.workloads = list(map(workload_of, grouped(recorded, lambda t: t.device)))
        return self._report


def run_bench(options: BenchOptions, show: Show) -> Report:
    with ExitStack() as stack:
        return _Bench(options, show, stack).run()
