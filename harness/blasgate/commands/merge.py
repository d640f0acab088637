"""`blasgate merge`: one report from those of a run's shards."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from blasgate.commands.audit.causes import causes_of
from blasgate.errors import BlasgateError
from blasgate.model.combine import add_part
from blasgate.model.report import Report, Skipped
from blasgate.reports import json as json_report

_MISSING = "shards are missing"
# What the parts of one run have in common, and the words for it.
_SHARED = {
    "command": "command",
    "plan": "plan (flags, known failures, kinds of device or changed rows)",
    "fingerprint": "build of the library and of blasgate",
}


def misfit(part: Report, other: Report) -> str:
    """What keeps two reports from being parts of one run."""
    for name, words in _SHARED.items():
        if getattr(part, name) != getattr(other, name):
            return words
    return "library" if not part.fingerprint and part.library != other.library else ""


def _require_one_run(reports: Mapping[str, Report]) -> None:
    (first_name, first), *others = reports.items()
    for name, report in others:
        if words := misfit(report, first):
            raise BlasgateError(f"{first_name} and {name} do not fit together: not of one {words}")
    shards = [shard for report in reports.values() for shard in report.shards or ["1/1"]]
    totals = {shard.partition("/")[2] for shard in shards}
    if len(totals) > 1 or len(set(shards)) < len(shards):
        raise BlasgateError(f"these shards do not fit together: {', '.join(shards)}")


def run_merge(paths: Sequence[str]) -> Report:
    reports = {f"{path}": json_report.read(Path(path)) for path in paths}
    if len(reports) < len(paths):
        raise BlasgateError("these shards do not fit together: a report is given twice")
    ran = {name: report for name, report in reports.items() if report.plan or report.evidence.tasks}
    if ran:
        _require_one_run(ran)
    first = next(iter((ran or reports).values()))
    merged = Report(first.command, first.library, plan=first.plan, fingerprint=first.fingerprint)
    merged.seconds = max(report.seconds for report in reports.values())
    merged.exhaustive = all(report.exhaustive for report in ran.values())
    merged.overridden, merged.reaching = first.overridden, first.reaching
    merged.against = first.against
    for name, report in reports.items():
        add_part(merged, report)
        if name not in ran:
            merged.skipped.append(Skipped("", "its run could not be done", (name,), blocks=True))
    # A report that was merged before may have lacked shards that are here now.
    merged.skipped = [skipped for skipped in merged.skipped if skipped.reason != _MISSING]
    if missing := merged.missing_shards:
        merged.skipped.append(Skipped("", _MISSING, tuple(missing), blocks=True))
    if merged.command == "audit":
        merged.causes = causes_of(merged.sets, merged.findings)
    return merged
