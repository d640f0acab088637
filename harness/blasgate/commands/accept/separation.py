"""Finds a few conditions that hold for many failing cases, and for no passing one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from operator import ne
from typing import Any, NamedTuple

import numpy as np

from blasgate.commands.accept.sightings import Sighting
from blasgate.engine.conditions import Condition, vocabulary_of
from blasgate.libraries.interface import Library
from blasgate_golden.routine import Role, Routine

_MOST_CONDITIONS, _BEAM = 5, 16
_MODULI = (2, 4, 8, 16, 32, 64, 128)
_MOST_EQUALITIES = 6  # a number with more values than this is a size, and gets thresholds
# Among hundreds of conditions some fit by chance. Each must make its fit this much less likely.
_ODDS_PER_CONDITION = 5000

# A set of sightings, with a bit for each.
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


def _pairs(routine: Routine, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Numbers that it makes sense to compare: of one role, or twins such as MWG and NWG."""
    for first, second in combinations(names, 2):
        role = routine.roles.get(first)
        if role in (Role.DIMENSION, Role.BAND, Role.WINDOW):
            if routine.roles.get(second) is role:
                yield first, second
        elif "." in first and len(first) == len(second) and sum(map(ne, first, second)) == 1:
            yield first, second


def _conditions(routine: Routine, values: dict[str, list[Any]]) -> Iterator[str]:
    """The plainest first, since the first of two equals is taken."""
    words = {name: seen for name, seen in values.items() if isinstance(seen[0], str)}
    numbers = {name: seen for name, seen in values.items() if isinstance(seen[0], int)}
    for test in ("==", "!="):
        yield from (f"{name} {test} {value}" for name in routine.scalars for value in (0, 1))
        yield from (f"{name} {test} {w}" for name, seen in words.items() for w in seen if w)
        for name, seen in numbers.items():
            few = seen if len(seen) <= _MOST_EQUALITIES else [0, 1]
            yield from (f"{name} {test} {value}" for value in few)
    for test in (">", "<"):
        yield from (f"{name} {test} {value}" for name in numbers for value in (0, 1))
    for test in ("!=", "==", "<", ">"):
        yield from (f"{a} {test} {b}" for a, b in _pairs(routine, list(numbers)))
    for test in ("!=", "=="):
        yield from (f"{name} % {by} {test} 0" for name in routine.dimensions for by in _MODULI)
    for test in (">=", "<="):
        yield from (f"{name} {test} {value}" for name, seen in numbers.items() for value in seen)


class Separator:
    def __init__(
        self, sightings: Sequence[Sighting], library: Library, *, by_parameters: bool = False
    ) -> None:
        """They are all of one routine. `by_parameters` leaves arguments and kernels out."""
        routine, count = sightings[0].case.routine, len(sightings)
        vocabulary = vocabulary_of([routine.name], library)
        switches = {f"{key}.{library.family(key).implementation}".lower() for key in library.keys}
        columns = {
            name: np.array([sighting.facts[name] for sighting in sightings])
            for name in sorted(sightings[0].facts, key=lambda name: name not in switches)
            if name != "seed" and all(name in sighting.facts for sighting in sightings)
        }
        values = {name: np.unique(column).tolist() for name, column in columns.items()}
        spelling = {
            f"{key}.{name}".lower(): f"{key}.{name}"
            for key in library.keys
            for name in library.family(key).space
        }
        self.everyone: Members = (1 << count) - 1
        tests: dict[Members, Test] = {}
        for text in _conditions(routine, values):
            if by_parameters and text.split()[0] not in spelling:
                continue
            members = members_of(Condition.parse(text, vocabulary).evaluate(columns))
            spelled = " ".join(spelling.get(word, word) for word in text.split())
            tests.setdefault(members, Test(members, condition=spelled))
        kernels = {kernel for sighting in sightings for kernel in sighting.outcome.kernels}
        for kernel in () if by_parameters else sorted(kernels):
            members = members_of(kernel in sighting.outcome.kernels for sighting in sightings)
            tests.setdefault(members, Test(members, kernel=kernel))
        self._tests = [test for members, test in tests.items() if 0 < members < self.everyone]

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
                if hits <= most or hits * surprise < length * math.log(_ODDS_PER_CONDITION):
                    continue
                if narrower.members & passing:
                    open_ones.setdefault(narrower.members & (failing | passing), narrower)
                else:
                    best, most = narrower, hits
            beam = sorted(open_ones.values(), key=gain, reverse=True)[:_BEAM]
        return best
