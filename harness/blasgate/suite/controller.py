"""Gathers the answers of pytest's items into a report, whose verdict becomes pytest's status."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import pytest

from blasgate.commands.check.request import Request
from blasgate.commands.configuration import load_options
from blasgate.commands.delivery import ReportFiles, not_run
from blasgate.commands.flags import CheckOptions, Form, flags_of
from blasgate.commands.merge import misfit
from blasgate.engine.processes import cores, exit_with
from blasgate.errors import BlasgateError, only_blasgate_errors
from blasgate.model.combine import add_part
from blasgate.model.report import Report, Skipped
from blasgate.model.verdict import Verdict, conclude
from blasgate.reports import wording
from blasgate.reports.console import one_line
from blasgate.suite.executor import Answer, Executor

_KEY = "blasgate"


class _Orders(msgspec.Struct):
    """What the controller tells each xdist worker."""

    options: CheckOptions
    folder: str  # that the options' paths are relative to
    is_child: bool  # of the controller, and not of a server that outlives the run

    def local_options(self) -> CheckOptions:
        """A worker on the controller's file system uses its files, and any other its own."""
        moved = {}
        for flag in flags_of(self.options):
            value = getattr(self.options, flag.name)
            is_read = flag.form in (Form.INPUT, Form.SUBJECT) and value != flag.default
            if is_read and not self.is_child and Path(self.folder, value).exists():
                moved[flag.name] = str(Path(self.folder, value))
        return replace(self.options, **moved)  # type: ignore[arg-type]


class Controller:
    def __init__(self, options: CheckOptions, files: ReportFiles) -> None:
        self._options, self._files, self._started = options, files, time.monotonic()
        self._answers: list[Answer] = []
        self._report: Report | None = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        orders = _Orders(self._options, str(Path.cwd()), is_child=bool(node.gateway.spec.popen))
        node.workerinput[_KEY] = msgspec.json.encode(orders)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if text := getattr(report, "blasgate_answer", ""):
            self._answers.append(msgspec.json.decode(text, type=Answer))

    def _gathered(self) -> Report:
        if not self._answers:
            return not_run("check", self._options.library, BlasgateError("pytest ran no job"))
        answers = sorted(self._answers, key=lambda answer: answer.position)
        report = answers[0].heading
        for answer in answers:
            if words := misfit(answer.heading, report):
                reason = f"the workers are not of one {words}"
                report.skipped.append(Skipped("", reason, ("the whole run",), blocks=True))
            report.devices += answer.heading.devices
            add_part(report, answer.part)
        if missing := answers[0].job_count - len({answer.position for answer in answers}):
            report.evidence.tasks += missing
            what = (f"{missing} of {answers[0].job_count} jobs",)
            report.skipped.append(Skipped("", "pytest did not run them", what, blocks=True))
        return report

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if session.config.option.collectonly:
            return
        self._report = report = conclude(self._gathered())
        report.seconds, status = time.monotonic() - self._started, report.status
        try:
            self._files.write(report)
        except BlasgateError as error:
            report.notes.append(str(error))
            status = Verdict.NOT_JUDGED
        if status:  # otherwise other tests of the session may have failed
            session.exitstatus = int(status)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if report := self._report:
            terminalreporter.section("blasgate")
            general = [wording.title(finding) for finding in report.findings if not finding.case]
            for line in (*general, *wording.closing_lines(report), wording.headline(report)):
                terminalreporter.line(one_line(line))


def attach(config: pytest.Config, flags: Mapping[str, Any]) -> None:
    """Registers what this process of a pytest run needs."""
    manager = config.pluginmanager
    if given := getattr(config, "workerinput", {}).get(_KEY):
        orders = msgspec.json.decode(given, type=_Orders)
        if orders.is_child:
            exit_with(os.getppid())
        threads = max(cores() // config.workerinput["workercount"], 1)  # type: ignore[attr-defined]
        manager.register(Executor(orders.local_options(), threads))
        return
    try:
        with only_blasgate_errors():
            options = load_options(CheckOptions, {**flags, "jobs": 1})
            files = ReportFiles(options)
            if not config.option.collectonly:
                files.remove_old()
            Request(options)  # refuses bad usage before any worker starts
    except BlasgateError as error:
        pytest.exit(f"blasgate: {error}", Verdict.NOT_JUDGED.value)
    manager.register(Controller(options, files))
    is_distributed = getattr(config.option, "dist", "no") != "no" and config.option.tx
    if config.option.collectonly or not is_distributed:
        manager.register(Executor(options))
