"""Completes a job's cases, so that each kernel meets all that it can be given.

A covering design knows nothing of dispatch: a fast kernel may get one of its rows, or none. This
asks the model what each kernel has met, and adds the orientations, sizes and levels that it lacks.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from blasgate.cases.anchors import Anchors, orientations
from blasgate.cases.factors import Factors, general_scalars
from blasgate.cases.model import Model
from blasgate.cases.shapes import lengths_of
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Expected
from blasgate_golden.routine import Role
from blasgate_golden.storage import case_size


def _orientation(case: Case) -> tuple[str, ...]:
    return tuple([getattr(case.args, name) for name in case.routine.orientation])


class PathCover:
    def __init__(self, model: Model, plain: Case, levels: Factors, edges: Sequence[int]) -> None:
        self._model, self._plain, self._levels = model, plain, levels
        self._finder = Anchors(model, plain, edges)
        self._lengths = lengths_of(plain.routine)
        self._met: dict[Expected, set[Hashable]] = defaultdict(set)  # settings and orientations
        self._first: dict[Expected, Case] = {}
        self._cases: list[Case] = []
        self.added: dict[Case, None] = {}  # a set that keeps its order
        self.anchors: dict[Expected, Case] = {}
        self.unmet_before: list[Case] = []  # anchors of the kernels that no given case launches

    def _note(self, case: Case) -> None:
        self._cases.append(case)
        values = vars(case.args)
        # With a length of 1, increments and leading dimensions go unused.
        shows_levels = 1 not in [values[name] for name in self._lengths]
        for kernel in self._model.kernels(case):
            met = self._met[kernel]
            if kernel not in self._first or (shows_levels and not met):
                self._first[kernel] = case
            if shows_levels:
                met.update(values.items())
                met.add(_orientation(case))

    def _add(self, case: Case) -> None:
        if case not in self.added and self._model.is_valid(case):
            self._note(case)
            self.added[case] = None

    def _anchor(self, kernel: Expected) -> Case:
        case = self._first[kernel]
        general = case.replace(**general_scalars(case.routine, case.precision), buffers="guarded")
        return self._finder.tightened(
            general if self._finder.launches(general, kernel) else case, kernel
        )

    def _around(self, tight: Case) -> Iterator[Case]:
        """Its size conditions in each other order, and each of them failing alone."""
        yield from self._finder.exchanged(tight)
        for name in self._lengths:
            for size in self._finder.looser(tight, name)[-1:]:
                if self._finder.affordable(spoiled := tight.replace(**{name: size})):
                    yield spoiled

    def _cover_orientations(self, kernel: Expected, anchor: Case) -> list[Case]:
        """Gives an anchor for each orientation in which the kernel was found."""
        finder, found = self._finder, []
        is_size_bound = finder.is_size_bound(anchor)
        paths = {(_orientation(c), self._model.path(c)) for c in self._cases if is_size_bound}
        for orientation in orientations(anchor.routine):
            case = finder.oriented(anchor, kernel, orientation)
            if case is None:
                continue
            if is_size_bound:
                case = finder.tightened(case, kernel)
            found.append(case)
            if finder.is_whole(case):
                for other in finder.rotations(case):
                    self._add(other)
            elif _orientation(case) not in self._met[kernel]:
                self._add(case)
            for other in self._around(case) if is_size_bound else ():
                path = _orientation(other), self._model.path(other)
                if path[1] and path not in paths:
                    paths.add(path)
                    self._add(other)
        return found or [anchor]

    def _ways_to_set(self, case: Case, name: str, level: Any) -> Iterator[Case]:
        """Alone, for all operands alike, or with a shorter line that keeps ld as it is."""
        yield (changed := case.replace(**{name: level}))
        role = case.routine.roles.get(name)
        if role is Role.PADDING:
            yield case.replace(**dict.fromkeys(case.routine.named(role), level))
            for length in self._lengths:
                if (size := getattr(case.args, length) - level) > 1:
                    yield changed.replace(**{length: size})

    def _with_level(self, case: Case, kernel: Expected, name: str, level: Any) -> Case | None:
        candidates = self._ways_to_set(case, name, level)
        return next((other for other in candidates if self._finder.launches(other, kernel)), None)

    def _cover_levels(self, kernel: Expected, anchor: Case) -> None:
        """Each new call takes one missing level of as many arguments as it can."""
        met = self._met[kernel]
        missing = {
            name: [level for level in dict.fromkeys(levels) if (name, level) not in met]
            for name, levels in self._levels.items()
            if name not in anchor.routine.orientation
        }
        while wanted := {name: levels[-1] for name, levels in missing.items() if levels}:
            case = anchor
            for name, level in wanted.items():
                case = self._with_level(case, kernel, name, level) or case
            for name, level in wanted.items():
                # One that only clashes with another level gets its own turn.
                is_met = getattr(case.args, name) == level
                if is_met or not self._with_level(anchor, kernel, name, level):
                    missing[name].pop()
            if case is not anchor:
                self._add(case)

    def _add_anchors(self, more: Iterable[Case]) -> None:
        for case in more:
            for kernel in self._model.kernels(case):
                self._first.setdefault(kernel, case)
        for kernel in sorted(self._first.keys() - self.anchors.keys()):
            self.anchors[kernel] = self._anchor(kernel)

    def _misplaced(self, anchors: Sequence[Case]) -> Iterator[Case]:
        """With one operand at an odd offset or stride, which may bring in a kernel to copy it."""
        routine = self._plain.routine
        names = routine.named(Role.OFFSET, Role.INCREMENT, Role.PADDING)
        plain = {name: routine.defaults[name] for name in names}
        for anchor in dict.fromkeys(anchor.replace(**plain) for anchor in anchors):
            yield anchor
            yield from (anchor.replace(**{name: 3}) for name in names)

    def find_anchors(self, cases: Sequence[Case]) -> dict[Expected, Case]:
        """For the kernels that these cases launch, and those that only larger ones would."""
        for case in cases:
            self._note(case)
        reached = set(self._first)
        self._add_anchors(self._finder.beyond(cases) if reached else ())
        self._add_anchors(self._misplaced(list(self.anchors.values())))
        self.unmet_before = [case for kernel, case in self.anchors.items() if kernel not in reached]
        return self.anchors

    def complete(self, cases: Sequence[Case]) -> None:
        for kernel, anchor in self.find_anchors(cases).items():
            # Which arguments a kernel can take depends on which way its matrices lie.
            ways = {}
            for case in self._cover_orientations(kernel, anchor):
                ways[tuple(value in ("n", "row") for value in _orientation(case)[:2])] = case
            for case in sorted(ways.values(), key=case_size):
                self._cover_levels(kernel, case)
