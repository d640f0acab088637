"""The worker's side of timing: profiles a case that is verified, and times it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cache
from itertools import repeat
from statistics import median
from time import perf_counter
from typing import NamedTuple

import msgspec

from blasgate.backends.probes import Probe
from blasgate.engine.calls import enqueue
from blasgate.engine.context import WorkerContext
from blasgate.engine.dispatch import keys_at_work
from blasgate.engine.resident import residence
from blasgate.model.device import DeviceKind
from blasgate.model.launch import Launch
from blasgate.timing.calibration import is_large
from blasgate.timing.load import on_one_core
from blasgate.timing.loops import Step, steps
from blasgate_golden.case import Case
from blasgate_golden.routine import DataKind

_SAMPLE_SECONDS, _SAMPLE_CALLS = 0.0006, 15
_PROFILED_CALLS, _PROFILED_SECONDS = 5, 0.02
_CEILING_SAMPLES = 8
_BOUND = 0.8  # the part of a call's time beyond which the host, or the device, sets its pace


class Profile(msgspec.Struct, omit_defaults=True):
    """How a call ran: what a slowdown is later blamed on."""

    launches: dict[str, int] = {}
    kernel_us: dict[str, float] = {}
    parameters: dict[str, dict[str, int]] = {}  # of the kernels that were launched, by family
    thresholds: dict[str, dict[str, int]] = {}
    macros: dict[str, dict[str, int]] = {}  # that each kernel was built with
    host_us: float = 0  # until the call returns


class _Times(NamedTuple):
    whole: float
    host: float


def kernel_seconds(calls: list[list[Launch]], kernel: str) -> float:
    """The median over the calls of the time that each spends in a kernel."""
    return median(
        sum(launch.seconds for launch in launches if launch.kernel == kernel) for launches in calls
    )


class Stopwatch:
    def __init__(self, context: WorkerContext) -> None:
        self._context, self._backend = context, context.backend
        self._residence, self.calibration = residence(context), context.backend.calibration

    def _flush(self) -> None:
        self.calibration.launcher(Probe.FLUSH).enqueue()
        self._backend.finish_timed()

    def watched(self, case: Case) -> list[list[Launch]]:
        """The launches of a few calls, with their times."""
        backend = self._backend
        call = self._residence.hold(case).steady_call(case, backend.queue)
        calls: list[list[Launch]] = []
        backend.tracer.times_launches, deadline = True, perf_counter() + _PROFILED_SECONDS
        try:
            while not calls or (len(calls) < _PROFILED_CALLS and perf_counter() < deadline):
                if is_large(case, backend.device):
                    self._flush()
                enqueue(self._context, call, DataKind.STEADY)
                calls.append(backend.finish())
        finally:
            backend.tracer.times_launches = False
        return calls

    def profile(self, case: Case) -> Profile:
        host = self._sample(case).host
        calls, parameters = self.watched(case), self._context.apply(case)
        counts, library = Counter(launch.kernel for launch in calls[0]), self._context.library
        profile = Profile(
            launches=dict(counts),
            kernel_us={kernel: round(1e6 * kernel_seconds(calls, kernel), 1) for kernel in counts},
            macros={launch.kernel: dict(launch.defines) for launch in calls[0]},
            host_us=round(1e6 * host, 1),
        )
        trace = library.expected(case, parameters)
        for key in sorted(keys_at_work(self._context, trace)) if trace else ():
            rows = profile.thresholds if library.family(key).is_threshold else profile.parameters
            rows[key] = dict(parameters[key])
        return profile

    def _time(self, work: Iterator[Step], *, flushed: bool, is_warm: bool) -> _Times:
        """For each call, the median of the steps that fit a short window."""
        finish, times, spent = self._backend.finish_timed, list[_Times](), 0.0
        for call in () if is_warm else next(work):
            call()
        finish()
        on_cpu = self._backend.device.kind is DeviceKind.CPU
        most = 1 if flushed and on_cpu else _SAMPLE_CALLS  # a flush takes milliseconds there
        # A host library's threads would inherit the one core.
        with on_one_core() if self._backend.device.is_opencl_cpu else nullcontext():
            while spent < _SAMPLE_SECONDS and len(times) < most:
                step = next(work)
                if flushed:
                    self._flush()
                started = perf_counter()
                for call in step:
                    call()
                returned = perf_counter()
                finish()
                seconds = perf_counter() - started
                times.append(_Times(seconds / len(step), (returned - started) / len(step)))
                spent += seconds
        return _Times(*map(median, zip(*times, strict=True)))

    def time(self, call: Callable[[], object], *, flushed: bool, is_warm: bool = False) -> float:
        """The seconds of any work on the timing queue."""
        return self._time(repeat([call]), flushed=flushed, is_warm=is_warm).whole

    def _sample(self, case: Case) -> _Times:
        bound = self._residence.bound
        was_bound = bound is not None and bound[0] == case
        if bound is None or not was_bound:
            call = self._residence.hold(case).steady_call(case, self._backend.timing_queue)
            bound = self._residence.bound = case, steps(self._context, call)
        large = is_large(bound[0], self._backend.device)
        return self._time(bound[1], flushed=large, is_warm=was_bound and large)

    def sample(self, case: Case) -> float:
        """The seconds of one call, up to the queue's completion."""
        return self._sample(case).whole

    def host_share(self, case: Case) -> float:
        """The part of a call's time that follows the host's speed, and not the device's."""
        times = self._sample(case)
        calls, share = self.watched(case), times.host / times.whole
        on_device = median(sum(launch.seconds for launch in call) for call in calls)
        if on_device > _BOUND * times.whole:  # the host may merely be waiting
            return 0
        # A host that stays ahead of the device delays only the first launch.
        return round(share if share > _BOUND else share / max(len(calls[0]), 1), 1)

    def sample_calibration(self, probe: Probe, host_share: float = 0) -> float:
        """A blend of the device's speed and the host's, as a call with that share has them."""
        flushed, launcher = probe is Probe.MEMORY, self.calibration.launcher
        seconds = self.time(launcher(probe).enqueue, flushed=flushed, is_warm=flushed)
        if not host_share:
            return seconds
        launches = repeat([launcher(Probe.HOST).enqueue])
        host = self._time(launches, flushed=False, is_warm=False).host
        return float(seconds ** (1 - host_share) * host**host_share)


@cache
def stopwatch(context: WorkerContext) -> Stopwatch:
    return Stopwatch(context)


def sample(context: WorkerContext, case: Case) -> float:
    return stopwatch(context).sample(case)


def profile(context: WorkerContext, case: Case) -> Profile:
    return stopwatch(context).profile(case)


def host_share(context: WorkerContext, case: Case) -> float:
    return stopwatch(context).host_share(case)


def sample_calibration(context: WorkerContext, probe: Probe, host_share: float) -> float:
    return stopwatch(context).sample_calibration(probe, host_share)


@cache
def ceiling(context: WorkerContext, probe: Probe) -> float:
    """The best rate of a calibration kernel, in giga-bytes or giga-operations a second."""
    watch = stopwatch(context)
    best = min(watch.sample_calibration(probe) for _ in range(_CEILING_SAMPLES))
    return watch.calibration.launcher(probe).work / best / 1e9
