"""The parameters in effect on one device.

Overrides come first, then a user's database, the shipped one, and the family's defaults.
"""

from collections.abc import Iterator, Mapping
from numbers import Integral
from os import PathLike

import pyopencl as cl

from blasgate_kernels import database
from blasgate_kernels.errors import BlasError
from blasgate_kernels.families import FAMILIES
from blasgate_params.database import Row
from blasgate_params.elements import ELEMENTS
from blasgate_params.family import Family
from blasgate_params.identity import Identity, Limits, identify
from blasgate_params.values import Values, family_of


def _family(key: str, precision: str) -> Family:
    family = FAMILIES.get(family_of(str(key)))
    if family is None or str(key) not in family.keys:
        known = ", ".join(key for family in FAMILIES.values() for key in family.keys)
        raise BlasError(f"unknown family {key!r}; the families are {known}")
    if str(precision) not in tuple(family.precisions):
        raise BlasError(f"{key} has the precisions {family.precisions}, not {precision!r}")
    return family


class ParameterLookup:
    def __init__(self, device: cl.Device, folder: str | PathLike[str] | None) -> None:
        self.identity = identify(device)
        self.limits = Limits.of(device)
        self.compute_units: int = device.max_compute_units
        self._databases = [database.shipped()]
        if not isinstance(folder, str | PathLike | None):
            raise BlasError(f"database must be the path of a folder, not {folder!r}")
        if folder:
            self._databases.insert(0, database.load(folder))
        # All three go by key and precision.
        self._rows: dict[tuple[str, str], Row] = {}
        self._overrides: dict[tuple[str, str], Row] = {}
        self._rejected: dict[tuple[str, str], list[Values]] = {}

    def row(self, key: str, precision: str) -> Row:
        """The override if there is one, or else the first row that fits the device."""
        row = self._overrides.get((key, precision)) or self._rows.get((key, precision))
        if row:
            return row
        family = _family(key, precision)
        rejected = self._rejected.get((key, precision), [])
        for row in self._candidates(family, key, precision):
            violations = family.violations(row.values, ELEMENTS[precision], self.limits)
            if not violations and row.values not in rejected:
                self._rows[key, precision] = row
                return row
        raise BlasError(f"no {key} row for precision {precision} fits {self.identity}")

    def checked_row(self, key: str, precision: str) -> Row:
        """For names that a caller gave."""
        _family(key, precision)
        return self.row(key, precision)

    def _candidates(self, family: Family, key: str, precision: str) -> Iterator[Row]:
        """The device's rows, in the order in which `Database.lookup` tries them."""
        for source in self._databases:
            for level in source.levels(source.folded(self.identity)):
                for name in dict.fromkeys((key, family.name)):
                    if row := source.rows.get((level, name, precision)):
                        yield row
        yield Row(Identity(), family.name, precision, family.defaults, source="defaults")

    def reject(self, key: str, precision: str, reason: str) -> None:
        """Passes over the row in effect from now on. An override has no next row."""
        if (key, precision) in self._overrides:
            raise BlasError(f"the override of {key} does not fit: {reason}")
        row = self._rows.pop((key, precision))
        self._rejected.setdefault((key, precision), []).append(row.values)

    def override(self, key: str, precision: str, values: Values) -> None:
        family = _family(key, precision)
        if not isinstance(values, Mapping) or not all(
            isinstance(v, Integral) for v in values.values()
        ):
            raise BlasError(f"an override maps names to whole numbers, unlike {values!r}")
        keys = family.keys if key == family.name else [key]
        rows = {}
        for changed in keys:
            merged = {**self.row(changed, precision).values, **values}
            if violations := family.violations(merged, ELEMENTS[precision], self.limits):
                raise BlasError(f"{changed}: {'; '.join(violations)}")
            rows[changed, precision] = Row(
                self.identity, changed, precision, merged, source="override"
            )
        self._overrides.update(rows)

    def reset(self) -> None:
        self._overrides.clear()
