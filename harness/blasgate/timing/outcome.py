"""What a finished contest becomes in a report."""

import math
from statistics import median

from blasgate.checks.failure import Failure
from blasgate.devices.info import Device
from blasgate.reports import wording
from blasgate.reports.model import Finding, Timing
from blasgate.timing.baselines import driver_of
from blasgate.timing.blame import likely_cause
from blasgate.timing.contest import Contest
from blasgate_golden.storage import work

_LARGEST_RATIO = 1e6


def timing_of(contest: Contest, device: Device) -> Timing:
    timing = Timing(
        contest.case.with_overrides({}).id, device.label, contest.verdict, note=contest.note
    )
    timing.seconds = contest.median_seconds()
    timing.first_call_seconds = contest.setup.first_call if contest.setup else None
    if contest.estimate:
        bound = math.log(_LARGEST_RATIO)
        timing.ratio, low, high = (math.exp(min(max(x, -bound), bound)) for x in contest.estimate)
        timing.interval = low, high
    if contest.stored:
        timing.baseline_seconds = median(x for run in contest.stored.runs for x in run.own) / 1e6
    elif contest.rival:
        timing.baseline_seconds = contest.median_seconds("yardstick")
    if timing.seconds:
        flops, traffic = work(contest.case)
        computes = contest.case.routine.level == 3
        timing.rate = (flops if computes else traffic) / timing.seconds / 1e9
        timing.unit = "GFLOP/s" if computes else "GB/s"
    return timing


def finding_of(contest: Contest, device: Device) -> Finding | None:
    if contest.failure:
        return contest.failure.finding(device)
    before = contest.stored or contest.rival_setup
    if contest.verdict != "slower" or not (before and contest.setup):
        return None
    timing, after = timing_of(contest, device), contest.setup.profile
    times = (
        f"{wording.duration(timing.seconds)} against {wording.duration(timing.baseline_seconds)}"
    )
    causes = [likely_cause(before.profile, after)]
    if contest.stored and contest.stored.driver != driver_of(device):
        causes.insert(0, f"the driver was {contest.stored.driver}")
    message = f"{timing.ratio:.2f}x the time, {times}; {'; '.join(causes)}"
    return Failure("slower", "slower", message, contest.case.id, tuple(after.launches)).finding(
        device
    )
