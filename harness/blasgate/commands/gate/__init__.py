"""`blasgate gate`: judges a change to a tuning database."""

import math
import time
from collections.abc import Sequence

from blasgate.commands.accepted_rows import AcceptedRows
from blasgate.commands.delivery import Show
from blasgate.commands.flags import GateOptions
from blasgate.commands.gate.edit import Edit
from blasgate.commands.gate.reach import Reach, reaches
from blasgate.commands.gate.sides import Sides
from blasgate.commands.gate.timing import RowTimer
from blasgate.commands.gate.together import Together
from blasgate.commands.gate.writing import require_writable, write_rows
from blasgate.commands.replay import Replayer
from blasgate.commands.selection import Filter, Shard, keys_named, narrowing_routines, subject_of
from blasgate.engine.engine import Engine
from blasgate.files import digest_of
from blasgate.grouping import grouped
from blasgate.model.report import Evidence, Finding, Report, RowVerdict
from blasgate.model.symptoms import Symptom
from blasgate_params.values import format_values


class Gate:
    def __init__(self, options: GateOptions, base: str, candidate: Sequence[str]) -> None:
        self._options, self._deadline = options, time.monotonic() + (options.budget or math.inf)
        # `--database` names the folder that is judged. Each run is given its rows as overrides.
        subject = subject_of(options, with_database=False)
        self._engine = Engine(subject, timeout=options.timeout, processes=options.jobs, timed=True)
        self._library, self._accepted = subject.library, AcceptedRows(subject)
        self._shard, self._filter = Shard.parse(options.shard), Filter.of(options)
        self._sides = Sides(options, self._library, base, candidate)
        self._difference = self._sides.difference
        if options.write:
            require_writable(options, self._sides)
        self._all_edits = self._difference.edits()
        # A device's rows stay in one shard, where they are run together.
        by_device = grouped(self._all_edits, lambda edit: (edit.row.device, edit.row.precision))
        self.edits = [edit for group in self._shard.share(by_device) for edit in group]

    def _is_wanted(self, edit: Edit) -> bool:
        row, chosen = edit.row, self._filter
        is_used = not set(self._library.tunables[row.family].routines).isdisjoint(chosen.routines)
        is_named = row.key in keys_named(self._library, self._options.family)
        return is_used and is_named and row.precision in chosen.precisions

    def _pending(self) -> list[Edit]:
        """The edits that are to be run on devices."""
        pending = []
        for edit in self.edits:
            if self._options.static or edit.findings or not (edit.takes_effect and edit.new):
                continue
            if reason := self._accepted.reason("faulty", edit.row, edit.new):
                edit.is_accepted = True
                edit.note(f"accepted, and not run: {reason}")
            elif self._is_wanted(edit):
                pending.append(edit)
            else:
                edit.leave_out("it was filtered out")
        return pending

    def _risk(self, reach: Reach) -> tuple[object, ...]:
        """Highest for what runs here, the most intricate kernels, and the widest fallbacks."""
        kernels = []
        for _, key, old, new in reach.moves:
            family = self._library.family(key)
            switches = (old or {}).get(family.implementation) != new.get(family.implementation)
            kernels.append((len(family.space), switches))
        breadth = reach.identity.count("")
        return reach.present is not None, max(kernels), breadth, reach.precision == "s"

    def _run_on_devices(self, pending: Sequence[Edit], report: Report, show: Show) -> None:
        engine, routines = self._engine, narrowing_routines(self._options)
        report.devices = [device.label for device in engine.open(self._options.device)]
        engine.end_at(self._deadline)
        found = reaches(self._difference, self._all_edits, engine.devices)
        by_risk = sorted(found, key=self._risk, reverse=True)
        RowTimer(engine, routines, report, show, self._options.slowdown_share).run(
            by_risk, set(pending)
        )
        unblocked = {edit for edit in pending if not edit.findings}
        Together(engine, Replayer(engine, show), routines).judge(by_risk, unblocked, report)

    def _judge_removal(self, edit: Edit) -> None:
        row = edit.row
        if reason := self._accepted.reason("removed", row, row.values):
            edit.note(f"its removal is accepted: {reason}")
        else:
            message = f"{edit.name} is removed; it had {format_values(row.values)}"
            edit.findings.append(Finding.of_file(Symptom.REMOVED_ROW, message, row.file))

    def _add(self, report: Report, edit: Edit) -> None:
        if edit.is_removal:
            self._judge_removal(edit)
        verdict = edit.change.verdict = edit.verdict(static=self._options.static)
        report.changes.append(edit.change)
        report.findings += edit.findings
        if verdict is RowVerdict.NOT_RUN:
            report.skipped += edit.gaps
        report.evidence.add(Evidence(tasks=1, tasks_judged=int(verdict is not RowVerdict.NOT_RUN)))

    def _plan(self) -> str:
        options, edits = self._options, self._all_edits
        rows = [(e.row.device, e.row.key, e.row.precision, e.old, e.new) for e in edits]
        flags = options.static, options.device, options.routine, options.precision, options.family
        return digest_of(rows, flags, self._engine.known.digest, self._accepted.digest)

    def run(self, show: Show) -> Report:
        options, edits = self._options, self._all_edits
        report = Report("gate", options.library, shards=self._shard.names, plan=self._plan())
        report.notes = self._sides.notes
        report.evidence = Evidence(tasks=1, tasks_judged=1)  # the comparison of the two databases
        report.findings = self._difference.findings_beside(edits)
        report.lost_devices = [str(device) for device in self._difference.lost_devices]
        pending = self._pending()
        with self._engine:
            if not options.static and any(edit.takes_effect for edit in edits):
                self._run_on_devices(pending, report, show)
            report.fingerprint = self._engine.fingerprint
        for edit in self.edits:
            self._add(report, edit)
        if not edits:
            report.notes.append("No row changes.")
        elif options.static:
            report.notes.append("Only static checks ran: no row was replayed or timed.")
        if options.write:
            report.notes += write_rows(self._sides, edits)
        return report
