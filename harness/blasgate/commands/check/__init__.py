"""`blasgate check`: results and dispatch."""

from blasgate.commands.check.plan import Check
from blasgate.commands.delivery import Show
from blasgate.commands.flags import CheckOptions
from blasgate.model.combine import add_part
from blasgate.model.report import Report


def run_check(options: CheckOptions, show: Show) -> Report:
    with Check(options) as check:
        parts = {}
        for job, result in check.engine.run(check.jobs):
            parts[job.name] = check.part_of_report(job, result)
            show(len(parts), len(check.jobs), f"{job.routine}/{job.precision}")
    report = check.heading
    for job in check.jobs:
        add_part(report, parts[job.name])
    return report
