"""`blasgate tune`: searches for faster parameters, and stores the winners."""

import time
from collections.abc import Iterator, Sequence
from functools import cache, partial
from math import inf, prod
from pathlib import Path

from blasgate.commands import selection
from blasgate.commands.bench import require_valid
from blasgate.commands.delivery import Show
from blasgate.commands.flags import TuneOptions
from blasgate.commands.selection import Filter
from blasgate.commands.tune.budget import ends_of
from blasgate.commands.tune.search import Search, Target
from blasgate.commands.tune.workload import TimedWorkload, families_launched
from blasgate.engine.engine import Engine
from blasgate.errors import BlasgateError, OutOfTime
from blasgate.files import digest_of
from blasgate.libraries.interface import Library, Trials
from blasgate.model.device import Device
from blasgate.model.report import Report, Skipped
from blasgate.timing.workload import trials_for
from blasgate_golden.case import Case
from blasgate_params.values import family_of

DEFAULT_BUDGET = 600.0


def _trials(
    library: Library, key: str, precision: str, device: Device, shapes: Sequence[Case]
) -> Trials:
    """The user's shapes, or else the library's standard one, come before the family's own."""
    tunable = library.tunables[family_of(key)]
    usual = trials_for(library.on(device), key, precision, device.kind)
    own = [
        s for s in shapes if s.routine.name in tunable.routines and s.precision.letter == precision
    ]
    standard = library.store().standard_case(key, precision)
    tuned = own or ([standard] if standard else usual.tuned)
    return Trials(tuned, [case for case in usual.cases if case not in tuned])


class _Plan:
    def __init__(self, options: TuneOptions, engine: Engine) -> None:
        library = engine.library
        self._launched = cache(partial(families_launched, engine))
        self._options, self._library, self._filter = options, library, Filter.of(options)
        self._keys = selection.keys_named(library, options.family)
        self._shapes = selection.cases_named("--shape", options.shape)
        self.notes: list[str] = []
        self.recorded = selection.workload_in_files(options, self._filter, self.notes)
        self._given = [*self._shapes, *self.recorded]
        for shape in self._given:
            require_valid(library, selection.under_overrides(library, shape, {}))
        of_shapes = sorted({shape.precision.letter for shape in self._given})
        self._precisions = sorted(self._filter.named_precisions) or of_shapes or ["s"]
        named = [*self._filter.named_routines, *(shape.routine.name for shape in self._given)]
        self._routines = named or self._filter.routines
        of_calls = {shape.routine.name for shape in self._given}
        is_given = "routine" not in options.from_project
        self._named_beside_calls = set(self._filter.named_routines if is_given else ()) - of_calls
        self.skipped: list[Skipped] = []

    def _why_not(self, key: str, precision: str, device: Device) -> str:
        tunable = self._library.tunables[family_of(key)]
        routines = [name for name in tunable.routines if name in self._routines]
        reasons = [self._library.why_not_runnable(name, precision, device) for name in routines]
        if not tunable.family.runs_on(device.limits, precision):
            return "its kernel does not run there"
        return reasons[0] if all(reasons) else ""

    def _target(
        self, device: Device, key: str, precision: str, workload: TimedWorkload | None
    ) -> Target | None:
        """None for a family that the user's calls do not get to, unless it was asked for."""
        counts = workload.heaviest(key, precision) if workload else {}
        shapes = [
            s for s in self._shapes if self._options.family or key in self._launched(device, s)
        ]
        trials = _trials(self._library, key, precision, device, [*shapes, *counts])
        routines = self._library.tunables[family_of(key)].routines
        is_asked_for = not workload and not set(routines).isdisjoint(self._named_beside_calls)
        if self._given and not (counts or is_asked_for) and set(trials.tuned).isdisjoint(shapes):
            return None
        if counts:  # other shapes are not the program's concern
            trials = Trials(trials.tuned, [])
        weight = workload.weight_of(key, precision) if workload and not self._shapes else 1
        return Target(device, key, precision, trials, bool(self._options.family), counts, weight)

    def targets(self, device: Device, workload: TimedWorkload | None) -> Iterator[Target]:
        is_named = bool(self._options.family)
        for precision in self._precisions:
            used = {
                tunable.family.name
                for routine in self._routines
                if self._library.has(routine, precision)
                for tunable in self._library.families_of(routine, precision)
            }
            for key in (key for key in self._keys if family_of(key) in used):
                if reason := self._why_not(key, precision, device):
                    self.skipped.append(
                        Skipped(device.label, reason, (f"{key}/{precision}",), is_named)
                    )
                elif target := self._target(device, key, precision, workload):
                    yield target

    def unmet(self, targets: Sequence[Target]) -> Iterator[Skipped]:
        """What was asked for by name, and has nothing to tune."""
        tunables = self._library.tunables
        routines = {name for target in targets for name in tunables[family_of(target.key)].routines}
        keys = self._keys if self._options.family else []
        idle = [key for key in keys if all(target.key != key for target in targets)]
        if "routine" not in self._options.from_project:
            idle += (name for name in self._filter.named_routines if name not in routines)
        idle += (
            f"precision {p}" for p in self._precisions if all(t.precision != p for t in targets)
        )
        idle += (s.id for s in self._shapes if all(s not in t.trials.tuned for t in targets))
        if idle:
            yield Skipped(
                "", "the other flags leave nothing of it to tune", tuple(idle), blocks=True
            )


def run_tune(options: TuneOptions, show: Show) -> Report:
    deadline = time.monotonic() + (options.budget or DEFAULT_BUDGET)
    subject = selection.subject_of(options)
    usual_folder = subject.library.store().location or "tuning"
    folder = Path(options.output or options.database or usual_folder)
    with Engine(subject, timeout=options.timeout, processes=options.jobs, timed=True) as engine:
        plan = _Plan(options, engine)
        report = Report("tune", options.library, notes=plan.notes)
        devices = engine.open(options.device)
        workloads = {
            device: TimedWorkload(engine, device, plan.recorded, show)
            for device in (devices if plan.recorded else ())
        }
        targets = [t for device in devices for t in plan.targets(device, workloads.get(device))]
        if workloads:  # a small space is soon exhausted, and leaves its time to the rest
            targets.sort(key=lambda t: prod(map(len, engine.library.family(t.key).space.values())))
        if not targets:
            reasons = "".join(f"; {skipped.reason}" for skipped in plan.skipped[:1])
            raise BlasgateError(
                f"nothing is selected: no family has these routines and precisions{reasons}"
            )
        engine.describe(report)
        report.skipped = [*plan.skipped, *plan.unmet(targets)]
        report.plan = digest_of([(target.device.slot, target.name) for target in targets])
        report.fingerprint = engine.fingerprint
        # The workload is timed once more at the end, with the old rows and the new.
        for_total = sum(workload.seconds_for_total for workload in workloads.values())
        deadline -= min(for_total, max(deadline - time.monotonic(), 0) / 2)
        for done, target in enumerate(targets):
            share = target.weight / sum(later.weight for later in targets[done:])
            search = Search(engine, target, folder, report, show)
            try:
                search.run(ends_of(deadline, share))
            except OutOfTime as error:
                report.evidence.tasks += 1
                report.skipped.append(target.skipped(str(error)))
            engine.end_at(deadline)  # the first row in effect is timed, however short the budget
        engine.end_at(inf)
        report.workloads = [workload.total(report.changes) for workload in workloads.values()]
    return report
