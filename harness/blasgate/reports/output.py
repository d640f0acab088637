"""Writes the report files that a run was asked for."""

from importlib import import_module
from pathlib import Path

import msgspec

from blasgate.errors import BlasgateError
from blasgate.files import write_atomically
from blasgate.reports import console, github
from blasgate.reports.model import Report
from blasgate.settings import Settings

_FORMS = ("json", "junit", "html", "markdown")


def _targets(settings: Settings) -> dict[str, Path]:
    return {form: Path(path) for form in _FORMS if (path := getattr(settings, form))}


def check_targets(settings: Settings) -> None:
    """Before the run, so that a mistyped path does not cost its results."""
    for path in _targets(settings).values():
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        if path.is_dir() or not nearest.is_dir():
            cause = "it is a folder" if path.is_dir() else f"{nearest} is no folder"
            raise BlasgateError(f"cannot write {path}: {cause}")


def deliver(report: Report, settings: Settings, *, shown: bool) -> None:
    if shown:
        console.print_report(report)
        github.publish(report)
    write_reports(report, settings)


def write_reports(report: Report, settings: Settings) -> None:
    for form, path in _targets(settings).items():
        if form == "json":
            text = msgspec.json.format(msgspec.json.encode(report), indent=1).decode() + "\n"
        else:
            text = import_module(f"blasgate.reports.{form}").render(report)
        write_atomically(path, text)
