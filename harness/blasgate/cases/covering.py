"""Covering arrays: few rows in which every pair (or triple) of factor levels occurs."""

from functools import cache
from itertools import combinations

import numpy as np

_CANDIDATES = 48


@cache
def covering_array(levels: tuple[int, ...], strength: int = 2) -> list[list[int]]:
    """Rows of level numbers that hold every combination of levels of any `strength` factors.

    `levels` counts each factor's levels. The search is greedy: each row is the best of some random
    ones that all hold a missing combination.
    """
    if not levels:
        return [[]]
    random = np.random.RandomState(len(levels))
    sizes = np.array(levels)
    # A combination is numbered by its group's start, plus its levels read as mixed-radix digits.
    groups = np.array(list(combinations(range(len(levels)), min(strength, len(levels)))))
    shapes = sizes[groups]
    weights = np.cumprod(shapes, axis=1) // shapes
    ends = np.cumsum(shapes.prod(axis=1))
    starts = ends - shapes.prod(axis=1)
    missing = np.ones(ends[-1], bool)
    rows = []
    while missing.any():
        wanted = random.choice(np.flatnonzero(missing), _CANDIDATES)
        group = np.searchsorted(ends, wanted, side="right")
        candidates = random.randint(0, 1 << 30, (_CANDIDATES, len(levels))) % sizes
        digits = (wanted - starts[group])[:, None] // weights[group] % shapes[group]
        np.put_along_axis(candidates, groups[group], digits, axis=1)
        held = starts + (candidates[:, groups] * weights).sum(axis=2)
        best = missing[held].sum(axis=1).argmax()
        missing[held[best]] = False
        rows.append(candidates[best].tolist())
    return rows
