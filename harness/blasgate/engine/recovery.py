"""Tells a library's crashes and failed builds from the machine's: a kill, or a damaged cache."""

from collections.abc import Callable

from msgspec.structs import replace

from blasgate.engine.kernel_cache import KernelCache
from blasgate.engine.worker import Worker
from blasgate.errors import BlasgateError
from blasgate.model.failure import CallFailed, Failure
from blasgate.model.symptoms import Signature, Symptom

# How often a call must fail with the cache and work without it. A flaky one seldom keeps in step.
_ALTERNATIONS = 3


def _failure_of(call: Callable[[], object]) -> Failure | None:
    try:
        call()
    except CallFailed as failed:
        return failed.failure
    return None


def _intermittent(failure: Failure) -> Failure:
    message = f"{failure.message}; intermittent, as from a race or an earlier call's damage"
    return replace(failure, message=message, intermittent=True)


def machine_is_suspect(worker: Worker, failure: Failure) -> bool:
    """Whether the process was killed, or lost its kernel cache while it ran."""
    worker.cache.require_room()
    return failure.killed or worker.cache_generation != worker.cache.generation()


def _blame_cache(worker: Worker, failure: Failure, call: Callable[[], object]) -> Failure | None:
    """Runs a call that has failed twice without the shared cache, and empties that if it helps."""
    shared, generation = worker.cache, worker.cache_generation

    def fails_with(cache: KernelCache) -> bool:
        with worker.using(cache):
            return _failure_of(call) is not None

    with KernelCache.temporary() as empty:
        if fails_with(empty):
            return failure
        follows_the_cache = all(
            fails_with(shared) and not fails_with(empty) for _ in range(_ALTERNATIONS - 1)
        )
    if shared.generation() != generation:  # another worker has emptied it meanwhile
        return None
    if not follows_the_cache:
        return _intermittent(failure)
    shared.empty()
    if fails_with(shared):
        raise BlasgateError(shared.advice())
    return None


def confirm(worker: Worker, failure: Failure, call: Callable[[], object]) -> Failure | None:
    """The failure of a call, once it is known to be the library's. None means: try again."""
    if failure.symptom is Symptom.HANG:  # it would be reported either way, and takes long
        return failure
    suspect = machine_is_suspect(worker, failure)
    worker.stop()
    again = _failure_of(call)
    if again is None:
        return None if suspect else _intermittent(failure)
    if again.symptom is Symptom.HANG or (worker.device and worker.device.is_host):
        return again
    return _blame_cache(worker, again, call)


def confirm_unless_familiar(
    worker: Worker, failure: Failure, call: Callable[[], object], familiar: set[Signature]
) -> Failure | None:
    """As `confirm`, which takes several processes. What it confirms is familiar from then on."""
    if not machine_is_suspect(worker, failure) and failure.signature in familiar:
        return failure
    confirmed = confirm(worker, failure, call)
    if confirmed and not confirmed.intermittent:
        familiar.add(failure.signature)
    return confirmed and confirmed.in_case(failure.case)


def despite_mishaps[T](worker: Worker, call: Callable[[], T], case: str = "") -> T:
    """The result of a call on the worker. CallFailed then means that the library is to blame."""
    try:
        return call()
    except CallFailed as failed:
        confirmed = confirm(worker, failed.failure, call)
    try:
        if confirmed is None:
            return call()
    except CallFailed as failed:
        confirmed = failed.failure
    raise CallFailed(confirmed.in_case(case))
