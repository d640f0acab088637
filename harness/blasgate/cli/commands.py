"""The commands. Each returns its exit status."""

from collections.abc import Callable
from typing import Any

import click

import blasgate as api
from blasgate.commands import flags
from blasgate.errors import only_blasgate_errors


def with_flags[F: Callable[..., Any]](*kinds: type[flags.Options]) -> Callable[[F], F]:
    by_name: dict[str, flags.Flag] = {}
    for flag in (flag for options in kinds for flag in flags.flags_of(options)):
        by_name.setdefault(flag.name, flag)

    def decorate(command: F) -> F:
        for flag in reversed(by_name.values()):
            spellings = filter(None, (f"--{flag.spelling}", flag.short))
            kind: dict[str, Any] = {"metavar": flag.metavar, "multiple": flag.repeats}
            if not flag.metavar:
                kind = {"is_flag": True, "default": None}
            command = click.option(*spellings, help=flag.help, **kind)(command)
        return command

    return decorate


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="blasgate")
def blasgate() -> None:
    """Is this change to an OpenCL BLAS safe to merge?

    The exit status is 0 if all that was asked for was judged and nothing was found, 1 for findings,
    and 2 for anything else.
    """


@blasgate.command()
def devices() -> int:
    """List the devices, and whether each can run a kernel."""
    from blasgate.commands.devices import list_devices

    with only_blasgate_errors():
        list_devices()
    return 0


@blasgate.command()
@with_flags(flags.CheckOptions)
def check(**given: Any) -> int:
    """Check results and dispatch."""
    return api.check(show=True, **given).status


@blasgate.command()
@click.argument("sides", nargs=-1, metavar="[BASE [CANDIDATE]...]")
@with_flags(flags.CheckOptions, flags.GateOptions)
def accept(sides: tuple[str, ...], **given: Any) -> int:
    """Write today's failures and dispatch as the project's expectations, which checks keep to.

    With BASE it takes the arguments of `gate`, and records the faulty and the removed rows that
    the gate blocks.
    """
    return api.accept(*sides, show=True, **given).status


@blasgate.command()
@with_flags(flags.ExploreOptions)
def explore(**given: Any) -> int:
    """Check fresh random cases and parameters, and keep those that fail in a file of cases."""
    return api.explore(show=True, **given).status


@blasgate.command()
@with_flags(flags.BenchOptions)
def bench(**given: Any) -> int:
    """Time calls against a baseline, another library or other parameters."""
    return api.bench(show=True, **given).status


@blasgate.command()
@click.argument("targets", nargs=-1, metavar="[ROUTINE|CASE]...")
@with_flags(flags.SweepOptions)
def sweep(targets: tuple[str, ...], **given: Any) -> int:
    """Time a routine over a range of sizes on each path, and find bad choices and cliffs."""
    return api.sweep(*targets, show=True, **given).status


@blasgate.command(context_settings={"ignore_unknown_options": True})
@click.argument("target", metavar="ROUTINE|CASE")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@with_flags(flags.ExplainOptions)
def explain(target: str, arguments: tuple[str, ...], **given: Any) -> int:
    """Show which kernels one call launches, and why.

    ARGUMENTS are the routine's own, such as: --layout row --trans n -m 2048 -n 16384 --a-off 1
    """
    from blasgate.commands.delivery import run_command
    from blasgate.commands.explain import run_explain
    from blasgate.reports.console import one_line

    def work(options: flags.ExplainOptions, _: object) -> Any:
        return run_explain(options, target, arguments, lambda text: click.echo(one_line(text)))

    return run_command("explain", flags.ExplainOptions, work, given, shown=False).status


@blasgate.command()
@click.argument("case")
@with_flags(flags.ReproOptions)
def repro(case: str, **given: Any) -> int:
    """Print one call as a C program, which exits 1 while its fault is there."""
    click.echo(api.repro(case, show=True, **given), nl=False)
    return 0


@blasgate.command(context_settings={"allow_interspersed_args": False})
@click.argument("program", nargs=-1, required=True, metavar="-- PROGRAM...")
@with_flags(flags.RecordOptions)
def record(program: tuple[str, ...], **given: Any) -> int:
    """Run a program, and write its calls of CLBlast or a host BLAS as a file of cases.

    This needs a C compiler: `cc`, or the one that CC names.
    """
    api.record(*program, show=True, **given)
    return 0


@blasgate.command()
@with_flags(flags.TuneOptions)
def tune(**given: Any) -> int:
    """Search for faster parameters. The default is single precision, for 600 seconds."""
    return api.tune(show=True, **given).status


@blasgate.command()
@click.argument("base")
@click.argument("candidate", nargs=-1)
@with_flags(flags.GateOptions)
def gate(base: str, candidate: tuple[str, ...], **given: Any) -> int:
    """Judge a change to a tuning database.

    BASE and CANDIDATE are git revisions or folders. CANDIDATE is the working tree unless given, and
    may also be the JSON files of CLBlast's tuners, or an archive of them.
    """
    return api.gate(base, *candidate, show=True, **given).status


@blasgate.command()
@click.argument("source", required=False)
@with_flags(flags.AuditOptions)
def audit(source: str | None, **given: Any) -> int:
    """Judge every row of a tuning database, and tell which devices get wrong results.

    SOURCE is a git revision or a folder. The default is the working tree, or else the database
    that the library comes with.
    """
    return api.audit(source, show=True, **given).status


@blasgate.command()
@click.argument("reports", nargs=-1, required=True)
@with_flags(flags.MergeOptions)
def merge(reports: tuple[str, ...], **given: Any) -> int:
    """Make one report from the JSON reports of a run's shards."""
    return api.merge(*reports, show=True, **given).status
