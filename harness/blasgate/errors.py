"""Why a run cannot go on."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class BlasgateError(Exception):
    """Bad usage, bad input or an unusable machine: the message says which. The exit status is 2."""


class OutOfTime(BlasgateError):
    """A call was not made, or was cut short, since the run has to end."""

    REASON = "the budget ran out"

    def __init__(self) -> None:
        super().__init__(self.REASON)


def near_match(word: str, known: Iterable[str]) -> str:
    """The end of a message, if the word looks like a mistyped one of these."""
    return "".join(f"; did you mean {near}?" for near in get_close_matches(word, list(known), 1))


def _is_installed(file: str) -> bool:
    path = Path(file)
    packages = ("blasgate_golden", "blasgate_params", "blasgate_kernels")
    is_ours = path.is_relative_to(Path(__file__).parent) or not set(packages).isdisjoint(path.parts)
    return is_ours or file.startswith(("<", sys.prefix, sys.base_prefix))


def describe_unexpected(error: BaseException) -> str:
    """An exception and its place on one line, for errors in blasgate or in an adapter."""
    frames = traceback.extract_tb(error.__traceback__)
    # An adapter's own line says more than the line of ours, or of a package, that it has led to.
    theirs = [frame for frame in frames if not _is_installed(frame.filename)] or frames
    place = f" (at {theirs[-1].filename}:{theirs[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


@contextmanager
def only_blasgate_errors() -> Iterator[None]:
    """Turns any other exception into a BlasgateError. An adapter's `sys.exit(0)` is no pass."""
    try:
        yield
    except BlasgateError:
        raise
    except OSError as error:
        raise BlasgateError(str(error)) from error
    except (Exception, SystemExit) as error:
        raise BlasgateError(f"the run failed with {describe_unexpected(error)}") from error
