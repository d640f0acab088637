"""The worker's side of timing: sets a case up, verifies it, and times it."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from statistics import median
from time import perf_counter

import msgspec
import numpy as np
import pyopencl as cl

from blasgate.checks.batch import refuse_impossible
from blasgate.checks.execution import attempt
from blasgate.checks.failure import Failure
from blasgate.checks.verdict import refusal_of_valid, wrong_result
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Call
from blasgate.running.station import Station
from blasgate.running.tracer import Launch
from blasgate.timing.calibration import Calibration, is_large
from blasgate.timing.load import on_one_core
from blasgate_golden.case import Case
from blasgate_golden.data import Inputs, draw
from blasgate_golden.judge import judge
from blasgate_golden.storage import placements

_SAMPLE_SECONDS, _SAMPLE_CALLS = 0.0006, 15
_PROFILED_CALLS, _PROFILED_SECONDS = 3, 0.02


class Profile(msgspec.Struct):
    """How a call ran: what a slowdown is later blamed on."""

    launches: dict[str, int] = {}
    kernel_us: dict[str, float] = {}
    parameters: dict[str, dict[str, int]] = {}


class Setup(msgspec.Struct):
    profile: Profile
    first_call: float
    seconds: float  # roughly, of a later call
    failure: Failure | None = None


class _Operands:
    """A case's buffers, which all its sets of parameters share."""

    def __init__(self, station: Station, case: Case) -> None:
        refuse_impossible(case)
        if reason := case.invalidity(station.library.contract):
            raise BlasgateError(f"{case.id} cannot be timed: it has {reason}")
        self.case, self._station = case, station
        self.placed = placements(case, station.library.contract)
        self.large = is_large(case, station.device)
        self.steady: dict[str, object] | None = None  # the scalars, while buffers hold timing data
        self.buffers = {
            name: cl.Buffer(
                station.context, cl.mem_flags.READ_WRITE, max(each.extent, 1) * each.dtype.itemsize
            )
            for name, each in self.placed.items()
        }

    def load(self, sort: str) -> Inputs:
        # For timing, most operands may hold any numbers, which spares building their structure.
        shaped = {
            name: each
            for name, each in self.placed.items()
            if sort != "steady"
            or self.case.routine.prepare
            or each.operand.structure == "triangular"
        }
        inputs = Inputs(self.case, sort, shaped, self._station.library.contract)
        self.steady = inputs.scalars if sort == "steady" else None
        for name, each in self.placed.items():
            plain = each.by_rows and each.mask is None and each.step > 0 and each.batch is None
            if name not in shaped:
                image = draw((max(each.extent, 1),), each.dtype, 0, name)
            elif plain and each.size == each.extent > 0:
                image = np.ascontiguousarray(inputs.dense[name])
            else:
                each.write(image := np.zeros(max(each.extent, 1), each.dtype), inputs.dense[name])
            cl.enqueue_copy(self._station.plain_queue, self.buffers[name], image)
        return inputs

    def call(self, case: Case, scalars: dict[str, object], queue: cl.CommandQueue) -> Call:
        return Call(case, scalars, self.placed, self.buffers, queue)

    def verify(self, case: Case) -> tuple[Failure | None, list[Launch], float]:
        inputs, station = self.load("ints"), self._station
        started = perf_counter()
        refused, launches = attempt(station, self.call(case, inputs.scalars, station.tracer.queue))
        seconds, kernels = perf_counter() - started, tuple(each.kernel for each in launches)
        if refused:
            return refusal_of_valid(case, refused, kernels), launches, seconds
        outputs = {}
        for name, each in self.placed.items():
            if each.operand.written:
                image = np.empty(max(each.extent, 1), each.dtype)
                cl.enqueue_copy(station.plain_queue, image, self.buffers[name])
                outputs[name] = each.read(image)
        inputs.case = case
        mismatch = judge(inputs, outputs)
        return wrong_result(inputs, mismatch, kernels) if mismatch else None, launches, seconds


