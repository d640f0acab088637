"""The builtin library's tuning database, for the gate and the tuner."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path, PurePosixPath

from blasgate.adapters.builtin.fallbacks import fallbacks_for
from blasgate.adapters.builtin.row_writer import put_row
from blasgate.errors import BlasgateError
from blasgate.files import locked
from blasgate.libraries.interface import Store, Tuned
from blasgate.model.device import Device
from blasgate.model.report import Finding
from blasgate.model.symptoms import Symptom
from blasgate_kernels.families import FAMILIES
from blasgate_params import tuning_files
from blasgate_params.database import Database, Row, first_row
from blasgate_params.identity import Identity, Limits, why_never_identified
from blasgate_params.values import Values, family_of, format_values

_RUNNERS_UP = 4


def _read(folder: Path) -> Database:
    errors: list[str] = []
    rows = tuning_files.read_folder(FAMILIES, folder, errors) if folder.exists() else []
    database = Database(FAMILIES, rows, errors)
    if errors:
        raise BlasgateError("\n".join(errors))
    return database


class BuiltinStore(Store):
    folder, suffix = "kernels/blasgate_kernels/tuning", ".toml"

    def __init__(self, databases: Sequence[Database]) -> None:
        """`databases` are those that the library reads, the shipped one last."""
        self._databases = databases

    def parse(self, name: str, content: bytes, errors: list[str]) -> list[Row]:
        return tuning_files.parse_file(FAMILIES, name, content, errors)

    def database(self, rows: Iterable[Row], errors: list[str]) -> Database:
        return Database(FAMILIES, rows, errors)

    def why_not_read(self, path: PurePosixPath) -> str:
        return "the library reads no subfolders" if len(path.parts) > 1 else ""

    def in_effect(
        self, database: Database, device: Identity, key: str, precision: str, limits: Limits | None
    ) -> Row | None:
        return first_row((database, self._databases[-1]), device, key, precision, limits)

    def why_unreachable(self, device: Identity) -> str:
        return why_never_identified(device)

    def incomplete_groups(self, database: Database) -> Iterator[Finding]:
        for family in FAMILIES.values():
            for letter in family.precisions:
                if (Identity(), family.name, letter) not in database.rows:
                    message = f"{family.name}/{letter} has no default row"
                    yield Finding.of_file(Symptom.INCOMPLETE_GROUP, message, self.folder)

    def suggestions(self, key: str, precision: str) -> list[Values]:
        """All other rows, so that fallbacks can be computed from what every device has run."""
        rows = (row for database in self._databases for row in database.rows.values())
        return [r.values for r in rows if (r.family, r.precision) == (family_of(key), precision)]

    def saved_values(self, key: str, precision: str, device: Device, folder: Path) -> Values | None:
        row = _read(folder).lookup(device.identity, key, precision, device.limits)
        return row.values if row else None

    def _row(self, tuned: Tuned, device: Device) -> Row:
        others = self.suggestions(tuned.key, tuned.precision)
        ranked = sorted(tuned.seconds, key=lambda pair: pair[1])
        measured = {
            format_values(values): round(seconds / ranked[0][1], 3)
            for place, (values, seconds) in enumerate(ranked)
            if values != tuned.winner and (place <= _RUNNERS_UP or values in others)
        }
        driver = f"{device.platform} {device.driver}"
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
        row = self._row(tuned, device)
        with locked(folder):
            written = [put_row(folder, _read(folder), row)]
            for fallback in list(fallbacks_for(_read(folder), row)):
                written.append(put_row(folder, _read(folder), fallback))
        return written
