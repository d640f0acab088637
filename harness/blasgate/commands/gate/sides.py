"""Loads the two databases of a change, and refuses bad input with all its errors at once."""

from collections.abc import Sequence
from pathlib import Path

from blasgate.commands.database_reader import MOST_ERRORS, DatabaseReader, all_at_once
from blasgate.commands.flags import GateOptions
from blasgate.commands.gate import archives
from blasgate.commands.gate.changes import Difference
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Library
from blasgate.libraries.store import Contribution
from blasgate_params.database import Database


def _is_same(first: Path | str, second: Path | str) -> bool:
    if isinstance(first, Path) and isinstance(second, Path):
        return first.samefile(second)
    return first == second


class Sides:
    def __init__(
        self, options: GateOptions, library: Library, base: str, candidate: Sequence[str]
    ) -> None:
        self._options, self._base = options, base
        self.reader = DatabaseReader(library.store(), options.repo, options.database)
        self._base_location = self.reader.locate(base)
        self._errors: list[str] = []
        self._contribution = Contribution()
        self.notes: list[str] = []
        old = self._read_base()
        self.is_contribution = archives.are_results(
            candidate, self.reader.folder, self.reader.store.suffix
        )
        new = self._with_results(old, candidate) if self.is_contribution else self._read(candidate)
        if not old.rows:
            self.notes.append(f"{self._lacks_database(base)}, so every row is new.")
        self.difference = Difference(library, self.reader.store, old, new)
        self.difference.file_findings = self._contribution.findings
        if self._errors:
            raise self._refusal()

    def _lacks_database(self, side: str) -> str:
        return f"{side} has no tuning database in {self.reader.folder}"

    def _read_base(self) -> Database:
        errors: list[str] = []
        database = self.reader.database(self._base_location, errors)
        if errors and not database.rows:
            raise all_at_once([f"{self._base} has no tuning rows", *errors])
        self.notes += (f"The base is damaged: {error}" for error in errors[:MOST_ERRORS])
        return database

    def _read(self, candidate: Sequence[str]) -> Database:
        side = candidate[0] if candidate else None
        location = self.reader.locate(side)
        if _is_same(self._base_location, location):
            raise BlasgateError(
                f"{self._base} and {side or 'the working tree'} are the same database"
            )
        database = self.reader.database(location, self._errors)
        if not (database.rows or database.hidden_rows or self._errors):
            raise BlasgateError(self._lacks_database(side or self._options.repo))
        return database

    def _timings(self) -> Path | None:
        """The file in which the library's importer keeps all results so far, if there is one."""
        if self._options.timings:
            return Path(self._options.timings)
        roots = [Path(self._options.repo)]
        if isinstance(self._base_location, Path):
            roots = [Path(self._base)]
        places = (root / name for root in roots for name in self.reader.store.timings_files)
        return next(filter(Path.is_file, places), None)

    def _with_results(self, old: Database, names: Sequence[str]) -> Database:
        if not old.rows:
            raise BlasgateError(self._lacks_database(self._base))
        store, files = self.reader.store, archives.from_results(names, self._errors)
        self._contribution = store.contribution(old, files, self._timings(), self._errors)
        self.notes += self._contribution.notes
        new = store.database(self._contribution.rows, self._errors)
        new.rows = old.rows | new.rows
        return new

    def _refusal(self) -> BlasgateError:
        findings = [*self._contribution.findings]
        findings += (finding for edit in self.difference.edits() for finding in edit.findings)
        for finding in findings:
            place = f"{finding.file}:{finding.line}" if finding.line else finding.file
            self._errors.append(f"{place}: {finding.message}")
        return all_at_once(self._errors)

    def folder_to_write(self) -> Path:
        """The base, if that is a folder, or else the working tree."""
        if isinstance(self._base_location, Path):
            return self._base_location
        return Path(self.reader.locate(None))
