"""How often `blasgate bench` cries wolf, and how often it catches a slowdown.

    python benchmarks/alarm_rates.py [--device cpu] [--trials 100] [SCENARIO ...]

A trial is one whole run on a reduced workload, in new processes. Paired trials run two builds in a
process each, which is the noisier kind of pairing. A slowdown is extra work on the device in a
single case, which changes from trial to trial.
"""

import json
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from unittest import mock

import click
import planted_work

import blasgate
from blasgate.engine.devices import select
from blasgate.engine.subject import Subject
from blasgate.engine.worker import Worker
from blasgate.timing.interference import CLOSER
from blasgate_golden.case import parse_case

SLOWED = "planted_work:Slowed"
TINY = ["axpy/s/n=1024", "dot/s/n=1024", "gemv/s/m=64,n=64", "gemm/s/m=64,n=64,k=64"]
TINY += ["ger/s/m=64,n=64", "amax/s/n=1024", "trmv/s/n=64", "symv/s/n=64"]
# These take long enough for a launch of extra work to be a small share of them.
CPU = [
    *(
        "gemm/s/m=384,n=384,k=384",
        "gemm/d/layout=col,m=320,n=320,k=320",
        "gemm/c/m=240,n=240,k=240",
    ),
    *("symm/s/m=400,n=400", "syrk/s/n=448,k=448", "herk/c/n=256,k=256", "trmm/s/m=448,n=448"),
    *("trsm/s/m=256,n=256", "gemmstridedbatched/s/m=160,n=160,k=160,batch=8"),
    *("axpy/s/n=2097152", "gemv/s/m=2048,n=2048", "trsv/s/n=1000"),
]
GPU = [
    *(f"gemm/{letter}/m=1024,n=1024,k=4096" for letter in "sdc"),
    *(
        "symm/s/m=1536,n=1536",
        "syrk/s/n=1024,k=4096",
        "trmm/s/m=1024,n=4096",
        "trsm/s/m=1024,n=1024",
    ),
    *("trsv/s/n=1024", "trsv/d/n=1024", "tpsv/s/n=1024", "gemm/z/m=768,n=768,k=768"),
    "swap/s/n=16777216",
]
SCENARIOS = ["paired", "paired-busy", "paired-slowed", "stored", "stored-busy", "stored-slowed"]


def compete():
    while True:
        until = time.monotonic() + random.uniform(0.05, 0.5)
        while time.monotonic() < until:
            pass
        time.sleep(random.uniform(0.05, 0.5))


@contextmanager
def competitor(wanted):
    process = multiprocessing.Process(target=compete, daemon=True)
    if wanted:
        process.start()
    yield
    if wanted:
        process.kill()


def calibrated(device, cases, share):
    with Worker(Subject.named(SLOWED)) as worker:
        seconds = 0.7 if device.kind == "cpu" else 0.3
        found = {
            c: worker.on(device).call(planted_work.calibrate, parse_case(c), share, seconds)
            for c in cases
        }
    ratios = sorted(ratio for _, ratio in found.values())
    print(
        f"  planted {share:.0%}: measured {ratios[0]:.3f} to {ratios[-1]:.3f}, "
        f"median {ratios[len(ratios) // 2]:.3f}"
    )
    return {case: rounds for case, (rounds, _) in found.items()}


def save(flags):
    with mock.patch.dict(os.environ, PLANTED_WORK="{}"):
        blasgate.bench(**flags, save=True)


def run_scenario(scenario, device, trials, folder):
    paired, on_cpu = scenario.startswith("paired"), device.kind == "cpu"
    targets = [parse_case(text).id for text in (CPU if on_cpu else GPU)]
    flags = {"library": SLOWED, "device": str(device.index), "case": TINY + targets}
    flags |= {"against": "planted_work:Plain"} if paired else {"baselines": folder}
    share = (0.10 if on_cpu else 0.05) * (1 if paired else 2)
    rounds = calibrated(device, targets, share) if scenario.endswith("slowed") else {}
    counts, started = Counter(), time.monotonic()
    with competitor(scenario.endswith("busy")):
        for trial in range(trials):
            target = targets[trial % len(targets)] if rounds else None
            if not paired and trial % 25 == 0:  # so that no one lucky baseline decides the figure
                save(flags)
            os.environ["PLANTED_WORK"] = json.dumps({target: rounds[target]} if target else {})
            report = blasgate.bench(**flags)
            if sum(timing.note == CLOSER for timing in report.timings) > len(targets):
                save(flags)  # as the report asks
                counts["saved again"] += 1
                report = blasgate.bench(**flags)
            alarms = {finding.case for finding in report.findings}
            counts.update(false=bool(alarms - {target}), caught=target in alarms)
            counts["inconclusive"] += sum(
                timing.verdict == "inconclusive" for timing in report.timings
            )
            for timing in report.timings:
                if (timing.case in alarms) != (timing.case == target):
                    print(
                        f"  trial {trial}:", timing.verdict, timing.case, timing.ratio, timing.note
                    )
            elapsed = time.monotonic() - started
            print(f"  {trial + 1} runs in {elapsed:.0f} s: {dict(counts)}", file=sys.stderr)
    caught = f"{counts['caught']} caught, " if rounds else ""
    print(
        f"{scenario}: {trials} runs of {len(flags['case'])} cases, {caught}{counts['false']} with "
        f"a false alarm, {counts['inconclusive']} cases inconclusive, "
        f"{counts['saved again']} baselines saved again, "
        f"{(time.monotonic() - started) / trials:.1f} s a run",
        flush=True,
    )


@click.command()
@click.option("--device", default="cpu")
@click.option("--trials", default=100)
@click.argument("scenarios", nargs=-1, type=click.Choice(SCENARIOS))
def main(device, trials, scenarios):
    with Worker(Subject.named("builtin")) as worker:
        found = select(worker, device)[0]
    print(found.label)
    with tempfile.TemporaryDirectory() as folder:
        for scenario in scenarios or SCENARIOS:
            run_scenario(scenario, found, trials, folder)


if __name__ == "__main__":
    main()
