"""Finds a library's tuning database, in a folder or a git revision, and reads it."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from blasgate import git
from blasgate.commands import database_files
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Store
from blasgate_params.database import Database, Row

MOST_ERRORS = 200


def all_at_once(errors: list[str]) -> BlasgateError:
    lines = list(dict.fromkeys(errors))
    if len(lines) > MOST_ERRORS:
        lines[MOST_ERRORS:] = [f"and {len(lines) - MOST_ERRORS} more"]
    return BlasgateError("\n".join(lines))


class DatabaseReader:
    def __init__(self, store: Store, repo: str = ".", location: str = "") -> None:
        """`location` is the database's folder in the working tree, if it is not the usual one."""
        self.store, self._repo, self.folder = store, repo, store.folder
        if given := location or store.location:
            self.folder = os.path.relpath(given, repo)
        self._parse = cache(self._parsed)  # most files are the same in two revisions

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
            return git.revision_id(self._repo, side)
        if git.is_revision(self._repo, side):
            raise BlasgateError(
                f"{side!r} is ambiguous: it is a folder, and a revision of {self._repo}. "
                f"Write ./{side} for the folder, or {side}^0 for the revision"
            )
        within = Path(side, self.folder)
        return within if within.is_dir() and ".." not in Path(self.folder).parts else Path(side)

    def database(self, location: Path | str, errors: list[str]) -> Database:
        if isinstance(location, Path):
            files = database_files.from_folder(location, self.store.suffix, errors)
            is_in_checkout = (
                location.parts[-len(Path(self.folder).parts) :] == Path(self.folder).parts
            )
            shown = Path(self.folder) if is_in_checkout else location  # as git would name them
        else:
            files = database_files.from_revision(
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
