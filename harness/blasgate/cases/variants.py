"""A covering set of valid parameters for a kernel family."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import islice
from random import Random

from blasgate.grouping import grouped
from blasgate_params.elements import ELEMENTS
from blasgate_params.family import Family, Space
from blasgate_params.identity import Limits
from blasgate_params.values import ParameterSet, Values

_POOL = 40  # samples to choose a covering set from, at least
_REPAIRS_PER_PARAMETER = 15
WIDENING = 3  # how many times more sets the full tier has


def valid_samples(
    family: Family,
    space: Mapping[str, Sequence[int]],
    precisions: str,
    limits: Limits | None,
    random: Random,
) -> Iterator[Values | None]:
    """Random values, repaired one at a time, since few are valid as drawn. None is a failed try."""

    elements = [ELEMENTS[letter] for letter in precisions]

    def violations(values: Values) -> int:
        return sum(len(family.violations(values, element, limits)) for element in elements)

    names = list(space)
    while True:
        values = {name: random.choice(space[name]) for name in names}
        count = violations(values)
        for _ in range(_REPAIRS_PER_PARAMETER * len(names)):
            if count == 0:
                break
            name = random.choice(names)
            changed = values | {name: random.choice(space[name])}
            changed_count = violations(changed)
            if changed_count <= count:
                values, count = changed, changed_count
        yield None if count else values


def traits(family: Family, values: Values) -> set[Hashable]:
    """The single values that a set covers, for its implementation."""
    found: set[Hashable] = set(values.items())
    if "ALIGN" in values:  # it acts differently on scalars and on vectors
        found.add(("VW", min(values["VW"], 2), values["ALIGN"]))
    implementation = values.get(family.implementation)
    return {(implementation, trait) for trait in found}


def relations(family: Family, values: Values) -> set[Hashable]:
    """Which of the family's relations hold and which fail, for the set's implementation."""
    if family.relations is None:
        return set()
    implementation = values.get(family.implementation)
    outcomes = enumerate(family.relations(ParameterSet(values)))
    return {(implementation, outcome) for outcome in outcomes}


def tile_shape(family: Family, values: Values) -> tuple[int | None, int]:
    """The implementation, and 1, 0 or -1 as the tile's first side is longer, equal or shorter."""
    implementation = values.get(family.implementation)
    first, second = family.tiles(ParameterSet(values)) if family.tiles else (0, 0)
    if first == second:
        return implementation, 0
    return implementation, 1 if first > second else -1


def _most_novel(family: Family, pool: Sequence[Values], chosen: Sequence[Values]) -> Values:
    """The set that adds the most to those chosen: a tile shape, then relations, then values."""
    tile_shapes = {tile_shape(family, values) for values in chosen}
    covered: set[Hashable] = set()
    for values in chosen:
        covered |= traits(family, values) | relations(family, values)

    def novelty(values: Values) -> tuple[int, ...]:
        shape = tile_shape(family, values)
        is_oblong = shape[1] != 0
        return (
            shape not in tile_shapes,
            is_oblong,
            len(relations(family, values) - covered),
            len(traits(family, values) - covered),
            len([value for value in values.values() if value > 1]),
        )

    return max(pool, key=novelty)


def _lowered(family: Family, values: Values, precision: str, limits: Limits) -> Values:
    """With each parameter as low as the rules let it be."""
    for name, choices in family.space.items():
        for choice in sorted(choice for choice in choices if choice < values[name]):
            if not family.violations(
                lower := {**values, name: choice}, ELEMENTS[precision], limits
            ):
                return _lowered(family, lower, precision, limits)
    return values


def plain_sets(family: Family, precision: str, limits: Limits) -> list[Values]:
    """Valid sets that owe nothing to any database. The first has the least of everything."""
    samples = valid_samples(family, family.space, precision, limits, Random(family.name))
    pool = sorted(
        filter(None, islice(samples, _POOL)),
        key=lambda values: (values.get(family.implementation, 0), sum(values.values())),
    )
    return [_lowered(family, pool[0], precision, limits), *pool] if pool else []


def racing_sets(family: Family, limits: Limits) -> list[Values]:
    """For each implementation, a small set in which work-items share the most.

    Then one whose tile lies the other way, since an array may be too short in only one of them.
    """
    random, precisions = Random(family.name), family.precisions[-1]
    space = {**family.space, **family.quick_space}

    def sharing(values: Values) -> tuple[int, ...]:
        p = ParameterSet(values)
        raised = [name for name, value in values.items() if value > min(1, max(space[name]) - 1)]
        memory = family.local_memory(p, ELEMENTS[precisions])
        return memory > 0, len(raised), -memory, -family.work_group(p)

    # Each parameter is most likely to take its least value that is above 1.
    for name, choices in space.items():
        above_1 = [value for value in choices if value > 1] or [max(choices)]
        if name != family.implementation:
            space[name] = [*choices, *[min(above_1)] * 2 * len(choices)]
    samples = islice(valid_samples(family, space, precisions, limits, random), _POOL)
    pools = grouped(filter(None, samples), lambda values: values.get(family.implementation))
    best = [max(pool, key=sharing) for pool in pools]
    turned = []
    for pool, first in zip(pools, best, strict=True):
        other_way = 1 if tile_shape(family, first)[1] < 0 else -1
        if others := [values for values in pool if tile_shape(family, values)[1] == other_way]:
            turned.append(max(others, key=sharing))
    return sorted([*best, *turned], key=lambda values: values.get(family.implementation, 0))


def covering_set(family: Family, limits: Limits, *, wide: bool = False) -> list[Values]:
    """Varied sets that suit every precision. `wide` adds more, from the tuner's whole space."""
    random = Random(family.name)
    # The widest element is the hardest to fit, unless a family has rules for particular ones.
    precisions = "z" if "z" in family.precisions else family.precisions
    stages: list[tuple[Space, int]] = [({**family.space, **family.quick_space}, family.set_count)]
    if wide:
        stages.append((family.space, family.set_count * (WIDENING - 1)))
    chosen: list[Values] = []
    for space, count in stages:
        tries = (2 * _POOL if family.relations else _POOL) + 4 * count
        samples = islice(valid_samples(family, space, precisions, limits, random), tries)
        pool = [values for values in samples if values]
        if pool:
            for _ in range(count):
                chosen.append(_most_novel(family, pool, chosen))
    return chosen
