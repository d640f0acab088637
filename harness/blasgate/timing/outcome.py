"""What a finished comparison becomes in a report."""

import math
from collections.abc import Sequence

from blasgate.model.device import Device
from blasgate.model.failure import Failure
from blasgate.model.report import Finding, Skipped, Timing, TimingVerdict, Workload
from blasgate.model.symptoms import Symptom
from blasgate.model.units import duration
from blasgate.timing.baselines import driver_of
from blasgate.timing.blame import likely_cause
from blasgate.timing.comparison import Comparison, median_seconds
from blasgate_golden.storage import work

_LARGEST_LOG_RATIO = math.log(1e6)


def _ratio(logarithm: float) -> float:
    return math.exp(min(max(logarithm, -_LARGEST_LOG_RATIO), _LARGEST_LOG_RATIO))


def timing_of(comparison: Comparison, device: Device) -> Timing:
    case, verdict = comparison.case, comparison.verdict or TimingVerdict.INCONCLUSIVE
    timing = Timing(case.with_overrides({}).id, device.label, verdict, note=comparison.note)
    timing.seconds = comparison.seconds
    timing.first_call_seconds = comparison.setup.first_call if comparison.setup else None
    if estimate := comparison.estimate:
        timing.ratio = _ratio(estimate.value)
        timing.interval = _ratio(estimate.low), _ratio(estimate.high)
    if comparison.stored:
        timing.baseline_seconds = median_seconds(run.own for run in comparison.stored.runs)
    elif comparison.reference:
        timing.baseline_seconds = median_seconds(run.reference for run in comparison.runs)
    if timing.seconds:
        flops, traffic = work(case)
        amount, timing.unit = (flops, "GFLOP/s") if case.routine.level == 3 else (traffic, "GB/s")
        timing.rate = amount / timing.seconds / 1e9
    return timing


def finding_of(comparison: Comparison, device: Device) -> Finding | None:
    """The candidate's own failure or slowdown."""
    if comparison.failure:
        return comparison.failure.finding(device)
    before = comparison.stored or comparison.reference_setup
    if comparison.verdict is not TimingVerdict.SLOWER or not (before and comparison.setup):
        return None
    timing, after = timing_of(comparison, device), comparison.setup.profile
    times = f"{duration(timing.seconds)} against {duration(timing.baseline_seconds)}"
    causes = [likely_cause(before.profile, after)]
    if comparison.stored and comparison.stored.driver != driver_of(device):
        causes.insert(0, f"the driver was {comparison.stored.driver}")
    failure = Failure(
        symptom=Symptom.SLOWER,
        message=f"{timing.ratio:.2f}x the time, {times}; {'; '.join(causes)}",
        case=comparison.case.id,
        kernels=tuple(after.launches),
    )
    return failure.finding(device)


def why_unjudged(comparison: Comparison, device: Device) -> Skipped:
    """For a comparison that is inconclusive."""
    other = comparison.reference_failure
    reason = comparison.note if other else f"it is inconclusive ({comparison.note})"
    what = (comparison.case.with_overrides({}).id,)
    return Skipped(device.label, reason, what, blocks=True, output=other.output if other else ())


def workload_of(timings: Sequence[Timing]) -> Workload:
    """They are of one device. The baseline's time goes by the ratio, which allows for drift."""
    timed = [(t.calls, t.seconds, t.ratio) for t in timings if t.seconds is not None]
    baselines = [calls * seconds / ratio for calls, seconds, ratio in timed if ratio]
    return Workload(
        device=timings[0].device,
        calls=sum(calls for calls, _, _ in timed),
        seconds=sum(calls * seconds for calls, seconds, _ in timed),
        baseline_seconds=sum(baselines) if len(baselines) == len(timed) else None,
        untimed=sum(timing.calls for timing in timings if timing.seconds is None),
    )
