"""For an adapter whose parameters blasgate keeps, in a folder of tuning files."""

import inspect
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Self

from blasgate.errors import BlasgateError
from blasgate.libraries.folder_store import FolderStore, read_database
from blasgate.libraries.library import Connection, Library, Tracer
from blasgate.libraries.store import Store
from blasgate.model.device import Device
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters
from blasgate_params.database import Database, Row, first_row
from blasgate_params.family import Family
from blasgate_params.identity import Identity
from blasgate_params.values import Values, family_of


def folder_beside(path: Path) -> Path:
    return path.with_name(f"{path.stem}-tuning")


def _defaults(families: Mapping[str, Family]) -> Database:
    rows: list[Row] = []
    for family in families.values():
        values = {name: choices[0] for name, choices in family.space.items()} | {**family.defaults}
        rows += (Row(Identity(), family.name, p, values, "the default") for p in family.precisions)
    return Database(families, rows, [])


class TunedLibrary(Library):
    """Its rows come from `--database`, then from its own folder, and last from the families."""

    tuning_folder: Path | str = ""  # by default NAME-tuning, beside the adapter's NAME.py
    device: Device | None = None  # once it is known

    def __init__(self, database: str = "") -> None:
        self._folder = Path(self.tuning_folder or folder_beside(Path(inspect.getfile(type(self)))))
        self._families = {name: tunable.family for name, tunable in self.tunables.items()}
        if database and not Path(database).is_dir():
            raise BlasgateError(f"--database takes a folder, and there is no {database}")
        folders = [Path(database), self._folder] if database else [self._folder]
        self.databases = [read_database(self._families, folder) for folder in folders]
        self.databases.append(_defaults(self._families))

    def on(self, device: Device) -> Self:
        bound = copy(self)
        bound.device = device
        return bound

    def store(self) -> Store:
        return FolderStore(self._families, self.databases, self._folder)

    def rows_for(self, key: str, precision: str) -> list[Row]:
        """Of every device."""
        rows = (row for database in self.databases for row in database.rows.values())
        return [row for row in rows if (row.family, row.precision) == (family_of(key), precision)]

    def row_in_effect(self, key: str, precision: str, device: Device) -> Row:
        # Lookup would pass over such a row in silence, as over one that is too large.
        for row in self.rows_for(key, precision):
            if broken := self.violations({key: row.values}, precision, None):
                raise BlasgateError(f"{row.place or row.source}: {'; '.join(broken)}")
        if found := first_row(self.databases, device.identity, key, precision, device.limits):
            return found
        default = self.rows_for(key, precision)[-1].values
        broken = self.violations({key: default}, precision, device.limits)
        raise BlasgateError(f"the default does not fit {device.name}: {'; '.join(broken)}")


class TunedConnection(Connection):
    """`bind` finds the values to build with in `parameters`, by family."""

    def __init__(self, library: TunedLibrary, tracer: Tracer) -> None:
        self._tuned, self._device = library, tracer.device
        self._defaults: Parameters = {}
        self.parameters: dict[str, Values] = {}

    def defaults(self, case: Case) -> Parameters:
        precision = case.precision.letter
        self._defaults = {
            key: self._tuned.row_in_effect(key, precision, self._device).values
            for tunable in self._tuned.families_of(case.routine.name, precision)
            for key in tunable.family.keys
        }
        return self._defaults

    def override(self, precision: str, parameters: Parameters) -> None:
        self.parameters = {**self._defaults, **parameters}

    def origin(self, key: str, precision: str) -> str:
        row = self._tuned.row_in_effect(key, precision, self._device)
        return f"{row.place} ({row.device})" if row.place else row.source
