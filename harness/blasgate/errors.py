"""Why a run cannot go on."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class BlasgateError(Exception):
    """Bad usage, bad input or an unusable machine: the message says which. The exit status is 2."""


def near_match(word: str, known: Iterable[str]) -> str:
    """The end of a message, if the word looks like a mistyped one of these."""
    return "".join(f"; did you mean {near}?" for near in get_close_matches(word, list(known), 1))


def describe_unexpected(error: BaseException) -> str:
    """An exception and its place on one line, for errors in blasgate or in an adapter."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" (at {frames[-1].filename}:{frames[-1].lineno})" if frames else ""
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
