"""The gate's work on devices: times the rows that apply here, and replays every row."""

import math
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from blasgate.devices.info import Device
from blasgate.devices.selection import select
from blasgate.gating.changes import Difference, Edit
from blasgate.gating.replay import Replay, Replayer
from blasgate.reports import wording
from blasgate.reports.console import Progress
from blasgate.reports.model import Cell, Finding, Report, Skipped
from blasgate.running import station
from blasgate.running.pool import Pool
from blasgate.running.worker import Worker
from blasgate.settings import Settings
from blasgate.timing.comparison import judge
from blasgate.timing.contest import between_parameters
from blasgate.timing.outcome import finding_of, timing_of
from blasgate.timing.sampling import Sampler
from blasgate.timing.trials import trials
from blasgate_params.identity import Identity
from blasgate_params.values import Values, format_values

_WORST_FIRST = ("slower", "inconclusive", "same", "faster")


class OnDevices:
    def __init__(
        self, settings: Settings, difference: Difference, report: Report, progress: Progress
    ) -> None:
        self._settings, self._difference, self._report = settings, difference, report
        self._library, self._store, self._show = difference.library, difference.store, progress.show
        self._deadline = time.monotonic() + (settings.budget or math.inf)
        # For each edit, the present devices that it reaches: the family's key, old and new values.
        self._reaches: dict[int, list[tuple[Device, str, Values, Values]]] = {}

    def _find_reach(self, edit: Edit, device: Device, identity: Identity) -> None:
        row, sides = edit.row, (self._difference.base, self._difference.candidate)
        for key in self._library.tunables[row.family].family.keys:
            old, new = (
                self._store.in_effect(side, identity, key, row.precision, device.limits)
                for side in sides
            )
            if old and new and old.values != new.values and any(row is each for each in (old, new)):
                self._reaches.setdefault(id(edit), []).append((device, key, old.values, new.values))

    def _risk(self, edit: Edit) -> tuple[object, ...]:
        """Highest first: what runs here, the most intricate kernels, and the widest fallbacks."""
        tunable = self._library.tunables[edit.row.family]
        switches = (edit.old or {}).get(tunable.family.implementation) != (edit.new or {}).get(
            tunable.family.implementation
        )
        breadth = edit.row.device.count("")
        return (
            id(edit) in self._reaches,
            len(tunable.family.space),
            switches,
            breadth,
            edit.row.precision == "s",
        )

    def _leave_out(self, edit: Edit, reason: str) -> None:
        if edit.change.verdict != "blocked":
            edit.change.verdict = "not run"
            edit.change.notes.append(reason)
            name = f"{edit.row.key}/{edit.row.precision} for {edit.row.device}"
            self._report.skipped.append(Skipped("", reason, (name,), blocks=True))

    def _block(
        self, edit: Edit, finding: Finding, command: str, device: Device, *flags: str
    ) -> None:
        edit.change.verdict = "blocked"
        replay = wording.replay_command(command, self._settings, device.index, finding.case, *flags)
        message = f"{edit.row.key} for {edit.row.device}: {finding.message}"
        place = {"file": edit.change.file, "line": edit.change.line}
        self._report.findings.append(replace(finding, message=message, replay=replay, **place))

    def _time(self, edit: Edit, worker: Worker) -> None:
        row, verdicts = edit.row, []
        for device, key, old, new in self._reaches.get(id(edit), ()):
            tuned, held_out = trials(
                self._library.tunables[row.family].trial(key), row.precision, device.kind
            )
            if obstacle := self._library.obstacle(tuned[0].routine.name, row.precision, device):
                edit.change.notes.append(f"not timed on {device.name}: {obstacle}")
            elif time.monotonic() > self._deadline:
                self._leave_out(edit, "the budget ran out")
            elif self._library.violations({key: old}, row.precision, device.limits):
                edit.change.notes.append(f"not timed: the base's row cannot run on {device.name}")
            elif problems := self._library.violations({key: new}, row.precision, device.limits):
                finding = Finding(
                    "invalid-parameters", "", row.precision, device.label, 0, "", problems[0]
                )
                self._block(edit, finding, "check", device)
            else:
                pairs = between_parameters(self._library, row.family, new, old, [*tuned, *held_out])
                judge(Sampler(device, worker, show=self._show), pairs)
                for contest in pairs:
                    verdicts.append(contest.verdict)
                    timing = timing_of(contest, device)
                    timing.note = "; ".join(filter(None, (f"{key} for {row.device}", timing.note)))
                    self._report.timings.append(timing)
                    if found := finding_of(contest, device):
                        assert contest.rival
                        theirs = wording.set_flags("--against-set", contest.rival.overrides)
                        self._block(edit, found, "bench", device, *theirs)
        if verdicts:
            worst = min(verdicts, key=_WORST_FIRST.index)
            edit.change.timing = "faster" if worst == "same" and "faster" in verdicts else worst
            if worst == "inconclusive":
                self._leave_out(edit, "the timing is inconclusive")

    def _replays(self, edit: Edit, devices: Sequence[Device]) -> Iterator[Replay]:
        """On the first device that can hold the row, and on all that it applies to."""
        row, library = edit.row, self._library
        assert edit.new
        routine = next(iter(library.tunables[row.family].routines))
        able = [
            d
            for d in devices
            if not library.violations({row.key: edit.new}, row.precision, d.limits)
        ]
        for device in dict.fromkeys(
            [*able[:1], *(each[0] for each in self._reaches.get(id(edit), ()))]
        ):
            letter = row.precision
            if letter == "h" and library.obstacle(routine, letter, device):
                letter = "s"
                edit.change.notes.append(
                    f"replayed in single precision, since {device.name} lacks half"
                )
            if not library.obstacle(routine, letter, device):
                yield Replay(device, row.family, letter, edit.new, edit.old)

    def _replay(self, edits: Sequence[Edit], devices: Sequence[Device]) -> None:
        distinct: dict[tuple[object, ...], tuple[Replay, list[Edit]]] = {}
        for edit in edits:
            if not (wanted := list(self._replays(edit, devices))):
                self._leave_out(edit, "no device here can run it")
            for each in wanted:
                key = (each.device.index, each.family, each.precision, format_values(each.values))
                replay, sharing = distinct.setdefault(key, (each, []))
                # Rows that differ in their past are held to what the global default does.
                replay.base = replay.base if replay.base == each.base else self._common_base(replay)
                sharing.append(edit)
        with Pool(self._settings) as pool:
            replays = [replay for replay, _ in distinct.values()]
            Replayer(self._settings, self._library, pool).run(replays, self._deadline, self._show)
        for replay, sharing in distinct.values():
            label = replay.device.label
            self._report.cells += (
                Cell(r, replay.precision, label, n) for r, n in replay.cases.items()
            )
            for edit in sharing:
                for finding in replay.findings:
                    self._block(edit, finding, "check", replay.device)
                if replay.not_run:
                    late = time.monotonic() > self._deadline
                    self._leave_out(
                        edit, "the budget ran out" if late else "the library keeps crashing"
                    )

    def _common_base(self, replay: Replay) -> Values | None:
        row = self._store.in_effect(
            self._difference.base, Identity(), replay.family, replay.precision, None
        )
        return row.values if row else None

    def run(self, edits: Sequence[Edit]) -> None:
        settings = self._settings
        with Worker(settings.library, settings.database, settings.timeout) as worker:
            devices = select(worker, settings.device)
            self._report.devices = [device.label for device in devices]
            for device in devices:
                worker.on(device).call(station.connect)
                identity = self._store.identity(device, worker)
                for edit in edits:
                    self._find_reach(edit, device, identity)
            chosen, keys = [], self._library.keys_named(settings.family)
            for edit in sorted(edits, key=self._risk, reverse=True):
                edit.change.verdict = "pass"
                used = set(self._library.tunables[edit.row.family].routines) & set(
                    settings.routines
                )
                if used and edit.row.precision in settings.precisions and edit.row.key in keys:
                    chosen.append(edit)
                else:
                    self._leave_out(edit, "it was filtered out")
            for edit in chosen:
                self._time(edit, worker)
        self._replay([edit for edit in chosen if edit.change.verdict != "blocked"], devices)
