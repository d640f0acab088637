"""What the gate and the tuner need of a library's tuning database."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from blasgate.errors import BlasgateError
from blasgate.model.device import Device
from blasgate.model.report import Finding
from blasgate_golden.case import Case
from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity, Limits
from blasgate_params.values import Values


class Tuned(NamedTuple):
    """The outcome of tuning one family."""

    key: str
    precision: str
    cases: Sequence[Case]
    winner: Values
    seconds: Sequence[tuple[Values, float]]  # of all verified candidates; the winner's is the least
    unproved: Sequence[Values] = ()  # they looked faster than the winner, and did not beat it
    faulty: Sequence[Values] = ()  # candidates that did not work


@dataclass
class Contribution:
    """What a tuner's result files come to."""

    rows: list[Row] = field(default_factory=list)  # that they would put into the database
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Store(ABC):
    folder: str = ""  # within the library's repository
    location: Path | None = (
        None  # in place of that, where it is on this machine; `tune` writes there
    )
    suffix: str  # of its files
    timings_files: Sequence[str] = ()  # where in its repository an importer keeps earlier results

    @abstractmethod
    def parse(self, name: str, content: bytes, errors: list[str]) -> list[Row]: ...

    @abstractmethod
    def database(self, rows: Iterable[Row], errors: list[str]) -> Database: ...

    def why_not_read(self, path: PurePosixPath) -> str:
        """Why the library ignores a file at this path within its folder, if it does."""
        return ""

    def in_effect(
        self, database: Database, device: Identity, key: str, precision: str, limits: Limits | None
    ) -> Row | None:
        return database.lookup(device, key, precision, limits)

    def identity(self, device: Device) -> Identity:
        """What the library knows a present device by."""
        return device.identity

    def known_limits(self, row: Row) -> Limits | None:
        """The limits of the devices that a row is for."""
        return row.limits

    def why_unreachable(self, device: Identity) -> str:
        """Why the library's lookup never yields this identity, if it does not."""
        return ""

    def incomplete_groups(self, database: Database) -> Iterator[Finding]:
        """The fallbacks that are missing."""
        return iter(())

    def contribution(
        self, base: Database, files: Mapping[str, bytes], timings: Path | None, errors: list[str]
    ) -> Contribution:
        raise BlasgateError("tuner JSON files are CLBlast's; add --library clblast")

    def write(self, rows: Sequence[Row], folder: Path) -> list[Path]:
        """Puts a contribution's rows into the database's files, and gives those that changed."""
        raise NotImplementedError

    def standard_case(self, key: str, precision: str) -> Case | None:
        """The call that the library's maintainers want a family tuned on, if they have one."""
        return None

    def suggestions(self, key: str, precision: str) -> list[Values]:
        """Configurations that are worth trying first."""
        return []

    def saved_values(self, key: str, precision: str, device: Device, folder: Path) -> Values | None:
        """What the tuner's output folder already gives the device, which a winner must beat."""
        return None

    @abstractmethod
    def save(self, tuned: Tuned, device: Device, folder: Path) -> list[Path]: ...
