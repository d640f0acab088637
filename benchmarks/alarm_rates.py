"""How often `blasgate bench` cries wolf, and how often it catches a slowdown.

    blasgate bench --save --baselines DIR   # an hour or more before
    python benchmarks/alarm_rates.py --baselines DIR [--device cpu] [--runs 30] [SCENARIO ...]

Each run is of the whole default workload. Some cases, others each time, get the slowdown
that matters. An alarm on any other case is a false one. The results are not verified
again in each run, which saves time.
"""

import json
import math
import multiprocessing
import os
import random
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from unittest import mock

import click

import blasgate
from blasgate.timing.sampling import Sampler
from blasgate.timing.verdict import USUAL_SLOWDOWN

SCENARIOS = ["paired", "paired-busy", "stored", "stored-busy"]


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


def without_verifying(sampler, comparison):
    sampler.warm_up(comparison)
    return True


def run_scenario(scenario, flags, runs, planted, targets):
    factor = 1 if "against" in flags else 2
    share, least = (factor * amount for amount in USUAL_SLOWDOWN[flags["device"]])
    counts, started = Counter(), time.monotonic()
    with competitor(scenario.endswith("busy")):
        for _ in range(runs):
            slowed = set(random.sample(targets, planted))
            os.environ["PLANTED_WORK"] = json.dumps(dict.fromkeys(slowed, (share, least)))
            report = blasgate.bench(library="planted_work:Slowed", **flags)
            alarms = {finding.case for finding in report.findings}
            odd = [t for t in report.timings if t.verdict == "inconclusive"]
            counts.update(runs=1, false=int(bool(alarms - slowed)), caught=len(alarms & slowed))
            counts.update(odd=len(odd))
            for timing in report.timings:
                if timing in odd or (timing.case in alarms) != (timing.case in slowed):
                    kind = "slowed" if timing.case in slowed else "unchanged"
                    print(" ", kind, timing.verdict, timing.case, timing.ratio, timing.note)
            print(f"  a run of {report.seconds:.0f} s; so far {dict(counts)}", flush=True)
    print(
        f"{scenario}: {runs} runs of {len(report.timings)} cases, {counts['false']} with a false "
        f"alarm; {counts['caught']} of {runs * planted} slowdowns of {share:.0%} caught; "
        f"{counts['odd']} cases inconclusive; {(time.monotonic() - started) / runs:.0f} s a run",
        flush=True,
    )


@click.command()
@click.option("--baselines", default="golden/baselines")
@click.option("--device", default="cpu", type=click.Choice(["cpu", "gpu"]))
@click.option("--runs", default=30)
@click.option("--planted", default=20, help="Cases that are slowed in each run.")
@click.argument("scenarios", nargs=-1, type=click.Choice(SCENARIOS))
def main(baselines, device, runs, planted, scenarios):
    with tempfile.TemporaryDirectory() as empty:
        untimed = blasgate.bench(device=device, baselines=empty, require_baseline=True)
    print(untimed.devices[0])
    # A wait after each call would undo a loop.
    targets = [timing.case for timing in untimed.timings if "loop=" not in timing.case]
    for scenario in scenarios or SCENARIOS:
        other = {"against": "builtin"} if "paired" in scenario else {"baselines": baselines}
        with (
            mock.patch.object(Sampler, "set_up", without_verifying),
            mock.patch("blasgate.commands.bench._FEWEST_SIDE_BY_SIDE", math.inf),
        ):
            run_scenario(scenario, {"device": device, **other}, runs, planted, targets)


if __name__ == "__main__":
    main()
