"""Files of cases: an id a line, with an optional count, and comments after `#`."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from blasgate.commands.blas_words import read_case
from blasgate.engine.one_case import refuse_impossible
from blasgate.errors import BlasgateError
from blasgate.files import locked, read_text, write_atomically
from blasgate_golden.case import Case, CaseError

VERSION = 1
MAX_CASES = 100_000
_LONGEST_LINE = 4096
_VERSION_LINE = re.compile(r"version\s*=?\s*\"?(\d{1,9})\"?", re.ASCII | re.IGNORECASE)
# The count follows the id, or comes before it as `uniq -c` has it.
_COUNT_AFTER = re.compile(r"(?P<id>.*[^\s=])\s+(?P<count>\d{1,15})", re.ASCII)
_COUNT_BEFORE = re.compile(r"(?P<count>\d{1,15})\s+(?P<id>.*)", re.ASCII)


def _entry(line: str) -> tuple[Case, int] | None:
    if len(line) > _LONGEST_LINE:
        raise BlasgateError(f"longer than the limit of {_LONGEST_LINE} characters")
    if version := _VERSION_LINE.fullmatch(line):
        if int(version[1]) != VERSION:
            raise BlasgateError(f"it has version {version[1]}, and this blasgate reads {VERSION}")
        return None
    counted = _COUNT_BEFORE.fullmatch(line) or _COUNT_AFTER.fullmatch(line)
    case = read_case(counted["id"] if counted else line)
    refuse_impossible(case)
    return case, int(counted["count"]) if counted else 1


def _parse(path: Path, text: str) -> Counter[Case]:
    lines = [line.partition("#")[0].strip() for line in text.splitlines()]
    if len(set(lines)) > MAX_CASES:
        raise BlasgateError(f"{path}: more than the limit of {MAX_CASES:,} cases")
    counts: Counter[Case] = Counter()
    for line, repeats in Counter(filter(None, lines)).items():
        try:
            if entry := _entry(line):
                counts[entry[0]] += entry[1] * repeats
        except (CaseError, BlasgateError) as error:
            raise BlasgateError(f"{path}:{lines.index(line) + 1}: {error}") from None
    return counts


def read_cases(path: Path) -> Counter[Case]:
    """Each case once, in the file's order, with how often it is called."""
    return _parse(path, read_text(path))


def add_cases(path: Path, comments: Mapping[Case, str]) -> int:
    """Adds those that the file lacks, each under its comment, and says how many that was."""
    with locked(path.parent):
        text = read_text(path) if path.exists() else f"version {VERSION}\n"
        present = _parse(path, text)
        new = [case for case in comments if case not in present]
        lines = text.splitlines()
        for case in new:
            lines += f"# {' '.join(comments[case].split())}", case.id
        if new:
            write_atomically(path, "\n".join(lines) + "\n")
    return len(new)


def require_replaceable(path: Path) -> None:
    """Refuses a path at which writing cases would fail, or destroy a file of another sort."""
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if path.is_dir() or not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise BlasgateError(f"cannot write {path}: it is no file in a folder that can be written")
    try:
        _ = path.is_file() and read_cases(path)
    except BlasgateError:
        raise BlasgateError(
            f"{path} is there, and is no file of cases; it is left as it is"
        ) from None


def write_cases(path: Path, counts: Counter[Case], comment: str) -> None:
    """The most frequent first."""
    ranked = sorted(counts, key=lambda case: (-counts[case], case.id))
    heading = " ".join(comment.encode(errors="replace").decode().split())[: _LONGEST_LINE // 2]
    lines = [
        f"version {VERSION}",
        f"# {heading}",
        *(f"{case.id} {counts[case]}" for case in ranked),
    ]
    write_atomically(path, "\n".join(lines) + "\n")
