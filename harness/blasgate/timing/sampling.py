"""Takes pairs of samples, a call's and its reference's, while the machine is fit for that."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from blasgate.backends.probes import Probe
from blasgate.engine.recovery import despite_mishaps
from blasgate.engine.resident import verify
from blasgate.engine.worker import Worker
from blasgate.errors import OutOfTime
from blasgate.model.device import Device, DeviceKind
from blasgate.model.failure import CallFailed
from blasgate.timing import stopwatch
from blasgate.timing.calibration import probe_for
from blasgate.timing.comparison import Comparison
from blasgate.timing.load import Load
from blasgate.timing.runs import Run
from blasgate_golden.case import Case

_FEWEST_PAIRS, _MOST_DISTURBED = 5, 60
_VISIT_SECONDS = 0.1
_BUSY = "the machine is too busy"


class _ReferenceFailed(CallFailed):
    """The other side of a pair crashed, hung or did not build."""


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
        *,
        slowdown: float | None = None,
    ) -> None:
        """Sides that differ only in parameters share the worker, and with it their buffers.

        `slowdown` is the share of a call's time that matters, if it is not the usual one.
        """
        self.device, self._load, self._show = device, Load(device), show
        self._worker = worker.on(device)
        self._reference_worker = (reference_worker or worker).on(reference_device or device)
        self._reference_name = reference_name
        self.slowdown = slowdown

    def restart(self) -> None:
        workers = {self._worker, self._reference_worker}
        for worker in workers:
            worker.stop()
        for worker in workers:
            worker.start()

    def _calibrate(self, probe: Probe, host_share: float) -> float:
        call = partial(self._worker.call, stopwatch.sample_calibration, probe, host_share)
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
        """Verifies both sides, and says whether they can be timed."""
        if not comparison.is_verified:
            comparison.note_verified(*self._on_both_sides(comparison, verify))
        if comparison.failure or comparison.reference_failure or comparison.verdict:
            return False
        self.warm_up(comparison)
        # A CPU device is its own host.
        if self.device.kind is DeviceKind.GPU and not (comparison.reference or comparison.stored):
            comparison.host_share = call_on(self._worker, stopwatch.host_share, comparison.case)
        return True

    def profile(self, comparison: Comparison) -> None:
        """One side at a time, since this takes the times of kernels."""
        with suppress(OutOfTime):  # the verdict stands without a cause
            comparison.profile = call_on(self._worker, stopwatch.profile, comparison.case)
            if reference := comparison.reference:
                comparison.reference_profile = self._call_reference(stopwatch.profile, reference)

    def warm_up(self, comparison: Comparison) -> None:
        """Loads the data and the programs into a fresh process."""
        self._on_both_sides(comparison, stopwatch.sample)

    def _pairs(self, comparison: Comparison) -> Iterator[tuple[float, float]]:
        """Microseconds of each side, in random order. They end if the machine is too busy."""
        case, stored = comparison.case, comparison.stored
        sides: list[Callable[[], float]] = [partial(call_on, self._worker, stopwatch.sample, case)]
        if comparison.reference:
            sides.append(partial(self._call_reference, stopwatch.sample, comparison.reference))
        elif stored:
            sides.append(partial(self._calibrate, stored.calibration, stored.host_share))
        else:
            probe = probe_for(case, self.device)
            sides.append(partial(self._calibrate, probe, comparison.host_share))
        disturbed = 0
        while True:
            is_spared = disturbed < _MOST_DISTURBED and self._load.becomes_quiet()
            # A load only scatters a pair's ratio, but it biases one to a stored baseline.
            if not (is_spared or comparison.reference):
                return
            times = {side: round(1e6 * sides[side](), 2) for side in random.sample((0, 1), 2)}
            if is_spared and self._load.busy():
                disturbed += 1
            else:
                yield times[0], times[1]

    def run(self, comparison: Comparison, is_enough: Callable[[Run], bool]) -> Run | None:
        """Samples from this process. Without them, the comparison is inconclusive."""
        if comparison.failure or comparison.reference_failure or comparison.verdict:
            return None
        run, end = Run([], []), time.monotonic() + _VISIT_SECONDS
        for own, reference in self._pairs(comparison):
            run.own.append(own)
            run.reference.append(reference)
            if len(run.own) >= _FEWEST_PAIRS and (time.monotonic() > end or is_enough(run)):
                return run
        comparison.give_up(_BUSY)
        return None
