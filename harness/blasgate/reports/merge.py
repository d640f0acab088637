"""Brings a report's parts, from jobs or from shards, into their final form."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from blasgate.cases.shrink import size
from blasgate.errors import BlasgateError
from blasgate.grouping import grouped
from blasgate.reports.model import Cell, Coverage, Finding, Report, Skipped
from blasgate_golden.case import parse_case

_LISTS = ("devices", "shards", "findings", "known", "entries", "skipped", "notes", "timings")


def _findings(findings: Iterable[Finding]) -> list[Finding]:
    def alike(f: Finding) -> tuple[object, ...]:
        own = f.case if f.kind == "slower" else "" if f.case else f.message
        return f.routine, f.kind, f.symptom, f.precision, f.device, f.known, f.file, f.line, own

    return [
        replace(
            min(group, key=lambda f: (size(parse_case(f.case)), f.case))
            if group[0].case
            else group[0],
            count=sum(finding.count for finding in group),
        )
        for group in grouped(sorted(findings, key=alike), alike)
    ]


def _coverage(parts: Sequence[Coverage]) -> Coverage:
    kernels = sorted({kernel for part in parts for kernel in part.kernels})
    reached = sorted({each for part in parts for each in part.reached})
    branches = sorted({each for part in parts for each in part.branches})
    sides = Counter(branch[:2] for branch in branches)
    ran = {kernel for _, kernel, _ in reached}
    return replace(
        parts[0],
        kernels=kernels,
        reached=reached,
        branches=branches,
        unreached=[k for k in kernels if k not in ran and k not in parts[0].unreachable],
        one_sided=[
            f"{variant}: {'always' if held else 'never'} true that {condition}"
            for variant, condition, held in branches
            if sides[variant, condition] == 1
        ],
    )


def _missing_shards(report: Report) -> list[str]:
    total = max((int(shard.partition("/")[2]) for shard in report.shards), default=0)
    return [name for i in range(total) if (name := f"{i + 1}/{total}") not in report.shards]


def settle(report: Report) -> Report:
    """Joins what belongs together, and decides the exit status."""
    report.cells = [
        Cell(group[0].routine, group[0].precision, group[0].device, sum(c.cases for c in group))
        for group in grouped(report.cells, lambda cell: (cell.routine, cell.precision, cell.device))
    ]
    report.cases = sum(cell.cases for cell in report.cells)
    report.coverage = [_coverage(group) for group in grouped(report.coverage, lambda c: c.device)]
    report.skipped = [
        replace(group[0], what=tuple(dict.fromkeys(each for part in group for each in part.what)))
        for group in grouped(report.skipped, lambda skipped: (skipped.device, skipped.reason))
    ]
    entries = grouped(sorted(report.entries, key=lambda e: e.number), lambda e: e.number)
    report.entries = [max(group, key=lambda entry: entry.used) for group in entries]
    for coverage in report.coverage if report.exhaustive and not _missing_shards(report) else ():
        if coverage.required and coverage.unreached:
            message = f"no case reached {', '.join(coverage.unreached)}"
            if all(finding.message != message for finding in report.findings):
                finding = Finding("dispatch", "", "", coverage.device, 0, "", message, "unreached")
                report.findings.append(finding)
    report.findings, report.known = _findings(report.findings), _findings(report.known)
    report.devices, report.notes = (list(dict.fromkeys(x)) for x in (report.devices, report.notes))
    report.status = 1 if report.findings else 2 * any(each.blocks for each in report.skipped)
    return report


def merge(reports: Sequence[Report]) -> Report:
    """One report from those of a run's shards. A shard that is missing keeps it from passing."""
    first = reports[0]
    if any((each.command, each.library) != (first.command, first.library) for each in reports):
        raise BlasgateError("these reports are not of one command and library")
    merged = Report(first.command, first.library, seconds=max(each.seconds for each in reports))
    merged.exhaustive = all(each.exhaustive for each in reports)
    for report in reports:
        for name in (*_LISTS, "changes", "cells", "coverage"):
            getattr(merged, name).extend(getattr(report, name))
    totals = {shard.partition("/")[2] for shard in merged.shards}
    if len(totals) > 1 or len(set(merged.shards)) < len(merged.shards):
        raise BlasgateError(f"these shards do not fit together: {', '.join(merged.shards)}")
    if missing := _missing_shards(merged):
        merged.skipped.append(Skipped("", "shards are missing", tuple(missing), blocks=True))
    return settle(merged)
