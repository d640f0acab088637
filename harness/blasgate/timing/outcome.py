"""What a finished comparison becomes in a report."""

import math
from collections.abc import Sequence
from functools import partial

from blasgate.engine.recovery import despite_mishaps
from blasgate.engine.worker import Worker
from blasgate.model.device import Device
from blasgate.model.failure import Failure
from blasgate.model.report import Finding, Skipped, Timing, TimingVerdict, Workload
from blasgate.model.symptoms import Symptom
from blasgate.model.units import duration
from blasgate.timing import stopwatch
from blasgate.timing.baselines import driver_of
from blasgate.timing.blame import measured_cause
from blasgate.timing.calibration import ceiling_probe_for
from blasgate.timing.comparison import Comparison
from blasgate_golden.case import Case
from blasgate_golden.storage import work

_LARGEST_LOG_RATIO = math.log(1e6)


def _ratio(logarithm: float) -> float:
    return math.exp(min(max(logarithm, -_LARGEST_LOG_RATIO), _LARGEST_LOG_RATIO))


def amount_of_work(case: Case) -> tuple[int, str]:
    """With the unit of its rate."""
    flops, traffic = work(case)
    return (flops, "GFLOP/s") if case.routine.level == 3 else (traffic, "GB/s")


def ceiling_for(worker: Worker, case: Case) -> float | None:
    """The rate that the case cannot exceed. On the host there is none: numpy's work is no limit."""
    if not worker.device or worker.device.is_host:
        return None
    return despite_mishaps(worker, partial(worker.call, stopwatch.ceiling, ceiling_probe_for(case)))


def timing_of(comparison: Comparison, device: Device) -> Timing:
    case, verdict = comparison.case, comparison.verdict or TimingVerdict.INCONCLUSIVE
    timing = Timing(case.with_overrides({}).id, device.label, verdict, note=comparison.note)
    timing.seconds = comparison.seconds
    timing.first_call_seconds = comparison.first_call
    if (estimate := comparison.estimate) and timing.seconds:
        timing.ratio = _ratio(estimate.value)
        timing.interval = _ratio(estimate.low), _ratio(estimate.high)
        timing.baseline_seconds = timing.seconds / timing.ratio  # on the machine as it is now
    if timing.seconds:
        amount, timing.unit = amount_of_work(case)
        timing.rate = amount / timing.seconds / 1e9
    return timing


def finding_of(comparison: Comparison, device: Device) -> Finding | None:
    """The candidate's own failure or slowdown."""
    if comparison.failure:
        return comparison.failure.finding(device)
    timing, after = timing_of(comparison, device), comparison.profile
    if comparison.verdict is not TimingVerdict.SLOWER:
        return None
    assert timing.seconds and timing.baseline_seconds
    before = comparison.stored.profile if comparison.stored else comparison.reference_profile
    times = f"{duration(timing.seconds)} against {duration(timing.baseline_seconds)}"
    lost_us = 1e6 * (timing.seconds - timing.baseline_seconds)
    causes = [measured_cause(before, after, lost_us, comparison.drift)] if before and after else []
    if comparison.stored and comparison.stored.driver != driver_of(device):
        causes.insert(0, f"the driver was {comparison.stored.driver}")
    failure = Failure(
        symptom=Symptom.SLOWER,
        message="; ".join([f"{timing.ratio:.2f}x the time, {times}", *causes]),
        case=comparison.case.id,
        kernels=tuple(after.launches) if after else (),
    )
    return failure.finding(device)


def why_unjudged(comparison: Comparison, device: Device) -> Skipped:
    """For a comparison that is inconclusive."""
    other = comparison.reference_failure
    reason = comparison.note if other else f"it is inconclusive ({comparison.note})"
    what = (comparison.case.with_overrides({}).id,)
    return Skipped(device.label, reason, what, blocks=True, output=other.output if other else ())


def workload_of(timings: Sequence[Timing]) -> Workload:
    """They are of one device."""
    timed = [(t.calls, t.seconds, t.baseline_seconds) for t in timings if t.seconds is not None]
    baselines = [calls * baseline for calls, _, baseline in timed if baseline]
    return Workload(
        device=timings[0].device,
        calls=sum(calls for calls, _, _ in timed),
        seconds=sum(calls * seconds for calls, seconds, _ in timed),
        baseline_seconds=sum(baselines) if len(baselines) == len(timed) else None,
        untimed=sum(timing.calls for timing in timings if timing.seconds is None),
    )
