"""Times the calls of one ray, in each way."""

from collections.abc import Hashable, Sequence
from statistics import median

from blasgate.cases.rays import Ray
from blasgate.cases.support import is_valid
from blasgate.commands.sweep.ways import Way, Ways
from blasgate.engine.context import WorkerContext
from blasgate.engine.resident import verify
from blasgate.engine.worker import Worker
from blasgate.model.curve import CHOICE, Curve, Point
from blasgate.model.device import Device
from blasgate.model.failure import CallFailed, Failure
from blasgate.timing import stopwatch
from blasgate.timing.outcome import amount_of_work
from blasgate.timing.sampling import call_on
from blasgate_golden.case import Case

_FEWEST_SAMPLES, _MOST_SAMPLES, _SECONDS = 2, 7, 0.05
# A way that takes this many seconds, and this many times the choice's, is not tried any larger.
_HOPELESS_SECONDS, _HOPELESS_RATIO = 0.1, 5


def _seconds(context: WorkerContext, case: Case) -> float | Failure:
    """A call is verified before it is timed."""
    if failure := verify(context, case).failure:
        return failure
    samples: list[float] = []
    while len(samples) < _MOST_SAMPLES and (
        len(samples) < _FEWEST_SAMPLES or sum(samples) < _SECONDS
    ):
        samples.append(stopwatch.sample(context, case))
    return median(samples)


def seconds_of(worker: Worker, case: Case) -> float | Failure:
    try:
        return call_on(worker, _seconds, case)
    except CallFailed as failed:
        return failed.failure


class Tracing:
    def __init__(self, worker: Worker, device: Device, ray: Ray, ways: Ways) -> None:
        self._worker, self.ray, self._ways = worker, ray, ways
        _, unit = amount_of_work(ray.base)
        self.curve = Curve(device=device.label, title=ray.title, axis=ray.axis, unit=unit)
        self.calls: dict[tuple[str, str], Case] = {}  # by a point's case, and a way
        self.thresholds: dict[str, str] = {}  # of each way
        self.failures: list[Failure] = []
        self._hopeless: set[str] = set()

    def _time(self, point: Point, way: Way) -> None:
        seconds = seconds_of(self._worker, way.case)
        if isinstance(seconds, Failure):
            self.failures.append(seconds)
            return
        point.seconds[way.name], self.calls[point.case, way.name] = seconds, way.case
        if seconds > max(_HOPELESS_SECONDS, _HOPELESS_RATIO * point.seconds[CHOICE]):
            self._hopeless.add(way.name)

    def _add_ways(self, point: Point, case: Case, ways: Sequence[Way]) -> None:
        """Those that launch the same as an earlier one have its time."""
        first: dict[Hashable, str] = {self._ways.launches(case): CHOICE}
        for way in ways:
            self.thresholds[way.name] = way.threshold
            launches = self._ways.launches(way.case) if way.case.routine is case.routine else None
            same = first.setdefault(launches, way.name) if launches else way.name
            if same == CHOICE and way.threshold:
                point.chosen = point.chosen or way.name
                point.seconds[way.name] = point.seconds[CHOICE]
            elif same == way.name and way.name not in self._hopeless:
                self._time(point, way)

    def add(self, case: Case) -> Point | None:
        """None if the dispatcher's own choice fails."""
        point = Point(size=self.ray.size_of(case), case=case.id, work=amount_of_work(case)[0])
        self._time(point, Way(CHOICE, case))
        if CHOICE not in point.seconds:
            return None
        self._add_ways(point, case, self._ways.of(case))
        self.curve.points.append(point)
        return point


def other_sides_call(worker: Worker, device: Device, case: Case) -> Case | None:
    """The call for the library of `--against`, if it can make it."""
    library, plain = worker.subject.library, case.with_overrides({})
    reason = library.why_not_runnable(case.routine.name, case.precision.letter, device)
    return None if reason or not is_valid(library.on(device), plain) else plain
