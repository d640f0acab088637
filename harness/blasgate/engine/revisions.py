"""Takes a revision of the builtin library out of git, so that it can run beside any other."""

import io
import re
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from blasgate.errors import BlasgateError
from blasgate.files import cache_folder
from blasgate.git import git, revision_id

_FOLDER = "kernels"
_PACKAGE = re.compile(rb"\bblasgate_(?:kernels|params)\b")


def _tree_of(repo: str, revision: str) -> str:
    commit = revision_id(repo, revision)
    try:
        git(repo, "rev-parse", "--verify", f"{commit}:{_FOLDER}/blasgate_kernels")
    except BlasgateError:
        raise BlasgateError(
            f"{revision} of {repo} has no builtin library; give blasgate's repository with --repo"
        ) from None
    return git(repo, "rev-parse", f"{commit}:{_FOLDER}").decode().strip()


def _unpack(archive: bytes, folder: Path, suffix: str) -> None:
    """Its packages get names of their own, since the harness has imported today's."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
    for path in folder.rglob("*.py"):
        path.write_bytes(_PACKAGE.sub(rb"\g<0>" + suffix.encode(), path.read_bytes()))
    for package in list(folder.glob("blasgate_*")):
        package.rename(package.with_name(package.name + suffix))


def exported(repo: str, revision: str) -> Path:
    """A folder in the cache, named by its content, with the packages `blasgate_kernels_NAME`."""
    tree = _tree_of(repo, revision)
    folder = cache_folder() / "revisions" / tree[:16]
    if not folder.is_dir():
        folder.parent.mkdir(exist_ok=True)
        root = git(repo, "rev-parse", "--absolute-git-dir").decode().strip("\n")
        with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
            _unpack(
                git(root, "archive", tree), whole := Path(temporary, "whole"), f"_{folder.name}"
            )
            with suppress(OSError):  # another run was first
                whole.rename(folder)
    return folder
