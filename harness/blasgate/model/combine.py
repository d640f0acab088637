"""Adds up the parts of a report, from jobs, machines or shards."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from msgspec.structs import replace

from blasgate.grouping import grouped
from blasgate.model.report import (
    Cell,
    Coverage,
    Difference,
    Entry,
    Finding,
    Report,
    Setting,
    Skipped,
    Workload,
)
from blasgate.model.symptoms import Kind
from blasgate_golden.case import parse_case
from blasgate_golden.storage import case_size

_LISTS = (
    *("devices", "shards", "findings", "known", "entries", "skipped"),
    *("notes", "timings", "changes", "cells", "coverage", "differences", "settings", "workloads"),
    *("lost_devices", "sets", "curves"),
)


def add_part(report: Report, part: Report) -> None:
    for name in _LISTS:
        getattr(report, name).extend(getattr(part, name))
    report.evidence.add(part.evidence)


def _distinct[T: Hashable](items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))


def _place(finding: Finding) -> tuple[object, ...]:
    """Findings with the same place become one."""
    routine, precision, symptom = finding.signature
    # Each slow case is a finding of its own, and so is each that has no case.
    own = "" if finding.case else finding.message
    if finding.kind is Kind.SLOWER:
        own = finding.case + finding.where
    where = finding.device, finding.known, finding.file, finding.line
    return routine, finding.kind, symptom, precision, *where, own


def smallest_finding(findings: Iterable[Finding]) -> Finding:
    return min(findings, key=lambda f: (case_size(parse_case(f.case)), f.case))


def _joined_findings(findings: Iterable[Finding]) -> list[Finding]:
    joined = []
    for group in grouped(sorted(findings, key=_place), _place):
        smallest = group[0]
        if smallest.case and len(group) > 1:
            smallest = smallest_finding(group)
        joined.append(replace(smallest, count=sum(finding.count for finding in group)))
    return joined


def _joined_coverage(parts: Sequence[Coverage]) -> Coverage:
    kernels = sorted({kernel for part in parts for kernel in part.kernels})
    reached = sorted({place for part in parts for place in part.reached})
    branches = sorted({branch for part in parts for branch in part.branches})
    sides = Counter((variant, condition) for variant, condition, _ in branches)
    ran = {kernel for _, kernel, _ in reached}
    unreachable = {kernel: why for part in parts for kernel, why in part.unreachable.items()}
    return replace(
        parts[0],
        device=" or ".join(_distinct(part.device for part in parts)),
        kernels=kernels,
        unreachable=unreachable,
        reached=reached,
        branches=branches,
        families=sorted({family for part in parts for family in part.families}),
        most_scratch=max(filter(None, (part.most_scratch for part in parts)), default=None),
        unreached=[kernel for kernel in kernels if kernel not in ran and kernel not in unreachable],
        one_sided=[
            f"{variant}: {'always' if held else 'never'} true that {condition}"
            for variant, condition, held in branches
            if sides[variant, condition] == 1
        ],
    )


def _joined_skips(group: Sequence[Skipped]) -> Skipped:
    return replace(group[0], what=tuple(_distinct(name for part in group for name in part.what)))


def _joined_cells(group: Sequence[Cell]) -> Cell:
    return replace(group[0], cases=sum(cell.cases for cell in group))


def _joined_entries(group: Sequence[Entry]) -> Entry:
    return replace(
        group[0],
        used=any(entry.used for entry in group),
        in_doubt=any(entry.in_doubt for entry in group),
        passed=tuple(sorted({case for entry in group for case in entry.passed})),
    )


def _subject_of(difference: Difference) -> tuple[str, ...]:
    """Differences with the same subject become one."""
    place = difference.routine, difference.precision, difference.device
    return difference.kind, *place, difference.before, difference.after


def _joined_differences(group: Sequence[Difference]) -> Difference:
    smallest = min(group, key=lambda part: (case_size(parse_case(part.case)), part.case))
    errors = [part.errors for part in group if part.errors]
    sums = (sum(pair[0] for pair in errors), sum(pair[1] for pair in errors)) if errors else None
    return replace(smallest, count=sum(part.count for part in group), errors=sums)


def _joined_settings(group: Sequence[Setting]) -> Setting:
    rows = {name: values for part in group for name, values in part.rows.items()}
    return replace(group[0], rows=dict(sorted(rows.items())))


def _joined_workloads(group: Sequence[Workload]) -> Workload:
    baselines = [part.baseline_seconds for part in group]
    return Workload(
        device=group[0].device,
        calls=sum(part.calls for part in group),
        seconds=sum(part.seconds for part in group),
        baseline_seconds=None if None in baselines else sum(filter(None, baselines)),
        untimed=sum(part.untimed for part in group),
    )


def tidy(report: Report) -> None:
    """Joins what belongs together."""
    cells = grouped(report.cells, lambda cell: (cell.routine, cell.precision, cell.device))
    report.cells = [_joined_cells(group) for group in cells]
    report.cases = sum(cell.cases for cell in report.cells)
    coverage = grouped(report.coverage, lambda part: part.slot)
    report.coverage = [_joined_coverage(group) for group in coverage]
    skips = grouped(report.skipped, lambda part: (part.device, part.reason, part.blocks))
    report.skipped = [_joined_skips(group) for group in skips]
    entries = grouped(sorted(report.entries, key=lambda e: e.number), lambda entry: entry.number)
    report.entries = [_joined_entries(group) for group in entries]
    differences = sorted(report.differences, key=_subject_of)
    report.differences = [_joined_differences(each) for each in grouped(differences, _subject_of)]
    settings = grouped(report.settings, lambda setting: setting.device)
    report.settings = [_joined_settings(group) for group in settings]
    workloads = grouped(report.workloads, lambda workload: workload.device)
    report.workloads = [_joined_workloads(group) for group in workloads]
    report.findings = _joined_findings(report.findings)
    report.known = _joined_findings(report.known)
    report.lost_devices = _distinct(report.lost_devices)
    report.devices, report.notes = _distinct(report.devices), _distinct(report.notes)
