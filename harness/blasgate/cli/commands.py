"""The commands. Each returns its exit status."""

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
