"""The terminal: live progress on stderr, the summary on stdout."""

import errno
import os
import time
from collections.abc import Iterable, Sequence
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar
from rich.table import Table
from rich.text import Text

from blasgate.grouping import grouped
from blasgate.model.report import Report, RowVerdict, TimingVerdict
from blasgate.model.units import duration
from blasgate.reports import audit, curves, wording

_IN_FULL, _CHANGES = 12, 40
_LOG_SECONDS = 15
_STYLES = {
    TimingVerdict.SLOWER.value: "red",
    RowVerdict.BLOCKED.value: "red",
    TimingVerdict.FASTER.value: "green",
    TimingVerdict.INCONCLUSIVE.value: "yellow",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1, which means findings."""
        raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))


def console(*, stderr: bool = False) -> Console:
    return _Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def one_line(text: str) -> str:
    """The text, unable to move the cursor or to pass for a workflow command."""
    printable = "".join(char if char.isprintable() else " " for char in text)
    return printable.replace("##[", "## [").replace("::", ": :")


class Progress:
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self, *, shown: bool = True) -> None:
        self._console, self._shown = console(stderr=True), shown
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._bar = Bar(
            *columns,
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            auto_refresh=False,  # a drawing thread would disturb timings
            redirect_stdout=False,
            disable=not (shown and self._console.is_terminal),
        )
        self._task = self._bar.add_task("", total=None)
        self._drawn = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, done: int, total: int, text: str) -> None:
        if time.monotonic() - self._drawn < (_LOG_SECONDS if self._bar.disable else 0.1):
            return
        self._drawn, text = time.monotonic(), one_line(text)
        self._bar.update(
            self._task, completed=done, total=total, description=text[:70], refresh=True
        )
        if self._shown and self._bar.disable:
            self._console.print(f"[{done}/{total}] {text}")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(cell), _STYLES.get(cell, "")) for cell in row))
    out = console()
    out.width = out.width if out.is_terminal else 400
    with out.capture() as captured:
        out.print(table, soft_wrap=False)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _print_timings(out: Console, report: Report) -> None:
    for timings in grouped(report.timings, lambda timing: timing.device):
        out.print(one_line(timings[0].device), style="bold")
        rows = (
            (t.case, duration(t.seconds), wording.rate(t), wording.ratio(t), t.verdict)
            for t in timings
        )
        print_table(("case", "time", "rate (of ceiling)", "time / baseline", "verdict"), rows)
        out.print()


def _print_curves(out: Console, report: Report) -> None:
    for curve in report.curves if report.command == "sweep" else ():
        out.print(one_line(f"{curve.title} on {curve.device}"), style="bold")
        print_table(*curves.table(curve))
        out.print()


def _print_changes(out: Console, report: Report) -> None:
    shown = wording.notable(report.changes, _CHANGES)
    rows = (
        (c.family, c.precision, c.device, wording.difference(c), c.verdict, c.timing) for c in shown
    )
    print_table(("family", "", "device", "change", "verdict", "timing"), rows)
    for change in shown if len(shown) < _IN_FULL else ():
        audience = f"for {change.affects}" if change.affects else ""
        for line in filter(None, (audience, change.dispatch, *change.notes)):
            out.print(one_line(f"{change.family}/{change.precision}: {line}"))
    rest = len(report.changes) - len(shown)
    out.print(f"... and {rest} more rows, which --json and --html list.\n" if rest > 0 else "")


def _print_findings(out: Console, report: Report) -> None:
    alike = grouped(wording.listed_findings(report), wording.likeness)
    for number, group in enumerate(alike):
        finding, also = group[0], wording.also(group)
        title = wording.title(finding) + (f" ({also})" if also else "")
        if number >= _IN_FULL:
            out.print(one_line(title))
            continue
        out.print(one_line(title), style="bold red")
        for line in wording.detail_lines(finding):
            out.print(f"  {one_line(line)}")
        out.print()
    if len(alike) > _IN_FULL:
        out.print("The details of all findings are in the reports of --json and --html.\n")


def _print_causes(out: Console, report: Report) -> None:
    for number, cause in enumerate(report.causes, 1):
        out.print(one_line(f"Cause {number}. {audit.title(cause)}"), style="bold red")
        for label, text in audit.details(cause):
            out.print(one_line(f"  {label:8}{text}"))
        out.print()


def print_report(report: Report) -> None:
    out = console()
    _print_timings(out, report)
    _print_curves(out, report)
    if report.changes:
        _print_changes(out, report)
    _print_causes(out, report)
    _print_findings(out, report)
    for line in wording.closing_lines(report):
        out.print(one_line(line))
    style = "bold red" if report.status else "bold green"
    out.print(one_line(wording.headline(report)), style=style)
