"""Runs jobs as pytest items and gathers their results, with or without xdist."""

import os
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any

import msgspec
import pytest

from blasgate.checks.jobs import Job, plan_jobs
from blasgate.checks.known import load_known
from blasgate.checks.runner import JobResult, Runner
from blasgate.checks.summary import summarise
from blasgate.devices.selection import select
from blasgate.errors import BlasgateError
from blasgate.libraries import load_library
from blasgate.reports import wording
from blasgate.reports.model import Report, Skipped
from blasgate.reports.output import check_targets, write_reports
from blasgate.running import station
from blasgate.running.processes import cores, exit_with
from blasgate.running.worker import Worker
from blasgate.settings import Settings, load_settings
from blasgate.suite.plugin import FLAGS, NAME

_ANSWER = pytest.StashKey[str]()


class _Orders(msgspec.Struct):
    """What the controller tells each xdist worker."""

    settings: Settings
    jobs: list[Job]
    threads: int = 0


class _Answer(msgspec.Struct):
    job: int
    result: JobResult | None = None
    error: str = ""


class Executor:
    """Where items run: in each xdist worker, or in the only process."""

    def __init__(self, settings: Settings, jobs: list[Job], threads: int = 0) -> None:
        self.settings, self.jobs = settings, jobs
        self.library = load_library(settings.library, settings.database)
        self.rules = load_known(settings.known, self.library)
        self.worker = Worker(
            settings.library, settings.database, settings.timeout, threads, for_checks=True
        )
        self.worker.start()
        self._runner = Runner(self.worker, self.rules)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "blasgate_job" in metafunc.fixturenames:
            metafunc.parametrize("blasgate_job", self.jobs, ids=[job.name for job in self.jobs])

    @pytest.fixture
    def blasgate_run(self, request: pytest.FixtureRequest) -> Callable[[Job], JobResult]:
        def run(job: Job) -> JobResult:
            answer = _Answer(request.node.callspec.indices["blasgate_job"])
            try:
                answer.result = result = self._runner.run(job)
                result.findings = [
                    msgspec.structs.replace(
                        finding,
                        replay=wording.replay_command(
                            "check", self.settings, job.device.index, finding.case
                        ),
                    )
                    for finding in result.findings
                ]
            except BlasgateError as error:
                answer.error = str(error)
            request.node.stash[_ANSWER] = msgspec.json.encode(answer).decode()
            return answer.result or pytest.fail(answer.error, pytrace=False)

        return run

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if report.when == "call" and _ANSWER in item.stash:
            report.blasgate_answer = item.stash[_ANSWER]  # xdist carries unknown attributes along
        return report

    def pytest_unconfigure(self) -> None:
        self.worker.stop()


class Controller(Executor):
    """Plans the run and makes the report."""

    __name__ = NAME  # what pytest registers it as
    interrupted = False

    def __init__(self, settings: Settings) -> None:
        self._started = time.monotonic()
        check_targets(settings)
        super().__init__(settings, [])
        worker = self.worker
        try:
            plan_jobs(self.library, settings, [])  # refuses bad usage before devices take time
            nightly = settings.tier == "full" and not settings.case
            devices = select(worker, settings.device, simulator=nightly)
            worker.call(station.connect)
            self.jobs, skipped = plan_jobs(self.library, settings, devices)
            if not self.jobs:
                reasons = "".join(f"\n{wording.skipped_line(each)}" for each in skipped)
                raise BlasgateError(f"nothing is selected.{reasons}")
        except BaseException:
            worker.stop()
            raise
        if nightly and not settings.device and all(each.kind != "simulator" for each in devices):
            skipped.append(Skipped("", "the `oclgrind` extra is not installed", ("race checks",)))
        filtered = settings.routine or settings.precision or settings.set or settings.case
        self.report = Report(
            *("check", settings.library),
            devices=[device.label for device in devices],
            shards=settings.shards,
            exhaustive=not filtered and settings.tier != "quick",
            skipped=skipped,
        )
        self.on_progress: Callable[[int, int, str], None] = lambda done, total, text: None
        self._answers: dict[int, _Answer] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self.worker.stop()
        threads = max(cores() // node.workerinput["workercount"], 1)
        node.workerinput[NAME] = msgspec.json.encode(_Orders(self.settings, self.jobs, threads))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if text := getattr(report, "blasgate_answer", ""):
            answer = msgspec.json.decode(text, type=_Answer)
            self._answers[answer.job] = answer
            job = self.jobs[answer.job]
            self.on_progress(len(self._answers), len(self.jobs), f"{job.routine}/{job.precision}")

    def _unfinished(self, *, deselected: bool) -> Iterator[Skipped]:
        for index, job in enumerate(self.jobs):
            answer = self._answers.get(index, _Answer(index))
            if answer.result is None:
                self.report.exhaustive = False
                reason = answer.error or "pytest did not run them"
                yield Skipped(
                    job.device.label, reason, (job.name,), bool(answer.error) or not deselected
                )

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self.interrupted = exitstatus == pytest.ExitCode.INTERRUPTED
        if session.config.option.collectonly or self.interrupted:
            return
        deselected = 0 < session.testscollected == len(self._answers)
        self.report.skipped += self._unfinished(deselected=deselected)
        done = [(self.jobs[i], a.result) for i, a in sorted(self._answers.items()) if a.result]
        self.report.seconds = time.monotonic() - self._started
        summarise(self.report, self.library, self.rules, done)
        if self.report.status and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


class _Summary:
    """What the command line does with the report, for those who run pytest themselves."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        report = self._controller.report
        if report.cells:
            terminalreporter.section("blasgate")
            general = [wording.title(finding) for finding in report.findings if not finding.case]
            for line in (*general, *wording.remarks(report), wording.headline(report)):
                terminalreporter.line(line)
            write_reports(report, self._controller.settings)


def attach(config: pytest.Config) -> None:
    manager = config.pluginmanager
    if given := getattr(config, "workerinput", {}).get(NAME):
        exit_with(os.getppid())
        orders = msgspec.json.decode(given, type=_Orders)
        manager.register(Executor(orders.settings, orders.jobs, orders.threads), NAME)
        return
    try:
        flags = {flag: config.getoption(f"blasgate_{flag}") for flag in FLAGS}
        controller = Controller(load_settings(**flags))
    except BlasgateError as error:
        raise pytest.UsageError(str(error)) from None
    manager.register(controller)
    manager.register(_Summary(controller))
