"""For each kernel, a call that launches it and has nothing to spare.

Its sizes are as ragged and as small as the dispatcher lets them be. So each size condition holds
only on the dimension that the dispatcher tests, and a kernel that needs it on another goes wrong.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, permutations, product
from math import lcm

from blasgate.cases.effort import EFFORTS
from blasgate.cases.factors import general_scalars
from blasgate.cases.model import Model
from blasgate.cases.shapes import COUNTS, Budget, Shape, lengths_of, shape_of
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Expected, ceil_to
from blasgate_golden.routine import Routine

Orientation = dict[str, str]
_RAGGED = (37, 23, 19)  # primes, one for each dimension
_SHORTEST_WHOLE = 12


def orientations(routine: Routine) -> list[Orientation]:
    choices = product(*(routine.options[name] for name in routine.orientation))
    return [dict(zip(routine.orientation, values, strict=True)) for values in choices]


def ragged_shape(routine: Routine) -> Shape:
    counts = {name: 3 for name in routine.dimensions if name in COUNTS}
    return dict(zip(lengths_of(routine), _RAGGED, strict=False)) | counts


def _odd_multiple(edge: int) -> int:
    return (ceil_to(_SHORTEST_WHOLE, edge) // edge | 1) * edge


class Anchors:
    def __init__(self, model: Model, plain: Case, edges: Sequence[int]) -> None:
        self._model, self._plain, self._edges = model, plain, edges
        self._ragged = ragged_shape(plain.routine)
        self._lengths = lengths_of(plain.routine)
        # A kernel is worth larger cases than its job has otherwise, if no others reach it.
        self._budget = Budget(plain.routine, EFFORTS["large variant"])
        self._wholes = sorted({*edges, *(lcm(*pair) for pair in combinations(edges, 2))})
        sizes = {*map(_odd_multiple, self._wholes), *((edge + 2) | 1 for edge in edges)}
        self._ladders = {
            name: sorted(
                {self._ragged[name], *(size for size in sizes if self._is_worth(name, size))},
                key=self._rank,
            )
            for name in self._lengths
        }

    def _alignment(self, size: int) -> int:
        return len([edge for edge in self._edges if size % edge == 0])

    def _is_worth(self, name: str, size: int) -> bool:
        return size > self._ragged[name] or self._alignment(size) > 0

    def _rank(self, size: int) -> tuple[int, bool, int]:
        """Less aligned is better, and then smaller, but for sizes too small to show much."""
        return self._alignment(size), size < _SHORTEST_WHOLE, size

    def affordable(self, case: Case) -> bool:
        return self._budget.fits(shape_of(case))

    def launches(self, case: Case, kernel: Expected) -> bool:
        return kernel in self._model.kernels(case)

    def is_size_bound(self, anchor: Case) -> bool:
        """Whether some size condition keeps it from being an ordinary ragged call."""
        return shape_of(anchor) != self._ragged

    def is_whole(self, anchor: Case) -> bool:
        """Whether one of its lengths must be whole tiles."""
        return self.is_size_bound(anchor) and any(
            self._alignment(size := getattr(anchor.args, name)) and size >= _SHORTEST_WHOLE
            for name in self._lengths
        )

    def looser(self, case: Case, name: str) -> list[int]:
        """The sizes that are better than this dimension's, the best first."""
        own = self._rank(getattr(case.args, name))
        return [size for size in self._ladders[name] if self._rank(size) < own]

    def tightened(self, case: Case, kernel: Expected) -> Case:
        if self.launches(ragged := case.replace(**self._ragged), kernel):
            return ragged
        for name in case.routine.dimensions:
            sizes = [self._ragged[name]] if name in COUNTS else self.looser(case, name)
            candidates = (case.replace(**{name: size}) for size in sizes)
            fitting = (c for c in candidates if self.affordable(c) or not self.affordable(case))
            case = next((other for other in fitting if self.launches(other, kernel)), case)
        for name in self._lengths:  # a length of 1 would leave increments and padding unused
            longer = (
                case.replace(**{name: size}) for size in (3, 2) if getattr(case.args, name) == 1
            )
            case = next((other for other in longer if self.launches(other, kernel)), case)
        return case

    def exchanged(self, case: Case) -> Iterator[Case]:
        """The call with its lengths in each other order."""
        own = tuple(getattr(case.args, name) for name in self._lengths)
        for order in dict.fromkeys(permutations(own)):
            other = case.replace(**dict(zip(self._lengths, order, strict=True)))
            if order != own and self.affordable(other):
                yield other

    def rotations(self, case: Case) -> Iterator[Case]:
        """The call, and those in which each length stands on each other dimension in turn."""
        sizes = [getattr(case.args, name) for name in self._lengths]
        for turn in range(len(sizes)):
            order = sizes[turn:] + sizes[:turn]
            other = case.replace(**dict(zip(self._lengths, order, strict=True)))
            if turn == 0 or self.affordable(other):
                yield other

    def oriented(self, anchor: Case, kernel: Expected, orientation: Orientation) -> Case | None:
        """An anchor for the kernel in this orientation, if it can have one."""
        case = anchor.replace(**orientation)
        if self.launches(case, kernel):
            return case
        if not self.is_size_bound(anchor):
            return None
        side = lcm(*(getattr(case.args, name) for name in self._lengths))
        square = case.replace(**dict.fromkeys(self._lengths, side))
        others = [*self.exchanged(case), *([square] if self.affordable(square) else [])]
        return next((other for other in others if self.launches(other, kernel)), None)

    def _never_taken(self, cases: Sequence[Case]) -> Iterable[Case]:
        """For each variant that none of these calls takes, the plain call that comes closest."""
        plain, traces = self._plain, filter(None, map(self._model.trace, cases))
        taken = {v for trace in traces for v, held in trace.decisions if all(held.values())}
        scalars = general_scalars(plain.routine, plain.precision)
        closest: dict[str, tuple[int, Case]] = {}
        for orientation in orientations(plain.routine):
            case = plain.replace(**scalars, **orientation, **self._ragged)
            for variant, held in trace.decisions if (trace := self._model.trace(case)) else ():
                failed = len([holds for holds in held.values() if not holds])
                if variant not in taken and failed < closest.get(variant, (failed + 1,))[0]:
                    closest[variant] = failed, case
        return dict.fromkeys(case for _, case in closest.values())

    def beyond(self, cases: Sequence[Case]) -> Iterator[Case]:
        """Calls in whole tiles of every size, for kernels that these cases are too small for."""
        for closest in self._never_taken(cases):
            for side in self._wholes:
                square = closest.replace(**dict.fromkeys(self._lengths, side))
                if not self.affordable(square):
                    break
                yield square
