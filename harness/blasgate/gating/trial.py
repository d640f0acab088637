"""Paired timing of two sets of one family's parameters."""

from collections.abc import Sequence

from blasgate.libraries.interface import Library
from blasgate.timing.comparison import Contest
from blasgate_golden.case import Case
from blasgate_kernels.family import Values


def under(library: Library, family: str, values: Values, case: Case) -> Case:
    """The case with these values, and with what it takes to reach their kernels."""
    wanted = {**library.tunables[family].forces, family: values}
    return case.with_overrides(library.relevant(wanted, case.routine.name, case.precision.letter))


def contests(
    library: Library, family: str, new: Values, old: Values, cases: Sequence[Case]
) -> list[Contest]:
    return [
        Contest(under(library, family, new, case), under(library, family, old, case))
        for case in cases
    ]
