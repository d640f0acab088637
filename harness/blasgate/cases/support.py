"""Generation for a library that supports only a part of a routine.

`Library.support` answers for one case at a time, so the supported part is found by probing. An
anchor is a small, plain case that is supported. A level is kept if an anchor can take it, and a
case that is unsupported moves towards an anchor until it is supported.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations, product
from math import prod
from random import Random
from typing import Any

from blasgate.cases.effort import EFFORTS, Effort
from blasgate.cases.factors import Factors, factors, general_scalars
from blasgate.cases.shapes import COUNTS, Budget, Shape, lengths_of, shape_of
from blasgate.libraries.interface import Library, Support
from blasgate_golden import sharing
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import ceil_to
from blasgate_golden.routine import Routine
from blasgate_golden.storage import placements

# The sizes that a search tries.
_SIZES = (*range(1, 17), 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096)
_RANDOM_PROBES = 4000
# A shape may always have this many times an anchor's volume, or large tiles would get one shape.
_ANCHOR_VOLUMES = 8
_ROOMY_SIZE = 96  # more than the widest band or window
_BASES = 8  # how many generated cases are tried for a missing pair of levels

_Setting = tuple[str, Any]  # an argument's name and value


def _is_promised(library: Library, case: Case) -> bool:
    """Whether the library promises anything of this way of making a call."""
    contract = library.contract_of(case)
    if case.args.usage in contract.unpromised:
        return False
    if not sharing.is_crowded(case):
        return True
    if case.args.buffers == "shared" and not contract.shared_buffers:
        return False
    if sharing.interleaves(case) and not contract.interleaved_batches:
        return False
    return not sharing.why_undefined(case)


def is_supported(library: Library, case: Case) -> bool:
    """Whether the call may be made: it is valid, or the library promises to refuse it."""
    return library.support(case) is not Support.UNSUPPORTED and _is_promised(library, case)


def invalidity_of(library: Library, case: Case) -> str:
    """Why the library must refuse the call, or nothing."""
    if library.support(case) is not Support.MUST_REFUSE:
        return ""
    return str(case.invalidity(library.contract_of(case)) or "arguments that the library refuses")


def is_valid(library: Library, case: Case) -> bool:
    return library.support(case) is Support.VALID and _is_promised(library, case)


def _option_sets(routine: Routine) -> Iterator[dict[str, str]]:
    for values in product(*routine.options.values()):
        yield dict(zip(routine.options, values, strict=True))


def _square_probes(plain: Case, options: dict[str, str]) -> Iterator[Case]:
    """Square cases with these options and simple scalars, the smallest first."""
    routine = plain.routine
    lengths = lengths_of(routine)
    general = general_scalars(routine, plain.precision)
    choices = [dict.fromkeys((routine.defaults[name], 1.0, general[name])) for name in general]
    for size in _SIZES if lengths else (1,):
        square = dict.fromkeys(lengths, size)
        for values in product(*choices):
            scalars = dict(zip(general, values, strict=True))
            yield plain.replace(**options, **square, **scalars)


def _random_probes(plain: Case, levels: Factors) -> Iterator[Case]:
    """Cases of any shape, for a library that supports no square or needs an unusual argument."""
    random = Random(plain.id)
    for _ in range(_RANDOM_PROBES):
        share = random.random()  # of the arguments that leave their defaults
        given = {
            name: random.choice(values)
            for name, values in levels.items()
            if random.random() < share
        }
        for name in plain.routine.dimensions:
            given[name] = random.choice(COUNTS.get(name, _SIZES))
        yield plain.replace(**given)


def _smallest_like(library: Library, case: Case) -> Case:
    """The smallest and plainest case that has this one's options and support."""
    support = library.support(case)
    for name, default in case.defaults.items():
        value = getattr(case.args, name)
        if value == default or name in case.routine.options:
            continue
        is_size = name in case.routine.dimensions
        simpler = [size for size in _SIZES if size < value] if is_size else [default]
        candidates = [case.replace(**{name: other}) for other in simpler]
        case = next((other for other in candidates if library.support(other) is support), case)
    return case


