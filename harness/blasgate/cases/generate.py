"""All cases for one routine, precision and set of parameters."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle, islice
from random import Random
from typing import Any

from blasgate.cases import factors as factor_sets
from blasgate.cases.boundaries import boundary_cases
from blasgate.cases.covering import covering_array
from blasgate.cases.edges import edge_cases
from blasgate.cases.effort import Effort
from blasgate.cases.factors import Factors
from blasgate.cases.shapes import Shape, aligned_shapes, shapes
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate.running.memory import ALIGNMENT
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.storage import placements, work
from blasgate_params.values import ParameterSet

# Routines that take only scalars get this many seeds in place of shapes.
_SEEDS = 28


def edges_of(library: Library, case: Case, parameters: Parameters) -> list[int]:
    found = {
        edge
        for each in library.families_of(case.routine.name, case.precision.letter)
        for key in each.family.keys
        if key in parameters
        for edge in each.family.edges(ParameterSet(parameters[key]))
    }
    return sorted(found - {0, 1})


def _rows(levels: Factors, strength: int, random: Random) -> list[dict[str, Any]]:
    """Shuffled levels keep the cover, and give each job other rows than the last."""
    shuffled = {name: random.sample(each, len(each)) for name, each in levels.items()}
    sizes = tuple(map(len, shuffled.values()))
    return [
        {name: each[level] for (name, each), level in zip(shuffled.items(), row, strict=True)}
        for row in covering_array(sizes, strength)
    ]


def _paired(
    plain: Case, levels: Factors, sizes: Sequence[Shape], effort: Effort, random: Random
) -> Iterator[Case]:
    rows = _rows(levels, effort.strength, random)
    while len(rows) < len(sizes) * effort.rounds:
        rows += _rows(levels, 1, random)
    for row, shape in zip(rows, cycle(random.sample(sizes, len(sizes)))):
        yield plain.replace(**row, **shape)


def _ordinary(plain: Case, levels: Factors, random: Random) -> Iterator[Case]:
    scalars = factor_sets.general_scalars(plain.routine, plain.precision)
    for turn in count():
        row = {name: random.choice(each) for name, each in levels.items()} | scalars
        for name in row:
            if name.endswith("_inc"):
                row[name] = 1 if turn % 2 else max(row[name], 1)
        sizes = {
            name: random.choice((2, 3) if name in ("batch", "channels") else (3, 5, 18, 35))
            for name in plain.routine.dimensions
        }
        yield plain.replace(**row | {"buffers": "guarded"}, **sizes)


def _touching(case: Case, library: Library) -> Case:
    """Moves odd offsets so that buffers, which start aligned, end exactly at the guard page."""
    if case.args.buffers != "end":
        return case
    changes = {}
    for name, each in placements(case, library.contract).items():
        if each.offset % 2:
            changes[f"{name}_off"] = each.offset + -each.extent % (ALIGNMENT // each.dtype.itemsize)
    return case.replace(**changes)


def _path(trace: Trace | None) -> frozenset[str]:
    return frozenset(trace.kernels if trace else ())


def generate(library: Library, plain: Case, parameters: Parameters, effort: Effort) -> list[Case]:
    """`plain` gives the routine, precision and overrides."""
    routine, random = plain.routine, Random(plain.id)
    levels = factor_sets.factors(routine, plain.precision, library.contract)
    if not routine.dimensions:
        cases = list(_paired(plain, levels, [{}] * _SEEDS, effort, random))
    else:
        edges = edges_of(library, plain, parameters)
        levels = factor_sets.with_bands(levels, edges)
        sizes, whole = (
            shapes(routine, edges, effort, random),
            aligned_shapes(routine, edges, effort),
        )
        light = effort._replace(strength=effort.strength - 1 or 1)
        if any(name.endswith("_inc") for name in levels):
            # Rows with increments hardly ever reach vector kernels, so each kind gets every size.
            cases = list(_paired(plain, factor_sets.contiguous(levels), sizes, light, random))
            sizes = sizes[1::2] if effort.strength == 1 else sizes
        else:
            cases = []
        if "mode" in levels:  # a window's stride, dilation and padding act together
            effort = effort._replace(strength=min(effort.strength + 1, 3))
        cases += _paired(plain, levels, sizes or whole, effort, random)
        mixed = whole + random.sample(sizes, len(sizes) // 4)
        cases += _paired(plain, factor_sets.aligned(levels), mixed, light, random)
        cases += boundary_cases(
            plain, levels, whole, lambda case: library.expected(case, parameters), random
        )
    if effort.edge_cases:
        cases += edge_cases(_ordinary(plain, levels, random))
    if effort.each_path:
        paths = grouped(cases, lambda case: _path(library.expected(case, parameters)))
        cases = [case for path in paths for case in sorted(path, key=work)[-effort.each_path :]]
    seeds = islice(count(), random.randrange(100), None)
    return [_touching(case.replace(seed=next(seeds)), library) for case in cases]
