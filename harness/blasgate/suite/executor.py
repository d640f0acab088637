"""Runs jobs as pytest items, in each xdist worker or in the only process.

Each plans the whole run on its own machine's devices. The controller sees that the plans agree.
"""

from collections.abc import Callable, Generator
from typing import Any

import msgspec
import pytest

from blasgate.commands.check.plan import Check
from blasgate.commands.check.request import Request
from blasgate.commands.delivery import not_run
from blasgate.commands.flags import CheckOptions
from blasgate.engine.jobs import Job
from blasgate.errors import BlasgateError, only_blasgate_errors
from blasgate.files import digest_of
from blasgate.model.report import Report

_JOB_FIXTURE = "blasgate_job"
_ANSWER = pytest.StashKey[str]()


class Answer(msgspec.Struct):
    """What an item tells the controller."""

    heading: Report
    job_count: int  # that pytest has selected
    position: int
    part: Report


class Executor:
    def __init__(self, options: CheckOptions, threads: int = 0) -> None:
        self._check: Check | None = None
        self._jobs: list[Job | None] = [None]  # without a plan, one item says why
        self._job_count = 0
        try:
            with only_blasgate_errors():
                self._check = Check(Request(options), threads)
            self._jobs, self._heading = list(self._check.jobs), self._check.heading
        except BlasgateError as error:
            self._heading = not_run("check", options.library, error)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if _JOB_FIXTURE in metafunc.fixturenames:
            names = [job.name if job else "plan" for job in self._jobs]
            metafunc.parametrize(_JOB_FIXTURE, self._jobs, ids=names)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Narrows the plan to the items that `-k` and its kin have left."""
        ours = [item for item in session.items if _JOB_FIXTURE in getattr(item, "fixturenames", ())]
        self._job_count, heading = len(ours), self._heading
        if self._job_count < len(self._jobs):
            heading.plan = digest_of(heading.plan, sorted(item.name for item in ours))
            heading.exhaustive = False

    def _part(self, job: Job | None) -> Report:
        if not (job and self._check):
            return self._heading
        try:
            with only_blasgate_errors():
                return self._check.run_job(job)
        except BlasgateError as error:
            return not_run("check", self._heading.library, error)

    @pytest.fixture
    def blasgate_run(self, request: pytest.FixtureRequest) -> Callable[[Job | None], Report]:
        def run(job: Job | None) -> Report:
            part, position = self._part(job), request.node.callspec.indices[_JOB_FIXTURE]
            answer = Answer(self._heading, self._job_count, position, part)
            request.node.stash[_ANSWER] = msgspec.json.encode(answer).decode()
            return part

        return run

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if report.when == "call" and _ANSWER in item.stash:
            report.blasgate_answer = item.stash[_ANSWER]  # xdist carries unknown attributes along
        return report

    def pytest_unconfigure(self) -> None:
        if self._check:
            self._check.close()
