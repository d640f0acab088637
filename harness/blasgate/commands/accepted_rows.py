"""The rows that a project has accepted although they are faulty, and those that it has let go."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import msgspec

from blasgate.engine import expectations
from blasgate.engine.subject import Subject
from blasgate.errors import BlasgateError
from blasgate.files import digest_of, read_text, read_toml, write_atomically
from blasgate_params.database import Row
from blasgate_params.values import Values, format_values

VERSION = 1
_EMPTY = f"""\
# Rows that the gate and the audit let pass. `blasgate accept BASE` adds to them.
version = {VERSION}
"""
Why = Literal["faulty", "removed"]


class AcceptedRow(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    device: str
    family: str
    precision: str
    parameters: dict[str, int]
    reason: str

    @classmethod
    def of(cls, row: Row, values: Values, reason: str = "") -> "AcceptedRow":
        return cls(
            device=str(row.device),
            family=row.key,
            precision=row.precision,
            parameters=dict(sorted(values.items())),
            reason=reason,
        )

    @property
    def identity(self) -> tuple[str, ...]:
        values = {name.lower(): value for name, value in self.parameters.items()}
        texts = self.device, self.family, self.precision, format_values(values)
        return tuple(text.strip().casefold() for text in texts)


class _File(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    faulty: list[AcceptedRow] = []
    removed: list[AcceptedRow] = []


class AcceptedRows:
    def __init__(self, subject: Subject) -> None:
        path = subject.known_file and expectations.rows_file(subject.known_file)
        file = read_toml(path, _File, VERSION) if path and path.exists() else _File(VERSION)
        self._reasons = {
            (why, entry.identity): entry.reason.strip()
            for why, entries in (("faulty", file.faulty), ("removed", file.removed))
            for entry in entries
        }
        if not all(self._reasons.values()):
            raise BlasgateError(f"{path}: each row needs a reason")
        self.digest = digest_of(sorted(self._reasons))

    def reason(self, why: Why, row: Row, values: Values) -> str:
        """For which these values are accepted in the row's place, if they are."""
        return self._reasons.get((why, AcceptedRow.of(row, values).identity), "")


def add_rows(path: Path, entries: Iterable[tuple[Why, AcceptedRow]]) -> None:
    """All that the file holds stays, comments too."""
    import tomlkit  # the gate itself needs none

    document: Any = tomlkit.parse(read_text(path) if path.exists() else _EMPTY)
    for why, entry in entries:
        parameters = tomlkit.inline_table()
        parameters.update(entry.parameters)
        if not document.get(why):
            document[why] = tomlkit.aot()
        document[why].append(msgspec.structs.asdict(entry) | {"parameters": parameters})
    write_atomically(path, tomlkit.dumps(document))
