"""Times the rows that apply to a device present, each beside the row that it replaces."""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from blasgate.cases.rays import Ray
from blasgate.commands.delivery import Show
from blasgate.commands.gate.edit import Edit
from blasgate.commands.gate.reach import Move, Reach
from blasgate.commands.gate.threshold_sweep import curve_of, diverted_calls
from blasgate.commands.replay_line import override_flags, with_replay
from blasgate.engine.engine import Engine
from blasgate.errors import OutOfTime
from blasgate.model.device import Device
from blasgate.model.report import Finding, Report, Timing, TimingVerdict
from blasgate.model.symptoms import Symptom
from blasgate.timing.comparison import Comparison, between_parameters
from blasgate.timing.outcome import finding_of, timing_of, why_unjudged
from blasgate.timing.procedure import judge
from blasgate.timing.sampling import Sampler
from blasgate.timing.workload import trials_for
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters

# A row's timing is the first of these that any of its trials has.
_TIMING_ORDER = (
    TimingVerdict.SLOWER,
    TimingVerdict.INCONCLUSIVE,
    TimingVerdict.FASTER,
    TimingVerdict.SAME,
)


class RowTimer:
    def __init__(
        self,
        engine: Engine,
        routines: Collection[str],
        report: Report,
        show: Show,
        slowdown: float | None,
    ) -> None:
        self._engine, self._library, self._routines = engine, engine.library, routines
        self._report, self._show, self._slowdown = report, show, slowdown

    def _block(
        self, edit: Edit, finding: Finding, command: str, device: Device, *flags: str
    ) -> None:
        finding = with_replay(finding, command, self._engine.subject, device, *flags)
        edit.findings.append(edit.at_its_line(finding))

    def _pairs(self, device: Device, move: Move, swept: Sequence[Case]) -> list[Comparison]:
        """The comparisons to make. If there are none, the edit is told why."""
        library, (edit, key, old, new), precision = self._library, move, move.edit.row.precision
        trials = trials_for(library.on(device), key, precision, device.kind).cases
        cases = [
            case for case in dict.fromkeys([*trials, *swept]) if case.routine.name in self._routines
        ]
        if reason := library.why_not_runnable(trials[0].routine.name, precision, device):
            edit.change.notes.append(f"not timed on {device.name}: {reason}")
        elif violations := library.violations({key: new}, precision, device.limits):
            finding = Finding.of_file(Symptom.BREAKS_A_RULE, violations[0], "", precision=precision)
            self._block(edit, replace(finding, device=device.label), "check", device)
        elif old is None:
            edit.change.notes.append(f"not timed: the base has no row for {device.name}")
        elif violations := library.violations({key: old}, precision, device.limits):
            edit.leave_out(f"the base's row cannot be timed on {device.name} ({violations[0]})")
        elif self._engine.worker.is_out_of_time:
            edit.leave_out(OutOfTime.REASON)
        elif not cases:
            edit.leave_out("the routines that it is timed on were filtered out")
        elif pairs := between_parameters(library, edit.row.family, new, old, cases):
            return pairs
        else:
            edit.leave_out("no trial shape is supported both with this row and with the base's")
        return []

    def _swept(self, device: Device, move: Move, rows: Parameters) -> list[tuple[Ray, list[Case]]]:
        library, precision = self._library.on(device), move.edit.row.precision
        if not (library.family(move.key).is_threshold and move.old):
            return []
        trial = trials_for(library, move.key, precision, device.kind).cases[0]
        return list(diverted_calls(library, device, move, rows, trial))

    def _time(self, device: Device, move: Move, rows: Parameters) -> Iterator[TimingVerdict]:
        swept, timings = self._swept(device, move, rows), dict[str, Timing]()
        edit, pairs = move.edit, self._pairs(device, move, [c for _, own in swept for c in own])
        worker, name = self._engine.worker, "the base's row"
        judge(Sampler(device, worker, None, self._show, name, slowdown=self._slowdown), pairs)
        for pair in pairs:
            if pair.failure and pair.fails_on_both_sides:
                reason = "the base's row fails in the same way"
                self._report.known.append(pair.failure.finding(device, known=reason))
                continue
            timing = timing_of(pair, device)
            timing.note = "; ".join(
                filter(None, (f"{move.key} for {edit.row.device}", timing.note))
            )
            self._report.timings.append(timing)
            timings[timing.case] = timing
            if (finding := finding_of(pair, device)) and pair.reference:
                flags = override_flags("--against-set", pair.reference.overrides)
                edit.is_faulty |= pair.failure is not None
                self._block(edit, finding, "bench", device, *flags)
            elif not timing.verdict.is_acceptable:
                skipped = why_unjudged(pair, device)
                edit.leave_out(f"its timing is not judged, as {skipped.reason}", skipped.output)
            yield timing.verdict
        self._report.curves += filter(None, (curve_of(*each, timings) for each in swept))
        if pairs and all(pair.fails_on_both_sides for pair in pairs):
            output = pairs[0].failure.output if pairs[0].failure else ()
            edit.leave_out("no trial can be timed, with this row or with the base's", output)

    def run(self, reaches: Sequence[Reach], pending: Collection[Edit]) -> None:
        verdicts: dict[Edit, list[TimingVerdict]] = {}
        for reach in reaches:
            for move in reach.moves:
                if reach.present and move.edit in pending:
                    verdicts.setdefault(move.edit, []).extend(
                        self._time(reach.present, move, reach.rows)
                    )
        for edit, own in verdicts.items():
            edit.change.timing = min(own, key=_TIMING_ORDER.index, default=TimingVerdict.NOT_TIMED)
        self._engine.worker.stop()
