"""One test for each job, which holds many cases."""

from collections.abc import Callable

import pytest

from blasgate.engine.jobs import Job
from blasgate.model.report import Report
from blasgate.model.verdict import Verdict, decide
from blasgate.reports import wording
from blasgate.reports.console import one_line


def test_routine(blasgate_job: Job | None, blasgate_run: Callable[[Job | None], Report]) -> None:
    part = blasgate_run(blasgate_job)
    if decide(part) is not Verdict.PASSED:
        lines: list[str] = []
        for finding in part.findings:
            lines += (
                wording.title(finding),
                *(f"  {line}" for line in wording.detail_lines(finding)),
            )
        for skipped in part.skipped:
            lines += wording.skipped_line(skipped), *skipped.output
        pytest.fail("\n".join(map(one_line, lines)), pytrace=False)
    if part.known:
        pytest.xfail(part.known[0].known)
