"""Cases on both sides of the thresholds that lie beyond a job's small cases.

No adapter has to list them. Calls grow along each set of dimensions, and wherever the model's
kernels change, bisection finds the two neighbouring sizes.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, product

from blasgate.cases.anchors import orientations
from blasgate.cases.effort import Effort
from blasgate.cases.factors import general_scalars
from blasgate.cases.model import Model
from blasgate.cases.shapes import Budget, lengths_of, shape_of
from blasgate_golden.case import Case

_OTHERS = (67, 3)  # the sizes of the dimensions that do not grow
_LONGEST = 1 << 24


class _Ray:
    """Calls that differ in the size of some dimensions."""

    def __init__(self, base: Case, growing: Sequence[str]) -> None:
        self._base, self._growing = base, growing
        self._cases: dict[int, Case] = {}

    def at(self, size: int) -> Case:
        if size not in self._cases:
            self._cases[size] = self._base.replace(**dict.fromkeys(self._growing, size))
        return self._cases[size]

    def reach(self, budget: Budget) -> int:
        """About the largest odd size within the budget, or 1."""
        shape, size = shape_of(self._base), 1
        for factor in (16, 2, 1.1):
            while size < _LONGEST:
                larger = int(size * factor + 1) | 1
                if not budget.fits(shape | dict.fromkeys(self._growing, larger)):
                    break
                size = larger
        return size


class _Search:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._seen: set[Hashable] = set()

    def crossings(self, ray: _Ray, low: int, high: int) -> Iterator[Case]:
        """The pairs between two odd sizes. Odd ones leave whole tiles out of it."""
        below, above = self._model.kernels(ray.at(low)), self._model.kernels(ray.at(high))
        change = below - above, above - below
        if below == above or not (below and above) or change in self._seen:
            return
        if high - low > 2:
            middle = (low + high) // 2 | 1
            yield from self.crossings(ray, low, middle)
            yield from self.crossings(ray, middle, high)
            return
        self._seen.add(change)
        between = self._model.kernels(ray.at(low + 1))
        if between != below:
            yield ray.at(low)
        yield ray.at(low + 1)
        if between != above:
            yield ray.at(high)


def crossings(
    model: Model, base: Case, growing: Sequence[str], low: int, high: int
) -> Iterator[Case]:
    """The calls on both sides of each change of kernels between two odd sizes."""
    return _Search(model).crossings(_Ray(base, growing), low, high) if low < high else iter(())


def _rays(plain: Case) -> Iterator[_Ray]:
    """Along all lengths and then along fewer, in each layout."""
    routine, every = plain.routine, orientations(plain.routine)
    lengths = lengths_of(routine)
    for count in range(len(lengths), 0, -1):
        others = _OTHERS if count < len(lengths) else _OTHERS[:1]
        layouts = every[:: max(len(every) // 2, 1)]
        for growing, size, orientation in product(combinations(lengths, count), others, layouts):
            yield _Ray(plain.replace(**dict.fromkeys(lengths, size), **orientation), growing)


def threshold_cases(model: Model, plain: Case, small: Effort, large: Effort) -> Iterator[Case]:
    routine, search = plain.routine, _Search(model)
    lower, upper = Budget(routine, small), Budget(routine, large)
    for ray in _rays(plain.replace(**general_scalars(routine, plain.precision), data="ints")):
        yield from search.crossings(ray, ray.reach(lower), ray.reach(upper))
