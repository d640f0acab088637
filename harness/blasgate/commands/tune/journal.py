"""Results as they arrive, a line each, so that an interrupted run loses nothing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from blasgate.files import digest_of, read_bytes, write_atomically
from blasgate.model.symptoms import Kind
from blasgate_params.values import Values, format_values

VERSION = 1


class Record(msgspec.Struct, omit_defaults=True):
    version: int
    values: dict[str, int]
    seconds: float | None = None
    rejected: str = ""  # why it cannot win: it crashed, hung, did not build, was wrong...
    lost_to: str = ""  # the incumbent, if the rejection holds only against that

    @property
    def cause(self) -> str:
        """The rejection without its details."""
        return self.rejected.partition(":")[0]


def read_records(path: Path) -> Iterator[Record]:
    for line in read_bytes(path).removeprefix(b"\xef\xbb\xbf").splitlines():
        with suppress(msgspec.MsgspecError):  # a line that a kill cut short
            yield msgspec.json.decode(line, type=Record, strict=False)


class Journal:
    def __init__(self, folder: Path, name: str, conditions: object, incumbent: Values) -> None:
        """Results that were taken under other conditions are in other files."""
        self._name, self._incumbent = name, format_values(incumbent)
        self.path = folder / "journal" / f"{name}-{digest_of(conditions)[:12]}.jsonl"
        self.records: dict[str, Record] = {}
        for record in read_records(self.path) if self.path.exists() else ():
            if record.lost_to not in ("", self._incumbent):
                record.rejected = ""
            self.records[format_values(record.values)] = record

    def __contains__(self, values: Values) -> bool:
        return format_values(values) in self.records

    def add(
        self,
        values: Values,
        seconds: float | None = None,
        rejected: str = "",
        *,
        lost: bool = False,
    ) -> None:
        """`lost` says that it was rejected for its speed beside the incumbent."""
        record = Record(VERSION, dict(values), seconds, rejected, self._incumbent if lost else "")
        self.records[format_values(values)] = record
        if not self.path.parent.exists():
            write_atomically(self.path.with_name(".gitignore"), "*\n")
        with self.path.open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(record))  # the break first ends any cut line
            file.flush()
            os.fsync(file.fileno())

    def set_aside(self, values: Values, reason: str) -> None:
        """Keeps a candidate from winning in this run alone, since the machine may be to blame."""
        self.records[format_values(values)] = Record(VERSION, dict(values), rejected=reason)

    def rejection_of(self, values: Values) -> str:
        return self.records[format_values(values)].rejected

    def ranking(self) -> list[tuple[Values, float]]:
        """The candidates that can win, with their seconds, the fastest first."""
        sound = (record for record in self.records.values() if not record.rejected)
        timed = [(record.values, record.seconds) for record in sound if record.seconds]
        return sorted(timed, key=lambda pair: pair[1])

    def faulty(self) -> list[Values]:
        """Those that were rejected for something else than their speed."""
        kinds = {kind.value for kind in Kind} - {Kind.SLOWER}
        return [record.values for record in self.records.values() if record.cause in kinds]

    def earlier_favourites(self, count: int = 5) -> Iterator[Values]:
        """The fastest under other conditions, such as older code. They need measuring afresh."""
        for path in sorted(self.path.parent.glob(f"{self._name}-*.jsonl")):
            if path != self.path:
                timed = [(r.seconds, r.values) for r in read_records(path) if r.seconds]
                yield from (values for _, values in sorted(timed, key=lambda p: p[0])[:count])
