"""Keeps prepared calls by what their plans depend on."""

import pickle
from collections.abc import Hashable
from hashlib import blake2b
from random import Random
from typing import Any

# In launches, each of which takes about a kilobyte. So much of a table counts as one.
CAPACITY, BYTES_OF_A_LAUNCH = 1 << 16, 1024
_REMEMBERED_LISTS = 8


class PlanCache[Call]:
    """Once it is full, it drops calls at random.

    Dropping the oldest would miss every time in a loop over slightly more calls than fit.
    """

    def __init__(self) -> None:
        self._calls: dict[Hashable, Call] = {}
        self.get = self._calls.get
        self._weights: list[tuple[Hashable, int]] = []
        self._total = 0
        self._random = Random(0)

    def add(self, key: Hashable, call: Call, weight: int) -> None:
        weights = self._weights
        while weights and self._total + weight > CAPACITY:
            chosen = self._random.randrange(len(weights))
            weights[chosen], weights[-1] = weights[-1], weights[chosen]
            dropped, its_weight = weights.pop()
            del self._calls[dropped]
            self._total -= its_weight
        self._calls[key] = call
        weights.append((key, weight))
        self._total += weight

    def clear(self) -> None:
        self._calls.clear()
        self._weights.clear()
        self._total = 0


def digest(value: object) -> bytes:
    """Of its exact bits and types."""
    return blake2b(pickle.dumps(value), digest_size=16).digest()


class ListDigests:
    """Digests of a batch's scalars. A tuple cannot change, so it is read once and not each call."""

    def __init__(self) -> None:
        self._by_identity: dict[int, tuple[object, bytes]] = {}

    def of(self, values: Any) -> bytes:
        if type(values) is not tuple:
            return digest(values)
        found = self._by_identity.get(id(values))
        if found is None:
            if len(self._by_identity) >= _REMEMBERED_LISTS:
                self._by_identity.clear()
            found = self._by_identity[id(values)] = values, digest(values)
        return found[1]
