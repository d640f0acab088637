"""One test for each job, which holds many cases."""

from collections.abc import Callable

import pytest

from blasgate.checks.jobs import Job
from blasgate.checks.runner import JobResult
from blasgate.reports import wording


def test_routine(blasgate_job: Job, blasgate_run: Callable[[Job], JobResult]) -> None:
    findings = blasgate_run(blasgate_job).findings
    lines = []
    for finding in findings:
        if not finding.known:
            lines.append(wording.title(finding))
            lines += (f"  {label:8}{text}" for label, text in wording.details(finding))
    if lines:
        pytest.fail("\n".join(lines), pytrace=False)
    if findings:
        pytest.xfail(findings[0].known)
