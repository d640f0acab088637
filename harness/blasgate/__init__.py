"""A CI harness for OpenCL BLAS libraries: results, dispatch and timing.

Each function takes its command's flags as keywords, returns the report, and raises BlasgateError
where the command would stop with a message. They import their work when they are called.
"""

from typing import TYPE_CHECKING, Any

from blasgate.errors import BlasgateError

if TYPE_CHECKING:
    from pathlib import Path

    from blasgate.model.report import Report

__all__ = ["BlasgateError", "bench", "check", "explore", "gate", "merge", "tune"]


def check(*, show: bool = False, **flags: Any) -> "Report":
    """Checks results and dispatch."""
    from blasgate.commands.check import run_check
    from blasgate.commands.delivery import run_command
    from blasgate.commands.flags import CheckOptions

    return run_command("check", CheckOptions, run_check, flags, shown=show)


def explore(*, show: bool = False, **flags: Any) -> "Report":
    """Checks fresh random cases and parameters, and adds those that fail to a file of cases."""
    from blasgate.commands.delivery import run_command
    from blasgate.commands.explore import run_explore
    from blasgate.commands.flags import ExploreOptions

    return run_command("explore", ExploreOptions, run_explore, flags, shown=show)


def bench(*, show: bool = False, **flags: Any) -> "Report":
    """Times calls against a baseline, another library or other parameters."""
    from blasgate.commands.bench import run_bench
    from blasgate.commands.delivery import run_command
    from blasgate.commands.flags import BenchOptions

    return run_command("bench", BenchOptions, run_bench, flags, shown=show)


def tune(*, show: bool = False, **flags: Any) -> "Report":
    """Searches for faster parameters, and stores the winners."""
    from blasgate.commands.delivery import run_command
    from blasgate.commands.flags import TuneOptions
    from blasgate.commands.tune import run_tune

    return run_command("tune", TuneOptions, run_tune, flags, shown=show)


def gate(
    base: "str | Path", *candidate: "str | Path", show: bool = False, **flags: Any
) -> "Report":
    """Judges a change to a tuning database."""
    from blasgate.commands.delivery import Show, run_command
    from blasgate.commands.flags import GateOptions
    from blasgate.commands.gate import run_gate

    sides = [str(side) for side in (base, *candidate)]

    def work(options: GateOptions, progress: Show) -> "Report":
        return run_gate(options, progress, sides[0], sides[1:])

    return run_command("gate", GateOptions, work, flags, shown=show, inputs=sides)


def merge(*reports: "str | Path", show: bool = False, **flags: Any) -> "Report":
    """Makes one report from the JSON reports of a run's shards."""
    from blasgate.commands.delivery import run_command
    from blasgate.commands.flags import MergeOptions
    from blasgate.commands.merge import run_merge

    paths = [str(path) for path in reports]
    return run_command(
        "merge", MergeOptions, lambda *_: run_merge(paths), flags, shown=show, inputs=paths
    )
