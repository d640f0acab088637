"""`blasgate accept BASE`: records the faulty and the removed rows that the gate blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from blasgate.commands.accept import known_file
from blasgate.commands.accepted_rows import AcceptedRow, AcceptedRows, Why, add_rows
from blasgate.commands.delivery import Show
from blasgate.commands.flags import GateOptions
from blasgate.commands.gate import Gate
from blasgate.commands.gate.edit import Edit
from blasgate.commands.selection import subject_of
from blasgate.engine import expectations
from blasgate.errors import BlasgateError
from blasgate.files import locked, write_atomically
from blasgate.model.report import Report
from blasgate.model.symptoms import Symptom
from blasgate.model.units import counted


def _entries(edit: Edit) -> Iterator[tuple[Why, AcceptedRow]]:
    if edit.is_faulty and edit.new:
        faults = sorted({f"{f.symptom} in {f.routine}" for f in edit.findings if f.case})
        yield "faulty", AcceptedRow.of(edit.row, edit.new, ", ".join(faults))
    if any(finding.symptom == Symptom.REMOVED_ROW for finding in edit.findings):
        yield "removed", AcceptedRow.of(edit.row, edit.row.values, "it was removed on purpose")


def accept_rows(options: GateOptions, show: Show, base: str, candidate: Sequence[str]) -> Report:
    """Gives the gate's report as it is with those rows accepted."""
    if options.known == expectations.NO_FILE:
        raise BlasgateError("accept needs a file to write; give another --known, or none at all")
    subject = subject_of(options, with_database=False)
    known = subject.known_file or expectations.usual_file(subject.library.name)
    first = options if known.exists() else replace(options, known=expectations.NO_FILE)
    gate = Gate(replace(first, write=False), base, candidate)
    report, path = gate.run(show), expectations.rows_file(known)
    entries = [entry for edit in gate.edits for entry in _entries(edit)]
    if entries:
        with locked(Path(known).parent):
            AcceptedRows(replace(subject, known=str(known)))  # refuses a file that is damaged
            if not known.exists():
                write_atomically(known, known_file.EMPTY)
            add_rows(path, entries)
    if entries or options.write:
        report = Gate(options if entries else first, base, candidate).run(show)
    report.command = "accept"
    report.notes.append(
        f"Recorded {counted(len(entries), 'row')} in {path}." if entries else "No row to record."
    )
    return report
