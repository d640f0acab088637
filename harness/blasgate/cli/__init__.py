"""The command line. Commands import their work when they run, so that `--help` is quick."""

import io
import os
import signal
import sys
from contextlib import suppress

import click

from blasgate.cli.commands import blasgate
from blasgate.errors import BlasgateError, only_blasgate_errors

_NOT_JUDGED, _INTERRUPTED = 2, 130


def _complain(text: str) -> None:
    from blasgate.reports.console import one_line

    with suppress(OSError):
        for line in text.splitlines():
            click.echo(f"blasgate: {one_line(line)}", err=True)


def _run() -> int:
    try:
        with only_blasgate_errors():
            try:
                status: int = blasgate.main(prog_name="blasgate", standalone_mode=False)
            except click.ClickException as error:
                error.show()
                return _NOT_JUDGED
            except click.Abort:
                _complain("interrupted")
                return _INTERRUPTED
            sys.stdout.flush()
    except BlasgateError as error:
        _complain(str(error))
        return _NOT_JUDGED
    return status


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # cleans up as Ctrl-C does
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a driver's name may be in any script
    status = _run()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
