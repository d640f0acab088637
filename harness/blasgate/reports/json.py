"""The JSON report: writing one, and reading one back."""

from pathlib import Path

import msgspec

from blasgate.files import read_json
from blasgate.model.report import VERSION, Evidence, Report


def render(report: Report) -> str:
    return msgspec.json.format(msgspec.json.encode(report), indent=1).decode() + "\n"


def _add_evidence(report: Report) -> None:
    """Fills in what release 0.1.0 did not write, from what it did."""
    is_judged = bool(report.findings) or report.status == 0
    cases = report.cases
    report.evidence = Evidence(
        tasks=1, tasks_judged=int(is_judged), planned=cases, run=cases, passed=cases
    )
    for coverage in report.coverage:
        is_listed = coverage.device in report.devices
        coverage.slot = str(report.devices.index(coverage.device)) if is_listed else coverage.device


def read(path: Path) -> Report:
    report = read_json(path, Report, VERSION)
    if not report.plan and (report.cells or report.changes or report.findings or not report.status):
        _add_evidence(report)
    return report
