"""A CI harness for OpenCL BLAS libraries: results, dispatch and timing.

Each function takes its command's flags as keywords, returns the report, and raises BlasgateError
where the command would stop with a message.
"""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from blasgate.errors import BlasgateError

if TYPE_CHECKING:
    from pathlib import Path

    from blasgate.reports.console import Progress
    from blasgate.reports.model import Report
    from blasgate.settings import Settings

__all__ = ["BlasgateError", "bench", "check", "gate", "tune"]


def _run(
    command: "Callable[[Settings, Progress], Report]", shown: bool, flags: dict[str, Any]
) -> "Report":
    from blasgate.reports import console, output
    from blasgate.settings import load_settings

    started, settings = time.monotonic(), load_settings(**flags)
    output.check_targets(settings)
    with console.Progress(shown=shown) as progress:
        report = command(settings, progress)
    report.seconds = time.monotonic() - started
    output.deliver(report, settings, shown=shown)
    return report


def check(*, show: bool = False, **flags: Any) -> "Report":
    """Checks results and dispatch."""
    from blasgate.suite.front import run_checks

    return _run(run_checks, show, flags)


def bench(*, show: bool = False, **flags: Any) -> "Report":
    """Times calls against a baseline, another library or other parameters."""
    from blasgate.timing.bench import run_bench

    return _run(run_bench, show, flags)


def tune(*, show: bool = False, **flags: Any) -> "Report":
    """Searches for faster parameters, and stores the winners."""
    from blasgate.tuning.tune import run_tune

    return _run(run_tune, show, flags)


def gate(
    base: "str | Path", *candidate: "str | Path", show: bool = False, **flags: Any
) -> "Report":
    """Judges a change to a tuning database."""
    from blasgate.gating.gate import run_gate

    sides = str(base), [str(each) for each in candidate]
    return _run(lambda settings, progress: run_gate(settings, progress, *sides), show, flags)
