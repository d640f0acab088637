"""The gate's work on devices: times the rows that apply here, and replays every row."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from blasgate.commands.delivery import Show
from blasgate.commands.flags import GateOptions
from blasgate.commands.gate.changes import Difference
from blasgate.commands.gate.edit import Edit
from blasgate.commands.gate.replay import Replay, Replayer
from blasgate.commands.replay_line import override_flags, with_replay
from blasgate.engine.engine import Engine
from blasgate.grouping import grouped
from blasgate.model.device import Device
from blasgate.model.report import Finding, Report, TimingVerdict
from blasgate.model.symptoms import Symptom
from blasgate.timing.comparison import Comparison, between_parameters
from blasgate.timing.decision import judge
from blasgate.timing.outcome import finding_of, timing_of, why_unjudged
from blasgate.timing.sampling import Sampler
from blasgate.timing.workload import trials_for
from blasgate_params.identity import Identity
from blasgate_params.values import Values, format_values

# A row's timing is the first of these that any of its trials has.
_TIMING_ORDER = (
    TimingVerdict.SLOWER,
    TimingVerdict.INCONCLUSIVE,
    TimingVerdict.FASTER,
    TimingVerdict.SAME,
)


class _Reach(NamedTuple):
    """What an edit does to a device that is present."""

    device: Device
    key: str
    old: Values | None
    new: Values


class OnDevices:
    def __init__(
        self,
        engine: Engine,
        options: GateOptions,
        difference: Difference,
        report: Report,
        show: Show,
    ) -> None:
        self._engine, self._options, self._difference = engine, options, difference
        self._library, self._store = engine.library, difference.store
        self._report, self._show = report, show
        self._deadline = time.monotonic() + (options.budget or math.inf)
        self._replayer = Replayer(engine, show, self._deadline)
        self._reaches: dict[Edit, list[_Reach]] = {}

    def _find_reaches(self, device: Device, edits: Sequence[Edit]) -> None:
        """Gives each change in what the device gets to the edit that is closest to it."""
        base, candidate = self._difference.base, self._difference.candidate
        identity = self._store.identity(device)
        levels = list(candidate.levels(candidate.folded(identity)))
        near = [e for e in edits if e.takes_effect and candidate.folded(e.row.device) in levels]
        near.sort(key=lambda edit: levels.index(candidate.folded(edit.row.device)))
        for group in grouped(near, lambda edit: (edit.row.family, edit.row.precision)):
            family, precision = self._library.family(group[0].row.key), group[0].row.precision
            for key in family.keys if family.runs_on(device.limits, precision) else ():
                old = self._store.in_effect(base, identity, key, precision, device.limits)
                new = self._store.in_effect(candidate, identity, key, precision, device.limits)
                if new and not (old and old.values == new.values):
                    edit = next((edit for edit in group if edit.new == new.values), group[0])
                    reach = _Reach(device, key, old.values if old else None, new.values)
                    self._reaches.setdefault(edit, []).append(reach)

    def _risk(self, edit: Edit) -> tuple[object, ...]:
        """Highest for what runs here, the most intricate kernels, and the widest fallbacks."""
        family = self._library.family(edit.row.key)
        old, new = edit.old or {}, edit.new or {}
        switches_kernel = old.get(family.implementation) != new.get(family.implementation)
        breadth, is_single = edit.row.device.count(""), edit.row.precision == "s"
        return edit in self._reaches, len(family.space), switches_kernel, breadth, is_single

    def _block(
        self, edit: Edit, finding: Finding, command: str, device: Device, *flags: str
    ) -> None:
        finding = with_replay(finding, command, self._engine.subject, device, *flags)
        edit.findings.append(edit.at_its_line(finding))

    def _pairs(self, edit: Edit, reach: _Reach) -> list[Comparison]:
        """The comparisons to make. If there are none, the edit is told why."""
        library, precision, (device, key, old, new) = self._library, edit.row.precision, reach
        cases = trials_for(library.on(device), key, precision, device.kind).cases
        if reason := library.why_not_runnable(cases[0].routine.name, precision, device):
            edit.change.notes.append(f"not timed on {device.name}: {reason}")
        elif violations := library.violations({key: new}, precision, device.limits):
            finding = Finding.of_file(Symptom.BREAKS_A_RULE, violations[0], "", precision=precision)
            self._block(edit, replace(finding, device=device.label), "check", device)
        elif old is None:
            edit.change.notes.append(f"not timed: the base has no row for {device.name}")
        elif violations := library.violations({key: old}, precision, device.limits):
            edit.leave_out(f"the base's row cannot be timed on {device.name} ({violations[0]})")
        elif time.monotonic() > self._deadline:
            edit.leave_out("the budget ran out")
        elif pairs := between_parameters(library, edit.row.family, new, old, cases):
            return pairs
        else:
            edit.leave_out("no trial shape is supported both with this row and with the base's")
        return []

    def _time(self, edit: Edit, reach: _Reach) -> Iterator[TimingVerdict]:
        device, pairs = reach.device, self._pairs(edit, reach)
        judge(Sampler(device, self._engine.worker, None, self._show, "the base's row"), pairs)
        for pair in pairs:
            if pair.failure and pair.fails_on_both_sides:
                reason = "the base's row fails in the same way"
                self._report.known.append(pair.failure.finding(device, known=reason))
                continue
            timing = timing_of(pair, device)
            timing.note = "; ".join(
                filter(None, (f"{reach.key} for {edit.row.device}", timing.note))
            )
            self._report.timings.append(timing)
            if (finding := finding_of(pair, device)) and pair.reference:
                flags = override_flags("--against-set", pair.reference.overrides)
                self._block(edit, finding, "bench", device, *flags)
            elif not timing.verdict.is_acceptable:
                skipped = why_unjudged(pair, device)
                edit.leave_out(f"its timing is not judged, as {skipped.reason}", skipped.output)
            yield timing.verdict
        if pairs and all(pair.fails_on_both_sides for pair in pairs):
            output = pairs[0].failure.output if pairs[0].failure else ()
            edit.leave_out("no trial can be timed, with this row or with the base's", output)

    def _stand_in(self, edit: Edit, device: Device) -> str:
        """The precision in which the device can replay the edit, if it can."""
        family, precision = self._library.family(edit.row.key), edit.row.precision
        if not family.runs_on(device.limits, precision):
            return ""
        if self._replayer.routines(family.name, precision, device):
            return precision
        return "s" if precision == "h" and "s" in family.precisions else ""

    def _replays(self, edit: Edit) -> Iterator[Replay]:
        """On the first device that can hold the row, and on all that it applies to."""
        row, places = edit.row, list(self._reaches.get(edit, ()))
        assert edit.new
        for device in self._engine.devices:
            fits = not self._library.violations({row.key: edit.new}, row.precision, device.limits)
            if fits and self._stand_in(edit, device):
                places.insert(0, _Reach(device, row.key, edit.old, edit.new))
                break
        for device, _, old, new in places:
            if precision := self._stand_in(edit, device):
                note = f"replayed in single precision, since {device.name} lacks half"
                if precision != row.precision and note not in edit.change.notes:
                    edit.change.notes.append(note)
                yield Replay(device, row.family, precision, new, old)

    def _shared(self, group: Sequence[tuple[Edit, Replay]]) -> Replay:
        """One replay for rows with the same values. With unlike pasts, its base is the default."""
        replay = group[0][1]
        if any(other.base != replay.base for _, other in group):
            base, place = self._difference.base, (replay.family, replay.precision)
            default = self._store.in_effect(base, Identity(), *place, None)
            replay.base = default.values if default else None
        return replay

    def _replay(self, edits: Sequence[Edit]) -> None:
        wanted: list[tuple[Edit, Replay]] = []
        for edit in edits:
            replays = list(self._replays(edit))
            wanted += ((edit, replay) for replay in replays)
            edit.is_replayed = bool(replays)
            if not replays:
                edit.leave_out("no device here can run its kernel")

        def sameness(pair: tuple[Edit, Replay]) -> tuple[str, ...]:
            _, replay = pair
            return replay.device.slot, replay.family, replay.precision, format_values(replay.values)

        sharing = {
            self._shared(group): list(dict.fromkeys(edit for edit, _ in group))
            for group in grouped(wanted, sameness)
        }
        self._replayer.run(list(sharing))
        for replay, its_edits in sharing.items():
            replay.add_to(self._report)
            replay.add_evidence_to(self._report)
            for edit in its_edits:
                for finding in replay.findings:
                    self._block(edit, finding, "check", replay.device)
                for reason, output in () if replay.findings else replay.gaps():
                    edit.leave_out(reason, output)

    def run(self, pending: Sequence[Edit], edits: Sequence[Edit]) -> None:
        """Gathers evidence on the pending edits, which are some of all."""
        for device in self._engine.open(self._options.device):
            self._report.devices.append(device.label)
            self._find_reaches(device, edits)
        by_risk = sorted(pending, key=self._risk, reverse=True)
        for edit in by_risk:
            reaches = self._reaches.get(edit, ())
            if verdicts := [verdict for reach in reaches for verdict in self._time(edit, reach)]:
                edit.change.timing = min(verdicts, key=_TIMING_ORDER.index)
        self._engine.worker.stop()
        self._replay([edit for edit in by_risk if not edit.findings])
