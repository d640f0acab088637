"""Counts what a library takes from the driver and what it gives back."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from blasgate.backends.opencl import functions
from blasgate.backends.opencl.dispatch_table import Function, Handler

_Driver = Callable[..., int]


class References:
    """The references that are taken less those that are released, by the kind of object."""

    def __init__(self) -> None:
        self.balance: Counter[str] = Counter()

    def _create(self, kind: str, driver: _Driver, arguments: tuple[int, ...]) -> int:
        handle = driver(*arguments)
        if handle:
            self.balance[kind] += 1
        return handle

    def _count(self, kind: str, change: int, driver: _Driver, arguments: tuple[int, ...]) -> int:
        self.balance[kind] += change
        return driver(*arguments)

    def _enqueue(self, event: int, driver: _Driver, arguments: tuple[int, ...]) -> int:
        if arguments[event]:
            self.balance["event"] += 1
        return driver(*arguments)

    def handlers(self) -> dict[Function, Handler]:
        commands = (*functions.TRANSFERS, *functions.DEVICE_COMMANDS, *functions.MARKERS)
        found: dict[Function, Handler] = dict.fromkeys(commands, partial(self._enqueue, -1))
        found[functions.MAP_BUFFER] = partial(self._enqueue, -2)
        for kind, creators in functions.CREATE.items():
            found |= dict.fromkeys(creators, partial(self._create, kind))
            found[functions.RETAIN[kind]] = partial(self._count, kind, 1)
            found[functions.RELEASE[kind]] = partial(self._count, kind, -1)
        return found


class Scratch:
    """The most bytes that one call holds at once, in buffers that it has made itself."""

    def __init__(self) -> None:
        self._sizes: dict[int, int] = {}
        self._references: Counter[int] = Counter()
        self._peak = 0

    def _allocate(self, driver: _Driver, arguments: tuple[int, ...]) -> int:
        handle = driver(*arguments)
        if handle:
            self._sizes[handle], self._references[handle] = arguments[-3], 1
            self._peak = max(self._peak, sum(self._sizes.values()))
        return handle

    def _count(self, change: int, driver: _Driver, arguments: tuple[int, ...]) -> int:
        (handle,) = arguments
        if handle in self._sizes:
            self._references[handle] += change
            if not self._references[handle]:
                del self._sizes[handle]
        return driver(handle)

    def handlers(self) -> dict[Function, Handler]:
        return {
            **dict.fromkeys(functions.ALLOCATE, self._allocate),
            functions.RETAIN["buffer"]: partial(self._count, 1),
            functions.RELEASE["buffer"]: partial(self._count, -1),
        }

    def take(self) -> int:
        """The peak since the last time."""
        peak = self._peak
        if peak:
            self._sizes, self._references, self._peak = {}, Counter(), 0
        return peak
