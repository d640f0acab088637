"""The builtin library's tuning database, for the gate and the tuner."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import tomlkit

from blasgate.devices.info import Device, slug
from blasgate.errors import BlasgateError
from blasgate.files import lock_for, read_bytes, write_atomically
from blasgate.gating.store import Flaw, Store, Tuned
from blasgate.grouping import grouped
from blasgate.running.worker import Worker
from blasgate_kernels import database as files
from blasgate_kernels.families import FAMILIES
from blasgate_params import tuning_files
from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity, Limits
from blasgate_params.values import Values, format_values

_RUNNERS_UP = 4


def safest(rows: Sequence[Row]) -> tuple[Values, float] | None:
    """Of the configurations that all these devices ran, the one whose worst slowdown is least."""
    tables = [{format_values(row.values): 1.0, **row.measured} for row in rows]
    worst = {text: max(table.get(text, math.inf) for table in tables) for text in tables[0]}
    text = min(sorted(worst), key=lambda each: worst[each])
    pairs = (pair.partition("=") for pair in text.split())
    return (
        ({n: int(value) for n, _, value in pairs}, worst[text]) if worst[text] < math.inf else None
    )


def _inline(values: Mapping[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update(sorted(values.items()))
    return table


def _put(folder: Path, existing: Sequence[Row], row: Row) -> Path:
    """Replaces one row, and leaves the rest of the file as it is, comments too."""
    own = [each for each in existing if str(each.device).casefold() == str(row.device).casefold()]
    path = Path(own[0].file) if own else folder / f"{slug(' '.join(row.device))}.toml"
    document: Any = tomlkit.parse(read_bytes(path).decode("utf-8-sig") if path.exists() else "")
    if not document:
        limits = (
            {"max_work_group": row.limits.work_group, "local_memory": row.limits.local_memory}
            if row.limits
            else {}
        )
        document.update(
            version=tuning_files.VERSION,
            device={k: v for k, v in row.device._asdict().items() if v} | limits,
        )
    tables = document.setdefault("row", tomlkit.aot())
    for index, table in reversed(list(enumerate(tables))):
        if table["family"].strip().lower() == row.key.lower():
            table["precisions"] = table["precisions"].lower().replace(row.precision, "")
            if not table["precisions"].strip(", "):
                del tables[index]
    entry = tomlkit.table()
    entry.update(
        family=row.key, precisions=row.precision, parameters=_inline(row.values), source=row.source
    )
    if row.measured:
        entry["measured"] = dict(row.measured)
    tables.append(entry)
    write_atomically(path, re.sub(r"(?<=[^\n]\n)(?=\[\[row)", "\n", tomlkit.dumps(document)))
    return path


def _rows_in(folder: Path) -> list[Row]:
    problems: list[str] = []
    rows = tuning_files.read_folder(FAMILIES, folder, problems) if folder.exists() else []
    if problems:
        raise BlasgateError("\n".join(problems))
    return rows


class BuiltinStore(Store):
    folder, suffix = "kernels/blasgate_kernels/tuning", ".toml"

    def __init__(self, own_folder: str | None) -> None:
        self._own = Path(own_folder) if own_folder else None

    def parse(self, name: str, content: bytes, problems: list[str]) -> list[Row]:
        return tuning_files.parse_file(FAMILIES, name, content, problems)

    def database(self, rows: Any, problems: list[str]) -> Database:
        return Database(FAMILIES, rows, problems)

    def in_effect(
        self, database: Database, device: Identity, key: str, precision: str, limits: Limits | None
    ) -> Row | None:
        found = (
            each.lookup(device, key, precision, limits) for each in (database, files.shipped())
        )
        return next(filter(None, found), None)

    def flaws(self, database: Database) -> Iterator[Flaw]:
        for row in database.rows.values():
            if row.device.architecture + row.device.name and not row.device.vendor:
                message = (
                    f"{row.key}/{row.precision} for {row.device} is never used: it names no vendor"
                )
                yield Flaw("unreachable-row", message, row.file, row.line)
        for family in FAMILIES.values():
            for letter in family.precisions:
                if (Identity(), family.name, letter) not in database.rows:
                    yield Flaw(
                        "incomplete-group",
                        f"{family.name}/{letter} has no default row",
                        self.folder,
                    )

    def suggestions(self, key: str, precision: str) -> list[Values]:
        """All other rows, so that fallbacks can be computed from what every device has run."""
        rows = [*(_rows_in(self._own) if self._own else ()), *files.shipped().rows.values()]
        family = key.partition(".")[0]
        return [row.values for row in rows if (row.family, row.precision) == (family, precision)]

    def _fallbacks(self, rows: Sequence[Row], tuned: Row) -> Iterator[Row]:
        """An architecture follows its devices. A wider level needs two below it to compare."""
        voters = [
            r
            for r in rows
            if r.device.name and (r.key, r.precision) == (tuned.key, tuned.precision)
        ]
        for kept in (3, 2, 1):
            level = Identity(*tuned.device[:kept])
            members = [row for row in voters if row.device[:kept] == level[:kept]]
            enough = len(grouped(members, lambda row: row.device[kept])) >= (1 if kept == 3 else 2)  # noqa: B023
            if level[kept - 1] and enough and (choice := safest(members)):
                names = ", ".join(row.device.name for row in members)
                source = f"at worst {choice[1]:.2f}x the best time on {names}"
                yield Row(level, tuned.key, tuned.precision, choice[0], source)

    def save(self, tuned: Tuned, device: Device, worker: Worker, folder: Path) -> list[Path]:
        others = self.suggestions(tuned.key, tuned.precision)
        ranked = sorted(tuned.seconds, key=lambda each: each[1])
        measured = {
            format_values(values): round(seconds / ranked[0][1], 3)
            for place, (values, seconds) in enumerate(ranked)
            if values != tuned.winner and (place <= _RUNNERS_UP or values in others)
        }
        source = f"tuned on {tuned.cases[0].id}; {device.platform} {device.driver}; {date.today()}"
        row = Row(
            device.identity,
            tuned.key,
            tuned.precision,
            tuned.winner,
            source,
            measured,
            device.limits,
        )
        with lock_for(folder):
            written = [_put(folder, _rows_in(folder), row)]
            for fallback in self._fallbacks(_rows_in(folder), row):
                written.append(_put(folder, _rows_in(folder), fallback))
        return written
