"""What the gate and the tuner need of a library's tuning database."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from blasgate.devices.info import Device
from blasgate.errors import BlasgateError
from blasgate.running.worker import Worker
from blasgate_golden.case import Case
from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity, Limits
from blasgate_params.values import Values


class Flaw(NamedTuple):
    """Something well-formed that is wrong all the same."""

    symptom: str
    message: str
    file: str
    line: int = 0


class Tuned(NamedTuple):
    """The outcome of tuning one family."""

    key: str
    precision: str
    cases: Sequence[Case]
    winner: Values
    seconds: Sequence[tuple[Values, float]]  # of all verified candidates; the winner's is the least


class Store(ABC):
    folder: str  # within the library's repository
    suffix: str  # of its files

    @abstractmethod
    def parse(self, name: str, content: bytes, problems: list[str]) -> list[Row]: ...

    @abstractmethod
    def database(self, rows: Iterable[Row], problems: list[str]) -> Database: ...

    def in_effect(
        self, database: Database, device: Identity, key: str, precision: str, limits: Limits | None
    ) -> Row | None:
        return database.lookup(device, key, precision, limits)

    def identity(self, device: Device, worker: Worker) -> Identity:
        """What the library knows a present device by."""
        return device.identity

    def known_limits(self, row: Row) -> Limits | None:
        """Of the devices that a row is for."""
        return row.limits

    @abstractmethod
    def flaws(self, database: Database) -> Iterator[Flaw]:
        """Unreachable rows and incomplete groups."""

    def contribution(
        self, base: Database, files: Mapping[str, bytes], problems: list[str], flaws: list[Flaw]
    ) -> list[Row]:
        """The rows that a tuner's result files would put into the database."""
        raise BlasgateError("tuner JSON files are CLBlast's; add --library clblast")

    def standard_case(self, key: str, precision: str) -> Case | None:
        """The call that the library's maintainers want a family tuned on, if they have one."""
        return None

    def suggestions(self, key: str, precision: str) -> list[Values]:
        """Configurations that are worth trying first."""
        return []

    @abstractmethod
    def save(self, tuned: Tuned, device: Device, worker: Worker, folder: Path) -> list[Path]: ...
