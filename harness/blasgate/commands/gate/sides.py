"""Loads the two databases of a change, and refuses bad input with all its errors at once."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from blasgate.commands.flags import GateOptions
from blasgate.commands.gate import archives, sources
from blasgate.commands.gate.changes import Difference
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Library
from blasgate.model.report import Finding
from blasgate_params.database import Database, Row

_MOST_ERRORS = 200


class _Reader:
    def __init__(self, options: GateOptions, library: Library) -> None:
        self.store, self._repo = library.store(), options.repo
        self.folder = self.store.folder
        if location := options.database or self.store.location:
            self.folder = os.path.relpath(location, options.repo)
        self._parse = cache(self._parsed)  # most files are the same on both sides

    def _parsed(self, name: str, content: bytes) -> tuple[list[Row], list[str]]:
        errors: list[str] = []
        return self.store.parse(name, content, errors), errors

    def locate(self, side: str | None) -> Path | str:
        """A database's folder, or the id of a revision. None is the working tree."""
        if side is None:
            if not Path(self._repo, self.folder).is_dir():
                raise BlasgateError(
                    f"{self._repo} has no {self.folder}; give its repository with --repo"
                )
            return Path(self._repo, self.folder)
        if not Path(side).is_dir():
            return sources.revision_id(self._repo, side)
        if sources.is_revision(self._repo, side):
            raise BlasgateError(
                f"{side!r} is ambiguous: it is a folder, and a revision of {self._repo}. "
                f"Write ./{side} for the folder, or {side}^0 for the revision"
            )
        within = Path(side, self.folder)
        return within if within.is_dir() and ".." not in Path(self.folder).parts else Path(side)

    def database(self, location: Path | str, errors: list[str]) -> Database:
        if isinstance(location, Path):
            files = sources.from_folder(location, self.store.suffix, errors)
            is_in_checkout = (
                location.parts[-len(Path(self.folder).parts) :] == Path(self.folder).parts
            )
            shown = Path(self.folder) if is_in_checkout else location  # as git would name them
        else:
            files = sources.from_revision(
                self._repo, location, self.folder, self.store.suffix, errors
            )
            shown = Path(self.folder)
        rows: list[Row] = []
        for path, content in files.items():
            found, its_errors = self._parse((shown / path).as_posix(), content)
            if reason := self.store.why_not_read(path):
                rows += (replace(row, hidden=reason) for row in found)
            else:
                rows += found
                errors += its_errors
        return self.store.database(rows, errors)


def _all_at_once(errors: list[str], findings: Sequence[Finding]) -> BlasgateError:
    for finding in findings:
        place = f"{finding.file}:{finding.line}" if finding.line else finding.file
        errors.append(f"{place}: {finding.message}")
    lines = list(dict.fromkeys(errors))
    if len(lines) > _MOST_ERRORS:
        lines[_MOST_ERRORS:] = [f"and {len(lines) - _MOST_ERRORS} more"]
    return BlasgateError("\n".join(lines))


def _is_same(first: Path | str, second: Path | str) -> bool:
    if isinstance(first, Path) and isinstance(second, Path):
        return first.samefile(second)
    return first == second


def load_sides(
    options: GateOptions, library: Library, base: str, candidate: Sequence[str]
) -> Difference:
    reader = _Reader(options, library)
    store, base_location = reader.store, reader.locate(base)
    base_errors: list[str] = []
    errors: list[str] = []
    findings: list[Finding] = []
    old = reader.database(base_location, base_errors)
    notes = [f"The base is damaged: {error}" for error in base_errors[:_MOST_ERRORS]]
    if not old.rows and base_errors:
        raise BlasgateError("\n".join([f"{base} has no tuning rows", *base_errors]))
    if archives.are_results(candidate, reader.folder, store.suffix):
        if not old.rows:
            raise BlasgateError(f"{base} has no tuning database in {reader.folder}")
        files = archives.from_results(candidate, errors)
        new = store.database(store.contribution(old, files, errors, findings), errors)
        new.rows = old.rows | new.rows
        notes.append("Fallbacks that other devices vote on are not recomputed from result files.")
    else:
        side = candidate[0] if candidate else None
        location = reader.locate(side)
        if _is_same(base_location, location):
            raise BlasgateError(f"{base} and {side or 'the working tree'} are the same database")
        new = reader.database(location, errors)
        if not (new.rows or new.hidden_rows or errors):
            raise BlasgateError(f"{side or options.repo} has no tuning database in {reader.folder}")
        if not old.rows:
            notes.append(f"{base} has no tuning database in {reader.folder}, so every row is new.")
    difference = Difference(library, store, old, new)
    if errors:
        findings += (finding for edit in difference.edits() for finding in edit.findings)
        raise _all_at_once(errors, findings)
    difference.notes, difference.file_findings = notes, findings
    return difference
