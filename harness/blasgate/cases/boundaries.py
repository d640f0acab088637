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
from blasgate_golden.routine import BANDS

_IDEALS, _SPOILED = 36, 3


def spoilers(case: Case) -> Iterator[dict[str, Any]]:
    """Changes of one argument each that may lead a dispatcher elsewhere."""
    pads = [name for name in vars(case.args) if name.endswith("_pad")]
    for name, value in vars(case.args).items():
        if name in case.routine.dimensions:
            yield from ({name: size} for size in (value - 1, value + 1, value // 2) if size > 0)
            # Padding that makes up for a smaller size keeps ld as it was.
            yield from ({name: value - 1, pad: 1} for pad in pads if value > 1)
        elif name.endswith(("_off", "_pad", "_gap")):
            yield from ({name: distance} for distance in (1, ALIGNED))
        elif name.endswith("_inc"):
            yield {name: 2}
        elif name == "beta":
            yield {name: 0.0}


def _kernels(trace: Trace) -> tuple[str, ...]:
    return tuple(dict.fromkeys(trace.kernels))


def _taken(trace: Trace) -> int:
    """Calls that take the most special variants have the most to spoil."""
    return len({variant for variant, conditions in trace.decisions if all(conditions.values())})


def _lessons(trace: Trace) -> set[Hashable]:
    """Each variant taken, each condition that alone rules one out, and the sequence of kernels."""
    lessons: set[Hashable] = {_kernels(trace)}
    for variant, conditions in trace.decisions:
        failed = [condition for condition, holds in conditions.items() if not holds]
        if len(failed) < 2:
            lessons.add((variant, *failed))
    return lessons


def _band_steps(
    ideal: Case, levels: Factors, expected: Callable[[Case], Trace | None], seen: set[Hashable]
) -> Iterator[Case]:
    """Pairs of cases between which one more diagonal changes the kernels."""
    bands = [name for name in ideal.routine.names if name in BANDS]
    for width in sorted(set(levels[bands[-1]]) - {0, 1}) if bands else ():
        sizes = dict.fromkeys(ideal.routine.dimensions, width + 2)
        narrow = ideal.replace(**dict.fromkeys(bands, 0), **sizes)
        cases = [narrow.replace(**{bands[-1]: width - less}) for less in (2, 1, 0)]
        for pair in pairwise(cases):
            step = tuple(_kernels(trace) for trace in map(expected, pair) if trace)
            if len(set(step)) > 1 and step not in seen:
                seen.add(step)
                yield from pair


def boundary_cases(
    plain: Case,
    levels: Factors,
    shapes: Sequence[Shape],
    expected: Callable[[Case], Trace | None],
    random: Random,
) -> Iterator[Case]:
    routine, names = plain.routine, plain.routine.orientation
    choices = list(product(shapes, product(*(routine.options[name] for name in names))))
    squares = choices[: len(choices) // len(shapes)]
    others = choices[len(squares) :]
    plain = plain.replace(**general_scalars(routine, plain.precision))
    free = [name for name in routine.names if name in levels and name not in routine.scalars]
    seen: set[Hashable] = set()
    ideals: dict[tuple[str, ...], tuple[Case, Trace]] = {}
    for shape, values in squares + random.sample(others, min(_IDEALS - len(squares), len(others))):
        given = {name: random.choice(levels[name]) for name in free}
        case = plain.replace(**given | dict(zip(names, values, strict=True)) | shape)
        if (trace := expected(case)) is None:
            return
        # Squares hide a dispatcher that takes one dimension for another.
        longest = max(shape, key=shape.__getitem__) if len({*shape.values()}) > 1 else ""
        lessons = _lessons(trace) | {(kernel, values[:2]) for kernel in trace.kernels}
        lessons |= {(kernel, values[:2], longest) for kernel in trace.kernels if _taken(trace)}
        if not lessons <= seen:
            seen |= lessons
            ideals.setdefault(_kernels(trace), (case, trace))
            yield case
    for ideal, original in sorted(ideals.values(), key=lambda pair: -_taken(pair[1]))[:_SPOILED]:
        yield from _band_steps(ideal, levels, expected, seen)
        for change in spoilers(ideal):
            case = ideal.replace(**change)
            trace = expected(case) or original
            # The same condition, failing through another argument, is another lesson.
            lost = set(original.kernels) - set(trace.kernels)
            lessons = _lessons(trace) | {(kernel, next(iter(change))) for kernel in lost}
            if not lessons <= seen:
                seen |= lessons
                yield case
