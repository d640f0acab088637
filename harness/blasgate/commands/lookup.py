"""The rows that a library's lookup gives each device of a database, and what is amiss with them."""

from collections.abc import Iterator

from blasgate.libraries.interface import Library, Store
from blasgate.model.report import Finding
from blasgate.model.symptoms import Symptom
from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity, Limits
from blasgate_params.values import Values

Place = tuple[Identity, str, str]  # a device as it is compared, a family's key and a precision


class Lookup:
    def __init__(self, store: Store, database: Database) -> None:
        self._store, self.database, self.rows = store, database, database.rows
        self.limits = {place[0]: row.limits for place, row in self.rows.items() if row.limits}
        # As they are compared, and as they are written.
        self.devices = {place[0]: row.device for place, row in self.rows.items()}

    def row_in_effect(self, place: Place, limits: Limits | None = None) -> Row | None:
        """`limits` are those of a device that is present. Others have what their rows state."""
        device, key, precision = place
        limits = limits or self.limits.get(device)
        return self._store.in_effect(self.database, device, key, precision, limits)

    def values(self, place: Place, limits: Limits | None = None) -> Values | None:
        row = self.row_in_effect(place, limits)
        return row.values if row else None

    def rows_of(
        self, device: Identity, precision: str, limits: Limits | None = None
    ) -> dict[str, Values]:
        """All that the device gets in this precision."""
        families, folded = self.database.families.values(), self.database.folded(device)
        keys = (key for family in families if precision in family.precisions for key in family.keys)
        found = ((key, self.values((folded, key, precision), limits)) for key in keys)
        return {key: values for key, values in found if values}


def broken_rules(library: Library, store: Store, row: Row) -> Iterator[Finding]:
    """Also the limits of the devices that the row is for, as far as they are known."""
    for text in library.violations({row.key: row.values}, row.precision, store.known_limits(row)):
        message = f"{text} ({row.device})"
        yield Finding.of_file(Symptom.BREAKS_A_RULE, message, row.file, row.line, row.precision)


def structural_findings(store: Store, database: Database) -> Iterator[Finding]:
    """Rows that lookup never gets to, and fallbacks that it would miss."""
    for row in (*database.hidden_rows, *database.rows.values()):
        if reason := row.hidden or store.why_unreachable(row.device):
            message = f"{row.key}/{row.precision} for {row.device} is never used: {reason}"
            yield Finding.of_file(Symptom.UNREACHABLE_ROW, message, row.file, row.line)
    yield from store.incomplete_groups(database)
