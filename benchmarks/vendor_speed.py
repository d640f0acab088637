"""The builtin library's speed as a share of the vendor's, on shapes that are drawn by seed.

    python benchmarks/vendor_speed.py [--device cpu] [--seed 1] [--clblast PATH] [KIND or ID ...]

The vendor's library is numpy's OpenBLAS on a CPU, and cuBLAS on a GPU. Each is called directly,
in random order with the others. Calls that take under 100 us on both sides are shown, and left
out of the means.
"""

import random
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import geometric_mean, median

import click
import cublas
import numpy as np
from msgspec.structs import replace
from shape_kinds import KINDS, cases_of

from blasgate.engine.engine import Engine
from blasgate.engine.subject import Subject
from blasgate.errors import BlasgateError
from blasgate.model.failure import CallFailed
from blasgate.model.units import duration
from blasgate.timing import stopwatch
from blasgate.timing.outcome import amount_of_work
from blasgate.timing.verification import verifications
from blasgate_golden.case import parse_case

_SHORTEST = 100e-6


def numpys_openblas():
    return str(next(Path(np.__path__[0]).with_name("numpy.libs").glob("*openblas*")))


def prepare(subject, device, cases, *, verify):
    """Builds the kernels in several processes at once, and checks the results if asked to."""

    def build(worker, case):
        with suppress(CallFailed, BlasgateError):
            worker.on(device).call(stopwatch.sample, case)

    with Engine(subject) as engine:
        if verify:
            for case, result in verifications(engine, device, cases, lambda *_: None).items():
                assert not (result.failure or result.dispatch_failure), (case.id, result)
        elif device.kind == "gpu":
            list(engine.pool.map(build, cases, width=engine.width_on(device)))


def time_sides(sides, case, rounds):
    """Each side's seconds, round by round."""
    times = {name: [] for name in sides}
    for _ in range(rounds):
        for name in random.sample(list(times), len(times)):
            worker, function = sides[name]
            try:
                times[name].append(worker.call(function, case))
            except (CallFailed, BlasgateError) as error:
                if name != "CLBlast":
                    raise
                print(f"CLBlast fails on {case.id}: {error}")
                del times[name]
    return times


def speeds(times):
    """The builtin library's speed over each other side's."""
    ours = times["builtin"]
    return {
        name: median(theirs / own for theirs, own in zip(samples, ours, strict=True))
        for name, samples in times.items()
        if name != "builtin"
    }


def describe(case, times):
    amount, unit = amount_of_work(case)
    seconds = median(times["builtin"])
    shares = "  ".join(f"{share:5.2f} of {name}" for name, share in speeds(times).items())
    return f"{shares} {duration(seconds):>9} {amount / seconds / 1e9:8,.0f} {unit:8}{case.id}"


def summarise(measured):
    """`measured` has the speeds of each kind's calls."""
    means = {}
    for kind, calls in measured.items():
        shares = [call["vendor"] for call in calls]
        means[kind] = geometric_mean(shares)
        print(f"{kind:14}{len(calls):3} calls  {means[kind]:.2f}, at worst {min(shares):.2f}")
    calls = [call for calls in measured.values() for call in calls]
    of_calls = geometric_mean(call["vendor"] for call in calls)
    print(f"Mean of the kinds {geometric_mean(means.values()):.2f}, of the calls {of_calls:.2f}")
    # The vendor is a hundred times slower on a few calls, which would hide many a loss.
    capped = geometric_mean(min(call["vendor"], 1) for call in calls)
    print(f"Of the calls, with none counted above 1: {capped:.2f}")
    if peer := [call["CLBlast"] for call in calls if "CLBlast" in call]:
        slower = f"{sum(share < 1 for share in peer)} of {len(peer)} calls are slower"
        print(f"CLBlast: {geometric_mean(peer):.2f}x, at worst {min(peer):.2f}x; {slower}")


@click.command()
@click.option("--device", default="cpu")
@click.option("--seed", default=1)
@click.option("--clblast", help="Its path, to time it as well.")
@click.option("--rounds", default=5)
@click.option("--verify/--no-verify", default=True, help="Check the builtin results first.")
@click.argument("wanted", nargs=-1)
def main(device, seed, clblast, rounds, verify, wanted):
    with ExitStack() as stack:

        def opened(name, devices=device):
            engine = stack.enter_context(Engine(Subject.named(name), timed=True))
            found = engine.open(devices)[0]
            return engine, found, (engine.worker.on(found), stopwatch.sample)

        ours, found, own_side = opened("builtin")
        sides, on_cpu = {"builtin": own_side}, found.kind == "cpu"
        if on_cpu:
            vendor, host, _ = opened(numpys_openblas(), "cpu")
            host = replace(host, cache_bytes=found.cache_bytes)  # so that both flush alike
            sides["vendor"] = vendor.worker.on(host), stopwatch.sample
        else:
            sides["vendor"] = ours.worker, cublas.sample
        if clblast:
            peer, _, peer_side = opened(clblast)

        def has(routine, letter):
            return (
                vendor.library.has(routine.name, letter) if on_cpu else cublas.has(routine, letter)
            )

        def peer_has(case):
            names = case.routine.name, case.precision.letter
            return (
                clblast and peer.library.has(*names) and not peer.library.skip_reason(*names, found)
            )

        kinds = {
            name: list(cases_of(name, seed, on_cpu=on_cpu, has=has))
            if name in KINDS
            else [parse_case(name)]
            for name in wanted or KINDS
        }
        print(found.label)
        cases = [case for cases in kinds.values() for case in cases]
        prepare(ours.subject, found, cases, verify=verify)
        if clblast:
            prepare(peer.subject, found, list(filter(peer_has, cases)), verify=False)
        measured = {}
        for kind, cases in kinds.items():
            for case in cases:
                times = time_sides(
                    sides | ({"CLBlast": peer_side} if peer_has(case) else {}), case, rounds
                )
                print(describe(case, times), flush=True)
                if max(median(times["builtin"]), median(times["vendor"])) >= _SHORTEST:
                    measured.setdefault(kind, []).append(speeds(times))
        if measured:
            summarise(measured)


if __name__ == "__main__":
    main()
