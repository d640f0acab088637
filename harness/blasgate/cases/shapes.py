"""Sizes: small, prime, skinny, long, and at and around the edges of the parameters in effect."""

from collections.abc import Sequence
from math import prod
from random import Random

from blasgate.cases.effort import Effort
from blasgate_golden.routine import Args, Routine

Shape = dict[str, int]
_SMALL = (1, 2, 3, 7, 19, 37)
_LONG = (131, 257, 1031, 4099, 70001, 300007, 1100009)
_COUNTS = {"batch": (1, 2, 3, 5), "channels": (1, 2, 3, 9)}
# Window cases get their other sizes later: these are the most that they can be.
_WIDEST = {"kernel_h": 3, "kernel_w": 3, "pad_h": 2, "pad_w": 2}


class Budget:
    def __init__(self, routine: Routine, effort: Effort) -> None:
        self._routine, self._effort = routine, effort
        self._args = Args(**routine.defaults | _WIDEST)
        self._sides = routine.options.get("side", ("left",))

    def fits(self, shape: Shape) -> bool:
        args, routine = self._args, self._routine
        vars(args).update(shape)
        batch = args.batch if routine.batching else 1
        for args.side in self._sides:
            sizes = [prod(operand.shape(args)) * batch for operand in routine.operands]
            if max(sizes) > self._effort.elements:
                return False
            if sizes[-1] * routine.terms(args) > self._effort.terms:
                return False
        return True


def shapes(routine: Routine, edges: Sequence[int], effort: Effort, random: Random) -> list[Shape]:
    """Every size that fits occurs in every dimension, beside random others."""
    budget, least = Budget(routine, effort), dict.fromkeys(routine.dimensions, 1)
    around = {edge + step for edge in edges for step in (-1, 0, 1)}
    around |= {2 * edge + 3 for edge in edges[-2:]}
    pending = {}
    for name in routine.dimensions:
        longest = [size for size in _LONG if budget.fits(least | {name: size})]
        sizes = _COUNTS.get(name) or sorted({*_SMALL, *around, *longest[-3::2]} - {0})
        pending[name] = [size for size in sizes if budget.fits(least | {name: size})]
    choices = {name: sizes[:] for name, sizes in pending.items()}
    found = []
    while any(pending.values()):
        lead = max(pending, key=lambda name: pending[name][-1:])
        shape = least | {lead: pending[lead].pop()}
        for name in random.sample(routine.dimensions, len(least)):
            if name == lead:
                continue
            tries = random.sample(pending[name], min(len(pending[name]), 3))
            tries += [*random.choices(choices[name], k=2), 3, 2]
            shape[name] = next((size for size in tries if budget.fits(shape | {name: size})), 1)
            if shape[name] in pending[name]:
                pending[name].remove(shape[name])
        found.append(shape)
    return found or [least]


def aligned_shapes(routine: Routine, edges: Sequence[int], effort: Effort) -> list[Shape]:
    """Whole numbers of tiles: square, and with one dimension longer than the others."""
    budget = Budget(routine, effort)
    names = [name for name in routine.dimensions if name not in _COUNTS]
    counts = {name: 2 for name in routine.dimensions if name in _COUNTS}
    found: list[Shape] = []
    squares = [e for e in reversed(edges) if budget.fits(dict.fromkeys(names, e) | counts)]
    for edge in squares[:3] or [4]:
        found.append(dict.fromkeys(names, edge) | counts)
    for name in names:
        for longer in (edges[-1] if edges else 8, 2 * found[0][name], 2 * found[-1][name]):
            fitting = (
                shape
                for other in squares
                if other < longer
                and budget.fits(shape := found[0] | dict.fromkeys(names, other) | {name: longer})
            )
            if (shape := next(fitting, {})) and shape not in found:
                found.append(shape)
    return found
