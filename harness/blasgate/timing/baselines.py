"""Stored timings: a JSON file for each library and device, with a line for each case."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

import msgspec

from blasgate.backends.probes import Probe
from blasgate.errors import BlasgateError
from blasgate.files import locked, read_json, write_atomically
from blasgate.model.device import Device, slug
from blasgate.timing.runs import Run
from blasgate.timing.stopwatch import Profile

VERSION = 1


class Stored(msgspec.Struct, omit_defaults=True):
    driver: str
    calibration: Probe
    profile: Profile
    runs: Annotated[list[Run], msgspec.Meta(min_length=1)]
    host_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0  # see `Stopwatch.host_share`


class _File(msgspec.Struct):
    version: int
    library: str
    device: str
    cases: dict[str, Stored]


def read_file(path: Path) -> _File:
    return read_json(path, _File, VERSION)


def driver_of(device: Device) -> str:
    return device.platform if device.is_pocl else f"{device.platform} {device.driver}"


def _nearest(path: Path) -> str:
    """A hint at what lies beside a missing path and has nearly its name."""
    names = [sibling.name for sibling in path.parent.glob("*")]
    return "".join(
        f"; the nearest is {path.with_name(n)}" for n in get_close_matches(path.name, names, 1)
    )


class Baselines:
    def __init__(self, folder: str, library: str, device: Device) -> None:
        words = [device.identity.name, device.hardware, device.identity.vendor]
        if device.is_wheel:  # it is listed beside a system's PoCL
            words.append("wheel")
        self._library, self._device = library, " ".join(filter(None, words))
        self.path = Path(folder, f"{slug(f'{library} {self._device}')}.json")
        if Path(folder).is_file():
            raise BlasgateError(
                f"--baselines takes a folder, such as {Path(folder).parent}, not a file"
            )

    def why_missing(self) -> str:
        """Why a case has no baseline, with the likely mistake."""
        if self.path.exists():
            return f"{self.path} has no baseline for it (--save stores one)"
        missing = self.path
        while not missing.parent.exists():
            missing = missing.parent
        return f"there is no {missing} (--save stores a baseline){_nearest(missing)}"

    def load(self) -> dict[str, Stored]:
        if not self.path.exists():
            return {}
        found = read_file(self.path)
        theirs, ours = f"{found.library} on {found.device}", f"{self._library} on {self._device}"
        if theirs.lower() != ours.lower():
            raise BlasgateError(f"{self.path} is for {theirs}, not for {ours}")
        return found.cases

    def save(self, entries: dict[str, Stored]) -> None:
        """Stores these entries. It keeps the others, also those that another run has just saved."""

        def text(value: object) -> str:
            return msgspec.json.encode(value).decode()

        head = text(_File(VERSION, self._library, self._device, {})).removesuffix("}}")
        with locked(self.path.parent):
            cases = sorted((self.load() | entries).items())
            lines = ",\n".join(f"{text(case)}:{text(stored)}" for case, stored in cases)
            write_atomically(self.path, f"{head}\n{lines}\n}}}}\n")
