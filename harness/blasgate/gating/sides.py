"""Loads the two databases of a change, and refuses bad input with all its problems at once."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from blasgate.errors import BlasgateError
from blasgate.gating import sources
from blasgate.gating.changes import Difference
from blasgate.gating.store import Flaw
from blasgate.libraries.interface import Library
from blasgate.settings import Settings
from blasgate_params.database import Row

_MOST_PROBLEMS = 200


def load_sides(
    settings: Settings, library: Library, base: str, candidate: Sequence[str]
) -> tuple[Difference, list[Flaw], list[str]]:
    """The difference, the flaws of contributed files, and notes."""
    store, repo = library.store(), settings.repo
    folder = os.path.relpath(settings.database, repo) if settings.database else store.folder

    @cache  # most files are the same on both sides
    def parse(name: str, content: bytes) -> tuple[list[Row], list[str]]:
        found: list[str] = []
        return store.parse(name, content, found), found

    def rows(side: str | None, problems: list[str]) -> list[Row]:
        if side is None and not Path(repo, folder).is_dir():
            raise BlasgateError(f"{repo} has no {folder}; give its repository with --repo")
        if side is None or Path(side).is_dir():
            files = sources.from_folder(Path(side or repo), folder, store.suffix, problems)
        else:
            files = sources.from_revision(repo, side, folder, store.suffix)
        if not files and not problems:
            raise BlasgateError(f"{side or repo} has no tuning database in {folder}")
        parsed = [parse(*each) for each in files.items()]
        problems += (problem for _, found in parsed for problem in found)
        return [row for found, _ in parsed for row in found]

    old_problems: list[str] = []
    problems: list[str] = []
    flaws: list[Flaw] = []
    old = store.database(rows(base, old_problems), old_problems)
    notes = [f"The base is damaged: {problem}" for problem in old_problems[:_MOST_PROBLEMS]]
    if not old.rows:
        raise BlasgateError("\n".join([f"{base} has no tuning rows", *old_problems]))
    if sources.are_results(candidate, folder, store.suffix):
        given = store.contribution(old, sources.from_results(candidate, problems), problems, flaws)
        new = store.database(given, problems)
        new.rows = old.rows | new.rows
        notes.append("Fallbacks that other devices vote on are not recomputed from result files.")
    else:
        new = store.database(rows(candidate[0] if candidate else None, problems), problems)
    difference = Difference(library, store, old, new)
    if problems:
        flaws += (flaw for edit in difference.edits() for flaw in difference.rule_flaws(edit))
        problems += (f"{f.file}{f':{f.line}' * bool(f.line)}: {f.message}" for f in flaws)
        lines = list(dict.fromkeys(problems))
        rest = [f"and {len(lines) - _MOST_PROBLEMS} more"] * (len(lines) > _MOST_PROBLEMS)
        raise BlasgateError("\n".join(lines[:_MOST_PROBLEMS] + rest))
    return difference, flaws, notes
