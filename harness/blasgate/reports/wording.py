"""Sentences that every form of report shares."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import geometric_mean

from blasgate.checks.dispatch import listing
from blasgate.reports.model import Change, Finding, Report, Skipped, Timing
from blasgate.settings import Settings
from blasgate_golden.case import Overrides, format_overrides, parse_case

_NAMED = 3


def replay_command(command: str, settings: Settings, device: int, case: str, *more: str) -> str:
    words = ["blasgate", command]
    words += ["--library", settings.library] * (settings.library != "builtin")
    words += ["--database", settings.database] * bool(settings.database)
    return shlex.join([*words, "--device", str(device), *more, "--case", case]) if case else ""


def set_flags(flag: str, overrides: Overrides) -> list[str]:
    return [word for setting in format_overrides(overrides) for word in (flag, setting)]


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return (
        f"{seconds * scale:.3g} {unit}"
        if seconds * scale < 999
        else f"{seconds * scale:.0f} {unit}"
    )


def title(finding: Finding) -> str:
    subject = "/".join(filter(None, (finding.routine, finding.precision)))
    return f"{finding.kind}{f' in {subject}' if subject else ''}: {finding.message}"


def likeness(finding: Finding) -> tuple[object, ...]:
    """Findings that differ only in precision are shown together."""
    return finding.routine, finding.symptom, finding.message, finding.device, finding.line


def details(finding: Finding) -> Iterator[tuple[str, str]]:
    count = f"{finding.count} case{'s' * (finding.count != 1)}" if finding.count else ""
    symptom = f"symptom {finding.symptom}" if finding.count and finding.symptom else ""
    rows = [
        ("row", f"{finding.file}:{finding.line}" if finding.line else finding.file),
        ("device", ", ".join(filter(None, (finding.device, count, symptom)))),
        ("case", finding.case),
        ("where", finding.where),
        *(("", sample) for sample in finding.samples),
        ("kernels", listing(finding.kernels) if finding.kernels else ""),
        ("replay", finding.replay),
    ]
    return ((label, text) for label, text in rows if text)


def skipped_line(skipped: Skipped, named: int = _NAMED) -> str:
    rest = len(skipped.what) - named
    names = ", ".join(skipped.what[:named]) + (f" and {rest} more" if rest > 0 else "")
    place = f" on {skipped.device}" if skipped.device else ""
    return f"Not judged{place}, because {skipped.reason}: {names}"


def ratio(timing: Timing) -> str:
    if timing.ratio is None:
        return ""
    interval = f" ({timing.interval[0]:.2f} to {timing.interval[1]:.2f})" if timing.interval else ""
    return f"{timing.ratio:.2f}{interval}"


def rate(timing: Timing) -> str:
    if timing.rate is None:
        return ""
    share = f" ({timing.rate / timing.ceiling:.0%})" if timing.ceiling else ""
    return f"{timing.rate:,.{int(timing.rate < 100)}f} {timing.unit}{share}"


def difference(change: Change) -> str:
    before, after = change.before or {}, change.after or {}
    if not (before and after):
        values = " ".join(f"{name}={value}" for name, value in (before or after).items())
        return f"{'added' if after else 'removed'}: {values}"
    return ", ".join(f"{n} {before.get(n)} -> {v}" for n, v in after.items() if before.get(n) != v)


def effect(change: Change) -> str:
    return "; ".join(filter(None, (difference(change), change.dispatch)))


def notable(changes: Sequence[Change], count: int) -> list[Change]:
    """All blocked rows and wide fallbacks, and others up to `count`."""
    blocked = [change for change in changes if change.verdict == "blocked"]
    others = [change for change in changes if change.verdict != "blocked"]
    wide = [change for change in others if change.wide]
    rest = [change for change in others if not change.wide]
    return [*blocked, *wide, *rest][: max(count, len(blocked) + len(wide))]


def _tally(verdicts: Iterator[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())


def _speedups(report: Report) -> Iterator[str]:
    for device in report.devices:
        ratios = [(t, 1 / t.ratio) for t in report.timings if t.ratio and t.device == device]
        if len(ratios) > 1 and report.command == "bench":
            levels = {parse_case(t.case).routine.level: list[float]() for t, _ in ratios}
            for timing, speed in ratios:
                levels[parse_case(timing.case).routine.level].append(speed)
            parts = [f"level {n} {geometric_mean(each):.2f}x" for n, each in sorted(levels.items())]
            speeds = [speed for _, speed in ratios]
            yield (
                f"Speed over the baseline on {device}: {geometric_mean(speeds):.2f}x in the "
                f"geometric mean ({', '.join(parts)}), {min(speeds):.2f}x at worst."
            )


def remarks(report: Report) -> Iterator[str]:
    """All that a reader needs besides findings and tables."""
    yield from map(skipped_line, report.skipped)
    if report.known:
        count, reasons = sum(each.count for each in report.known), {f.known for f in report.known}
        yield f"Accepted as known: {count} failures, for {len(reasons)} reasons."
    for entry in report.stale:
        yield f"Known-failure entry {entry.number} no longer fails in its cases: {entry.reason}"
    for each in report.coverage:
        ran = len({kernel for _, kernel, _ in each.reached})
        conditions = len({branch[:2] for branch in each.branches})
        line = f"Kernels on {each.device}: {ran} ran"
        if each.kernels:
            line += f", {len(each.unreached)} did not, {len(each.unreachable)} cannot"
        both = conditions - len(each.one_sided)
        yield f"{line}. Dispatch conditions: {both} of {conditions} seen both ways."
    if report.timings:
        yield f"Timings: {_tally(timing.verdict for timing in report.timings)}."
        yield from _speedups(report)
    if report.changes:
        timed = sum(change.timing != "not timed" for change in report.changes)
        yield f"Changed rows: {_tally(change.verdict for change in report.changes)}; {timed} timed."
    yield from report.notes


def headline(report: Report) -> str:
    on = f" on {', '.join(report.devices)}" if report.devices else ""
    scope = f"{report.cases:,} case{'s' * (report.cases != 1)} of {report.library}{on}"
    if report.command in ("gate", "tune"):
        scope = f"{len(report.changes):,} changed row{'s' * (len(report.changes) != 1)}, {scope}"
    return f"{report.verdict}: {scope} in {report.seconds:.1f} s"
