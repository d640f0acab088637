"""Takes pairs of samples, a call's and its reference's, while the machine is fit for that."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from blasgate.backends.probes import Probe
from blasgate.engine.recovery import despite_mishaps
from blasgate.engine.worker import Worker
from blasgate.errors import OutOfTime
from blasgate.model.device import Device
from blasgate.model.failure import CallFailed, Failure
from blasgate.timing import stopwatch
from blasgate.timing.baselines import Run
from blasgate.timing.calibration import probe_for
from blasgate.timing.comparison import Comparison
from blasgate.timing.interference import Interference
from blasgate.timing.load import Load
from blasgate.timing.statistics import Estimate, within_process
from blasgate_golden.case import Case

_FEWEST_PAIRS, _USUAL_PAIRS, _MOST_DISTURBED = 4, 8, 60
_VISIT_SECONDS = 0.4
_BUSY = "the machine is too busy"


class _ReferenceFailed(CallFailed):
    """The other side of a pair crashed, hung or did not build."""


class _Round(NamedTuple):
    own: float  # microseconds, as are the next two
    reference: float
    core_latency: float | None
    seconds: float  # that the round took


def call_on[T](worker: Worker, function: Callable[[Any, Case], T], case: Case) -> T:
    """Calls a function of the case. CallFailed then means that the library is to blame."""
    return despite_mishaps(worker, partial(worker.call, function, case), case.id)


class Sampler:
    def __init__(
        self,
        device: Device,
        worker: Worker,
        reference_worker: Worker | None = None,
        show: Callable[[int, int, str], None] = lambda done, total, text: None,
        reference_name: str = "the other side",
        reference_device: Device | None = None,
    ) -> None:
        """Sides that differ only in parameters share the worker, and with it their buffers."""
        self.device, self._load, self._show = device, Load(device), show
        self._worker = worker.on(device)
        self._reference_worker = (reference_worker or worker).on(reference_device or device)
        self._reference_name = reference_name
        self.interference = Interference(partial(self._calibrate, Probe.CORE_LATENCY))

    def restart(self) -> None:
        workers = {self._worker, self._reference_worker}
        for worker in workers:
            worker.stop()
        for worker in workers:
            worker.start()

    def _calibrate(self, probe: Probe) -> float:
        call = partial(self._worker.call, stopwatch.sample_calibration, probe)
        return despite_mishaps(self._worker, call)

    def _call_reference[T](self, function: Callable[[Any, Case], T], case: Case) -> T:
        try:
            return call_on(self._reference_worker, function, case)
        except CallFailed as failed:
            raise _ReferenceFailed(failed.failure) from None

    def _blame(self, comparison: Comparison, failed: CallFailed) -> None:
        shares_process = comparison.reference and self._reference_worker is self._worker
        if failed.failure.intermittent and shares_process:
            comparison.give_up(f"one of the two sides fails: {failed.failure.message}")
        elif isinstance(failed, _ReferenceFailed):
            comparison.reference_failure = failed.failure
        else:
            comparison.failure = failed.failure.in_case(comparison.case.id)

    def visit(
        self, comparisons: Sequence[Comparison], stage: str, step: Callable[[Comparison], object]
    ) -> None:
        """Takes a step with each comparison. One in which a side fails is inconclusive."""
        for done, comparison in enumerate(comparisons):
            self._show(done, len(comparisons), f"{stage} {comparison.case.id}")
            try:
                self._worker.require_time()
                step(comparison)
            except OutOfTime as error:
                comparison.give_up(str(error))
            except CallFailed as failed:
                self._blame(comparison, failed)
            if comparison.failure:
                comparison.give_up(comparison.failure.message)
            elif other := comparison.reference_failure:
                comparison.give_up(f"{self._reference_name} fails ({other.kind}: {other.message})")

    def _on_both_sides[T](
        self, comparison: Comparison, function: Callable[[Any, Case], T]
    ) -> tuple[T | None, T | None]:
        """Does untimed work, side by side if each has a process. A side that fails gives None."""

        def attempt(call: Callable[[], T]) -> T | None:
            try:
                return call()
            except CallFailed as failed:
                self._blame(comparison, failed)
                return None

        own = partial(call_on, self._worker, function, comparison.case)
        if comparison.reference is None:
            return attempt(own), None
        other = partial(self._call_reference, function, comparison.reference)
        if self._reference_worker is self._worker:
            return attempt(own), attempt(other)
        with ThreadPoolExecutor(1) as pool:
            others_result = pool.submit(attempt, other)
            return attempt(own), others_result.result()

    def set_up(self, comparison: Comparison) -> bool:
        """Verifies and profiles both sides, and says whether they can be timed."""
        own, other = self._on_both_sides(comparison, stopwatch.set_up)
        if isinstance(own, Failure):
            comparison.failure = own
        else:
            comparison.setup = own
        if isinstance(other, Failure):
            comparison.reference_failure = other
        else:
            comparison.reference_setup = other
        return not (comparison.failure or comparison.reference_failure or comparison.verdict)

    def warm_up(self, comparison: Comparison) -> None:
        """Loads the data and the programs into a fresh process."""
        self._on_both_sides(comparison, stopwatch.sample)

    def _rounds(self, comparison: Comparison) -> Iterator[_Round]:
        """Samples of each side in random order. They end if the machine is too busy."""
        case, stored = comparison.case, comparison.stored
        sides: list[Callable[[], float]] = [partial(call_on, self._worker, stopwatch.sample, case)]
        if comparison.reference:
            sides.append(partial(self._call_reference, stopwatch.sample, comparison.reference))
        else:
            probe = stored.calibration if stored else probe_for(case, self.device)
            sides.append(partial(self._calibrate, probe))
            if self.device.is_opencl_cpu:
                sides.append(self.interference.core_latency)
        disturbed = 0
        while disturbed < _MOST_DISTURBED:
            is_quiet = self._load.becomes_quiet()
            if not is_quiet:
                comparison.note = _BUSY
                # Both sides of a pair bear a steady load alike, which a stored baseline does not.
                if not comparison.reference:
                    return
            started, order = time.monotonic(), random.sample(range(len(sides)), len(sides))
            times = {side: round(1e6 * sides[side](), 2) for side in order}
            if is_quiet and self._load.busy():
                disturbed += 1
            else:
                yield _Round(times[0], times[1], times.get(2), time.monotonic() - started)

    def run(self, comparison: Comparison, is_enough: Callable[[Estimate], bool]) -> Run | None:
        """Samples from this process. Without them, the comparison is inconclusive."""
        if comparison.failure or comparison.reference_failure or comparison.verdict:
            return None
        run, latencies, spent = Run([], []), [], 0.0
        for own, reference, latency, seconds in self._rounds(comparison):
            run.own.append(own)
            run.reference.append(reference)
            if latency is not None:
                latencies.append(latency)
            spent, count = spent + seconds, len(run.own)
            is_out_of_time = spent > _VISIT_SECONDS and count >= _FEWEST_PAIRS
            is_time_to_look = count >= _USUAL_PAIRS and count % 2 == 0
            if is_out_of_time or (is_time_to_look and is_enough(within_process(run.log_ratios))):
                run.core_latency = round(median(latencies), 1) if latencies else None
                return run
        comparison.give_up(_BUSY)
        return None
