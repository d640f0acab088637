"""All cases for one routine, precision and set of parameters."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, cycle
from random import Random
from typing import Any

from blasgate.cases import factors as factor_sets
from blasgate.cases.boundaries import boundary_cases
from blasgate.cases.covering import covering_array
from blasgate.cases.edges import edge_cases
from blasgate.cases.effort import Effort
from blasgate.cases.factors import Factors
from blasgate.cases.shapes import COUNTS, Shape, aligned_shapes, shapes
from blasgate.cases.support import SupportedPart, find_anchor, is_supported
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.storage import BUFFER_ALIGNMENT, placements, work
from blasgate_params.values import ParameterSet

# Routines that take only scalars get this many seeds in place of shapes.
_SEEDS = 28


def edges_of(library: Library, case: Case, parameters: Parameters) -> list[int]:
    """The tile sizes, vector widths and thresholds in effect for the case's routine, ascending."""
    edges: set[int] = set()
    for tunable in library.families_of(case.routine.name, case.precision.letter):
        family = tunable.family
        for key in family.keys:
            if key in parameters:
                edges.update(family.edges(ParameterSet(parameters[key])))
    return sorted(edges - {0, 1})


def _rows(levels: Factors, strength: int, random: Random) -> list[dict[str, Any]]:
    """A covering design. Shuffling the levels keeps the cover, and gives each job other rows."""
    shuffled = [random.sample(values, len(values)) for values in levels.values()]
    counts = tuple(len(values) for values in shuffled)
    return [
        {name: values[level] for name, values, level in zip(levels, shuffled, row, strict=True)}
        for row in covering_array(counts, strength)
    ]


def _covering_cases(
    plain: Case, levels: Factors, sizes: Sequence[Shape], effort: Effort, random: Random
) -> list[Case]:
    """The rows of a covering design, with the shapes dealt out over them."""
    rows = _rows(levels, effort.strength, random)
    while len(rows) < len(sizes) * effort.rounds:
        rows += _rows(levels, 1, random)
    dealt = cycle(random.sample(sizes, len(sizes)))
    return [plain.replace(**(row | next(dealt))) for row in rows]


def _sized_cases(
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
        cases += _covering_cases(plain, factor_sets.contiguous(levels), sizes, lighter, random)
        if effort.strength == 1:
            sizes = sizes[1::2]
    if routine.window_factors:  # a window's stride, dilation and padding act together
        effort = effort._replace(strength=min(effort.strength + 1, 3))
    cases += _covering_cases(plain, levels, sizes or whole_tiles, effort, random)
    mixed = whole_tiles + random.sample(sizes, len(sizes) // 4)
    cases += _covering_cases(plain, factor_sets.aligned(levels), mixed, lighter, random)
    return cases


def _ordinary(plain: Case, levels: Factors, random: Random) -> Iterator[Case]:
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


def _touching_guard_page(case: Case, library: Library) -> Case:
    """Moves odd offsets so that buffers, which start aligned, end exactly at the guard page."""
    if case.args.buffers != "end":
        return case
    offsets = {}
    for name, placement in placements(case, library.contract).items():
        if placement.offset % 2:
            alignment = BUFFER_ALIGNMENT // placement.dtype.itemsize
            offsets[f"{name}_off"] = placement.offset + -placement.extent % alignment
    if not offsets:
        return case
    touching = case.replace(**offsets)
    return touching if is_supported(library, touching) else case


def _largest_of_each_path(
    cases: list[Case], expected: Callable[[Case], Trace | None], kept: int
) -> list[Case]:
    def kernels(case: Case) -> frozenset[str]:
        trace = expected(case)
        return frozenset(trace.kernels if trace else ())

    return [case for path in grouped(cases, kernels) for case in sorted(path, key=work)[-kept:]]


def generate(library: Library, plain: Case, parameters: Parameters, effort: Effort) -> list[Case]:
    """The cases of one job. `plain` gives the routine, precision and overrides.

    The library supports every one. There are none if no supported case can be found.
    """
    routine = plain.routine
    random = Random(plain.id)
    levels = factor_sets.factors(routine, plain.precision, library.contract)
    anchor = find_anchor(library, plain, levels)
    if anchor is None:
        return []
    supported = SupportedPart(library, anchor, effort)
    edges = sorted({*edges_of(library, plain, parameters), *supported.edges})
    levels = supported.supported_levels(factor_sets.with_bands(levels, edges))

    def expected(case: Case) -> Trace | None:
        return library.expected(supported.nearest(case), parameters)

    if routine.dimensions:
        cases = _sized_cases(plain, levels, edges, effort, random)
        whole_tiles = aligned_shapes(routine, edges, effort)
        cases += boundary_cases(plain, levels, whole_tiles, expected, random)
    else:
        cases = _covering_cases(plain, levels, [{}] * _SEEDS, effort, random)
    cases = supported.design(cases, levels, effort.strength)
    if effort.edge_cases:
        ordinary = map(supported.nearest, _ordinary(plain, levels, random))
        cases += supported.edge_cases(edge_cases(ordinary, library.contract))
    if effort.each_path:
        cases = _largest_of_each_path(cases, expected, kept=effort.each_path)
    first_seed = random.randrange(100)
    seeded = [case.replace(seed=seed) for seed, case in enumerate(cases, start=first_seed)]
    return [_touching_guard_page(case, library) for case in seeded]