def _best_anchor(library: Library, probes: Iterable[Case]) -> Case | None:
    """An anchor from the first valid probe, or else from the first that must be refused."""
    refused = None
    for case in probes:
        support = library.support(case)
        if support is Support.VALID:
            return _smallest_like(library, case)
        if support is Support.MUST_REFUSE and refused is None:
            refused = case
    return refused


def find_anchor(library: Library, plain: Case, levels: Factors) -> Case | None:
    """A small, plain case that the library supports, if the search finds one."""
    squares = (_square_probes(plain, options) for options in _option_sets(plain.routine))
    return _best_anchor(library, chain(chain.from_iterable(squares), _random_probes(plain, levels)))


def _sizes_near(size: int, tile: int) -> list[int]:
    """Sizes to try in place of this one, the nearest first. Only 0 can stand for 0."""
    if size == 0:
        return [0]
    sizes = {size, *_SIZES}
    for step in (tile, 2, 4, 8, 16, 32, 64):
        sizes |= {size // step * step, ceil_to(size, step)}
    return sorted(sizes - {0}, key=lambda other: (abs(other - size), -other))


class SupportedPart:
    """The part of one routine that a library supports, as seen from an anchor."""

    def __init__(self, library: Library, anchor: Case, effort: Effort) -> None:
        self._library = library
        self._anchor = anchor
        self._budget = Budget(anchor.routine, effort)

    @property
    def edges(self) -> set[int]:
        """A few whole tiles, if the smallest supported sizes are above 1 and so look like one."""
        shape = shape_of(self._anchor)
        sides = {shape[name] for name in lengths_of(self._anchor.routine)} - {1}
        return {side * tiles for side in sides for tiles in (1, 2, 4)}

    def contains(self, case: Case) -> bool:
        return is_supported(self._library, case)

    @cached_property
    def _anchors(self) -> list[Case]:
        """An anchor for each supported set of options, on which sizes and levels may depend."""
        anchors = [self._anchor]
        for options in _option_sets(self._anchor.routine):
            probes = chain([self._anchor.replace(**options)], _square_probes(self._anchor, options))
            if anchor := _best_anchor(self._library, probes):
                anchors.append(anchor)
        return anchors

    @cached_property
    def _level_probes(self) -> list[Case]:
        """The anchors, and a larger case for levels that a library ties to the sizes."""
        roomy = shape_of(self._anchor) | dict.fromkeys(
            lengths_of(self._anchor.routine), _ROOMY_SIZE
        )
        return [*self._anchors, self._resized(self._anchor, roomy)]

    def _takes(self, change: dict[str, Any]) -> bool:
        if self.contains(self._anchor.replace(**change)):
            return True  # which spares the search for more anchors
        return any(self.contains(case.replace(**change)) for case in self._level_probes)

    def supported_levels(self, levels: Factors) -> Factors:
        """The supported levels. A factor that loses all its levels gets the anchor's value."""
        kept: Factors = {}
        for name, values in levels.items():
            supported = [value for value in values if self._takes({name: value})]
            kept[name] = supported or [getattr(self._anchor.args, name)]
        return kept

    def _resized(self, anchor: Case, wanted: Shape) -> Case:
        """The anchor with the supported sizes that are nearest to those wanted.

        Dimensions move together first, since a library may need them to be equal. Then each moves
        alone, the shortest first, which leaves the rest of the budget to the longest.
        """
        tiles = shape_of(anchor)
        always_affordable = _ANCHOR_VOLUMES * prod(tiles.values())
        lengths = lengths_of(anchor.routine)
        groups: list[tuple[str, ...]] = []
        for count in range(len(lengths), 1, -1):
            groups += combinations(lengths, count)
        groups += [(name,) for name in sorted(wanted, key=lambda name: wanted[name])]

        case = anchor
        for group in groups:
            is_empty = any(wanted[name] == 0 for name in group)
            for size in _sizes_near(0 if is_empty else wanted[group[0]], tile=tiles[group[0]]):
                shape = shape_of(case) | dict.fromkeys(group, size)
                affordable = prod(shape.values()) <= always_affordable or self._budget.fits(shape)
                if affordable and self.contains(resized := case.replace(**shape)):
                    case = resized
                    break
        return case

    def nearest(self, case: Case) -> Case:
        """The case itself if it is supported, or else a supported one that keeps most of it."""
        if self.contains(case):
            return case
        wanted = vars(case.args)

        def shared_options(anchor: Case) -> int:
            options = case.routine.options
            return len([name for name in options if getattr(anchor.args, name) == wanted[name]])

        moved = self._resized(max(self._anchors, key=shared_options), shape_of(case))
        if self.contains(rounded := case.replace(**shape_of(moved))):
            return rounded
        for name, value in wanted.items():
            if name in case.routine.dimensions or getattr(moved.args, name) == value:
                continue
            if self.contains(closer := moved.replace(**{name: value})):
                moved = closer
        return moved

    def at_this_size(self, case: Case) -> Case:
        """The case, or if that is unsupported, one with an anchor's options and in whole tiles."""
        if self.contains(case):
            return case
        tiles = shape_of(self._anchor)
        shape = {name: ceil_to(size, tiles[name]) for name, size in shape_of(case).items()}
        if self.contains(rounded := case.replace(**shape)):
            return rounded
        return self._anchor.replace(**shape, data=case.args.data)

    def design(self, cases: list[Case], levels: Factors, strength: int) -> list[Case]:
        """A covering design, moved to supported cases, with more for the pairs that it lost."""
        moved = [self.nearest(case) for case in cases]
        if all(before is after for before, after in zip(cases, moved, strict=True)):
            return cases
        return moved + self._missing_cases(moved, levels, strength=min(strength, 2))

    def _missing_cases(self, cases: Sequence[Case], levels: Factors, strength: int) -> list[Case]:
        """Supported cases for the combinations of levels that none of these cases has."""

        def held_by(case: Case) -> Iterable[tuple[_Setting, ...]]:
            return combinations([(name, getattr(case.args, name)) for name in levels], strength)

        covered = {settings for case in cases for settings in held_by(case)}
        random = Random(self._anchor.id)
        added = []
        by_factor = [[(name, value) for value in values] for name, values in levels.items()]
        for group in combinations(by_factor, strength):
            for settings in product(*group):
                if settings in covered:
                    continue
                bases = random.choices(cases, k=_BASES) + self._level_probes
                candidates = (base.replace(**dict(settings)) for base in bases)
                if found := next(filter(self.contains, candidates), None):
                    added.append(found)
                    covered.update(held_by(found))
        return added

    def edge_cases(self, cases: Iterable[Case]) -> Iterator[Case]:
        """The edge cases, moved to supported ones, less those that a move would make unsound."""
        for case in cases:
            if self.contains(case):
                yield case
            elif not case.args.scale:  # a scale suits only the sizes and options it was made for
                moved = self.nearest(case)
                short = moved.args.short
                if not short or placements(moved)[short].extent > 1:  # no buffer can be empty
                    yield moved


def supported_like(library: Library, cases: Sequence[Case]) -> list[Case]:
    """Valid calls of about the sizes of these, which are all of one routine and precision."""
    if all(is_valid(library, case) for case in cases):
        return list(cases)
    plain = Case(cases[0].routine, cases[0].precision, overrides=cases[0].overrides)
    levels = factors(plain.routine, plain.precision, library.contract_of(plain))
    if (anchor := find_anchor(library, plain, levels)) is None:
        return []
    moved = map(SupportedPart(library, anchor, EFFORTS["default"]).at_this_size, cases)
    return list(dict.fromkeys(case for case in moved if is_valid(library, case)))
