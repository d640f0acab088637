"""Results of jobs that would come out the same again."""

from collections.abc import Callable
from contextlib import suppress

import msgspec

from blasgate.engine.results import JobResult
from blasgate.errors import BlasgateError
from blasgate.files import cache_folder, read_json, write_atomically


def cached_result(key: str, run: Callable[[], JobResult]) -> JobResult:
    """`key` is a digest of all that the result depends on."""
    path = cache_folder() / "verdicts" / f"{key}.json"
    with suppress(BlasgateError):  # absent or damaged
        if (cached := read_json(path, JobResult)).is_judged:
            return cached
    result = run()
    if result.is_judged and result.is_repeatable:
        with suppress(BlasgateError):  # a cache that is full only costs time
            write_atomically(path, msgspec.json.encode(result).decode())
    return result
