"""A few tiny cases for each kernel, since a simulator takes a thousand times as long over each."""

from collections import Counter
from collections.abc import Iterator, Sequence

from blasgate.cases.effort import Effort
from blasgate.cases.model import Model
from blasgate.cases.shapes import COUNTS, Budget, lengths_of, shape_of
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Expected
from blasgate_golden.storage import work

_SHORT = 5


def largest_of_each_kernel(cases: Sequence[Case], model: Model, kept: int) -> list[Case]:
    """Those with the most work, whose loops come round the most often."""
    counts: Counter[str] = Counter()
    chosen = []
    for case in sorted(filter(model.is_valid, cases), key=work, reverse=True):
        kernels = {launch.kernel for launch in model.kernels(case)} or {""}
        if any(counts[kernel] < kept for kernel in kernels):
            counts.update(kernels)
            chosen.append(case)
    return chosen


def looping_cases(
    model: Model, kernel: Expected, anchor: Case, edges: Sequence[int], effort: Effort
) -> Iterator[Case]:
    """The kernel with each length in turn beyond two tiles, and the others as short as it allows.

    A missing barrier shows only when a loop comes round to the same local memory again.
    """
    routine, budget = anchor.routine, Budget(anchor.routine, effort)

    def first_launching(case: Case, name: str, sizes: Sequence[int]) -> Case:
        resized = (case.replace(**{name: size}) for size in sizes)
        return next((other for other in resized if kernel in model.kernels(other)), case)

    short = anchor
    for name in routine.dimensions:
        sizes = [1] if name in COUNTS else [_SHORT, *edges]
        short = first_launching(short, name, [s for s in sizes if s < getattr(short.args, name)])
    for name in lengths_of(routine):
        size, shape = getattr(short.args, name), shape_of(short)
        longer = [2 * edge + more for edge in reversed(edges) for more in (3, edge)]
        sizes = [other for other in longer if other > size and budget.fits(shape | {name: other})]
        yield first_launching(short, name, sizes)
