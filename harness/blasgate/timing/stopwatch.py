"""The worker's side of timing: profiles a case that is verified, and times it."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from statistics import median
from time import perf_counter

import msgspec

from blasgate.backends.probes import Probe
from blasgate.engine.calls import enqueue
from blasgate.engine.context import WorkerContext
from blasgate.engine.resident import residence, verify
from blasgate.model.device import DeviceKind
from blasgate.model.failure import Failure
from blasgate.model.launch import Launch
from blasgate.timing.calibration import is_large
from blasgate.timing.load import on_one_core
from blasgate_golden.case import Case
from blasgate_golden.routine import DataKind

_SAMPLE_SECONDS, _SAMPLE_CALLS = 0.0006, 15
_PROFILED_CALLS, _PROFILED_SECONDS = 3, 0.02
_CEILING_SAMPLES = 8


class Profile(msgspec.Struct):
    """How a call ran: what a slowdown is later blamed on."""

    launches: dict[str, int] = {}
    kernel_us: dict[str, float] = {}
    parameters: dict[str, dict[str, int]] = {}


class Setup(msgspec.Struct):
    profile: Profile
    first_call: float
    seconds: float  # roughly, of a later call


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
        calls, parameters = self.watched(case), self._context.apply(case)
        counts = Counter(launch.kernel for launch in calls[0])
        trace = self._context.library.expected(case, parameters)
        return Profile(
            launches=dict(counts),
            kernel_us={kernel: round(1e6 * kernel_seconds(calls, kernel), 1) for kernel in counts},
            parameters={key: dict(parameters[key]) for key in sorted(trace.consulted)}
            if trace
            else {},
        )

    def time(self, call: Callable[[], object], *, flushed: bool, is_warm: bool = False) -> float:
        """The median of the calls that fit a short window, each up to the queue's completion."""
        finish, times = self._backend.finish_timed, list[float]()
        if not is_warm:
            call()
            finish()
        on_cpu = self._backend.device.kind is DeviceKind.CPU
        most = 1 if flushed and on_cpu else _SAMPLE_CALLS  # a flush takes milliseconds there
        # A host library's threads would inherit the one core.
        with on_one_core() if self._backend.device.is_opencl_cpu else nullcontext():
            while sum(times) < _SAMPLE_SECONDS and len(times) < most:
                if flushed:
                    self._flush()
                started = perf_counter()
                call()
                finish()
                times.append(perf_counter() - started)
        return median(times)

    def sample(self, case: Case) -> float:
        bound = self._residence.bound
        was_bound = bound is not None and bound[0] == case
        if bound is None or not was_bound:
            call = self._residence.hold(case).steady_call(case, self._backend.timing_queue)
            bound = self._residence.bound = case, self._context.connection.bind(call)
        large = is_large(bound[0], self._backend.device)
        return self.time(bound[1], flushed=large, is_warm=was_bound and large)

    def sample_calibration(self, probe: Probe) -> float:
        flushed = probe is Probe.MEMORY
        return self.time(self.calibration.launcher(probe).enqueue, flushed=flushed, is_warm=flushed)


@cache
def stopwatch(context: WorkerContext) -> Stopwatch:
    return Stopwatch(context)


def set_up(context: WorkerContext, case: Case) -> Setup | Failure:
    verification = verify(context, case)
    if verification.failure:
        return verification.failure
    watch = stopwatch(context)
    return Setup(watch.profile(case), verification.seconds, watch.sample(case))


def sample(context: WorkerContext, case: Case) -> float:
    return stopwatch(context).sample(case)


def sample_calibration(context: WorkerContext, probe: Probe) -> float:
    return stopwatch(context).sample_calibration(probe)


def ceiling(context: WorkerContext, probe: Probe) -> float:
    """The best rate of a calibration kernel, in giga-bytes or giga-operations a second."""
    watch = stopwatch(context)
    best = min(watch.sample_calibration(probe) for _ in range(_CEILING_SAMPLES))
    return watch.calibration.launcher(probe).work / best / 1e9
