"""Asks git about a repository, which is only read."""

import subprocess

from blasgate.errors import BlasgateError


def git(repo: str, *arguments: str, given: bytes | None = None) -> bytes:
    try:
        done = subprocess.run(["git", "-C", repo, *arguments], input=given, capture_output=True)
    except FileNotFoundError:
        raise BlasgateError("git is needed to read revisions; install it") from None
    if done.returncode:
        raise BlasgateError(f"{repo}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def revision_id(repo: str, revision: str) -> str:
    git(repo, "rev-parse", "--git-dir")
    for kind in ("commit", "tree"):
        try:
            found = git(repo, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{{kind}}}")
        except BlasgateError:
            continue
        return found.decode().strip()
    raise BlasgateError(f"{revision!r} is no folder, file or revision of {repo}")


def is_revision(repo: str, name: str) -> bool:
    try:
        return bool(revision_id(repo, name))
    except BlasgateError:
        return False
