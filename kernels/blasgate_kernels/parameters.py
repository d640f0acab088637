"""The parameters in effect on one device: overrides, then a user's database, then the shipped."""

from os import PathLike

import pyopencl as cl

from blasgate_kernels import database
from blasgate_kernels.errors import BlasError
from blasgate_kernels.families import FAMILIES
from blasgate_params.database import Row
from blasgate_params.elements import ELEMENTS
from blasgate_params.family import Family
from blasgate_params.identity import Limits, identify
from blasgate_params.values import Values


def _family(key: str, precision: str) -> Family:
    family = FAMILIES.get(key.partition(".")[0])
    if family is None or key not in family.keys:
        known = ", ".join(key for family in FAMILIES.values() for key in family.keys)
        raise BlasError(f"unknown family {key!r}; the families are {known}")
    if precision not in tuple(family.precisions):
        raise BlasError(f"{key} has the precisions {family.precisions}, not {precision!r}")
    return family


class Parameters:
    def __init__(self, device: cl.Device, folder: str | PathLike[str] | None) -> None:
        self.identity, self.limits = identify(device), Limits.of(device)
        self._databases = [*([database.load(folder)] if folder else []), database.shipped()]
        self._rows: dict[tuple[str, str], Row] = {}
        self._overrides: dict[tuple[str, str], Row] = {}

    def row(self, key: str, precision: str) -> Row:
        row = self._overrides.get((key, precision)) or self._rows.get((key, precision))
        if row:
            return row
        _family(key, precision)
        for source in self._databases:
            if row := source.lookup(self.identity, key, precision, self.limits):
                self._rows[key, precision] = row
                return row
        raise BlasError(f"no {key} row for precision {precision} fits {self.identity}")

    def override(self, key: str, precision: str, values: Values) -> None:
        family = _family(key, precision)
        rows = {}
        for each in family.keys if key == family.name else [key]:
            merged = {**self.row(each, precision).values, **values}
            if problems := family.violations(merged, ELEMENTS[precision], self.limits):
                raise BlasError(f"{each}: {'; '.join(problems)}")
            rows[each, precision] = Row(self.identity, each, precision, merged, "override")
        self._overrides.update(rows)

    def reset(self) -> None:
        self._overrides.clear()
