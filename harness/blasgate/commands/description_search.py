"""Finds a few tests that hold for many failing members of a population, and for no passing one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from operator import ne
from typing import Any, NamedTuple

import numpy as np

_MOST_CONDITIONS, _BEAM = 5, 16

# A set, with a bit for each member.
Members = int


class Test(NamedTuple):
    """One of a condition and a kernel."""

    members: Members
    condition: str = ""
    kernel: str = ""


class Description(NamedTuple):
    members: Members
    tests: tuple[Test, ...] = ()


def members_of(flags: Iterable[Any]) -> Members:
    bits = np.packbits(np.fromiter(flags, bool), bitorder="little")
    return int.from_bytes(bits.tobytes(), "little")


def twins(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Parameters that it makes sense to compare, such as MWG and NWG."""
    pairs = combinations(names, 2)
    return ((a, b) for a, b in pairs if len(a) == len(b) and sum(map(ne, a, b)) == 1)


class DescriptionSearch:
    def __init__(self, tests: Iterable[Test], count: int, odds_per_test: float = 1) -> None:
        """The first of two equal tests is taken.

        Among hundreds some fit by chance. Each must make its fit `odds_per_test` times less likely.
        """
        self.everyone: Members = (1 << count) - 1
        self._odds_per_test, distinct = odds_per_test, dict[Members, Test]()
        for test in tests:
            distinct.setdefault(test.members, test)
        self._tests = [test for members, test in distinct.items() if 0 < members < self.everyone]

    def _narrower(self, description: Description, failing: Members) -> Iterator[Description]:
        has_kernel = any(test.kernel for test in description.tests)
        for test in self._tests:
            members = description.members & test.members
            is_narrower = members != description.members and members & failing
            if is_narrower and not (has_kernel and test.kernel):
                yield Description(members, (*description.tests, test))

    def describe(self, failing: Members, passing: Members, done: Members = 0) -> Description | None:
        """By a beam search. None if all that fit may do so by chance. `done` failed too."""
        if not passing:
            return Description(self.everyone)
        prior = failing.bit_count() / (failing | passing).bit_count()
        failed = (failing | done).bit_count()
        surprise = math.log((failed + passing.bit_count()) / failed)  # at each hit

        def gain(description: Description) -> float:
            hits = (description.members & failing).bit_count()
            misses = (description.members & passing).bit_count()
            return hits * math.log(hits / (hits + misses) / prior)

        beam, best, most = [Description(self.everyone)], None, 0
        for length in range(1, _MOST_CONDITIONS + 1):
            open_ones: dict[Members, Description] = {}
            for narrower in (each for wide in beam for each in self._narrower(wide, failing)):
                hits = (narrower.members & failing).bit_count()
                if hits <= most or hits * surprise < length * math.log(self._odds_per_test):
                    continue
                if narrower.members & passing:
                    open_ones.setdefault(narrower.members & (failing | passing), narrower)
                else:
                    best, most = narrower, hits
            beam = sorted(open_ones.values(), key=gain, reverse=True)[:_BEAM]
        return best
