"""Sentences that every form of report shares."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import geometric_mean

from blasgate.grouping import grouped
from blasgate.model.launch import listing
from blasgate.model.report import (
    Change,
    Coverage,
    Finding,
    Report,
    RowVerdict,
    Setting,
    Skipped,
    Timing,
    TimingVerdict,
    Workload,
)
from blasgate.model.symptoms import Kind, Symptom
from blasgate.model.units import byte_count, counted, duration, some_of
from blasgate.reports import audit, differences
from blasgate_golden.case import parse_case
from blasgate_params.values import format_values

_NAMED = 3
_MOST_ROWS_SHOWN = 12  # as many as one call has; a JSON report has them all


def title(finding: Finding) -> str:
    subject = "/".join(filter(None, (finding.routine, finding.precision)))
    return f"{finding.kind}{f' in {subject}' if subject else ''}: {finding.message}"


def likeness(finding: Finding) -> tuple[object, ...]:
    """Equal for findings that differ only in precision and device, which are shown together."""
    return finding.routine, finding.symptom, finding.message, finding.line


def also(alike: Sequence[Finding]) -> str:
    """Where else the first of these findings is."""
    precisions = list(dict.fromkeys(finding.precision for finding in alike))[1:]
    devices = list(dict.fromkeys(finding.device for finding in alike))[1:]
    places = [f"in {', '.join(precisions)}"] if precisions else []
    places += [f"on {some_of(devices, named=1)}"] if devices else []
    return f"also {' and '.join(places)}" if places else ""


def _block(label: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Only the first line has the label."""
    for number, line in enumerate(filter(None, lines)):
        yield "" if number else label, line


def details(finding: Finding) -> Iterator[tuple[str, str]]:
    """Labels and texts."""
    facts = [finding.device]
    if finding.count:
        facts += counted(finding.count, "case"), finding.symptom and f"symptom {finding.symptom}"
    yield from _block("row", [f"{finding.file}:{finding.line}" if finding.line else finding.file])
    yield from _block("device", [", ".join(filter(None, facts))])
    yield from _block("case", [finding.case])
    yield from _block("given", finding.operands)
    yield from _block("where", [finding.where, *finding.samples])
    yield from _block("kernels", [listing(finding.kernels) if finding.kernels else ""])
    yield from _block("output", finding.output)
    yield from _block("replay", [finding.replay])


def detail_lines(finding: Finding) -> list[str]:
    return [f"{label:8}{text}" for label, text in details(finding)]


def skipped_line(skipped: Skipped, named: int = _NAMED) -> str:
    place = f" on {skipped.device}" if skipped.device else ""
    return f"Not judged{place}, because {skipped.reason}: {some_of(skipped.what, named)}"


def ratio(timing: Timing) -> str:
    if timing.ratio is None:
        return ""
    interval = f" ({timing.interval[0]:.2f} to {timing.interval[1]:.2f})" if timing.interval else ""
    return f"{timing.ratio:.2f}{interval}"


def rate(timing: Timing) -> str:
    if timing.rate is None:
        return ""
    share = f" ({timing.rate / timing.ceiling:.0%})" if timing.ceiling else ""
    decimals = 1 if timing.rate < 100 else 0
    return f"{timing.rate:,.{decimals}f} {timing.unit}{share}"


def difference(change: Change) -> str:
    before, after = change.before or {}, change.after or {}
    if not (before and after):
        values = " ".join(f"{name}={value}" for name, value in (before or after).items())
        return f"{'added' if after else 'removed'}: {values}"
    moved = [name for name in after if before.get(name) != after[name]]
    steps = ", ".join(f"{name} {before.get(name)} -> {after[name]}" for name in moved)
    return steps or "the device's limits"


def effect(change: Change) -> str:
    return "; ".join(filter(None, (difference(change), change.dispatch)))


def notable(changes: Sequence[Change], count: int) -> list[Change]:
    """All blocked rows and wide fallbacks, and others up to `count`."""
    blocked = [change for change in changes if change.verdict is RowVerdict.BLOCKED]
    others = [change for change in changes if change.verdict is not RowVerdict.BLOCKED]
    wide = [change for change in others if change.wide]
    rest = [change for change in others if not change.wide]
    return [*blocked, *wide, *rest][: max(count, len(blocked) + len(wide))]


