"""`blasgate check`: pytest, with nothing of the user's own pytest set-up."""

import contextlib
import io
import os
from pathlib import Path
from unittest import mock

import pytest

from blasgate.errors import BlasgateError
from blasgate.reports.console import Progress
from blasgate.reports.model import Report
from blasgate.running.processes import cores
from blasgate.settings import Settings
from blasgate.suite.session import Controller

_FOLDER = Path(__file__).parent
# Starting a process pays only for this many jobs or more.
_JOBS_PER_PROCESS = 8
_UNUSED_PLUGINS = ("cacheprovider", "faulthandler", "logging", "unraisableexception")


def run_checks(settings: Settings, progress: Progress) -> Report:
    controller = Controller(settings)
    controller.on_progress = progress.show
    processes = settings.jobs or min(cores(), len(controller.jobs) // _JOBS_PER_PROCESS)
    arguments = [str(_FOLDER / "test_routines.py"), "-c", str(_FOLDER / "pytest.ini")]
    arguments += ["--disable-plugin-autoload", "-p", "blasgate.suite.plugin", "--noconftest"]
    arguments += [*(f"-pno:{plugin}" for plugin in _UNUSED_PLUGINS), "--assert=plain", "-qs"]
    if processes > 1:
        arguments += ["-p", "xdist.plugin", f"-n{processes}", "--dist=worksteal"]
    printed = io.StringIO()
    own = {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    with controller.worker, mock.patch.dict(os.environ, own), contextlib.redirect_stdout(printed):
        status = pytest.main([*arguments, "--tb=line"], [controller])
    if controller.interrupted:
        raise KeyboardInterrupt
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise BlasgateError(f"pytest could not run the checks:\n{printed.getvalue()[-4000:]}")
    return controller.report
