"""A tuning database: rows of values, and the lookup of a device's row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from blasgate_params.elements import ELEMENTS
from blasgate_params.family import Family
from blasgate_params.identity import Identity, Limits
from blasgate_params.values import Values, family_of


@dataclass(frozen=True)
class Row:
    device: Identity
    key: str  # a family, or a family and shape class
    precision: str
    values: Values
    source: str = ""
    # Other configurations that the tuner ran here, each with its time over this row's.
    measured: Mapping[str, float] = field(default_factory=dict)
    limits: Limits | None = None
    file: str = ""
    line: int = 0
    hidden: str = ""  # why the library never gets as far as this row

    @property
    def family(self) -> str:
        return family_of(self.key)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Database:
    def __init__(
        self, families: Mapping[str, Family], rows: Iterable[Row], errors: list[str]
    ) -> None:
        self.families = families
        self.rows: dict[tuple[Identity, str, str], Row] = {}
        self.hidden_rows: list[Row] = []
        for row in rows:
            if row.hidden:
                self.hidden_rows.append(row)
                continue
            first = self.rows.setdefault((self.folded(row.device), row.key, row.precision), row)
            if first is not row:
                twice = f"{row.key} for precision {row.precision} is also at {first.place}"
                errors.append(f"{row.place}: {twice}")

    def folded(self, device: Identity) -> Identity:
        """The form in which devices are compared."""
        return Identity(*map(str.casefold, device))

    def levels(self, device: Identity) -> Iterable[Identity]:
        """The device, and then its fallbacks."""
        return dict.fromkeys(Identity(*device[:kept]) for kept in range(len(device), -1, -1))

    def violations(self, row: Row, limits: Limits | None = None) -> list[str]:
        return self.families[row.family].violations(row.values, ELEMENTS[row.precision], limits)

    def lookup(
        self, device: Identity, key: str, precision: str, limits: Limits | None = None
    ) -> Row | None:
        """The most particular row that fits the device, its shape class first at each level."""
        for level in self.levels(self.folded(device)):
            for candidate in dict.fromkeys((key, family_of(key))):
                row = self.rows.get((level, candidate, precision))
                if row and not (limits and self.violations(row, limits)):
                    return row
        return None


def first_row(
    databases: Iterable[Database], device: Identity, key: str, precision: str, limits: Limits | None
) -> Row | None:
    """The row of the first database that has one for the device."""
    for database in databases:
        if row := database.lookup(device, key, precision, limits):
            return row
    return None
