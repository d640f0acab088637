"""A sweep's curves: as tables, and as the geometry of a plot with two logarithmic axes."""

import math
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from blasgate.model.curve import CHOICE, Curve, Point
from blasgate.model.units import duration

LEFT, RIGHT, TOP, BOTTOM = 56, 548, 12, 252
_COLOURS = 6
_LEAST_TICK_GAP = 44


def rate(point: Point, way: str = CHOICE) -> float:
    return max(point.work, 1) / point.seconds[way] / 1e9


def table(curve: Curve) -> tuple[list[str], list[list[str]]]:
    """The other ways' times are multiples of the choice's."""
    others = [way for way in curve.ways if way != CHOICE]

    def cell(point: Point, way: str) -> str:
        if way == point.chosen:
            return "chosen"
        return f"{point.seconds[way] / point.seconds[CHOICE]:.2f}x" if way in point.seconds else ""

    rows = [
        [str(p.size), duration(p.seconds[CHOICE]), f"{rate(p):,.1f}", *(cell(p, w) for w in others)]
        for p in curve.points
    ]
    return [curve.axis, "time", curve.unit, *others], rows


class Line(NamedTuple):
    way: str
    style: str
    places: list[tuple[float, float]]


class Dot(NamedTuple):
    x: float
    y: float
    style: str  # of the path that was chosen
    text: str
    is_finding: bool


class Plot(NamedTuple):
    lines: list[Line]
    dots: list[Dot]
    ceiling: float | None
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def _scale(low: float, high: float, start: int, end: int) -> Callable[[float], float]:
    span = math.log(high / low) or 1
    return lambda value: round(start + (end - start) * math.log(value / low) / span, 1)


def _size_ticks(curve: Curve, x: Callable[[float], float]) -> Iterator[tuple[float, str]]:
    sizes, last = [point.size for point in curve.points], -math.inf
    round_ones = [size for size in sizes if size.bit_count() == 1]
    for size in round_ones if len(round_ones) > 2 else sizes:
        if x(size) - last >= _LEAST_TICK_GAP + 3 * len(str(size)):
            last = x(size)
            yield last, str(size)


def plot(curve: Curve, findings: Collection[str]) -> Plot:
    """`findings` are the cases that have one."""
    rates = [rate(point, way) for point in curve.points for way in point.seconds]
    low, high = min(rates) / 1.2, 1.2 * max(*rates, curve.ceiling or 0)
    sizes = [point.size for point in curve.points]
    x, y = _scale(min(sizes), max(sizes), LEFT + 8, RIGHT - 8), _scale(low, high, BOTTOM, TOP)
    others = [way for way in curve.ways if way != CHOICE]
    styles = {CHOICE: CHOICE} | {way: f"way{i % _COLOURS}" for i, way in enumerate(others)}
    steps = (1,) if high > 200 * low else (1, 2, 5)
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    marks = [step * 10.0**decade for decade in decades for step in steps]
    return Plot(
        lines=[
            Line(
                way, style, [(x(p.size), y(rate(p, way))) for p in curve.points if way in p.seconds]
            )
            for way, style in styles.items()
        ],
        dots=[
            Dot(
                x=x(point.size),
                y=y(rate(point)),
                style=styles.get(point.chosen, CHOICE),
                text=f"{point.case}: {duration(point.seconds[CHOICE])} {point.chosen}",
                is_finding=point.case in findings,
            )
            for point in curve.points
        ],
        ceiling=curve.ceiling and y(curve.ceiling),
        x_ticks=list(_size_ticks(curve, x)),
        y_ticks=[(y(mark), f"{mark:g}") for mark in marks if low <= mark <= high],
    )
