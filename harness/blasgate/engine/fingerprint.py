"""Digests of all that a verdict depends on. They key the caches, and tell shards apart."""

import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from blasgate.backends.opencl.environment import build_settings
from blasgate.engine.subject import Subject
from blasgate.files import digest_of
from blasgate.libraries.interface import Library

_OWN_PACKAGES = ("blasgate", "blasgate_golden", "blasgate_params")
_KERNEL_SUFFIXES = (".cl", ".opencl", ".h", ".inc")
_CODE_SUFFIXES = (".py", *_KERNEL_SUFFIXES)


def _files_of(module_name: str) -> Iterator[tuple[str, Path]]:
    """A package's code. For a lone module: itself, and the code and kernels that lie beside it."""
    module = sys.modules[module_name.partition(".")[0]]
    for folder in map(Path, getattr(module, "__path__", ())):
        for parent, _, names in os.walk(folder):
            paths = (Path(parent, name) for name in names if name.endswith(_CODE_SUFFIXES))
            yield from ((path.relative_to(folder.parent).as_posix(), path) for path in paths)
    if hasattr(module, "__path__") or not getattr(module, "__file__", None):
        return
    own = Path(module.__file__ or "")
    paths_beside = [own]
    if own.parent.name not in ("site-packages", "dist-packages"):
        paths_beside = [path for path in own.parent.glob("*") if path.suffix in _CODE_SUFFIXES]
        paths_beside += (p for p in own.parent.glob("*/*") if p.suffix in _KERNEL_SUFFIXES)
    yield from ((path.relative_to(own.parent).as_posix(), path) for path in paths_beside)


def _source_digest(library: Library) -> str:
    """Of blasgate, and of each class that the adapter is made of."""
    modules = {cls.__module__ for cls in type(library).__mro__ if issubclass(cls, Library)}
    packages = {name.partition(".")[0] for name in modules}.union(_OWN_PACKAGES)
    files = {name: path for package in packages for name, path in _files_of(package)}
    digest = hashlib.sha256()
    for name, path in sorted(files.items()):
        if path.is_file():  # and not an editor's dangling link
            digest.update(name.encode(errors="replace") + path.read_bytes())
    return digest.hexdigest()


def code_fingerprint(subject: Subject, reported: str) -> str:
    """All but the tuning rows. `reported` is the digest of what the adapter itself reports."""
    library = subject.library
    dispatch = subject.accepted_dispatch.digest
    source = type(library).__qualname__, _source_digest(library)
    return digest_of(source, library.contract, reported, build_settings(), dispatch)


def with_rows(code: str, library: Library) -> str:
    """The whole fingerprint of a subject."""
    tables = [
        sorted((place, dict(row.values)) for place, row in database.rows.items())
        for database in library.databases
    ]
    return digest_of(code, tables)
