"""Adds up the jobs of a run."""

from collections.abc import Sequence

from blasgate.checks.jobs import Job
from blasgate.checks.known import Rule
from blasgate.checks.runner import JobResult
from blasgate.libraries.interface import Library
from blasgate.reports.merge import settle
from blasgate.reports.model import Cell, Coverage, Entry, Report, Skipped


def summarise(
    report: Report, library: Library, rules: Sequence[Rule], done: Sequence[tuple[Job, JobResult]]
) -> Report:
    for job, result in done:
        device, name = job.device.label, f"{job.routine}/{job.precision}"
        report.cells.append(Cell(job.routine, job.precision, device, result.cases))
        for finding in result.findings:
            (report.known if finding.known else report.findings).append(finding)
        if result.not_run:
            reason = "their job was ended by a hang, or by repeated crashes or failed builds"
            report.skipped.append(Skipped(device, reason, (f"{job.name} ({result.not_run})",)))
        if result.dispatch_unchecked:
            report.skipped.append(
                Skipped(device, "the adapter states no expected dispatch", (name,))
            )
        ours = result.compiled - {"proof"} if library.kernels else set()
        report.coverage.append(
            Coverage(
                device,
                kernels=sorted({*library.kernels, *ours}),
                unreachable=dict(library.unreachable(job.device)),
                reached=sorted((job.routine, *pair) for pair in result.kernels),
                branches=sorted(result.branches),
                required=job.device.kind != "simulator",
            )
        )
        report.entries += [
            Entry(index + 1, rules[index].reason, used=index in result.rules_used)
            for index in result.rules_tried | result.rules_used
        ]
    return settle(report)
