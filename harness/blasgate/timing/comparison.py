"""Sequential comparison of calls with a yardstick: another build, other parameters, or a baseline.

Every case is screened in one process. Those not acquitted there are measured again in fresh
processes, and only these decide on an alarm.
"""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import fmean, median

from blasgate.checks.failure import Failure
from blasgate.devices.info import Device
from blasgate.running.worker import Worker, WorkerDied
from blasgate.timing import stopwatch
from blasgate.timing.baselines import Run, Stored
from blasgate.timing.calibration import kind_for
from blasgate.timing.load import Load
from blasgate.timing.placement import CLOSER, FURTHER, Placement
from blasgate.timing.statistics import (
    ALARM_RISK,
    SCREEN_RISK,
    Estimate,
    Sensitivity,
    across_processes,
    within_process,
)
from blasgate.timing.stopwatch import Setup
from blasgate_golden.case import Case

_FEWEST_PAIRS, _USUAL_PAIRS, _MOST_DISTURBED = 4, 8, 60
_VISIT_SECONDS = 0.4
_MOST_PROCESSES, _MOST_RETAKES = 10, 4
# The slowdown that a paired run is to catch: a share of the time, or for tiny calls the seconds by
# which waking a thread or a GPU differs between processes. Against a baseline it is twice that.
_RESOLUTION = {"cpu": (0.10, 12e-6), "gpu": (0.05, 3e-6)}
_MOST_DRIFT = 1.5  # of a calibration kernel, beyond which it no longer corrects for the machine


@dataclass
class Contest:
    case: Case
    rival: Case | None = None  # run beside it; otherwise a calibration kernel is
    stored: Stored | None = None
    setup: Setup | None = None
    rival_setup: Setup | None = None
    runs: list[Run] = field(default_factory=list)
    estimate: Estimate | None = None
    verdict: str = ""
    note: str = ""
    failure: Failure | None = None

    def median_seconds(self, side: str = "own") -> float | None:
        samples = [sample for run in self.runs for sample in getattr(run, side)]
        return median(samples) / 1e6 if samples else None


def _typical(runs: Sequence[Run], side: str) -> float:
    return fmean(math.log(median(getattr(run, side))) for run in runs)


