"""Reads a tuner's result files: loose, in folders, or in archives, which are never unpacked."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from blasgate.commands.database_files import MAX_FILE_BYTES, from_folder, is_wanted, refuse_too_much
from blasgate.errors import BlasgateError
from blasgate.files import read_bytes, within

_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_ARCHIVE_SUFFIXES = (".zip", *_TAR_SUFFIXES)
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(RuntimeError, ValueError, EOFError, OSError),
)


class _Member(NamedTuple):
    name: str
    size: int  # that must be unpacked to get past it
    open: Callable[[], IO[bytes] | None]


def _open_in_zip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("only stored and deflated members are read")
    return archive.open(member)


def _members(path: Path) -> Iterator[_Member]:
    content = io.BytesIO(read_bytes(path))
    if path.name.lower().endswith(_TAR_SUFFIXES):
        with tarfile.open(fileobj=content, mode="r|*") as tar:
            for entry in tar:
                opener = partial(tar.extractfile, entry) if entry.isfile() else lambda: None
                yield _Member(entry.name, entry.size, opener)
        return
    with zipfile.ZipFile(content) as archive:
        for member in archive.infolist():
            size = min(member.file_size, MAX_FILE_BYTES)
            yield _Member(member.filename, size, partial(_open_in_zip, archive, member))


def _read_member(name: str, member: _Member) -> bytes | None:
    """The content of a result file, or None for anything else that does no harm."""
    inner = PureWindowsPath(member.name)
    if inner.anchor or ".." in inner.parts:
        raise BlasgateError(f"{name}: points outside the archive")
    if any(is_wanted(inner.name, suffix) for suffix in _ARCHIVE_SUFFIXES):
        raise BlasgateError(f"{name}: is an archive within an archive; unpack it first")
    if not is_wanted(inner.name, ".json"):
        return None
    try:
        file = member.open()
        if file is None:
            raise ValueError("is a link or a folder, not a file")
        return within(MAX_FILE_BYTES, name, file.read(MAX_FILE_BYTES + 1))
    except _DAMAGE as error:
        raise BlasgateError(f"{name}: {error}") from None


def _from_archive(path: Path, errors: list[str]) -> dict[str, bytes]:
    files, sizes = {}, []
    try:
        for member in _members(path):
            sizes.append(member.size)
            refuse_too_much(str(path), sizes)
            name = f"{path}/{member.name}"
            try:
                if (content := _read_member(name, member)) is not None:
                    files[name] = content
            except BlasgateError as error:
                errors.append(str(error))
    except _DAMAGE as error:
        errors.append(f"{path}: is no readable archive: {error}")
    return files


def are_results(names: Sequence[str], folder: str, suffix: str) -> bool:
    """Whether these are a tuner's files, and not a revision or a database."""
    if len(names) != 1:
        return bool(names)
    path = Path(names[0])
    if path.is_dir():
        has_database = (path / folder).is_dir() or any(path.rglob(f"*{suffix}"))
        return not has_database and any(path.rglob("*.[jJ][sS][oO][nN]"))
    return path.is_file() or path.name.lower().endswith((".json", *_ARCHIVE_SUFFIXES))


def _from_path(path: Path, errors: list[str]) -> dict[str, bytes]:
    if path.is_dir():
        return {str(path / name): data for name, data in from_folder(path, ".json", errors).items()}
    if path.name.lower().endswith(_ARCHIVE_SUFFIXES):
        return _from_archive(path, errors)
    if path.suffix.lower() != ".json":
        raise BlasgateError(f"{path}: is no JSON file, folder, zip or tar archive")
    return {str(path): read_bytes(path, MAX_FILE_BYTES)}


def from_results(names: Sequence[str], errors: list[str]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for path in map(Path, names):
        earlier_errors = len(errors)
        try:
            found = _from_path(path, errors)
        except BlasgateError as error:
            errors.append(str(error))
            continue
        if not found and len(errors) == earlier_errors:
            errors.append(f"{path}: holds no JSON files")
        files |= found
    return files
