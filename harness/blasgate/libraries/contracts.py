"""A contract's fields as a TOML table: in the file of `--contract`, or a kernel's description."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec

from blasgate.errors import BlasgateError, near_match
from blasgate.files import read_toml
from blasgate_golden.catalogue import ALIASES, ROUTINES
from blasgate_golden.contract import Contract

VERSION = 1
# The others describe an API, which only its adapter can know.
_TYPES = {
    field.name: field.type
    for field in fields(Contract)
    if field.name not in ("routines", "fortran_api", "real_results_in_complex")
}


class BadField(ValueError):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def _changes(table: Mapping[str, Any]) -> dict[str, Any]:
    changes = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in _TYPES:
            raise BadField(key, f"a contract has no field {key!r}{near_match(name, _TYPES)}")
        try:
            changes[name] = msgspec.convert(value, _TYPES[name], strict=False)
        except msgspec.ValidationError as error:
            raise BadField(key, f"{key}: {error}") from None
        if name == "scratch_ratio" and not changes[name] > 0:
            raise BadField(key, f"{key} must be above 0")
    return changes


def amended(contract: Contract, table: Mapping[str, Any]) -> Contract:
    """The table's fields hold for all routines, and those in a table of its own for one."""
    common = _changes({key: value for key, value in table.items() if not isinstance(value, dict)})
    routines = {
        routine: {name: value for name, value in own.items() if name not in common}
        for routine, own in contract.routines.items()
    }
    for key, own in table.items():
        if isinstance(own, dict):
            routine = ALIASES.get(key.lower(), key.lower())
            if routine not in ROUTINES:
                raise BadField(key, f"there is no routine {key!r}{near_match(routine, ROUTINES)}")
            routines.setdefault(routine, {}).update(_changes(own))
    return replace(contract, **common, routines=routines)


def amended_by_file(contract: Contract, path: Path) -> Contract:
    table = read_toml(path, dict[str, Any], VERSION)
    try:
        return amended(contract, {key: value for key, value in table.items() if key != "version"})
    except BadField as error:
        raise BlasgateError(f"{path}: {error}") from None
