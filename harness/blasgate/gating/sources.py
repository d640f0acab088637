"""Reads one side of a change: a git revision, a folder, or result files. Nothing is written."""

import io
import os
import subprocess
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from blasgate.errors import BlasgateError
from blasgate.files import read_bytes, within

MAX_FILE_BYTES, MAX_TOTAL_BYTES, MAX_FILES = 16 << 20, 128 << 20, 4000
Files = dict[str, bytes]


def _git(repo: str, *arguments: str, given: bytes | None = None) -> bytes:
    try:
        done = subprocess.run(["git", "-C", repo, *arguments], input=given, capture_output=True)
    except FileNotFoundError:
        raise BlasgateError("git is needed to read revisions; install it") from None
    if done.returncode:
        raise BlasgateError(f"{repo}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _refuse_too_much(name: str, sizes: Sequence[int]) -> None:
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_TOTAL_BYTES:
        limit = f"{MAX_FILES} files and {MAX_TOTAL_BYTES >> 20} MiB"
        raise BlasgateError(f"{name}: holds more than the limit of {limit}")


def from_revision(repo: str, revision: str, folder: str, suffix: str) -> Files:
    _git(repo, "rev-parse", "--git-dir")
    try:
        found = _git(repo, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
    except BlasgateError:
        raise BlasgateError(f"{revision!r} is no folder, file or revision of {repo}") from None
    listing = _git(repo, "ls-tree", "-r", "-l", "-z", found.decode().strip(), "--", folder)
    blobs = {}
    for entry in filter(None, listing.split(b"\0")):
        facts, _, path = entry.partition(b"\t")
        _, kind, blob, size = facts.split()
        if kind == b"blob" and os.fsdecode(path).lower().endswith(suffix):
            blobs[os.fsdecode(path)] = blob, int(size)
    _refuse_too_much(revision, [size for _, size in blobs.values()])
    wanted = b"".join(blob + b"\n" for blob, _ in blobs.values())
    stream, files = io.BytesIO(_git(repo, "cat-file", "--batch", given=wanted)), {}
    for name, (_, length) in blobs.items():
        stream.readline()
        files[name] = stream.read(length + 1)[:-1]
    return files


def from_folder(root: Path, folder: str, suffix: str, problems: list[str]) -> Files:
    """`root` is a checkout, or the database's own folder. Names are as git would give them."""
    inside = bool(folder) and (root / folder).is_dir()
    found = (root / folder if inside else root).rglob("*")
    paths = sorted(path for path in found if path.name.lower().endswith(suffix) and path.is_file())
    _refuse_too_much(str(root), [path.stat().st_size for path in paths])
    files = {}
    for path in paths:
        try:
            name = path.relative_to(root) if inside else path
            files[name.as_posix()] = read_bytes(path, MAX_FILE_BYTES)
        except BlasgateError as error:
            problems.append(str(error))
    return files


def _members(path: Path, problems: list[str]) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(read_bytes(path))) as archive:
        _refuse_too_much(str(path), [min(m.file_size, MAX_FILE_BYTES) for m in archive.infolist()])
        for member in archive.infolist():
            name, inner = f"{path}/{member.filename}", PureWindowsPath(member.filename)
            if inner.anchor or ".." in inner.parts:
                problems.append(f"{name}: points outside the archive")
            elif inner.suffix.lower() == ".zip":
                problems.append(f"{name}: is an archive within an archive; unpack it first")
            elif inner.suffix.lower() == ".json" and not PurePosixPath(name).name.startswith("._"):
                try:
                    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise ValueError("only stored and deflated members are read")
                    with archive.open(member) as file:
                        yield name, within(MAX_FILE_BYTES, name, file.read(MAX_FILE_BYTES + 1))
                except BlasgateError as error:
                    problems.append(str(error))
                except (
                    zipfile.BadZipFile,
                    zlib.error,
                    RuntimeError,
                    ValueError,
                    EOFError,
                ) as error:
                    problems.append(f"{name}: {error}")


def are_results(names: Sequence[str], folder: str, suffix: str) -> bool:
    """Whether these are a tuner's files, and not a revision or a database."""
    if len(names) == 1 and (root := Path(names[0])).is_dir():
        has_database = (root / folder).is_dir() or any(root.rglob(f"*{suffix}"))
        return not has_database and any(root.rglob("*.[jJ][sS][oO][nN]"))
    return len(names) > 1 or any(name.lower().endswith((".json", ".zip")) for name in names)


def from_results(names: Sequence[str], problems: list[str]) -> Files:
    files: Files = {}
    for path in map(Path, names):
        before = len(files), len(problems)
        try:
            if path.is_dir():
                files |= from_folder(path, "", ".json", problems)
            elif path.suffix.lower() == ".zip":
                files.update(_members(path, problems))
            else:
                files[str(path)] = read_bytes(path, MAX_FILE_BYTES)
        except BlasgateError as error:
            problems.append(str(error))
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            problems.append(f"{path}: is no readable zip file: {error}")
        if (len(files), len(problems)) == before:
            problems.append(f"{path}: holds no JSON files")
    return files
