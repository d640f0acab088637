"""A project's accepted dispatch: for each routine, a table of calls and what they launch."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from blasgate.engine.expectations import device_word
from blasgate.errors import BlasgateError
from blasgate.files import digest_of, read_toml
from blasgate.libraries.interface import Library
from blasgate.model.device import Device
from blasgate.model.launch import kernels_in
from blasgate_golden.case import Case, Overrides, parse_case, parse_overrides
from blasgate_golden.dispatch.trace import Parameters

VERSION = 1


class Section(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    device: str
    routine: str
    follows_model: bool = False  # the adapter's model foretold every call, but for `renamed`
    renamed: dict[str, str] = {}
    parameters: dict[str, list[str]] = {}  # by precision, those under which the calls were made
    launches: dict[str, str] = {}  # by the case's id


class DispatchFile(msgspec.Struct, forbid_unknown_fields=True):
    version: int = VERSION
    unreached: dict[str, list[str]] = {}  # by device, the kernels that no case launches
    dispatch: list[Section] = []


def _agree(parameters: Parameters, accepted: Parameters) -> bool:
    """In the families that both have."""
    return all(parameters.get(key, values) == values for key, values in accepted.items())


class Table:
    """A section, checked and ready to be asked."""

    def __init__(self, section: Section, library: Library) -> None:
        self.section, self._library = section, library

    @cached_property
    def parameters(self) -> dict[str, Parameters]:
        return {
            letter.lower(): self._library.canonical(parse_overrides(texts))
            for letter, texts in self.section.parameters.items()
        }

    @cached_property
    def rows(self) -> dict[Case, tuple[str, ...]]:
        rows = {}
        for text, launches in self.section.launches.items():
            case = parse_case(text)
            if case.routine.name != self.section.routine.lower():
                raise ValueError(f"{case.id} is not of {self.section.routine}")
            case = case.with_overrides(self._library.canonical(case.overrides))
            rows[case] = kernels_in(launches)
        return rows

    @cached_property
    def kernels(self) -> set[str]:
        return {kernel for launches in self.rows.values() for kernel in launches}

    @cached_property
    def _by_call(self) -> dict[Case, list[Case]]:
        calls: dict[Case, list[Case]] = {}
        for case in self.rows:
            calls.setdefault(case.with_overrides({}), []).append(case)
        return calls

    def _parameters_of(self, row: Case) -> Parameters:
        return Library.merged(self.parameters.get(row.precision.letter, {}), row.overrides)

    def as_accepted(self, row: Case, own: Parameters) -> Case:
        """The row's call with the parameters of its day, where the device now has others."""
        accepted = self.parameters.get(row.precision.letter, {})
        if _agree(own, accepted):
            return row
        # All of them, since one family's override would hide its shape classes' own rows.
        pinned: Overrides = {k: v for k, v in self._parameters_of(row).items() if k in own}
        return row.with_overrides(pinned)

    def launches(self, case: Case, parameters: Parameters) -> tuple[str, ...] | None:
        """None unless the table has this very call, under these parameters."""
        for row in self._by_call.get(case.with_overrides({}), ()):
            if _agree(parameters, self._parameters_of(row)):
                return self.rows[row]
        return None


class AcceptedDispatch:
    def __init__(self, path: Path | None, library: Library) -> None:
        """A file that is not there accepts nothing."""
        self.path = path if path and path.exists() else None
        self.file = read_toml(self.path, DispatchFile, VERSION) if self.path else DispatchFile()
        self.tables = {
            (section.device.lower(), section.routine.lower()): Table(section, library)
            for section in self.file.dispatch
        }

    @property
    def digest(self) -> str:
        return digest_of(self.file) if self.path else ""

    def verify(self) -> None:
        """Reads every table, so that a mistake in one stops the run before it starts."""
        if len(self.tables) < len(self.file.dispatch):
            raise BlasgateError(f"{self.path}: a routine has two tables for one device")
        for (_, routine), table in self.tables.items():
            try:
                _ = table.rows, table.parameters
            except (ValueError, BlasgateError) as error:
                raise BlasgateError(f"{self.path}: the table of {routine}: {error}") from None

    def table(self, device: Device, routine: str) -> Table | None:
        return self.tables.get((device_word(device), routine))

    def renamed(self, routine: str) -> Mapping[str, str]:
        """On any device, since kernels have the same names on all."""
        tables = (table for (_, name), table in self.tables.items() if name == routine)
        return {old: new for table in tables for old, new in table.section.renamed.items()}

    def unreached(self, device: Device) -> Sequence[str]:
        gone = [old for section in self.file.dispatch for old in section.renamed]
        return [*self.file.unreached.get(device_word(device), ()), *gone]
