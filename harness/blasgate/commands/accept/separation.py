"""The conditions on arguments, parameters and kernels that may tell failing cases from others."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from blasgate.commands.accept.sightings import Sighting
from blasgate.commands.description_search import DescriptionSearch, Test, members_of, twins
from blasgate.engine.conditions import Condition, vocabulary_of
from blasgate.libraries.interface import Library
from blasgate_golden.routine import Role, Routine

_MODULI = (2, 4, 8, 16, 32, 64, 128)
_MOST_EQUALITIES = 6  # a number with more values than this is a size, and gets thresholds
_ODDS_PER_CONDITION = 5000


def _pairs(routine: Routine, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Numbers that it makes sense to compare: of one role, or twins such as MWG and NWG."""
    for first, second in combinations(names, 2):
        role = routine.roles.get(first)
        if role in (Role.DIMENSION, Role.BAND, Role.WINDOW):
            if routine.roles.get(second) is role:
                yield first, second
        elif "." in first:
            yield from twins((first, second))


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


class Separator(DescriptionSearch):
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
        tests = []
        for text in _conditions(routine, values):
            if by_parameters and text.split()[0] not in spelling:
                continue
            members = members_of(Condition.parse(text, vocabulary).evaluate(columns))
            spelled = " ".join(spelling.get(word, word) for word in text.split())
            tests.append(Test(members, condition=spelled))
        kernels = {kernel for sighting in sightings for kernel in sighting.outcome.kernels}
        for kernel in () if by_parameters else sorted(kernels):
            members = members_of(kernel in sighting.outcome.kernels for sighting in sightings)
            tests.append(Test(members, kernel=kernel))
        super().__init__(tests, count, _ODDS_PER_CONDITION)
