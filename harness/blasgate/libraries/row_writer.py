"""Puts one row into a tuning file, and leaves the rest of the file as it is, comments too."""

import re
from pathlib import Path
from typing import Any

import tomlkit

from blasgate.files import read_bytes, write_atomically
from blasgate.model.device import slug
from blasgate_params.database import Database, Row
from blasgate_params.tuning_files import VERSION


def _new_document(row: Row) -> Any:
    device: dict[str, object] = {
        field: text for field, text in row.device._asdict().items() if text
    }
    if row.limits:
        device |= {"max_work_group": row.limits.work_group, "local_memory": row.limits.local_memory}
    document = tomlkit.document()
    document.update(version=VERSION, device=device)
    return document


def _table(row: Row, source: str) -> Any:
    parameters, table = tomlkit.inline_table(), tomlkit.table()
    parameters.update(sorted(row.values.items()))
    table.update(family=row.key, precisions=row.precision, parameters=parameters, source=source)
    if row.measured:
        table["measured"] = dict(row.measured)
    return table


def _remove(tables: Any, row: Row) -> None:
    for index, table in reversed(list(enumerate(tables))):
        if table["family"].strip().lower() == row.key.lower():
            table["precisions"] = table["precisions"].lower().replace(row.precision, "")
            if not table["precisions"].strip(", "):
                del tables[index]


def _path_for(folder: Path, database: Database, row: Row) -> Path:
    """The file that has the row's device, or else a new one."""
    device = database.folded(row.device)
    for (other, _, _), existing in database.rows.items():
        if other == device:
            return Path(existing.file)
    stem, taken = slug(" ".join(row.device)), {existing.file for existing in database.rows.values()}
    names = (f"{stem}.toml", *(f"{stem}-{number}.toml" for number in range(2, len(taken) + 2)))
    return next(folder / name for name in names if str(folder / name) not in taken)


def put_row(folder: Path, database: Database, row: Row) -> Path:
    """`database` is what the folder holds now."""
    present = database.rows.get((database.folded(row.device), row.key, row.precision))
    path = Path(present.file) if present else _path_for(folder, database, row)
    # A device's row that stays keeps the words on where it comes from.
    stays = present is not None and present.values == row.values and bool(row.device.name)
    document: Any = tomlkit.parse(read_bytes(path).decode("utf-8-sig")) if path.exists() else None
    document = document or _new_document(row)
    tables = document.setdefault("row", tomlkit.aot())
    _remove(tables, row)
    tables.append(_table(row, present.source if present and stays else row.source))
    write_atomically(path, re.sub(r"(?<=[^\n]\n)(?=\[\[row)", "\n", tomlkit.dumps(document)))
    return path