class Comparison:
    def __init__(
        self,
        device: Device,
        worker: Worker,
        rival_worker: Worker | None = None,
        show: Callable[[int, int, str], None] = lambda done, total, text: None,
    ) -> None:
        """Rivals that differ only in parameters share the worker, and with it their buffers."""
        self._device, self._load, self._show = device, Load(device), show
        self._placement, self._handovers = Placement(device, worker), list[float]()
        self._worker, self._rival_worker = worker.on(device), (rival_worker or worker).on(device)

    @property
    def _closest(self) -> float:
        """The handover time of the best placement seen, bar a lucky sample."""
        return sorted(self._handovers)[len(self._handovers) // 10] if self._handovers else math.inf

    def _sensitivity(self, contest: Contest) -> Sensitivity:
        share, jitter = _RESOLUTION.get(self._device.kind, _RESOLUTION["cpu"])
        seconds = contest.median_seconds() or (contest.setup.seconds if contest.setup else math.inf)
        return Sensitivity(max(share, jitter / seconds) * (1 if contest.rival else 2))

    def calibration(self, contest: Contest) -> str:
        return kind_for(contest.case, self._device)

    def restart(self) -> None:
        for step in (Worker.stop, Worker.start):
            step(self._worker)
            step(self._rival_worker)

    def _both(self, contest: Contest, function: Callable[..., object]) -> list[object]:
        """Untimed work for both sides, side by side if they have a process each."""
        calls = [(self._worker, contest.case), (self._rival_worker, contest.rival)]
        if contest.rival is None or self._rival_worker is self._worker:
            return [case and worker.call(function, case) for worker, case in calls]
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(self._rival_worker.call, function, contest.rival)
            return [self._worker.call(function, contest.case), other.result()]

    def _set_up(self, contest: Contest) -> None:
        own, other = self._both(contest, stopwatch.set_up)
        assert isinstance(own, Setup)
        contest.setup, contest.failure = own, own.failure
        if isinstance(other, Setup):
            contest.rival_setup = other
            if other.failure:
                contest.note = f"the other side fails: {other.failure.message}"
                contest.verdict = "inconclusive" * (other.failure.kind == "bad-status")

    def _pairs(self, contest: Contest) -> Iterator[tuple[float, float, float]]:
        """Both sides' microseconds, and the seconds spent. It ends if the machine is too busy."""
        kind = self.calibration(contest)
        sides = [
            lambda: self._worker.call(stopwatch.sample, contest.case),
            lambda: (
                self._rival_worker.call(stopwatch.sample, contest.rival)
                if contest.rival
                else self._worker.call(stopwatch.sample_calibration, kind)
            ),
        ]
        disturbed = 0
        while disturbed < _MOST_DISTURBED:
            # Both sides of a pair bear a steady load alike, which a stored baseline does not.
            if not (quiet := self._load.becomes_quiet()):
                contest.note = "the machine is too busy"
                if not contest.rival:
                    return
            started = time.monotonic()
            times = {side: sides[side]() for side in random.sample((0, 1), 2)}
            if quiet and self._load.busy():
                disturbed += 1
            else:
                yield round(1e6 * times[0], 2), round(1e6 * times[1], 2), time.monotonic() - started
        contest.note = "the machine is too busy"

    def _sampled(self, contest: Contest, enough: Callable[[Estimate], bool]) -> Run | None:
        run, spent = Run([], []), 0.0
        for own, yardstick, seconds in self._pairs(contest):
            run.own.append(own)
            run.yardstick.append(yardstick)
            spent, count = spent + seconds, len(run.own)
            out_of_time = spent > _VISIT_SECONDS and count >= _FEWEST_PAIRS
            look = count >= _USUAL_PAIRS and count % 2 == 0
            if out_of_time or (look and enough(within_process(run.logs))):
                return run
        return None

    def _visit(self, contest: Contest, enough: Callable[[Estimate], bool]) -> bool:
        """Adds this process's samples to the contest, or else declares it inconclusive."""
        placement = self._placement
        stored = median(run.handover for run in contest.stored.runs) if contest.stored else None
        for _ in range(_MOST_RETAKES):
            before = 1.0 if contest.rival else placement.wait_for(stored or self._closest)
            if (run := self._sampled(contest, enough)) is None:
                break
            after = before if contest.rival else placement.handover()
            run.handover = max(before, after)
            self._handovers.append(run.handover)
            moved = placement.difference(run.handover, stored or min(before, after))
            if not moved:
                contest.note = "" if contest.note in (FURTHER, CLOSER) else contest.note
                contest.runs.append(run)
                return True
            contest.note = moved
        contest.verdict = "inconclusive"
        return False

    def _each(
        self, contests: Sequence[Contest], stage: str, step: Callable[[Contest], object]
    ) -> None:
        for done, contest in enumerate(contests):
            self._show(done, len(contests), f"{stage} {contest.case.id}")
            try:
                step(contest)
            except WorkerDied as death:
                contest.failure = Failure.of_death(death, contest.case.id)
                self.restart()
            if contest.failure:
                contest.verdict, contest.note = "inconclusive", contest.failure.message

    def _stored_levels(self, contest: Contest) -> list[float]:
        return [run.level for run in contest.stored.runs] if contest.stored else []

    def _screen(self, contest: Contest) -> None:
        self._set_up(contest)
        if contest.failure or contest.verdict:
            return
        if not (contest.rival or contest.stored):
            contest.verdict = (
                "no baseline" if self._visit(contest, lambda _: True) else "inconclusive"
            )
            return
        sensitivity, centre = self._sensitivity(contest), fmean(self._stored_levels(contest) or [0])

        def clear(estimate: Estimate) -> bool:
            estimate = estimate.less(centre)
            return bool(sensitivity.acquittal(estimate)) or sensitivity.is_slower(estimate)

        if self._visit(contest, clear):
            contest.estimate = within_process(contest.runs[-1].logs).less(centre)
            contest.verdict = sensitivity.acquittal(contest.estimate)
            # A calibration kernel that has slowed too could be hiding a slowdown.
            if contest.verdict and self._drift(contest):
                contest.verdict = ""

    def _drift(self, contest: Contest) -> str:
        """What keeps a stored baseline from being corrected for the state of the machine."""
        if not contest.stored:
            return ""
        drift = math.exp(
            _typical(contest.runs, "yardstick") - _typical(contest.stored.runs, "yardstick")
        )
        if 1 / _MOST_DRIFT < drift < _MOST_DRIFT:
            return ""
        return f"the {contest.stored.calibration} calibration takes {drift:.2f}x its stored time"

    def _revisit(self, contest: Contest) -> bool:
        margin = self._sensitivity(contest).margin
        self._both(contest, stopwatch.sample)  # loads the data and the programs
        return self._visit(contest, lambda estimate: estimate.high - estimate.value < margin)

    def _confirm(self, contest: Contest, risk: float) -> None:
        if not self._revisit(contest):
            return
        sensitivity, stored = self._sensitivity(contest), self._stored_levels(contest)
        fresh = [run.level for run in contest.runs[1:]]
        contest.estimate = across_processes(fresh, stored, SCREEN_RISK)
        if len(fresh) < 2:
            return
        if drift := self._drift(contest):
            contest.note, contest.verdict = drift, "inconclusive" * (len(fresh) > 2)
        elif sensitivity.is_slower(across_processes(fresh, stored, risk)):
            # A calibration kernel that has got faster is no fault of the library's.
            raw = (
                _typical(contest.runs[1:], "own") - _typical(contest.stored.runs, "own")
                if contest.stored
                else math.inf
            )
            contest.verdict = "slower" * (raw > sensitivity.margin)
        else:
            contest.verdict = sensitivity.acquittal(contest.estimate)

    def judge(self, contests: Sequence[Contest]) -> None:
        self._each(contests, "timing", self._screen)
        suspects = [contest for contest in contests if not contest.verdict]
        risk = ALARM_RISK / max(len(suspects), 1)
        for _ in range(_MOST_PROCESSES):
            if not (suspects := [contest for contest in suspects if not contest.verdict]):
                break
            self.restart()
            self._each(suspects, "confirming", lambda contest: self._confirm(contest, risk))
        for contest in suspects:
            if not contest.verdict:
                contest.verdict, contest.note = (
                    "inconclusive",
                    contest.note or "the times vary too much",
                )

    def record(self, contests: Sequence[Contest], processes: int) -> None:
        """Samples for a baseline."""
        self._each(contests, "timing", self._screen)
        for _ in range(_MOST_PROCESSES):
            sound, closest = (
                [each for each in contests if each.verdict != "inconclusive"],
                self._closest,
            )
            for each in sound:
                each.runs = [
                    r for r in each.runs if Placement.difference(r.handover, closest) != FURTHER
                ]
            if not (lacking := [each for each in sound if len(each.runs) < processes]):
                return
            self.restart()
            self._each(lacking, "repeating", self._revisit)
        for each in lacking:
            if len(each.runs) < processes:
                each.verdict, each.note = "inconclusive", "the cores keep being moved"
