"""Stored timings: a JSON file for each library and device, with a line for each case."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Annotated

import msgspec

from blasgate.devices.info import Device, slug
from blasgate.errors import BlasgateError
from blasgate.files import lock_for, read_json, write_atomically
from blasgate.timing.calibration import Yardstick
from blasgate.timing.statistics import within_process
from blasgate.timing.stopwatch import Profile

VERSION = 1
_Time = Annotated[float, msgspec.Meta(gt=0, lt=1e12)]
_Times = Annotated[list[_Time], msgspec.Meta(min_length=1)]


class Run(msgspec.Struct, omit_defaults=True):
    """One process's samples in microseconds, each with that of the yardstick taken beside it."""

    own: _Times
    yardstick: _Times
    handover: _Time | None = None  # between a CPU's cores, at the time

    def __post_init__(self) -> None:
        if len(self.own) != len(self.yardstick):
            raise ValueError("own and yardstick must have the same length")

    @property
    def logs(self) -> list[float]:
        return [math.log(a / b) for a, b in zip(self.own, self.yardstick, strict=True)]

    @property
    def level(self) -> float:
        return within_process(self.logs).value


def growth(now: Sequence[Run], then: Sequence[Run], side: str) -> float:
    """Of one side's own times, as a logarithm."""
    late, early = (fmean(math.log(median(getattr(r, side))) for r in runs) for runs in (now, then))
    return late - early


class Stored(msgspec.Struct):
    driver: str
    calibration: Yardstick
    profile: Profile
    runs: Annotated[list[Run], msgspec.Meta(min_length=1)]

    @property
    def handover(self) -> float | None:
        return median(run.handover or 0 for run in self.runs) or None


class _File(msgspec.Struct):
    version: int
    library: str
    device: str
    cases: dict[str, Stored]


def read_file(path: Path) -> _File:
    return read_json(path, _File, VERSION)


def driver_of(device: Device) -> str:
    return device.platform if device.is_pocl else f"{device.platform} {device.driver}"


class Baselines:
    def __init__(self, folder: str, library: str, device: Device) -> None:
        wheel = "wheel" * device.platform.endswith("wheel")  # it is listed beside a system's PoCL
        name = " ".join(
            filter(None, (device.identity.name, device.hardware, device.identity.vendor, wheel))
        )
        self._empty = _File(VERSION, library, name, {})
        self.path = Path(folder, f"{slug(f'{library} {name}')}.json")

    def load(self) -> dict[str, Stored]:
        if not self.path.exists():
            return {}
        found, wanted = read_file(self.path), self._empty
        if (found.library.lower(), found.device.lower()) != (
            wanted.library.lower(),
            wanted.device.lower(),
        ):
            raise BlasgateError(
                f"{self.path} is for {found.library} on {found.device}, "
                f"not for {wanted.library} on {wanted.device}"
            )
        return found.cases

    def save(self, entries: dict[str, Stored]) -> None:
        """Keeps the entries of other cases, also those that another run has just saved."""

        def text(value: object) -> str:
            return msgspec.json.encode(value).decode()

        with lock_for(self.path):
            cases = sorted((self.load() | entries).items())
            lines = ",\n".join(f"{text(case)}:{text(stored)}" for case, stored in cases)
            write_atomically(self.path, f"{text(self._empty).removesuffix('}}')}\n{lines}\n}}}}\n")
