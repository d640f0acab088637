"""A summary for a pull request or a step summary."""

import re
from collections.abc import Iterable, Iterator, Sequence

from blasgate.model.report import Report, TimingVerdict
from blasgate.model.units import duration
from blasgate.reports import audit, wording

_MOST_FINDINGS, _MOST_ROWS, _MOST_CHARACTERS = 25, 60, 60_000  # a comment holds 65,536
_WORTH_A_ROW = (TimingVerdict.SLOWER, TimingVerdict.FASTER, TimingVerdict.INCONCLUSIVE)


def _code(text: str) -> str:
    """The text as a code span, in which nothing is markup, a mention or a link."""
    flat = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{fence} {flat} {fence}" if flat else ""


def _text(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"[@#]|:(?=//)|(?<=www)\.", "\\g<0>&#8203;", escaped)  # no mentions or links


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"| {' | '.join(headers)} |\n|{'---|' * len(headers)}"
    yield from (f"| {' | '.join(map(_text, row))} |" for row in rows)
    yield ""


def _lines(report: Report) -> Iterator[str]:
    yield f"## blasgate {_text(report.command)}: {report.verdict}\n"
    yield f"{_text(wording.headline(report))}\n"
    for skipped in report.skipped:
        yield f"- {_text(wording.skipped_line(skipped))}"
        yield from (f"  - {_code(line)}" for line in skipped.output)
    yield from (f"- {_text(remark)}" for remark in wording.remarks(report))
    yield ""
    for cause in report.causes:
        yield f"**{_text(audit.title(cause))}**\n"
        yield from (f"- {label}: {_code(text)}" for label, text in audit.details(cause))
        yield ""
    findings = wording.listed_findings(report)
    for finding in findings[:_MOST_FINDINGS]:
        yield f"**{_text(wording.title(finding))}**\n"
        for label, text in wording.details(finding):
            yield f"- {label}: {_code(text)}" if label else f"  - {_code(text)}"
        yield ""
    if (rest := len(findings) - _MOST_FINDINGS) > 0:
        yield f"{rest} more findings are in the full report.\n"
    if changes := wording.notable(report.changes, _MOST_ROWS):
        yield from _table(
            ("Row", "For", "Change", "Verdict", "Timing"),
            (
                (
                    f"{c.family}/{c.precision}",
                    c.affects or c.device,
                    wording.effect(c),
                    c.verdict,
                    c.timing,
                )
                for c in changes
            ),
        )
        if rest := len(report.changes) - len(changes):
            yield f"{rest} more rows are in the full report.\n"
    moved = [timing for timing in report.timings if timing.verdict in _WORTH_A_ROW]
    if moved:
        moved.sort(key=lambda timing: -(timing.ratio or 1))
        yield from _table(
            ("Case", "Time", "Time / baseline", "Verdict"),
            (
                (t.case, duration(t.seconds), wording.ratio(t), t.verdict)
                for t in moved[:_MOST_ROWS]
            ),
        )


def render(report: Report) -> str:
    text = "\n".join(_lines(report))
    if len(text) > _MOST_CHARACTERS:
        text = text[:_MOST_CHARACTERS].rpartition("\n")[0] + "\n\nThe rest is in the full report."
    return text.rstrip() + "\n"
