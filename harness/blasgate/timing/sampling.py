"""Takes pairs of samples, a call's and its yardstick's, while the machine is fit for that."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from blasgate.checks.failure import Failure
from blasgate.devices.info import Device
from blasgate.running.worker import Worker, WorkerDied
from blasgate.timing import neighbours, stopwatch
from blasgate.timing.baselines import Run
from blasgate.timing.calibration import kind_for
from blasgate.timing.contest import Contest
from blasgate.timing.load import Load
from blasgate.timing.statistics import Estimate, within_process
from blasgate.timing.stopwatch import Setup

_FEWEST_PAIRS, _USUAL_PAIRS, _MOST_DISTURBED = 4, 8, 60
_VISIT_SECONDS = 0.4
_BUSY = "the machine is too busy"


class Sampler:
    def __init__(
        self,
        device: Device,
        worker: Worker,
        rival_worker: Worker | None = None,
        show: Callable[[int, int, str], None] = lambda done, total, text: None,
    ) -> None:
        """Rivals that differ only in parameters share the worker, and with it their buffers."""
        self.device, self._load, self._show = device, Load(device), show
        self.neighbours = neighbours.Neighbours(worker)
        self._worker, self._rival_worker = worker.on(device), (rival_worker or worker).on(device)

    def restart(self) -> None:
        for step in (Worker.stop, Worker.start):
            step(self._worker)
            step(self._rival_worker)

    def each(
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
                contest.give_up(contest.failure.message)

    def _both(self, contest: Contest, function: Callable[..., object]) -> list[object]:
        """Untimed work for both sides, side by side if they have a process each."""
        calls = [(self._worker, contest.case), (self._rival_worker, contest.rival)]
        if contest.rival is None or self._rival_worker is self._worker:
            return [case and worker.call(function, case) for worker, case in calls]
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(self._rival_worker.call, function, contest.rival)
            return [self._worker.call(function, contest.case), other.result()]

    def set_up(self, contest: Contest) -> bool:
        """Verifies and profiles both sides, and says whether they can be timed."""
        own, other = self._both(contest, stopwatch.set_up)
        assert isinstance(own, Setup)
        contest.setup, contest.failure = own, own.failure
        if isinstance(other, Setup):
            contest.rival_setup = other
            if other.failure:
                contest.note = f"the other side fails: {other.failure.message}"
                contest.verdict = "inconclusive" * (other.failure.kind == "bad-status")
        return not (contest.failure or contest.verdict)

    def warm_up(self, contest: Contest) -> None:
        """Loads the data and the programs into a fresh process."""
        self._both(contest, stopwatch.sample)

    def _rounds(self, contest: Contest) -> Iterator[tuple[list[float], float]]:
        """Microseconds of the call, its yardstick and any handover, and the seconds spent.

        It ends if the machine is too busy.
        """
        sides: list[Callable[[], float]] = [
            partial(self._worker.call, stopwatch.sample, contest.case)
        ]
        if contest.rival:
            sides.append(partial(self._rival_worker.call, stopwatch.sample, contest.rival))
        else:
            stored = contest.stored
            kind = stored.calibration if stored else kind_for(contest.case, self.device)
            sides.append(partial(self._worker.call, stopwatch.sample_calibration, kind))
            sides += [self.neighbours.handover] * (self.device.kind == "cpu")
        disturbed, order = 0, range(len(sides))
        while disturbed < _MOST_DISTURBED:
            # Both sides of a pair bear a steady load alike, which a stored baseline does not.
            if not (quiet := self._load.becomes_quiet()):
                contest.note = _BUSY
                if not contest.rival:
                    return
            started = time.monotonic()
            times = {side: sides[side]() for side in random.sample(order, len(order))}
            if quiet and self._load.busy():
                disturbed += 1
            else:
                yield [round(1e6 * times[side], 2) for side in order], time.monotonic() - started

    def run(self, contest: Contest, enough: Callable[[Estimate], bool]) -> Run | None:
        """Samples from this process. Without them, the contest is inconclusive."""
        run, handovers, spent = Run([], []), [], 0.0
        for (own, yardstick, *handover), seconds in self._rounds(contest):
            run.own.append(own)
            run.yardstick.append(yardstick)
            handovers += handover
            spent, count = spent + seconds, len(run.own)
            out_of_time = spent > _VISIT_SECONDS and count >= _FEWEST_PAIRS
            look = count >= _USUAL_PAIRS and count % 2 == 0
            if out_of_time or (look and enough(within_process(run.logs))):
                run.handover = round(median(handovers), 1) if handovers else None
                return run
        contest.give_up(_BUSY)
        return None
