"""A CI harness for OpenCL BLAS libraries: results, dispatch and timing.

Each function takes its command's flags as keywords, returns the report, and raises BlasgateError
where the command would stop with a message. They import their work when they are called.
"""

from typing import TYPE_CHECKING, Any

from blasgate.errors import BlasgateError, only_blasgate_errors

if TYPE_CHECKING:
    from pathlib import Path

    from blasgate.model.report import Report

__all__ = [
    "BlasgateError",
    "accept",
    "audit",
    "bench",
    "check",
    "explore",
    "gate",
    "merge",
    "record",
    "repro",
    "sweep",
    "tune",
]


def check(*, show: bool = False, **flags: Any) -> "Report":
    """Checks results and dispatch."""
    from blasgate.commands.check import run_check
    from blasgate.commands.delivery import run_command
    from blasgate.commands.flags import CheckOptions

    return run_command("check", CheckOptions, run_check, flags, shown=show)


def accept(*sides: "str | Path", show: bool = False, **flags: Any) -> "Report":
    """Writes today's failures and dispatch as the project's expectations.

    With the sides and flags of `gate`, it records the faulty and the removed rows instead.
    """
    from blasgate.commands.accept import run_accept
    from blasgate.commands.accept.rows import accept_rows
    from blasgate.commands.delivery import Show, run_command
    from blasgate.commands.flags import CheckOptions, GateOptions

    if not sides:
        return run_command("accept", CheckOptions, run_accept, flags, shown=show)
    names = [str(side) for side in sides]

    def work(options: GateOptions, progress: Show) -> "Report":
        return accept_rows(options, progress, names[0], names[1:])

    return run_command("accept", GateOptions, work, flags, shown=show, inputs=names)


def explore(*, show: bool = False, **flags: Any) -> "Report":
    """Checks fresh random cases and parameters, and adds those that fail to a file of cases."""
    from blasgate.commands.delivery import run_command
    from blasgate.commands.explore import run_explore
    from blasgate.commands.flags import ExploreOptions

    return run_command("explore", ExploreOptions, run_explore, flags, shown=show)


def _remark(text: str, show: bool) -> None:
    from blasgate.reports.console import console, one_line

    if show:
        console(stderr=True).print(f"blasgate: {one_line(text)}")


def repro(case: str, *, show: bool = False, **flags: Any) -> str:
    """Gives a C program that makes one call, and exits 1 while its fault is there."""
    from blasgate.commands.configuration import load_options
    from blasgate.commands.flags import ReproOptions
    from blasgate.commands.repro import run_repro

    with only_blasgate_errors():
        return run_repro(load_options(ReproOptions, flags), case, lambda text: _remark(text, show))


def record(*program: "str | Path", show: bool = False, **flags: Any) -> dict[str, int]:
    """Runs a program, and writes its calls as a file of cases. Gives each id with its count."""
    from blasgate.commands.configuration import load_options
    from blasgate.commands.flags import RecordOptions
    from blasgate.commands.record import run_record

    with only_blasgate_errors():
        options, words = load_options(RecordOptions, flags), [str(word) for word in program]
        return run_record(options, words, lambda text: _remark(text, show))


def bench(*, show: bool = False, **flags: Any) -> "Report":
    """Times calls against a baseline, another library or other parameters."""
    from blasgate.commands.bench import run_bench
    from blasgate.commands.delivery import run_command
    from blasgate.commands.flags import BenchOptions

    return run_command("bench", BenchOptions, run_bench, flags, shown=show)


def sweep(*targets: str, show: bool = False, **flags: Any) -> "Report":
    """Times routines or cases over a range of sizes, in each way that they can be computed."""
    from blasgate.commands.delivery import Show, run_command
    from blasgate.commands.flags import SweepOptions
    from blasgate.commands.sweep import run_sweep

    def work(options: SweepOptions, progress: Show) -> "Report":
        return run_sweep(options, progress, targets)

    return run_command("sweep", SweepOptions, work, flags, shown=show)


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
    from blasgate.commands.gate import Gate

    sides = [str(side) for side in (base, *candidate)]

    def work(options: GateOptions, progress: Show) -> "Report":
        return Gate(options, sides[0], sides[1:]).run(progress)

    return run_command("gate", GateOptions, work, flags, shown=show, inputs=sides)


def audit(source: "str | Path | None" = None, *, show: bool = False, **flags: Any) -> "Report":
    """Judges every row of a tuning database, which is in a revision or a folder."""
    from blasgate.commands.audit import Audit
    from blasgate.commands.delivery import Show, run_command
    from blasgate.commands.flags import AuditOptions

    name = None if source is None else str(source)

    def work(options: AuditOptions, progress: Show) -> "Report":
        return Audit(options, name).run(progress)

    return run_command(
        "audit", AuditOptions, work, flags, shown=show, inputs=[name] if name else []
    )


def merge(*reports: "str | Path", show: bool = False, **flags: Any) -> "Report":
    """Makes one report from the JSON reports of a run's shards."""
    from blasgate.commands.delivery import run_command
    from blasgate.commands.flags import MergeOptions
    from blasgate.commands.merge import run_merge

    paths = [str(path) for path in reports]
    return run_command(
        "merge", MergeOptions, lambda *_: run_merge(paths), flags, shown=show, inputs=paths
    )
