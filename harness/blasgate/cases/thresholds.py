"""Cases on both sides of the thresholds that lie beyond a job's small cases.

No adapter has to list them. Calls grow along each set of dimensions, and wherever the model's
kernels change, bisection finds the two neighbouring sizes.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import combinations, product

from blasgate.cases.anchors import orientations
from blasgate.cases.effort import Effort
from blasgate.cases.factors import general_scalars
from blasgate.cases.model import Model
from blasgate.cases.rays import Ray
from blasgate.cases.shapes import Budget, lengths_of, shape_of
from blasgate.cases.support import supported_like
from blasgate_golden.case import Case

_OTHERS = (67, 3)  # the sizes of the dimensions that do not grow
_LONGEST = 1 << 24


def _reach(ray: Ray, budget: Budget) -> int:
    """About the largest odd size within the budget, or 1."""
    shape, size = shape_of(ray.base), 1
    for factor in (16, 2, 1.1):
        while size < _LONGEST:
            larger = int(size * factor + 1) | 1
            if not budget.fits(shape | dict.fromkeys(ray.growing, larger)):
                break
            size = larger
    return size


class _Search:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._seen: set[Hashable] = set()

    def crossings(self, at: Callable[[int], Case], low: int, high: int) -> Iterator[Case]:
        """The pairs between two odd sizes. Odd ones leave whole tiles out of it."""
        below, above = self._model.kernels(at(low)), self._model.kernels(at(high))
        change = below - above, above - below
        if below == above or not (below and above) or change in self._seen:
            return
        if high - low > 2:
            middle = (low + high) // 2 | 1
            yield from self.crossings(at, low, middle)
            yield from self.crossings(at, middle, high)
            return
        self._seen.add(change)
        between = self._model.kernels(at(low + 1))
        if between != below:
            yield at(low)
        yield at(low + 1)
        if between != above:
            yield at(high)


def cases_along(ray: Ray, *models: Model, with_crossings: bool = True) -> list[Case]:
    """Those that the library supports, with the two sides of each model's thresholds."""
    cases = [ray.at(size) for size in ray.sizes]
    low, high = min(ray.sizes) | 1, (max(ray.sizes) - 1) | 1
    if with_crossings and not ray.shrinking and low < high:
        for model in models:
            cases += _Search(model).crossings(cache(ray.at), low, high)
    return sorted(set(supported_like(models[0].library, cases)), key=ray.size_of)


def _rays(plain: Case) -> Iterator[Ray]:
    """Along all lengths and then along fewer, in each layout."""
    routine, every = plain.routine, orientations(plain.routine)
    lengths = lengths_of(routine)
    for count in range(len(lengths), 0, -1):
        others = _OTHERS if count < len(lengths) else _OTHERS[:1]
        layouts = every[:: max(len(every) // 2, 1)]
        for growing, size, orientation in product(combinations(lengths, count), others, layouts):
            yield Ray(plain.replace(**dict.fromkeys(lengths, size), **orientation), growing)


def threshold_cases(model: Model, plain: Case, small: Effort, large: Effort) -> Iterator[Case]:
    routine, search = plain.routine, _Search(model)
    lower, upper = Budget(routine, small), Budget(routine, large)
    for ray in _rays(plain.replace(**general_scalars(routine, plain.precision), data="ints")):
        yield from search.crossings(cache(ray.at), _reach(ray, lower), _reach(ray, upper))
