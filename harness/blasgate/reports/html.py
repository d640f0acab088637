"""One self-contained page."""

import base64
import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jinja2

from blasgate.grouping import grouped
from blasgate.model.report import Coverage, Finding, Report, TimingVerdict
from blasgate.model.units import duration
from blasgate.reports import audit, curves, wording
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.precisions import PRECISIONS
from blasgate_params.values import format_values

_WIDEST_RATIO = 4.0
# The page's only script, which its security policy allows by this text's hash.
_SEARCH = """
const search = document.getElementById("search");
search.hidden = false;
search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\\s+/);
  for (const row of document.querySelectorAll("#devices tbody tr"))
    row.hidden = !words.every(word => row.dataset.words.toLowerCase().includes(word));
});
"""


class Square(NamedTuple):
    state: str
    text: str
    finding: int | None = None


def _grid(report: Report, device: str) -> Iterator[tuple[str, list[Square]]]:
    cases = {(c.routine, c.precision): c.cases for c in report.cells if c.device == device}
    known = {(f.routine, f.precision) for f in report.known if f.device == device}
    skipped = {name for skip in report.skipped if skip.device == device for name in skip.what}
    failed = {
        (f.routine, f.precision): number
        for number, f in reversed(list(enumerate(report.findings)))
        if f.device == device
    }

    def square_at(place: tuple[str, str]) -> Square:
        if place in failed:
            return Square("bad", f"✕ {cases.get(place, '')}", failed[place])
        if place in cases:
            return (
                Square("warn", f"! {cases[place]}")
                if place in known
                else Square("good", str(cases[place]))
            )
        return Square("skip", "skip") if "/".join(place) in skipped else Square("", "")

    for routine in ROUTINES:
        squares = [square_at((routine, letter)) for letter in PRECISIONS]
        if any(square.state for square in squares):
            yield routine, squares


def _dispatch(coverage: Coverage) -> Iterator[tuple[str, list[str], dict[str, set[str]]]]:
    """For each routine: its layouts and transposes, and under which of them each kernel ran."""
    for group in grouped(coverage.reached, lambda reached: reached[0]):
        kernels = {kernel: {o for _, k, o in group if k == kernel} for _, kernel, _ in group}
        yield group[0][0], sorted({orientation for _, _, orientation in group}), kernels


def _runs(picture: Sequence[str]) -> list[tuple[int, int, int]]:
    return [
        (run.start(), y, len(run[0]))
        for y, row in enumerate(picture)
        for run in re.finditer("#+", row)
    ]


def _alike(findings: Sequence[Finding]) -> list[list[tuple[int, Finding]]]:
    return grouped(enumerate(findings), lambda pair: wording.likeness(pair[1]))


def render(report: Report) -> str:
    ratios = [abs(math.log(timing.ratio)) for timing in report.timings if timing.ratio]
    reach = min(max([*ratios, 0.1]) * 1.2, math.log(_WIDEST_RATIO))
    loader = jinja2.PackageLoader("blasgate.reports", "")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template("report.html").render(
        report=report,
        wording=wording,
        duration=duration,
        letters=list(PRECISIONS),
        findings=_alike(wording.listed_findings(report)),
        audit=audit,
        curves=curves,
        slow_cases={finding.case for finding in report.findings},
        format_values=format_values,
        script=_SEARCH,
        script_hash=base64.b64encode(hashlib.sha256(_SEARCH.encode()).digest()).decode(),
        known=grouped(report.known, lambda finding: finding.known),
        grids={device: list(_grid(report, device)) for device in report.devices},
        timings=sorted(
            report.timings, key=lambda t: (t.verdict is not TimingVerdict.SLOWER, t.device)
        ),
        changes=wording.notable(report.changes, len(report.changes)),
        dispatch=_dispatch,
        runs=_runs,
        position=lambda ratio: round(50 + 48 * max(min(math.log(ratio) / reach, 1), -1), 1),
    )
