"""Which candidates to try: a small set exhaustively, then changes to the best found so far."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, product
from random import Random

from blasgate.cases.variants import valid_samples
from blasgate.commands.tune.journal import Journal
from blasgate_params.elements import ELEMENTS
from blasgate_params.family import Family
from blasgate_params.identity import Limits
from blasgate_params.values import Values, format_values

_EXHAUSTIVE = 100
_GIVE_UP = 3000  # tries in a row that bring nothing new
_EXPLORING = 0.04


def _steps(family: Family, values: Values) -> Iterator[Values]:
    """One parameter moved to a neighbouring value."""
    for name, choices in family.space.items():
        lower = [choice for choice in choices if choice < values[name]]
        higher = [choice for choice in choices if choice > values[name]]
        yield from ({**values, name: choice} for choice in lower[-1:] + higher[:1])


def _evolved(
    family: Family, precision: str, limits: Limits, journal: Journal
) -> Iterator[Values | None]:
    random = Random(len(journal.records))
    fresh = valid_samples(family, family.space, precision, limits, random)
    while True:
        ranking = journal.ranking()
        if not ranking or random.random() < _EXPLORING:
            yield next(fresh)
            continue
        values = ranking[min(int(random.expovariate(0.4)), len(ranking) - 1)][0]
        # Several steps at once, since the rules tie parameters together.
        for _ in range(random.choice((1, 2, 2, 3, 4, 6))):
            values = random.choice(list(_steps(family, values)))
        yield values


def candidates(
    family: Family, precision: str, limits: Limits, starts: Sequence[Values], journal: Journal
) -> Iterator[Values]:
    """Valid configurations that the journal lacks. `starts` come first, led by the incumbent."""
    space = family.space
    rest: Iterator[Values | None]
    if math.prod(map(len, space.values())) <= _EXHAUSTIVE:
        rest = (dict(zip(space, values, strict=True)) for values in product(*space.values()))
    else:
        rest = chain(_steps(family, starts[0]), _evolved(family, precision, limits, journal))
    given: set[str] = set()
    misses = 0
    for values in chain(starts, rest):
        new = values and values not in journal and format_values(values) not in given
        if values and new and not family.violations(values, ELEMENTS[precision], limits):
            given.add(format_values(values))
            misses = 0
            yield values
        elif (misses := misses + 1) > _GIVE_UP:
            return
