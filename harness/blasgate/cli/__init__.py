"""The command line. Commands import their work when they run, so that `--help` is quick."""

import signal
import sys

import click

from blasgate.cli.commands import blasgate
from blasgate.errors import BlasgateError


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # cleans up as Ctrl-C does
    try:
        status = blasgate.main(prog_name="blasgate", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = 2
    except (BlasgateError, OSError) as error:
        from blasgate.reports.console import one_line

        for line in str(error).splitlines():
            click.echo(f"blasgate: {one_line(line)}", err=True)
        status = 2
    except click.Abort:
        click.echo("blasgate: interrupted", err=True)
        status = 130
    sys.exit(status)
