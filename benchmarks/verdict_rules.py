"""What each rule of the timing verdict is worth, on recorded samples of the default workload.

    python benchmarks/verdict_rules.py record TRACE.json [--baselines DIR] [--processes 8]
    python benchmarks/verdict_rules.py replay TRACE.json

Without `--baselines` the samples are paired. A replay starts at each process in turn, and goes on
in a circle. A slowdown is planted by scaling a case's samples.
"""

import math
from collections import Counter
from pathlib import Path
from unittest import mock

import click
import msgspec

import blasgate
from blasgate.model.device import DeviceKind
from blasgate.timing import procedure, verdict
from blasgate.timing.runs import Run, median_seconds

VARIANTS = {
    "as it is": {},
    "stored processes alike": {"_SAME_STATE": 1e6},
    "scatter ignored": {"_TOLERATED_ERROR": 1e6},
    "no doubt for slow spells": {"_UNSEEN_SPELLS": 0},
    "no doubt for drift": {"_DOUBT": 0},
    "doubt for all the drift": {"_DOUBT": 1},
    "acquittal by any lead": {"_ACQUITTAL": -1e-9},
    "acquittal by a whole vote": {"_ACQUITTAL": -1},
    "alarm by two votes": {"_ALARM": 2},
    "alarm by six votes": {"_ALARM": 6},
}


class Samples(msgspec.Struct):
    runs: list[Run]
    baseline: list[Run]


class Trace(msgspec.Struct):
    kind: DeviceKind
    cases: dict[str, Samples]


@click.group()
def main():
    pass


@main.command()
@click.argument("path", type=Path)
@click.option("--baselines")
@click.option("--device", default="cpu")
@click.option("--routine", default="")
@click.option("--processes", default=8)
def record(path, baselines, device, routine, processes):
    def sample_all(sampler, comparisons):
        for _ in range(processes):
            sampler.visit(comparisons, "timing", lambda one: procedure.add_run(sampler, one))
            sampler.restart()
        cases = {one.case.id: Samples(one.runs, one.baseline) for one in comparisons}
        path.write_bytes(msgspec.json.encode(Trace(sampler.device.kind, cases)))

    other = {"baselines": baselines} if baselines else {"against": "builtin"}
    with mock.patch("blasgate.commands.bench.judge", sample_all):
        blasgate.bench(device=device, routine=routine, **other)


def decided(kind, samples, start, *, is_slowed):
    """The verdict, and how many processes it took."""
    runs, baseline = samples.runs, samples.baseline
    slowdown = verdict.slowdown_that_matters(kind, median_seconds(runs), is_paired=not baseline)
    factor = math.exp(slowdown) if is_slowed else 1
    taken = []
    while True:
        run = runs[(start + len(taken)) % len(runs)]
        taken.append(Run([factor * time for time in run.own], run.reference))
        if found := verdict.verdict(taken, baseline, slowdown):
            return found, len(taken)


@main.command()
@click.argument("path", type=Path)
def replay(path):
    trace = msgspec.json.decode(path.read_bytes(), type=Trace)
    trials = [
        (trace.kind, samples, start)
        for samples in trace.cases.values()
        for start in range(len(samples.runs))
    ]
    print(f"{len(trials)} trials: false alarms, inconclusive, processes; slowed: caught, passed")
    for name, constants in VARIANTS.items():
        with mock.patch.multiple(verdict, **{"_ALARM": verdict._ALARM} | constants):
            unchanged = [decided(*trial, is_slowed=False) for trial in trials]
            slowed = Counter(decided(*trial, is_slowed=True)[0] for trial in trials)
        counts, processes = Counter(found for found, _ in unchanged), sum(n for _, n in unchanged)
        print(
            f"{name:28}{counts['slower']:4}{counts['inconclusive']:5}"
            f"{processes / len(trials):7.2f}{slowed['slower'] / len(trials):8.1%}"
            f"{(slowed['same'] + slowed['faster']) / len(trials):8.1%}"
        )


if __name__ == "__main__":
    main()
