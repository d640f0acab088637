"""Reading users' files within a limit, and writing ours whole or not at all."""

import fcntl
import hashlib
import os
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import platformdirs

from blasgate.errors import BlasgateError
from blasgate_params.formats import checked

MAX_BYTES = 64 << 20


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise BlasgateError(f"{path}: {error.strerror}") from None
    return within(limit, str(path), content)


def within(limit: int, name: str, content: bytes) -> bytes:
    """The content, unless it is larger than the limit."""
    if len(content) > limit:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise BlasgateError(f"{name}: larger than the limit of {size}")
    return content


def decode[T](
    name: str, content: bytes, parse: Callable[[str], Any], schema: type[T], version: int = 0
) -> T:
    """Text in some format as an instance of `schema`. Numbers may be written as strings."""
    try:
        return checked(parse(content.decode("utf-8-sig")), schema, version)
    except RecursionError:
        raise BlasgateError(f"{name}: nested too deeply") from None
    except (ValueError, msgspec.MsgspecError) as error:
        raise BlasgateError(f"{name}: {error}") from None


def read_text(path: Path) -> str:
    return decode(str(path), read_bytes(path), str, str)


def read_json[T](path: Path, schema: type[T], version: int = 0) -> T:
    return decode(str(path), read_bytes(path), msgspec.json.decode, schema, version)


def read_toml[T](path: Path, schema: type[T], version: int = 0) -> T:
    return decode(str(path), read_bytes(path, 4 << 20), tomllib.loads, schema, version)


def write_atomically(path: Path, text: str) -> None:
    target = path.resolve()
    temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        if path.exists() and not path.is_file() and not path.is_dir():  # such as /dev/stdout
            path.write_text(text, encoding="utf-8")
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("w", encoding="utf-8", newline="\n") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise BlasgateError(f"cannot write {path}: {error.strerror}") from None


def cache_folder() -> Path:
    """The user's cache, or where that is read-only, a private folder among the temporary files."""
    spare = Path(tempfile.gettempdir(), f"blasgate-{os.getuid()}")
    for folder in (platformdirs.user_cache_path("blasgate"), spare):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        if folder is not spare or folder.lstat().st_uid == os.getuid():
            return folder
    raise BlasgateError("no folder for caches can be written; point XDG_CACHE_HOME at one")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other runs from changing the folder's files while this one reads and rewrites them.

    The lock is on the folder itself, which is all that two runs are sure to share.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise BlasgateError(f"cannot write in {folder}: {error.strerror}") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def digest_of(*parts: object) -> str:
    """A short name for these values, which is the same on every machine."""
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]
