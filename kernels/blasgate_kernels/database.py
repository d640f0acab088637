"""The tuning database: a folder with one TOML file per device or fallback."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path

import msgspec

from blasgate_kernels.elements import ELEMENTS
from blasgate_kernels.errors import BlasError
from blasgate_kernels.families import FAMILIES
from blasgate_kernels.family import Values
from blasgate_kernels.formats import checked
from blasgate_kernels.identity import Identity, Limits

SHIPPED = Path(__file__).with_name("tuning")
VERSION = 1
MAX_FILE_BYTES = 4 << 20
_KEYS = {key.lower(): key for family in FAMILIES.values() for key in family.keys}


class _Device(msgspec.Struct, forbid_unknown_fields=True):
    type: str = ""
    vendor: str = ""
    architecture: str = ""
    name: str = ""
    max_work_group: int = 0
    local_memory: int = 0


class _Row(msgspec.Struct, forbid_unknown_fields=True):
    family: str
    precisions: str
    parameters: dict[str, int]
    source: str = ""
    measured: dict[str, float] = {}


class _File(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    device: _Device = msgspec.field(default_factory=_Device)
    row: list[_Row] = []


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

    @property
    def family(self) -> str:
        return self.key.partition(".")[0]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def problems(self, limits: Limits | None = None) -> list[str]:
        return FAMILIES[self.family].problems(self.values, ELEMENTS[self.precision], limits)


def parse_file(name: str, content: bytes, problems: list[str]) -> list[Row]:
    """The rows of one file. What is wrong with its form goes to `problems`; values go unjudged."""
    try:
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        text = content.decode("utf-8-sig")
        parsed = checked(tomllib.loads(text), _File, VERSION)
        d = parsed.device
        device = Identity(
            d.type.strip().lower(), *map(str.strip, (d.vendor, d.architecture, d.name))
        )
        if device.type not in ("cpu", "gpu") and any(device):
            raise ValueError(f"device.type must be cpu or gpu, not {d.type!r}")
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        problems.append(f"{name}: {error}")
        return []
    limits = (
        Limits(d.max_work_group, d.local_memory) if d.max_work_group and d.local_memory else None
    )
    lines = (n for n, line in enumerate(text.split("\n"), 1) if line.strip().startswith("[[row]]"))
    rows = []
    for row in parsed.row:
        line, key = next(lines, 0), _KEYS.get(row.family.strip().lower())
        if key is None:
            problems.append(f"{name}:{line}: unknown family {row.family!r}")
            continue
        letters = row.precisions.lower().replace(",", "").replace(" ", "")
        allowed = FAMILIES[key.partition(".")[0]].precisions
        if not letters or set(letters) - set(allowed):
            problems.append(f"{name}:{line}: precisions must be of {allowed}: {row.precisions!r}")
            continue
        values = {parameter.upper(): value for parameter, value in row.parameters.items()}
        rows += [
            Row(device, key, letter, values, row.source, row.measured, limits, name, line)
            for letter in letters
        ]
    return rows


class Database:
    def __init__(self, rows: Iterable[Row], problems: list[str]) -> None:
        self.rows: dict[tuple[Identity, str, str], Row] = {}
        for row in rows:
            first = self.rows.setdefault((self.folded(row.device), row.key, row.precision), row)
            if first is not row:
                twice = f"{row.key} for precision {row.precision} is also at {first.place}"
                problems.append(f"{row.place}: {twice}")

    def folded(self, device: Identity) -> Identity:
        """The form in which devices are compared."""
        return Identity(*map(str.casefold, device))

    def levels(self, device: Identity) -> Iterable[Identity]:
        return dict.fromkeys(Identity(*device[:kept]) for kept in range(len(device), -1, -1))

    def lookup(
        self, device: Identity, key: str, precision: str, limits: Limits | None = None
    ) -> Row | None:
        """The most particular row that fits the device, its shape class first at each level."""
        for level in self.levels(self.folded(device)):
            for candidate in dict.fromkeys((key, key.partition(".")[0])):
                row = self.rows.get((level, candidate, precision))
                if row and not (limits and row.problems(limits)):
                    return row
        return None


def read_folder(folder: Path, problems: list[str]) -> list[Row]:
    rows = []
    try:
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() == ".toml":
                with path.open("rb") as file:
                    rows += parse_file(str(path), file.read(MAX_FILE_BYTES + 1), problems)
    except OSError as error:
        problems.append(f"{error.filename}: {error.strerror}")
    return rows


def load(folder: str | PathLike[str]) -> Database:
    problems: list[str] = []
    rows = read_folder(Path(folder), problems)
    if not rows and not problems:
        problems.append(f"{folder}: holds no tuning rows")
    problems += [f"{row.place}: {row.key}: {p}" for row in rows for p in row.problems()]
    database = Database(rows, problems)
    if problems:
        raise BlasError("\n".join(dict.fromkeys(problems)))
    return database


@cache
def shipped() -> Database:
    return load(SHIPPED)
