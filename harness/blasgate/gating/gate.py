"""`blasgate gate`."""

from collections.abc import Sequence

from msgspec.structs import replace

from blasgate.gating.changes import Edit
from blasgate.gating.sides import load_sides
from blasgate.gating.store import Flaw
from blasgate.grouping import grouped
from blasgate.libraries import load_library
from blasgate.reports.console import Progress
from blasgate.reports.merge import settle
from blasgate.reports.model import Finding, Report
from blasgate.settings import Settings
from blasgate_params.values import format_values


def _own_share(edits: Sequence[Edit], settings: Settings) -> list[Edit]:
    """Rows with the same values stay in one shard, where they are run once."""
    shard, shards = settings.share
    groups = grouped(edits, lambda e: (e.row.family, e.row.precision, format_values(e.new or {})))
    return [edit for group in groups[shard::shards] for edit in group]


def _finding(flaw: Flaw, precision: str = "") -> Finding:
    finding = Finding("invalid-parameters", "", precision, "", 0, "", flaw.message, flaw.symptom)
    return replace(finding, file=flaw.file, line=flaw.line)


def run_gate(settings: Settings, progress: Progress, base: str, candidate: Sequence[str]) -> Report:
    # The library's own rows do not matter: each run is given those of the side that it stands for.
    library = load_library(settings.library)
    library.keys_named(settings.family)
    difference, flaws, notes = load_sides(settings, library, base, candidate)
    flaws += difference.structural_flaws()
    edits = _own_share(list(difference.edits()), settings)
    report = Report("gate", settings.library, notes=notes, shards=settings.shards)
    report.changes = [edit.change for edit in edits]
    report.findings = [_finding(flaw) for flaw in flaws]
    flawed = {(flaw.file, flaw.line) for flaw in flaws}
    for edit in edits:
        change, broken = edit.change, list(difference.rule_flaws(edit))
        report.findings += (_finding(flaw, change.precision) for flaw in broken)
        if broken or (change.file, change.line) in flawed:
            change.verdict = "blocked"
        else:
            change.verdict = (
                "valid" if settings.static else "not run" if edit.takes_effect else "pass"
            )
    if pending := [edit for edit in edits if edit.change.verdict == "not run"]:
        from blasgate.gating.on_devices import OnDevices  # static runs are spared its imports

        OnDevices(replace(settings, database=""), difference, report, progress).run(pending)
    if not edits:
        report.notes.append("No row changes.")
    elif settings.static:
        report.notes.append("Only static checks ran: no row was replayed or timed.")
    return settle(report)
