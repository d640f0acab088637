"""Reads a database's files from a git revision or a folder. Nothing is written."""

import io
import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from blasgate.errors import BlasgateError
from blasgate.files import read_bytes
from blasgate.git import git
from blasgate_params.formats import is_litter

MAX_FILE_BYTES, MAX_TOTAL_BYTES, MAX_FILES = 16 << 20, 128 << 20, 4000
Files = dict[PurePosixPath, bytes]  # by their paths within the database's folder


def refuse_too_much(name: str, sizes: Sequence[int]) -> None:
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_TOTAL_BYTES:
        limit = f"{MAX_FILES} files and {MAX_TOTAL_BYTES >> 20} MiB"
        raise BlasgateError(f"{name}: holds more than the limit of {limit}")


def is_wanted(file_name: str, suffix: str) -> bool:
    return file_name.lower().endswith(suffix) and not is_litter(file_name)


def _follow_links(repo: str, names: Sequence[str]) -> list[list[bytes]]:
    """For each `revision:path`, the id, type and size of what it leads to, or git's reason."""
    given = b"".join(os.fsencode(name) + b"\n" for name in names)
    stream = io.BytesIO(git(repo, "cat-file", "--batch-check", "--follow-symlinks", given=given))
    answers = []
    for _ in names:
        words = stream.readline().split()
        if words[0] in (b"symlink", b"dangling", b"loop", b"notdir"):
            stream.read(int(words[1]) + 1)
        answers.append(words)
    return answers


def from_revision(repo: str, revision: str, folder: str, suffix: str, errors: list[str]) -> Files:
    prefix = os.fsdecode(git(repo, "rev-parse", "--show-prefix")).strip("\n")
    root = PurePosixPath(os.path.normpath(prefix + folder))
    (tree,) = _follow_links(repo, [f"{revision}:{root}".removesuffix(".")])
    if tree[1:2] != [b"tree"]:
        return {}
    listing = git(repo, "ls-tree", "-r", "-z", "--name-only", "--full-tree", tree[0].decode())
    paths = [PurePosixPath(os.fsdecode(path)) for path in listing.split(b"\0")]
    paths = [path for path in paths if is_wanted(path.name, suffix) and "\n" not in str(path)]
    refuse_too_much(revision, [0] * len(paths))
    blobs = {}
    answers = _follow_links(repo, [f"{revision}:{root / path}" for path in paths])
    for path, answer in zip(paths, answers, strict=True):
        if answer[1:2] == [b"blob"]:
            blobs[path] = answer[0], int(answer[2])
        else:
            errors.append(f"{root / path}: is a link that leads to no file of that revision")
    refuse_too_much(revision, [size for _, size in blobs.values()])
    wanted = b"".join(blob + b"\n" for blob, _ in blobs.values())
    stream, files = io.BytesIO(git(repo, "cat-file", "--batch", given=wanted)), {}
    for path, (_, size) in blobs.items():
        stream.readline()
        files[path] = stream.read(size + 1)[:-1]
    return files


def from_folder(folder: Path, suffix: str, errors: list[str]) -> Files:
    found = (path for path in folder.rglob("*") if is_wanted(path.name, suffix))
    paths = sorted(path for path in found if not path.is_dir())
    refuse_too_much(str(folder), [path.stat().st_size if path.exists() else 0 for path in paths])
    files = {}
    for path in paths:
        try:
            files[PurePosixPath(path.relative_to(folder))] = read_bytes(path, MAX_FILE_BYTES)
        except BlasgateError as error:
            errors.append(str(error))
    return files