def _tally(verdicts: Iterable[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())


def _speedups(report: Report) -> Iterator[str]:
    for timings in grouped(report.timings, lambda timing: timing.device):
        speeds = [(parse_case(t.case).routine.level, 1 / t.ratio) for t in timings if t.ratio]
        if len(speeds) < 2:
            continue
        levels = ", ".join(
            f"level {group[0][0]} {geometric_mean(speed for _, speed in group):.2f}x"
            for group in grouped(sorted(speeds), lambda pair: pair[0])
        )
        every = [speed for _, speed in speeds]
        yield (
            f"Speed over the baseline on {timings[0].device}: {geometric_mean(every):.2f}x in the "
            f"geometric mean ({levels}), {min(every):.2f}x at worst."
        )


def _excused(report: Report) -> Iterator[str]:
    if report.command == "accept":
        return
    if report.against and report.known:
        count = sum(finding.count for finding in report.known)
        yield f"Not new: {counted(count, 'failure')} that {report.against} has too, or are known."
        return
    if report.command in ("check", "audit") and report.known:
        count, reasons = sum(f.count for f in report.known), {f.known for f in report.known}
        yield f"Accepted as known: {count} failures, for {len(reasons)} reasons."
        return
    for group in grouped(report.known, lambda finding: (finding.known, finding.symptom)):
        count, first = sum(finding.count for finding in group), group[0]
        places = list(dict.fromkeys(f"{finding.routine}/{finding.precision}" for finding in group))
        cases = f"{counted(count, 'case')} of {some_of(places)}"
        yield f"Excused, as {first.known}: {first.symptom} in {cases}"


def _kernels_line(coverage: Coverage) -> str:
    ran = len({kernel for _, kernel, _ in coverage.reached})
    conditions = len({(variant, condition) for variant, condition, _ in coverage.branches})
    line = f"Kernels on {coverage.device}: {ran} ran"
    if coverage.kernels:
        line += f", {len(coverage.unreached)} did not, {len(coverage.unreachable)} cannot"
    both_ways = conditions - len(coverage.one_sided)
    return f"{line}. Dispatch conditions: {both_ways} of {conditions} seen both ways."


def _scratch_lines(report: Report) -> Iterator[str]:
    for coverage in report.coverage:
        if most := coverage.most_scratch:
            amount = f"{byte_count(most.bytes)}, for {byte_count(most.operand_bytes)} of operands"
            yield f"Most scratch on {coverage.device}: {amount} in {most.case}"


def _fixed_entries(report: Report) -> Iterator[str]:
    stale = report.stale
    for entry in report.entries:
        if entry in stale:
            yield f"Fixed: known-failure entry {entry.number} no longer fails: {entry.reason}"
        elif entry.passed:
            cases = some_of(entry.passed, named=1)
            yield f"Partly fixed: of known-failure entry {entry.number}, {cases} now passes"
    if stale:
        yield "`blasgate accept` removes what is fixed, so that it cannot come back unseen."


def _workload_line(workload: Workload) -> str:
    line = (
        f"Workload on {workload.device}: {workload.calls:,} calls take {duration(workload.seconds)}"
    )
    if (baseline := workload.baseline_seconds) and workload.seconds:
        line += f", against {duration(baseline)} ({baseline / workload.seconds:.2f}x the speed)"
    return (
        f"{line}, without {workload.untimed:,} that have no time."
        if workload.untimed
        else f"{line}."
    )


def build_of(setting: Setting) -> str:
    library = " ".join(filter(None, (setting.library, setting.version)))
    return f"{library} (sha256 {setting.sha256[:12]})"


def _setting_lines(setting: Setting) -> Iterator[str]:
    line = f"Tested: {build_of(setting)} on {setting.device}"
    if limits := setting.limits:
        line += f", driver {setting.driver}, work-groups of {limits['work_group']}"
        line += f", {byte_count(limits['local_memory'])} of local memory"
    yield line
    if len(setting.rows) <= _MOST_ROWS_SHOWN:
        yield from (f"  {name}: {format_values(row)}" for name, row in setting.rows.items())


def _can_be_accepted(finding: Finding) -> bool:
    is_fault = bool(finding.case) and finding.kind is not Kind.SLOWER
    return is_fault or finding.symptom == Symptom.REMOVED_ROW


def listed_findings(report: Report) -> list[Finding]:
    """An audit's causes stand for its findings that come of calls."""
    return [finding for finding in report.findings if not (report.causes and finding.case)]


def remarks(report: Report) -> Iterator[str]:
    """All that a reader needs besides findings, tables and what was not judged."""
    yield from _excused(report)
    yield from _fixed_entries(report)
    yield from differences.lines(report.differences)
    yield from (_kernels_line(c) for c in report.coverage if c.kernels or c.reached or c.branches)
    yield from _scratch_lines(report)
    if report.timings:
        yield f"Timings: {_tally(timing.verdict for timing in report.timings)}."
    yield from map(_workload_line, report.workloads)
    if report.command == "bench":
        yield from _speedups(report)
    if report.changes:
        timed = [c for c in report.changes if c.timing is not TimingVerdict.NOT_TIMED]
        yield f"Changed rows: {_tally(c.verdict for c in report.changes)}; {len(timed)} timed."
    removed = [change for change in report.changes if change.after is None]
    if removed or report.lost_devices:
        lost = f": {some_of(report.lost_devices)}" if report.lost_devices else ""
        devices = counted(len(report.lost_devices), "device")
        yield f"Removed: {counted(len(removed), 'row')}. Lost: {devices}{lost}."
    if report.command == "gate" and any(map(_can_be_accepted, report.findings)):
        yield "`blasgate accept`, with this run's arguments, records faulty and removed rows."
    if report.sets:
        yield audit.summary(report)
    yield from report.notes
    yield from (line for setting in report.settings for line in _setting_lines(setting))


def closing_lines(report: Report) -> Iterator[str]:
    """What was not judged, with its logs, and then the remarks."""
    for skipped in report.skipped:
        yield skipped_line(skipped)
        yield from (f"  {line}" for line in skipped.output)
    yield from remarks(report)


def headline(report: Report) -> str:
    scope = f"{counted(report.cases, 'case')} of {report.library}"
    if report.devices:
        scope += f" on {', '.join(report.devices)}"
    if report.command in ("gate", "tune"):
        scope = f"{counted(len(report.changes), 'changed row')}, {scope}"
    if report.command == "audit":
        scope = (
            f"{counted(len(report.causes), 'cause')}, {counted(len(report.sets), 'set')}, {scope}"
        )
    return f"{report.verdict}: {scope} in {report.seconds:.1f} s"
