"""Few calls that stand for a workload of many, as a factorisation's shrinking panels make."""

from collections import Counter
from collections.abc import Hashable

from blasgate.grouping import grouped
from blasgate_golden.case import Case
from blasgate_golden.routine import Role
from blasgate_golden.storage import work

MOST_TIMED = 100


def _sort_of(case: Case) -> Hashable:
    """The same for calls whose sizes are within a factor of two, and that are alike otherwise."""
    args, traits = vars(case.args), list[Hashable]()
    for name, role in case.routine.roles.items():
        if role in (Role.DIMENSION, Role.BAND):
            traits.append(args[name].bit_length())
        elif role in (Role.OFFSET, Role.INCREMENT, Role.PADDING, Role.GAP):
            traits.append(args[name] == case.routine.defaults[name])
        else:
            traits.append(args[name])
    return case.routine.name, case.precision.letter, repr(case.overrides), tuple(traits)


def representatives(counts: Counter[Case]) -> Counter[Case]:
    """Of each sort, the call whose work is nearest the mean, with the count of them all."""
    if len(counts) <= MOST_TIMED:
        return counts
    chosen: Counter[Case] = Counter()
    for alike in grouped(counts, _sort_of):
        works, calls = {case: sum(work(case)) for case in alike}, sum(counts[c] for c in alike)
        mean = sum(counts[case] * works[case] for case in alike) / max(calls, 1)
        chosen[min(alike, key=lambda case: abs(works[case] - mean))] = calls
    return chosen
