"""Covering designs over a routine's arguments, with shapes dealt out over their rows."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle
from random import Random
from typing import Any

from blasgate.cases import factors as factor_sets
from blasgate.cases.covering import covering_array
from blasgate.cases.effort import Effort
from blasgate.cases.factors import Factors
from blasgate.cases.shapes import COUNTS, Shape, aligned_shapes, shapes
from blasgate_golden.case import Case


def _rows(levels: Factors, strength: int, random: Random) -> list[dict[str, Any]]:
    """A covering design. Shuffling the levels keeps the cover, and gives each job other rows."""
    shuffled = [random.sample(values, len(values)) for values in levels.values()]
    counts = tuple(len(values) for values in shuffled)
    return [
        {name: values[level] for name, values, level in zip(levels, shuffled, row, strict=True)}
        for row in covering_array(counts, strength)
    ]


def covering_cases(
    plain: Case, levels: Factors, sizes: Sequence[Shape], effort: Effort, random: Random
) -> list[Case]:
    """The rows of a covering design, with the shapes dealt out over them."""
    rows = _rows(levels, effort.strength, random)
    while len(rows) < len(sizes) * effort.rounds:
        rows += _rows(levels, 1, random)
    dealt = cycle(random.sample(sizes, len(sizes)))
    return [plain.replace(**(row | next(dealt))) for row in rows]


def sized_cases(
    plain: Case, levels: Factors, edges: Sequence[int], effort: Effort, random: Random
) -> list[Case]:
    """Three designs: with contiguous vectors, with all levels, and with all operands aligned."""
    routine = plain.routine
    sizes = shapes(routine, edges, effort, random)
    whole_tiles = aligned_shapes(routine, edges, effort)
    lighter = effort._replace(strength=max(effort.strength - 1, 1))
    cases = []
    if routine.increments:
        # Rows with increments hardly ever reach vector kernels, so both designs get every size.
        cases += covering_cases(plain, factor_sets.contiguous(levels), sizes, lighter, random)
        if effort.strength == 1:
            sizes = sizes[1::2]
    if routine.window_factors:  # a window's stride, dilation and padding act together
        effort = effort._replace(strength=min(effort.strength + 1, 3))
    cases += covering_cases(plain, levels, sizes or whole_tiles, effort, random)
    mixed = whole_tiles + random.sample(sizes, len(sizes) // 4)
    cases += covering_cases(plain, factor_sets.aligned(levels), mixed, lighter, random)
    return cases


def ordinary_cases(plain: Case, levels: Factors, random: Random) -> Iterator[Case]:
    """Endless small valid cases with general scalars. Every other one has contiguous vectors."""
    routine = plain.routine
    scalars = factor_sets.general_scalars(routine, plain.precision)
    for turn in count():
        given = {name: random.choice(values) for name, values in levels.items()} | scalars
        given["buffers"] = "guarded"
        for name in routine.increments:
            given[name] = 1 if turn % 2 else max(given[name], 1)
        for name in routine.dimensions:
            given[name] = random.choice((2, 3) if name in COUNTS else (3, 5, 18, 35))
        yield plain.replace(**given)