class Stopwatch:
    def __init__(self, station: Station) -> None:
        self._station, self.calibration = station, Calibration(station)
        self._operands: _Operands | None = None
        self._bound: tuple[Case, Callable[[], object]] | None = None

    def _hold(self, case: Case) -> _Operands:
        plain = case.with_overrides({})
        if not self._operands or self._operands.case != plain:
            self._operands = self._bound = None  # frees the last case's memory first
            self._operands = _Operands(self._station, plain)
        return self._operands

    def _steady_call(self, case: Case, queue: cl.CommandQueue) -> Call:
        operands = self._hold(case)
        self._station.apply(case)
        scalars = operands.load("steady").scalars if operands.steady is None else operands.steady
        return operands.call(case, scalars, queue)

    def verify(self, case: Case) -> tuple[Failure | None, list[Launch], float]:
        """Also gives the launches, and the time of this call, which may include a build."""
        operands, self._bound = self._hold(case), None
        self._station.apply(case)
        return operands.verify(case)

    def set_up(self, case: Case) -> Setup:
        failure, _, first_call = self.verify(case)
        if failure and failure.kind == "bad-status":
            return Setup(Profile(), first_call, first_call, failure)
        return Setup(self.profile(case), first_call, self.sample(case), failure)

    def watched(self, case: Case) -> list[list[Launch]]:
        """The launches of a few calls, with their times."""
        station, self._bound = self._station, None
        call, runs = self._steady_call(case, station.tracer.queue), list[list[Launch]]()
        station.tracer.keep_events, deadline = True, perf_counter() + _PROFILED_SECONDS
        while not runs or (len(runs) < _PROFILED_CALLS and perf_counter() < deadline):
            if self._hold(case).large:
                self._flush()
            runs.append(attempt(station, call)[1])
        station.tracer.keep_events = False
        return runs

    def profile(self, case: Case) -> Profile:
        runs, parameters = self.watched(case), self._station.apply(case)
        counts = Counter(launch.kernel for launch in runs[0])
        seconds = {
            kernel: median(
                sum(each.seconds for each in run if each.kernel == kernel) for run in runs
            )
            for kernel in counts
        }
        trace = self._station.library.expected(case, parameters)
        return Profile(
            dict(counts),
            {kernel: round(1e6 * value, 1) for kernel, value in seconds.items()},
            {key: dict(parameters[key]) for key in sorted(trace.consulted)} if trace else {},
        )

    def _flush(self) -> None:
        self.calibration.launcher("flush")[0]()
        self._station.plain_queue.finish()

    def _time(self, enqueue: Callable[[], object], *, flushed: bool, warm: bool) -> float:
        """The median of the calls that fit a short window, each up to the queue's completion."""
        finish, times = self._station.plain_queue.finish, list[float]()
        if not warm:
            enqueue()
            finish()
        on_cpu = self._station.device.kind == "cpu"
        most = 1 if flushed and on_cpu else _SAMPLE_CALLS  # a flush takes milliseconds there
        with on_one_core() if on_cpu else nullcontext():
            while sum(times) < _SAMPLE_SECONDS and len(times) < most:
                if flushed:
                    self._flush()
                started = perf_counter()
                enqueue()
                finish()
                times.append(perf_counter() - started)
        return median(times)

    def sample(self, case: Case) -> float:
        known = self._bound is not None and self._bound[0] == case
        if not (known and self._bound):
            call = self._steady_call(case, self._station.plain_queue)
            self._bound = case, self._station.connection.bind(call)
        large = self._hold(case).large
        return self._time(self._bound[1], flushed=large, warm=known and large)

    def sample_of(self, case: Case, call: Callable[[], object]) -> float:
        """Another way to make the case's call, timed under the same conditions."""
        return self._time(call, flushed=self._hold(case).large, warm=False)

    def sample_calibration(self, kind: str) -> float:
        cold = kind == "memory"
        return self._time(self.calibration.launcher(kind)[0], flushed=cold, warm=cold)


@cache
def stopwatch(station: Station) -> Stopwatch:
    return Stopwatch(station)


def set_up(station: Station, case: Case) -> Setup:
    return stopwatch(station).set_up(case)


def sample(station: Station, case: Case) -> float:
    return stopwatch(station).sample(case)


def sample_calibration(station: Station, kind: str) -> float:
    return stopwatch(station).sample_calibration(kind)


def ceiling(station: Station, kind: str) -> float:
    """In giga-bytes or giga-operations a second."""
    watch = stopwatch(station)
    best = min(watch.sample_calibration(kind) for _ in range(8))
    return watch.calibration.launcher(kind)[1] / best / 1e9
