"""What looks wrong in a curve. A paired run then has to bear each of these out."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from blasgate.model.curve import CHOICE, Curve, Point
from blasgate.model.symptoms import Symptom


class Suspect(NamedTuple):
    symptom: Symptom
    slow: Point
    fast: Point
    way: str  # in which the fast point is fast
    text: str  # what follows the ratio of their times


def _stretches(holds: Sequence[bool]) -> Iterator[range]:
    for value, members in groupby(range(len(holds)), holds.__getitem__):
        if value:
            indices = list(members)
            yield range(indices[0], indices[-1] + 1)


def _ratio(point: Point, way: str) -> float:
    return point.seconds[CHOICE] / point.seconds[way] if way in point.seconds else 0


def _span(curve: Curve, points: Sequence[Point]) -> str:
    ends = dict.fromkeys([points[0].size, points[-1].size])
    return f"{curve.axis}={' to '.join(map(str, ends))}"


def _misplacement(curve: Curve, stretch: range, way: str, family: str) -> str:
    """If the threshold turns to or from this path right beside the sizes at which it wins."""
    points, first, last = curve.points, stretch[0], stretch[-1]
    if last + 1 < len(points) and points[last + 1].chosen == way:
        at, crossover = points[last + 1].size, points[first].size
        return f"{family} switches to it at {curve.axis}={at}, but it is faster from {crossover} on"
    if first and points[first - 1].chosen == way:
        at, crossover = points[first].size, points[last].size
        return f"{family} leaves it at {curve.axis}={at}, but it is faster up to {crossover}"
    return ""


def _bad_choices(curve: Curve, way: str, threshold: str, factor: float) -> Iterator[Suspect]:
    points = curve.points
    for stretch in _stretches([_ratio(point, way) > 1 for point in points]):
        if bad := [points[i] for i in stretch if _ratio(points[i], way) >= factor]:
            worst = max(bad, key=lambda point: _ratio(point, way))
            misplacement = _misplacement(curve, stretch, way, threshold) if threshold else ""
            symptom = Symptom.MISPLACED_THRESHOLD if misplacement else Symptom.SLOW_CHOICE
            text = misplacement or f"the choice is slow for {_span(curve, bad)}"
            yield Suspect(symptom, worst, worst, way, f"the time of {way}: {text}")


def _quicker(later: Point, earlier: Point) -> Point:
    return later if later.seconds[CHOICE] < earlier.seconds[CHOICE] else earlier


def _cliffs(curve: Curve, factor: float) -> Iterator[Suspect]:
    points = curve.points
    quickest = list(accumulate(reversed(points), _quicker))[::-1]  # from each point on
    ratios = [p.seconds[CHOICE] / q.seconds[CHOICE] for p, q in zip(points, quickest, strict=True)]
    for stretch in _stretches([ratio >= factor for ratio in ratios]):
        worst = max(stretch, key=ratios.__getitem__)
        text = f"the time of the larger call with {curve.axis}={quickest[worst].size}"
        yield Suspect(Symptom.CLIFF, points[worst], quickest[worst], CHOICE, text)


def suspects(
    curve: Curve, ways: Mapping[str, str], factor: float, *, is_growing: bool
) -> Iterator[Suspect]:
    """`ways` has the library's other ways, each with its threshold's family if it has one.

    Cliffs are looked for where each call `is_growing` from the one before.
    """
    for way, threshold in ways.items():
        yield from _bad_choices(curve, way, threshold, factor)
    if is_growing:
        yield from _cliffs(curve, factor)
