"""`blasgate check`: results and dispatch."""

from blasgate.commands.check.plan import Check
from blasgate.commands.check.request import Request
from blasgate.commands.delivery import Show
from blasgate.commands.flags import CheckOptions
from blasgate.model.combine import add_part
from blasgate.model.report import Report
from blasgate.reports import wording


def run_check(options: CheckOptions, show: Show) -> Report:
    with Check(Request(options)) as check:
        parts, first_finding = {}, ""
        for job, part in check.run():
            parts[job.name] = part
            if part.findings and not first_finding:
                first_finding = f"; has found {wording.title(part.findings[0])}"
            show(len(parts), len(check.jobs), f"{job.routine}/{job.precision}{first_finding}")
    report = check.heading
    for job in check.jobs:
        add_part(report, parts[job.name])
    return report
