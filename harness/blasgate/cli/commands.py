"""The commands. Each returns its exit status."""

from pathlib import Path
from typing import Any

import click

import blasgate as api
from blasgate.cli.flags import REPORTS, SELECTION, flags


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="blasgate")
def blasgate() -> None:
    """Is this change to an OpenCL BLAS safe to merge?

    The exit status is 0 if nothing was found, 1 for findings, and 2 if the run could not be done.
    """


@blasgate.command()
def devices() -> int:
    """List the devices, and whether each can run a kernel."""
    from blasgate.devices.selection import discover, proved, select
    from blasgate.reports.console import print_table
    from blasgate.running.worker import Worker

    with Worker() as worker:
        found = [proved(worker, device) for device in discover(worker)]
        rows = ((str(d.index), d.kind, d.name, d.platform, d.problem or "works") for d in found)
        print_table(("index", "kind", "device", "platform", "state"), rows)
        click.echo(f"The default is {','.join(str(each.index) for each in select(worker, ''))}.")
    return 0


@blasgate.command()
@flags(SELECTION, "tier known shard jobs", REPORTS)
def check(**given: Any) -> int:
    """Check results and dispatch."""
    return api.check(show=True, **given).status


@blasgate.command()
@flags(SELECTION, "shape save baselines require-baseline against against-set shard", REPORTS)
def bench(**given: Any) -> int:
    """Time calls against a baseline, another library or other parameters."""
    return api.bench(show=True, **given).status


@blasgate.command(context_settings={"ignore_unknown_options": True})
@click.argument("subject", metavar="ROUTINE|CASE")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@flags("library database device precision set timeout")
def explain(subject: str, arguments: tuple[str, ...], **given: Any) -> int:
    """Show which kernels one call launches, and why.

    ARGUMENTS are the routine's own, such as: --layout row --trans n -m 2048 -n 16384 --a-off 1
    """
    from blasgate.explain import explain
    from blasgate.settings import load_settings

    status = 0
    for line in explain(load_settings(**given), subject, arguments):
        status |= line.startswith("Finding:")
        click.echo(line)
    return status


@blasgate.command()
@flags(
    "library database device routine precision family shape output budget jobs timeout known",
    REPORTS,
)
def tune(**given: Any) -> int:
    """Search for faster parameters. The default is single precision, for 600 seconds."""
    return api.tune(show=True, **given).status


@blasgate.command()
@click.argument("base")
@click.argument("candidate", nargs=-1)
@flags(
    "library database repo static device routine precision family known budget shard jobs timeout",
    REPORTS,
)
def gate(base: str, candidate: tuple[str, ...], **given: Any) -> int:
    """Judge a change to a tuning database.

    BASE and CANDIDATE are git revisions or folders. CANDIDATE is the working tree unless given, and
    may also be the JSON files of CLBlast's tuners, or a zip of them.
    """
    return api.gate(base, *candidate, show=True, **given).status


@blasgate.command()
@click.argument("reports", nargs=-1, required=True, type=click.Path(path_type=Path))
@flags(REPORTS)
def merge(reports: tuple[Path, ...], **given: Any) -> int:
    """Make one report from the JSON reports of a run's shards."""
    from blasgate.files import read_json
    from blasgate.reports import model, output
    from blasgate.reports.merge import merge
    from blasgate.settings import load_settings

    report = merge([read_json(path, model.Report, model.VERSION) for path in reports])
    output.deliver(report, load_settings(**given), shown=True)
    return report.status
