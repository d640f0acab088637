"""Turns a run's evidence into its verdict. No command decides for itself."""

from collections.abc import Iterator
from enum import IntEnum

from blasgate.model.combine import tidy
from blasgate.model.report import Finding, Report, Skipped
from blasgate.model.symptoms import Symptom


class Verdict(IntEnum):
    """Each is its own exit status."""

    PASSED = 0
    FINDINGS = 1
    NOT_JUDGED = 2


def _is_complete(report: Report) -> bool:
    evidence = report.evidence
    return (
        0 < evidence.tasks == evidence.tasks_judged
        and evidence.planned == evidence.run == evidence.passed + evidence.excused
        and not any(skipped.blocks for skipped in report.skipped)
    )


def decide(report: Report) -> Verdict:
    if report.findings:
        return Verdict.FINDINGS
    return Verdict.PASSED if _is_complete(report) else Verdict.NOT_JUDGED


def _unreached_kernels(report: Report) -> Iterator[Finding]:
    for coverage in report.coverage:
        if report.exhaustive and coverage.required and coverage.unreached:
            yield Finding(
                kind=Symptom.UNREACHED.kind,
                symptom=Symptom.UNREACHED.value,
                device=coverage.device,
                message=f"no case reached {', '.join(coverage.unreached)}",
            )


def _idle_requests(report: Report) -> Iterator[Skipped]:
    at_work = {family for coverage in report.coverage for family in coverage.families}
    if idle := [f"--set {key}" for key in report.overridden if key not in at_work]:
        yield Skipped("", "no case that passed ran its kernels", tuple(idle), blocks=True)
    launched = {kernel.lower() for part in report.coverage for _, kernel, _ in part.reached}
    reached = launched | {family.lower() for family in at_work}
    if idle := [name for name in report.reaching if name.lower() not in reached]:
        yield Skipped("", "no case that ran got to it", tuple(idle), blocks=True)


def conclude(report: Report) -> Report:
    """Brings the report into its final form, and sets its status."""
    tidy(report)
    # What no case reached is known only once all shards and tasks are in.
    if not report.missing_shards and report.evidence.tasks == report.evidence.tasks_judged:
        report.findings += _unreached_kernels(report)
        report.skipped += _idle_requests(report)
        tidy(report)
    report.status = decide(report).value
    return report
