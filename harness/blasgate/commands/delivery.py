"""What surrounds every command: its report files, its verdict, and what is shown of it."""

import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from blasgate.commands.configuration import load_options
from blasgate.commands.flags import Form, Options, flags_of
from blasgate.errors import BlasgateError, only_blasgate_errors
from blasgate.files import write_atomically
from blasgate.libraries import naming
from blasgate.model.report import Report, Skipped
from blasgate.model.verdict import conclude
from blasgate.reports import console, github
from blasgate.reports import json as json_report

Show = Callable[[int, int, str], None]
# Of the files that a database, a journal and a baseline are made of.
_DATA_SUFFIXES = (".toml", ".hpp", ".jsonl", ".json", ".zip")


def _is_report(path: Path) -> bool:
    try:
        return path.is_file() and bool(json_report.read(path))
    except BlasgateError:
        return False


def _overwrites(target: Path, given: Path) -> bool:
    """Whether writing the target would destroy an input, or a data file in an input folder."""
    if not (target.is_file() and given.exists()):
        return False
    if not given.is_dir():
        return target.samefile(given)
    if not target.stat().st_size:
        return False
    is_inside = target.resolve().is_relative_to(given.resolve())
    return is_inside and target.suffix.lower() in _DATA_SUFFIXES and not _is_report(target)


class ReportFiles:
    """The files that a run is to write."""

    def __init__(self, options: Options, inputs: Iterable[str] = ()) -> None:
        """Checks the paths before the run, so that a mistyped one does not cost its results."""
        read, self._paths = [*inputs, "pyproject.toml"], {}
        for flag in flags_of(options):
            value = getattr(options, flag.name)
            if value and flag.form is Form.OUTPUT:
                self._paths[flag.name] = Path(value)
            elif value and flag.form is Form.SUBJECT:
                read += naming.files_of(value)
            elif value and flag.form is Form.INPUT and value != ".":
                read += value if flag.repeats else [value]
        files = [
            path.resolve() for path in self._paths.values() if path.is_file() or not path.exists()
        ]
        for path in self._paths.values():
            nearest = next(folder for folder in path.absolute().parents if folder.exists())
            if path.is_dir():
                raise BlasgateError(f"cannot write {path}: it is a folder")
            if not nearest.is_dir():
                raise BlasgateError(f"cannot write {path}: {nearest} is no folder")
            if files.count(path.resolve()) > 1:
                raise BlasgateError(f"cannot write {path}: it is named for two reports")
            if any(_overwrites(path, Path(given)) for given in read):
                raise BlasgateError(f"cannot write {path}: it is an input of this run")

    def remove_old(self) -> None:
        """Keeps an earlier run's report from standing in for this one's, should this one die."""
        for path in self._paths.values():
            if path.is_file() and not path.is_relative_to("/dev"):
                path.resolve().unlink()

    def write(self, report: Report) -> None:
        """Writes all that can be written, and then raises for any that could not."""
        errors = []
        for form, path in self._paths.items():
            try:
                write_atomically(path, import_module(f"blasgate.reports.{form}").render(report))
            except BlasgateError as error:
                errors.append(str(error))
        if errors:
            raise BlasgateError("\n".join(errors))


def not_run(command: str, library: str, error: Exception) -> Report:
    """The report of a run that could not be done."""
    cause, *log = str(error).splitlines() or [""]
    skipped = Skipped("", cause, ("the whole run",), blocks=True, output=tuple(log))
    return conclude(Report(command, library, skipped=[skipped]))


def _show(report: Report) -> None:
    try:
        console.print_report(report)
        github.publish(report)
        sys.stdout.flush()
    except OSError as error:
        raise BlasgateError(f"the results cannot be shown: {error.strerror}") from None


def _options[T: Options](command: str, kind: type[T], flags: Mapping[str, Any]) -> T:
    try:
        return load_options(kind, flags)
    except BlasgateError as error:
        if command != "merge" and flags.get("json") and _is_report(path := Path(flags["json"])):
            write_atomically(path, json_report.render(not_run(command, "", error)))
        raise


def run_command[T: Options](
    command: str,
    kind: type[T],
    work: Callable[[T, Show], Report],
    flags: Mapping[str, Any],
    *,
    shown: bool,
    inputs: Iterable[str] = (),
) -> Report:
    """Does a command's work, draws the verdict, writes the reports, and then shows them."""
    started = time.monotonic()
    with only_blasgate_errors():
        options = _options(command, kind, flags)
        files = ReportFiles(options, inputs)
        files.remove_old()
        try:
            with only_blasgate_errors(), console.Progress(shown=shown) as progress:
                report = conclude(work(options, progress.show))
        except BlasgateError as error:
            with suppress(BlasgateError):
                files.write(not_run(command, getattr(options, "library", ""), error))
            raise
        report.seconds = report.seconds or time.monotonic() - started
        try:
            files.write(report)
        finally:
            if shown:
                _show(report)
    return report
