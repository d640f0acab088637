"""Sentences on how a library differs from the other side of `--against`."""

from collections.abc import Iterator, Sequence

from blasgate.grouping import grouped
from blasgate.model.report import Difference, DifferenceKind
from blasgate.model.units import counted

_MOST_OF_A_KIND = 12


def _change(group: Sequence[Difference]) -> str:
    first = group[0]
    if first.kind is DifferenceKind.FIXED:
        return f"Fixed: {first.before}"
    if first.kind is DifferenceKind.DISPATCH:
        return f"Changed dispatch: {first.before} -> {first.after}"
    errors = [difference.errors for difference in group if difference.errors]
    count = sum(difference.count for difference in group)
    before, after = (sum(side) / count for side in zip(*errors, strict=True))
    return f"Changed accuracy: a mean error of {before:.2f} -> {after:.2f} eps"


def _line(group: Sequence[Difference]) -> str:
    first = min(group, key=lambda difference: len(difference.case))
    letters = ",".join(dict.fromkeys(difference.precision for difference in group))
    cases = counted(sum(difference.count for difference in group), "case")
    return f"{_change(group)}, in {cases} of {first.routine}/{letters}, such as {first.case}"


def lines(differences: Sequence[Difference]) -> Iterator[str]:
    for of_a_kind in grouped(differences, lambda difference: difference.kind):
        groups = grouped(of_a_kind, lambda part: (part.routine, part.before, part.after))
        yield from map(_line, groups[:_MOST_OF_A_KIND])
        if rest := len(groups[_MOST_OF_A_KIND:]):
            yield f"... and {rest} more, which the `differences` of --json list."
