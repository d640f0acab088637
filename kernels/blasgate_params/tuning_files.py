"""Reads a tuning database from a folder with one TOML file for each device or fallback."""

import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path

import msgspec

from blasgate_params.database import Row
from blasgate_params.family import Family
from blasgate_params.formats import checked, is_litter
from blasgate_params.identity import Identity, Limits

VERSION = 1
MAX_FILE_BYTES = 4 << 20


class _Device(msgspec.Struct, forbid_unknown_fields=True):
    type: str = ""
    vendor: str = ""
    architecture: str = ""
    name: str = ""
    max_work_group: int = 0
    local_memory: int = 0

    @property
    def identity(self) -> Identity:
        names = self.type.lower(), self.vendor, self.architecture, self.name
        identity = Identity(*map(str.strip, names))
        if identity.type not in ("cpu", "gpu") and any(identity):
            raise ValueError(f"device.type must be cpu or gpu, not {self.type!r}")
        return identity

    @property
    def limits(self) -> Limits | None:
        if not (self.max_work_group or self.local_memory):
            return None
        return Limits(self.max_work_group or sys.maxsize, self.local_memory or sys.maxsize)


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


def parse_file(
    families: Mapping[str, Family], name: str, content: bytes, errors: list[str]
) -> list[Row]:
    """The rows of one file. What is wrong with its form goes to `errors`; values go unjudged."""
    try:
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        text = content.decode("utf-8-sig")
        parsed = checked(tomllib.loads(text), _File, VERSION)
        device, limits = parsed.device.identity, parsed.device.limits
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        errors.append(f"{name}: {error}")
        return []
    keys = {key.lower(): (key, family) for family in families.values() for key in family.keys}
    lines = (n for n, line in enumerate(text.split("\n"), 1) if line.strip().startswith("[[row]]"))
    rows = []
    for row in parsed.row:
        line = next(lines, 0)
        if row.family.strip().lower() not in keys:
            errors.append(f"{name}:{line}: unknown family {row.family!r}")
            continue
        key, family = keys[row.family.strip().lower()]
        letters = row.precisions.lower().replace(",", "").replace(" ", "")
        if not letters or set(letters) - set(family.precisions):
            wanted = f"precisions must be of {family.precisions}"
            errors.append(f"{name}:{line}: {wanted}: {row.precisions!r}")
            continue
        values = {parameter.upper(): value for parameter, value in row.parameters.items()}
        values |= {name: value for name, value in family.added.items() if name not in values}
        rows += [
            Row(device, key, letter, values, row.source, row.measured, limits, name, line)
            for letter in letters
        ]
    return rows


def read_folder(families: Mapping[str, Family], folder: Path, errors: list[str]) -> list[Row]:
    """The rows of the folder's own files. Its subfolders are not read."""
    rows = []
    try:
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() == ".toml" and not is_litter(path.name):
                with path.open("rb") as file:
                    rows += parse_file(families, str(path), file.read(MAX_FILE_BYTES + 1), errors)
    except OSError as error:
        errors.append(f"{error.filename}: {error.strerror}")
    return rows
