"""The call that takes the same kernels as another, under other parameters."""

from collections.abc import Iterator
from itertools import product
from math import prod

from blasgate.cases.anchors import orientations
from blasgate.cases.effort import EFFORTS
from blasgate.cases.model import Model
from blasgate.cases.shapes import Budget, lengths_of, shape_of
from blasgate_golden.case import Case

_FACTORS = (1, 2, 4, 8, 16)


def _scaled(case: Case) -> Iterator[Case]:
    """Smallest first. A length that was whole tiles may so become whole larger ones."""
    lengths, shape = lengths_of(case.routine), shape_of(case)
    budget = Budget(case.routine, EFFORTS["large variant"])
    for factors in sorted(product(_FACTORS, repeat=len(lengths)), key=prod):
        sizes = {name: shape[name] * factor for name, factor in zip(lengths, factors, strict=True)}
        if budget.fits(shape | sizes):
            yield case.replace(**sizes)


def with_same_kernels(model: Model, case: Case, kernels: tuple[str, ...]) -> Case | None:
    """The case itself, or else with longer sides or turned another way. All else stays."""
    for scaled in _scaled(case):
        for orientation in ({}, *orientations(case.routine)):
            other = scaled.replace(**orientation)
            if (trace := model.trace(other)) and trace.kernels == kernels:
                return other
    return None
