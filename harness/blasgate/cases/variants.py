"""A covering set of valid parameters for a kernel family."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from random import Random

from blasgate.libraries.interface import Tunable
from blasgate_params.elements import ELEMENTS
from blasgate_params.family import Family
from blasgate_params.identity import Limits
from blasgate_params.values import ParameterSet, Values

_POOL, _REPAIRS = 40, 60
WIDENING = 3  # how many times more sets the full tier has


def valid_samples(
    family: Family,
    space: Mapping[str, Sequence[int]],
    precisions: str,
    limits: Limits | None,
    random: Random,
) -> Iterator[Values | None]:
    """Random values, repaired one at a time, since few are valid as drawn. None is a failed try."""

    def faults(values: Values) -> int:
        return sum(len(family.violations(values, ELEMENTS[each], limits)) for each in precisions)

    names = list(space)
    while True:
        values = {name: random.choice(space[name]) for name in names}
        count = faults(values)
        for _ in range(_REPAIRS * len(names) // 4):
            if count == 0:
                break
            name = random.choice(names)
            changed = values | {name: random.choice(space[name])}
            if (now := faults(changed)) <= count:
                values, count = changed, now
        yield None if count else values


def traits(tunable: Tunable, values: Values) -> set[Hashable]:
    """What the set is to cover, for each implementation: all values."""
    found: set[Hashable] = set(values.items())
    found |= {("VW", min(values["VW"], 2), values["ALIGN"])} if "ALIGN" in values else set()
    return {(values.get(tunable.family.implementation), trait) for trait in found}


def relations(tunable: Tunable, values: Values) -> set[Hashable]:
    held = enumerate(
        tunable.family.relations(ParameterSet(values)) if tunable.family.relations else ()
    )
    return {(values.get(tunable.family.implementation), each) for each in held}


def tile_shape(tunable: Tunable, values: Values) -> tuple[int | None, int]:
    first, second = tunable.family.tiles(ParameterSet(values)) if tunable.family.tiles else (0, 0)
    return values.get(tunable.family.implementation), (first > second) - (first < second)


def covering_set(tunable: Tunable, limits: Limits, *, wide: bool = False) -> list[Values]:
    """The sets suit every precision. `wide` adds more, from the tuner's whole space."""
    family, random = tunable.family, Random(tunable.family.name)
    # The widest element is the hardest to fit, unless a family has rules for particular ones.
    precisions = "z" if "z" in family.precisions else family.precisions
    chosen: list[Values] = []
    covered: set[Hashable] = set()
    stages = [({**family.space, **tunable.family.quick_space}, tunable.family.set_count)]
    stages += [(dict(family.space), tunable.family.set_count * (WIDENING - 1))] * wide
    for space, count in stages:
        samples = valid_samples(family, space, precisions, limits, random)
        tries = _POOL * (2 if tunable.family.relations else 1) + 4 * count
        pool = list(filter(None, (next(samples) for _ in range(tries))))
        for _ in range(count if pool else 0):
            shapes = {tile_shape(tunable, values) for values in chosen}
            best = max(
                pool,
                key=lambda values: (
                    tile_shape(tunable, values) not in shapes,
                    abs(tile_shape(tunable, values)[1]),
                    len(relations(tunable, values) - covered),
                    len(traits(tunable, values) - covered),
                    sum(value > 1 for value in values.values()),
                ),
            )
            chosen.append(best)
            covered |= traits(tunable, best) | relations(tunable, best)
    return chosen
