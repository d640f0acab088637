"""Cases on both sides of every dispatch condition.

A fast kernel needs many conditions at once, which no covering design meets by chance. So start from
calls that are ideal, spoil one thing at a time, and keep what the expected dispatch tells apart.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise, product
from random import Random
from typing import Any

from blasgate.cases.factors import ALIGNED, Factors, general_scalars
from blasgate.cases.shapes import Shape
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Trace
from blasgate_golden.routine import Role

_IDEALS = 36  # how many ideal calls are tried
_SPOILED = 3  # how many of them are then spoiled

_Model = Callable[[Case], Trace | None]


def spoilers(case: Case) -> Iterator[dict[str, Any]]:
    """Changes of one argument each that may lead a dispatcher elsewhere."""
    paddings = case.routine.named(Role.PADDING)
    for name, role in case.routine.roles.items():
        if role is Role.DIMENSION:
            size = getattr(case.args, name)
            for other in (size - 1, size + 1, size // 2):
                if other > 0:
                    yield {name: other}
            if size > 1:
                for padding in paddings:  # it makes up for the smaller size, and so keeps ld
                    yield {name: size - 1, padding: 1}
        elif role in (Role.OFFSET, Role.PADDING, Role.GAP):
            yield {name: 1}
            yield {name: ALIGNED}
        elif role is Role.INCREMENT:
            yield {name: 2}
        elif name == "beta":
            yield {name: 0.0}


def _distinct_kernels(trace: Trace) -> tuple[str, ...]:
    return tuple(dict.fromkeys(trace.kernels))


def _variants_taken(trace: Trace) -> int:
    return len({variant for variant, conditions in trace.decisions if all(conditions.values())})


def _coverage(trace: Trace) -> set[Hashable]:
    """Each variant taken, each condition that alone rules one out, and the sequence of kernels."""
    coverage: set[Hashable] = {_distinct_kernels(trace)}
    for variant, conditions in trace.decisions:
        failed = [condition for condition, holds in conditions.items() if not holds]
        if len(failed) < 2:
            coverage.add((variant, *failed))
    return coverage


def _ideal_coverage(trace: Trace, shape: Shape, orientation: tuple[str, ...]) -> set[Hashable]:
    """An ideal call also covers each of its kernels in its orientation and proportions.

    Squares alone would hide a dispatcher that takes one dimension for another.
    """
    kernels = set(trace.kernels)
    leading = orientation[:2]  # the layout and the first transpose
    coverage = _coverage(trace) | {(kernel, leading) for kernel in kernels}
    if _variants_taken(trace):
        is_square = len(set(shape.values())) <= 1
        longest = "" if is_square else max(shape, key=lambda name: shape[name])
        coverage |= {(kernel, leading, longest) for kernel in kernels}
    return coverage


def _band_steps(
    ideal: Case, levels: Factors, expected: _Model, covered: set[Hashable]
) -> Iterator[Case]:
    """Pairs of cases between which one more diagonal changes the kernels."""
    bands = ideal.routine.named(Role.BAND)
    if not bands:
        return
    band = bands[-1]
    for width in sorted(set(levels[band]) - {0, 1}):
        sizes = dict.fromkeys(ideal.routine.dimensions, width + 2)
        diagonal = ideal.replace(**dict.fromkeys(bands, 0), **sizes)
        cases = [diagonal.replace(**{band: width - less}) for less in (2, 1, 0)]
        for pair in pairwise(cases):
            step = tuple(_distinct_kernels(trace) for trace in map(expected, pair) if trace)
            if len(set(step)) > 1 and step not in covered:
                covered.add(step)
                yield from pair


def _spoiled(
    ideal: Case, ideal_trace: Trace, expected: _Model, covered: set[Hashable]
) -> Iterator[Case]:
    """The cases one change away from an ideal one that cover something new."""
    ideal_kernels = set(ideal_trace.kernels)
    for change in spoilers(ideal):
        case = ideal.replace(**change)
        trace = expected(case) or ideal_trace
        # A condition that fails through another argument counts as new.
        argument = next(iter(change))
        lost = ideal_kernels.difference(trace.kernels)
        coverage = _coverage(trace) | {(kernel, argument) for kernel in lost}
        if not coverage <= covered:
            covered |= coverage
            yield case


def spoiled_anchors(anchors: Sequence[Case], expected: _Model) -> Iterator[Case]:
    """The other sides of the conditions that these calls meet."""
    covered: set[Hashable] = set()
    for anchor in anchors:
        if trace := expected(anchor):
            yield from _spoiled(anchor, trace, expected, covered)


def boundary_cases(
    plain: Case,
    levels: Factors,
    shapes: Sequence[Shape],
    expected: Callable[[Case], Trace | None],
    random: Random,
) -> Iterator[Case]:
    """Ideal and spoiled calls, as far as `expected` tells them apart. `shapes` are whole tiles."""
    routine = plain.routine
    orientations = list(product(*(routine.options[name] for name in routine.orientation)))
    # The first shape is a square, and gets every orientation. The others get a sample.
    tries = list(product(shapes[:1], orientations))
    others = list(product(shapes[1:], orientations))
    tries += random.sample(others, min(_IDEALS - len(tries), len(others)))

    scalars = general_scalars(routine, plain.precision)
    free = [name for name in routine.names if name in levels and name not in scalars]
    covered: set[Hashable] = set()
    ideals: dict[tuple[str, ...], tuple[Case, Trace]] = {}
    for shape, orientation in tries:
        given = {name: random.choice(levels[name]) for name in free}
        given.update(zip(routine.orientation, orientation, strict=True))
        case = plain.replace(**(scalars | given | shape))
        trace = expected(case)
        if trace is None:
            return
        coverage = _ideal_coverage(trace, shape, orientation)
        if not coverage <= covered:
            covered |= coverage
            ideals.setdefault(_distinct_kernels(trace), (case, trace))
            yield case

    # Calls that take the most special variants have the most to spoil.
    ranked = sorted(ideals.values(), key=lambda ideal: -_variants_taken(ideal[1]))
    for case, trace in ranked[:_SPOILED]:
        yield from _band_steps(case, levels, expected, covered)
        yield from _spoiled(case, trace, expected, covered)
