"""What each rule of the timing verdict is worth, on recorded samples of the default workload.

    python benchmarks/verdict_rules.py record paired|stored PROCESSES TRACE.json
    python benchmarks/verdict_rules.py replay TRACE.json

A replay starts at each process in turn, and goes on in a circle. Against a baseline, the three
processes before its start are the baseline. A slowdown is planted by scaling a case's samples.
"""

import math
import sys
from collections import Counter
from pathlib import Path
from unittest import mock

import msgspec

import blasgate
from blasgate.timing import procedure, verdict
from blasgate.timing.runs import Run, median_seconds

BASELINE_RUNS = 3
VARIANTS = {
    "as it is": {},
    "no doubt for drift": {"_DOUBT": 0},
    "doubt for all the drift": {"_DOUBT": 1},
    "acquittal by any lead": {"_ACQUITTAL": -1e-9},
    "acquittal by a whole vote": {"_ACQUITTAL": -1},
    "alarm by two votes": {"_ALARM": 2},
    "alarm by six votes": {"_ALARM": 6},
}


class Trace(msgspec.Struct):
    kind: str
    is_paired: bool
    cases: dict[str, list[Run]]


def record(mode, processes, path):
    def sample_all(sampler, comparisons):
        for _ in range(int(processes)):
            sampler.visit(comparisons, "timing", lambda each: procedure.add_run(sampler, each))
            sampler.restart()
        cases = {each.case.id: each.runs for each in comparisons}
        Path(path).write_bytes(
            msgspec.json.encode(Trace(sampler.device.kind, mode == "paired", cases))
        )

    with mock.patch("blasgate.commands.bench.judge", sample_all):
        blasgate.bench(show=False, against="builtin" if mode == "paired" else None)


def decided(trace, runs, start, *, is_slowed):
    """The verdict, and how many processes it took."""
    circle = runs[start:] + runs[:start]
    baseline = [] if trace.is_paired else circle[-BASELINE_RUNS:]
    fresh = circle[: len(circle) - len(baseline)]
    slowdown = verdict.slowdown_that_matters(
        trace.kind, median_seconds(runs), is_paired=trace.is_paired
    )
    factor = math.exp(slowdown) if is_slowed else 1
    taken = []
    while True:
        run = fresh[len(taken) % len(fresh)]
        taken.append(Run([factor * time for time in run.own], run.reference))
        if found := verdict.verdict(taken, baseline, slowdown):
            return found, len(taken)


def replay(path):
    trace = msgspec.json.decode(Path(path).read_bytes(), type=Trace)
    starts = [(runs, start) for runs in trace.cases.values() for start in range(len(runs))]
    print(f"{len(starts)} trials: false alarms, inconclusive, processes for each, caught")
    for name, constants in VARIANTS.items():
        with mock.patch.multiple(verdict, **{"_ALARM": verdict._ALARM} | constants):
            unchanged = [decided(trace, *each, is_slowed=False) for each in starts]
            caught = sum(decided(trace, *each, is_slowed=True)[0] == "slower" for each in starts)
        counts, processes = Counter(found for found, _ in unchanged), sum(n for _, n in unchanged)
        print(
            f"{name:28}{counts['slower']:4}{counts['inconclusive']:5}"
            f"{processes / len(starts):7.2f}{caught / len(starts):8.1%}"
        )


if __name__ == "__main__":
    {"record": record, "replay": replay}[sys.argv[1]](*sys.argv[2:])
