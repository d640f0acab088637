"""`blasgate gate`: judges a change to a tuning database."""

from collections.abc import Sequence

from blasgate.commands.delivery import Show
from blasgate.commands.flags import GateOptions
from blasgate.commands.gate.edit import Edit
from blasgate.commands.gate.sides import load_sides
from blasgate.commands.selection import Filter, Shard, keys_named
from blasgate.engine.engine import Engine
from blasgate.engine.subject import Subject
from blasgate.files import digest_of
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate.model.report import Evidence, Report, RowVerdict
from blasgate_params.values import format_values


def _own_share(edits: Sequence[Edit], shard: Shard) -> list[Edit]:
    """Rows with the same values stay in one shard, where they are run once."""
    groups = grouped(edits, lambda e: (e.row.family, e.row.precision, format_values(e.new or {})))
    return [edit for group in shard.share(groups) for edit in group]


def _passing_filters(options: GateOptions, library: Library, edits: Sequence[Edit]) -> list[Edit]:
    """The edits that are to be run on devices."""
    chosen, keys, passing = Filter.of(options), keys_named(library, options.family), []
    for edit in edits:
        row = edit.row
        if options.static or edit.findings or not edit.takes_effect:
            continue
        is_used = not set(library.tunables[row.family].routines).isdisjoint(chosen.routines)
        if is_used and row.precision in chosen.precisions and row.key in keys:
            passing.append(edit)
        else:
            edit.leave_out("it was filtered out")
    return passing


def _add(report: Report, edit: Edit, *, static: bool) -> None:
    verdict = edit.change.verdict = edit.verdict(static=static)
    report.changes.append(edit.change)
    report.findings += edit.findings
    if verdict is RowVerdict.NOT_RUN:
        report.skipped += edit.gaps
    report.evidence.add(Evidence(tasks=1, tasks_judged=int(verdict is not RowVerdict.NOT_RUN)))


def run_gate(options: GateOptions, show: Show, base: str, candidate: Sequence[str]) -> Report:
    # `--database` names the folder that is judged. Each run is given its side's row as an override.
    subject = Subject.named(options.library, contract=options.contract)
    shard = Shard.parse(options.shard)
    engine = Engine(subject, timeout=options.timeout, processes=options.jobs, timed=True)
    difference = load_sides(options, engine.library, base, candidate)
    edits = difference.edits()
    share = _own_share(edits, shard)
    report = Report("gate", options.library, shards=shard.names, notes=difference.notes)
    report.evidence = Evidence(tasks=1, tasks_judged=1)  # the comparison of the two databases
    report.findings = difference.findings_beside(edits)
    pending = _passing_filters(options, engine.library, share)
    with engine:
        if not options.static and any(edit.takes_effect for edit in edits):
            from blasgate.commands.gate.on_devices import OnDevices  # static runs need no scipy

            OnDevices(engine, options, difference, report, show).run(pending, edits)
        report.fingerprint = engine.fingerprint
    for edit in share:
        _add(report, edit, static=options.static)
    rows = [
        (edit.row.device, edit.row.key, edit.row.precision, edit.old, edit.new) for edit in edits
    ]
    flags = options.static, options.device, options.routine, options.precision, options.family
    report.plan = digest_of(rows, flags, engine.known.digest)
    if not edits:
        report.notes.append("No row changes.")
    elif options.static:
        report.notes.append("Only static checks ran: no row was replayed or timed.")
    return report
