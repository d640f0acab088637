"""The calls that a changed threshold sends another way, for the gate to time."""

from collections.abc import Iterator, Mapping, Sequence

from blasgate.cases.model import Model
from blasgate.cases.rays import Ray, largest_side, usual_rays
from blasgate.cases.thresholds import cases_along
from blasgate.commands.gate.reach import Move
from blasgate.libraries.interface import Library
from blasgate.model.curve import CHOICE, Curve, Point
from blasgate.model.device import Device
from blasgate.model.report import Timing
from blasgate.timing.outcome import amount_of_work
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters

_MOST_CALLS = 6  # on each ray


def _spread(cases: Sequence[Case]) -> list[Case]:
    last = len(cases) - 1
    return list(dict.fromkeys(cases[i * last // (_MOST_CALLS - 1)] for i in range(_MOST_CALLS)))


def diverted_calls(
    library: Library, device: Device, move: Move, rows: Parameters, trial: Case
) -> Iterator[tuple[Ray, list[Case]]]:
    """`rows` are all that the device gets now."""
    assert move.old
    models = Model(library, {**rows, move.key: move.old}), Model(library, rows)
    usual = largest_side(trial.routine, device.kind)
    largest = min(max(usual, *move.old.values(), *move.new.values()), 2 * usual)
    for ray in usual_rays(trial, largest):
        cases = cases_along(ray, *models)
        if diverted := [c for c in cases if models[0].kernels(c) != models[1].kernels(c)]:
            yield ray, _spread(diverted)


def curve_of(ray: Ray, cases: Sequence[Case], timings: Mapping[str, Timing]) -> Curve | None:
    curve = None
    for case in cases:
        timing, (work, unit) = timings.get(case.id), amount_of_work(case)
        if timing and timing.seconds and timing.baseline_seconds:
            curve = curve or Curve(device=timing.device, title=ray.title, axis=ray.axis, unit=unit)
            seconds = {CHOICE: timing.seconds, "the base": timing.baseline_seconds}
            curve.points.append(
                Point(size=ray.size_of(case), case=case.id, work=work, seconds=seconds)
            )
    return curve
