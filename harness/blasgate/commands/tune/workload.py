"""A recorded workload for the tuner: which calls take its time, and what tuning has gained."""

import math
import time
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from blasgate.commands.delivery import Show
from blasgate.engine.context import WorkerContext
from blasgate.engine.engine import Engine
from blasgate.engine.resident import verify
from blasgate.errors import BlasgateError
from blasgate.model.device import Device
from blasgate.model.failure import CallFailed
from blasgate.model.report import Change, Workload
from blasgate.timing import stopwatch
from blasgate.timing.comparison import Comparison
from blasgate.timing.sampling import call_on
from blasgate_golden.case import Case

_SAMPLES, _ROUNDS = 3, 5
# A family is tuned on its heaviest calls, until they make this share of its time.
_ENOUGH, _MOST_CALLS = 0.95, 8


class Call(NamedTuple):
    case: Case
    repeats: int
    seconds: float  # of one
    families: frozenset[str]  # that it gets to

    @property
    def weight(self) -> float:
        return self.repeats * self.seconds


def _seconds(context: WorkerContext, case: Case) -> float:
    return median(stopwatch.sample(context, case) for _ in range(_SAMPLES))


def families_launched(engine: Engine, device: Device, case: Case) -> frozenset[str]:
    """The rows that are at work in the call. If that cannot be seen, any may be."""
    try:
        checked = call_on(engine.worker.on(device), verify, case)
    except CallFailed as failed:
        raise BlasgateError(f"{case.id} cannot be timed: {failed}") from None
    return checked.keys if checked.ran and not checked.no_proof else frozenset(engine.library.keys)


def gains_in_total(pairs: Sequence[Comparison], counts: Mapping[Case, int]) -> bool:
    """Whether the calls together are faster, even with each at the worse end of its interval."""
    own = reference = 0.0
    for pair in pairs:
        if not (pair.estimate and pair.seconds):
            return False
        theirs = counts.get(pair.case.with_overrides({}), 1) * pair.seconds
        theirs /= math.exp(pair.estimate.value)
        own, reference = own + theirs * math.exp(pair.estimate.high), reference + theirs
    return own < reference


class TimedWorkload:
    def __init__(
        self, engine: Engine, device: Device, counts: Mapping[Case, int], show: Show
    ) -> None:
        """Times each call once, with the rows in effect."""
        self._engine, self._device, self._worker = engine, device, engine.worker.on(device)
        self.calls: list[Call] = []
        started = time.monotonic()
        for case, count in counts.items():
            show(len(self.calls), len(counts), "timing the workload")
            families = families_launched(engine, device, case)
            try:
                seconds = call_on(self._worker, _seconds, case)
            except CallFailed as failed:
                raise BlasgateError(f"{case.id} cannot be timed: {failed}") from None
            self.calls.append(Call(case, count, seconds, families))
        self.seconds_for_total = (time.monotonic() - started) * 2 * _ROUNDS / (_SAMPLES + 1)

    def _of(self, key: str, precision: str) -> list[Call]:
        own = (c for c in self.calls if key in c.families and c.case.precision.letter == precision)
        return sorted(own, key=lambda call: -call.weight)

    def weight_of(self, key: str, precision: str) -> float:
        return sum(call.weight for call in self._of(key, precision))

    def heaviest(self, key: str, precision: str) -> dict[Case, int]:
        """Of the calls that get to a family, those that take nearly all its time, with counts."""
        chosen, left = {}, _ENOUGH * self.weight_of(key, precision)
        for call in self._of(key, precision)[:_MOST_CALLS]:
            if left > 0:
                chosen[call.case] = call.repeats
                left -= call.weight
        return chosen

    def _before_and_after(self, call: Call, changes: Sequence[Change]) -> tuple[float, float]:
        """The two sides take turns, so that the machine's drift is in both."""
        routine, letter = call.case.routine.name, call.case.precision.letter
        own = [change for change in changes if change.precision == letter]
        sides = [
            self._engine.library.relevant({c.family: c.before or {} for c in own}, routine, letter),
            self._engine.library.relevant({c.family: c.after or {} for c in own}, routine, letter),
        ]
        if not sides[0]:
            return call.seconds, call.seconds
        cases = [call.case.with_overrides(overrides) for overrides in sides]
        rounds = [
            [call_on(self._worker, stopwatch.sample, case) for case in cases]
            for _ in range(_ROUNDS)
        ]
        before, after = (median(samples) for samples in zip(*rounds, strict=True))
        return before, after

    def total(self, changes: Sequence[Change]) -> Workload:
        """With all the winners together, and with the rows that they replace."""
        own = [change for change in changes if change.device == self._device.label]
        times = [(call.repeats, *self._before_and_after(call, own)) for call in self.calls]
        return Workload(
            device=self._device.label,
            calls=sum(call.repeats for call in self.calls),
            seconds=sum(count * after for count, _, after in times),
            baseline_seconds=sum(count * before for count, before, _ in times),
        )
