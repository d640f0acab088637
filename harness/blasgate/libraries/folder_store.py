"""A tuning database in blasgate's own format: a folder with a TOML file for each device."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path, PurePosixPath

from blasgate.errors import BlasgateError
from blasgate.files import locked
from blasgate.libraries.fallbacks import fallbacks_for
from blasgate.libraries.store import Store, Tuned
from blasgate.model.device import Device
from blasgate_params import tuning_files
from blasgate_params.database import Database, Row, first_row
from blasgate_params.family import Family
from blasgate_params.identity import Identity, Limits, why_never_identified
from blasgate_params.values import Values, family_of, format_values

_RUNNERS_UP = 4


def read_database(families: Mapping[str, Family], folder: Path) -> Database:
    """A folder that is not there has no rows."""
    errors: list[str] = []
    rows = tuning_files.read_folder(families, folder, errors) if folder.exists() else []
    database = Database(families, rows, errors)
    if errors:
        raise BlasgateError("\n".join(errors))
    return database


class FolderStore(Store):
    suffix = ".toml"

    def __init__(
        self,
        families: Mapping[str, Family],
        databases: Sequence[Database],
        location: Path | None = None,
    ) -> None:
        """`databases` are those that the library reads, with the last resort last."""
        self._families, self._databases, self.location = families, databases, location

    def _read(self, folder: Path) -> Database:
        return read_database(self._families, folder)

    def parse(self, name: str, content: bytes, errors: list[str]) -> list[Row]:
        return tuning_files.parse_file(self._families, name, content, errors)

    def database(self, rows: Iterable[Row], errors: list[str]) -> Database:
        return Database(self._families, rows, errors)

    def why_not_read(self, path: PurePosixPath) -> str:
        return "the library reads no subfolders" if len(path.parts) > 1 else ""

    def in_effect(
        self, database: Database, device: Identity, key: str, precision: str, limits: Limits | None
    ) -> Row | None:
        return first_row((database, self._databases[-1]), device, key, precision, limits)

    def why_unreachable(self, device: Identity) -> str:
        return why_never_identified(device)

    def suggestions(self, key: str, precision: str) -> list[Values]:
        """All other rows, so that fallbacks can be computed from what every device has run."""
        rows = (row for database in self._databases for row in database.rows.values())
        return [r.values for r in rows if (r.family, r.precision) == (family_of(key), precision)]

    def saved_values(self, key: str, precision: str, device: Device, folder: Path) -> Values | None:
        row = self._read(folder).lookup(device.identity, key, precision, device.limits)
        return row.values if row else None

    def _row(self, tuned: Tuned, device: Device) -> Row:
        others = self.suggestions(tuned.key, tuned.precision)
        ranked = sorted(tuned.seconds, key=lambda pair: pair[1])
        measured = {
            format_values(values): round(seconds / ranked[0][1], 3)
            for place, (values, seconds) in enumerate(ranked)
            if values != tuned.winner and (place <= _RUNNERS_UP or values in others)
        }
        driver = device.platform if device.is_pocl else f"{device.platform} {device.driver}"
        return Row(
            device=device.identity,
            key=tuned.key,
            precision=tuned.precision,
            values=tuned.winner,
            source=f"tuned on {tuned.cases[0].id}; {driver}; {date.today()}",
            measured=measured,
            limits=device.limits,
        )

    def save(self, tuned: Tuned, device: Device, folder: Path) -> list[Path]:
        from blasgate.libraries.row_writer import put_row  # checks need no tomlkit

        row = self._row(tuned, device)
        with locked(folder):
            written = [put_row(folder, self._read(folder), row)]
            for fallback in list(fallbacks_for(self._read(folder), row)):
                written.append(put_row(folder, self._read(folder), fallback))
        return written
