"""Results as they arrive, a line each, so that an interrupted run loses nothing."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from blasgate.files import read_bytes
from blasgate_params.values import Values, format_values

VERSION = 1


class Record(msgspec.Struct, omit_defaults=True):
    version: int
    values: dict[str, int]
    seconds: float | None = None
    rejected: str = ""  # why it cannot win: it crashed, hung, did not build, was wrong...


class Journal:
    def __init__(self, folder: Path, name: str, conditions: object) -> None:
        """Results that were taken under other conditions are in another file."""
        digest = hashlib.sha256(msgspec.json.encode(conditions)).hexdigest()[:12]
        self.path = folder / "journal" / f"{name}-{digest}.jsonl"
        self.records: dict[str, Record] = {}
        for line in read_bytes(self.path).splitlines() if self.path.exists() else ():
            with suppress(msgspec.MsgspecError):  # a line that a kill cut short
                record = msgspec.json.decode(line, type=Record)
                self.records[format_values(record.values)] = record

    def __contains__(self, values: Values) -> bool:
        return format_values(values) in self.records

    def add(self, values: Values, seconds: float | None = None, rejected: str = "") -> None:
        record = self.records[format_values(values)] = Record(
            VERSION, dict(values), seconds, rejected
        )
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(record))  # the break first ends any cut line
            file.flush()
            os.fsync(file.fileno())

    def objection_to(self, values: Values) -> str:
        return (
            self.records[format_values(values)].rejected if values in self else "it breaks a rule"
        )

    def ranking(self) -> list[tuple[Values, float]]:
        timed = [
            (r.values, r.seconds) for r in self.records.values() if r.seconds and not r.rejected
        ]
        return sorted(timed, key=lambda each: each[1])
