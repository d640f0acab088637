"""An audit's causes and devices, in words and tables that every form of report shares."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blasgate.model.audit import Cause, Exposure, FaultyRow
from blasgate.model.report import Report
from blasgate.model.units import counted, some_of
from blasgate_golden.case import parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.storage import case_size
from blasgate_params.values import format_values


def devices_of(cause: Cause) -> list[str]:
    return sorted({exposure.device for exposure in cause.exposures})


def title(cause: Cause) -> str:
    sets = "Any rows"
    if cause.family:
        sets = f"{cause.family} with {' and '.join(cause.condition) or 'these values'}"
    return f"{sets}, in {some_of(cause.routines, named=4)}: {cause.message}"


def remedy(row: FaultyRow) -> str:
    if row.safe is None:
        return "no set that was audited can take its place"
    moved = (name for name, value in row.values.items() if row.safe[name] != value)
    return ", ".join(f"{name} {row.values[name]} -> {row.safe[name]}" for name in moved)


def _size(exposure: Exposure) -> tuple[int, ...]:
    return exposure.threshold, *case_size(parse_case(exposure.case))


def details(cause: Cause) -> Iterator[tuple[str, str]]:
    """Labels and texts."""
    yield "shows", ", ".join(cause.symptoms)
    if cause.sets:
        devices, rows = devices_of(cause), sum(len(each.rows) for each in cause.sets)
        count = f"{counted(len(cause.sets), 'set')} in {counted(rows, 'row')}"
        yield "reaches", f"{counted(len(devices), 'device')}, by {count}: {some_of(devices)}"
        widest = max(cause.sets, key=lambda each: len(each.devices))
        yield "such as", f"{format_values(widest.values)} ({widest.rows[0]})"
        yield "safe", remedy(widest)
    if cause.exposures:
        ends = [end(cause.exposures, key=_size) for end in (min, max)]
        sizes = dict.fromkeys(f"{end.sizes} in {end.routine}" for end in ends)
        yield "from", " to ".join(sizes)
    yield "replay", cause.replay


def summary(report: Report) -> str:
    faulty = [each for each in report.sets if each.faults]
    judged = [each for each in report.sets if each.is_judged]
    devices = {device for each in report.sets for device in each.devices}
    hit = {exposure.device for cause in report.causes for exposure in cause.exposures}
    return (
        f"Sets: {len(judged):,} of {len(report.sets):,} judged, {len(faulty):,} faulty. "
        f"They are wrong on {len(hit):,} of {len(devices):,} devices and fallbacks."
    )


class Hit(NamedTuple):
    cause: int  # its number, from 1
    exposure: Exposure


class DeviceRow(NamedTuple):
    device: str
    cells: Sequence[list[Hit]]
    is_judged: bool


def table(report: Report) -> tuple[list[str], list[DeviceRow]]:
    """The routines that any row gets wrong, and every device's sizes in them."""
    hits: dict[tuple[str, str], list[Hit]] = {}
    for number, cause in enumerate(report.causes, 1):
        for exposure in cause.exposures:
            hits.setdefault((exposure.device, exposure.routine), []).append(Hit(number, exposure))
    wrong = {routine for _, routine in hits}
    routines = [routine for routine in ROUTINES if routine in wrong]
    unjudged = {device for each in report.sets if not each.is_judged for device in each.devices}
    rows = [
        DeviceRow(device, [hits.get((device, r), []) for r in routines], device not in unjudged)
        for device in sorted({device for each in report.sets for device in each.devices})
    ]
    return routines, sorted(rows, key=lambda row: not any(row.cells))
