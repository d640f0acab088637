"""Sizes: small, prime, skinny, long, and at and around the edges of the parameters in effect."""

from collections.abc import Sequence
from math import prod
from random import Random

from blasgate.cases.effort import Effort
from blasgate_golden.case import Case
from blasgate_golden.routine import Args, Routine

Shape = dict[str, int]
_SMALL = (1, 2, 3, 7, 19, 37)
_LONG = (131, 257, 1031, 4099, 70001, 300007, 1100009)
_LARGEST_TILE = 256  # longer edges are thresholds, or the spans of vector kernels
# Dimensions that count whole problems or planes, with the sizes that they take.
COUNTS = {"batch": (1, 2, 3, 5), "channels": (1, 2, 3, 9)}
# Window cases get their other sizes later: these are the most that they can be.
_WIDEST = {"kernel_h": 3, "kernel_w": 3, "pad_h": 2, "pad_w": 2}


def shape_of(case: Case) -> Shape:
    return {name: getattr(case.args, name) for name in case.routine.dimensions}


def lengths_of(routine: Routine) -> list[str]:
    """The dimensions that are not counts."""
    return [name for name in routine.dimensions if name not in COUNTS]


class Budget:
    """Tells which shapes stay within an effort's limits on memory and arithmetic."""

    def __init__(self, routine: Routine, effort: Effort) -> None:
        self._routine = routine
        self._effort = effort
        self._args = Args.from_dict(routine.defaults | _WIDEST)
        self._sides = routine.options.get("side", ("left",))

    def fits(self, shape: Shape) -> bool:
        args, routine = self._args, self._routine
        vars(args).update(shape)
        batch = args.batch if routine.batching else 1
        for side in self._sides:
            args.side = side
            sizes = [prod(operand.shape(args)) * batch for operand in routine.operands]
            if max(sizes) > self._effort.elements:
                return False
            if sizes[-1] * routine.terms(args) > self._effort.terms:
                return False
        return True


def _sizes_to_cover(routine: Routine, edges: Sequence[int], budget: Budget) -> dict[str, list[int]]:
    """For each dimension, ascending, the sizes that fit while all other dimensions are 1."""
    smallest = dict.fromkeys(routine.dimensions, 1)
    around_edges = {edge + step for edge in edges for step in (-1, 0, 1)}
    around_edges |= {2 * edge + 3 for edge in edges[-2:]}
    sizes = {}
    for name in routine.dimensions:
        long = [size for size in _LONG if budget.fits(smallest | {name: size})]
        wanted = COUNTS.get(name) or sorted({*_SMALL, *around_edges, *long[-3::2]} - {0})
        sizes[name] = [size for size in wanted if budget.fits(smallest | {name: size})]
    return sizes


def shapes(routine: Routine, edges: Sequence[int], effort: Effort, random: Random) -> list[Shape]:
    """Shapes in which every size that fits occurs in every dimension, beside random others."""
    budget = Budget(routine, effort)
    smallest = dict.fromkeys(routine.dimensions, 1)
    choices = _sizes_to_cover(routine, edges, budget)
    pending = {name: list(sizes) for name, sizes in choices.items()}
    found = []
    while any(pending.values()):
        # The largest pending size is the hardest to fit, so it goes first.
        lead = max(pending, key=lambda name: pending[name][-1:])
        shape = smallest | {lead: pending[lead].pop()}
        for name in random.sample(routine.dimensions, len(routine.dimensions)):
            if name == lead:
                continue
            tries = random.sample(pending[name], min(len(pending[name]), 3))
            tries += [*random.choices(choices[name], k=2), 3, 2]
            shape[name] = next((size for size in tries if budget.fits(shape | {name: size})), 1)
            if shape[name] in pending[name]:
                pending[name].remove(shape[name])
        found.append(shape)
    return found or [smallest]


def third_tile_shapes(routine: Routine, edges: Sequence[int], effort: Effort) -> list[Shape]:
    """Thin shapes that reach into a third tile, where the effort leaves no room for them.

    A triangle gets them in any case: only they have work-groups well clear of the diagonal.
    """
    tiles = [edge for edge in edges if edge <= _LARGEST_TILE]
    if not tiles:
        return []
    budget, smallest = Budget(routine, effort), dict.fromkeys(routine.dimensions, 1)
    thin = (smallest | {name: 2 * tiles[-1] + 3} for name in lengths_of(routine))
    return [shape for shape in thin if "uplo" in routine.options or not budget.fits(shape)]


def aligned_shapes(routine: Routine, edges: Sequence[int], effort: Effort) -> list[Shape]:
    """Whole numbers of tiles: squares first, then with one dimension longer than the others."""
    budget = Budget(routine, effort)
    names = lengths_of(routine)
    counts = {name: 2 for name in routine.dimensions if name in COUNTS}

    def square(side: int) -> Shape:
        return dict.fromkeys(names, side) | counts

    sides = [edge for edge in reversed(edges) if budget.fits(square(edge))]
    found = [square(side) for side in sides[:3] or [4]]
    for name in names:
        for length in (edges[-1] if edges else 8, 2 * found[0][name], 2 * found[-1][name]):
            oblongs = (square(side) | {name: length} for side in sides if side < length)
            widest = next(filter(budget.fits, oblongs), None)
            if widest and widest not in found:
                found.append(widest)
    return found
