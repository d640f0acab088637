"""The builtin library beside CLBlast and the vendor's BLAS, call by call in random order.

    python benchmarks/ceilings.py [--device cpu] [--clblast PATH] [--tuned FAMILY:NAME=VALUE,...]

The vendor's BLAS is numpy's OpenBLAS on a CPU, and cuBLAS (through torch) on a GPU.
"""

import os
import random
from contextlib import ExitStack
from statistics import median

import click
import vendor_call

from blasgate.engine.devices import select
from blasgate.engine.resident import verify
from blasgate.engine.subject import Subject
from blasgate.engine.worker import Worker
from blasgate.model.units import duration
from blasgate.timing import stopwatch
from blasgate_golden.case import parse_case, parse_overrides
from blasgate_golden.storage import work

GEMV = [f"gemv/s/layout={x},trans={t},m=2048,n=16384" for x in ("row", "col") for t in "nt"]
ODD = [text.replace("m=2048,n=16384", "m=2047,n=16383,a_off=1") for text in GEMV]


def cubes(letter, *sizes):
    return [f"gemm/{letter}/m={size},n={size},k={size}" for size in sizes]


CASES = {
    "cpu": [*cubes("s", 1024, 1025, 1400), *cubes("d", 1024, 1025), *GEMV, "dot/s/n=33554432"],
    "gpu": [
        *(*GEMV, *ODD, *(text.replace("/s/", "/h/") for text in GEMV[:3])),
        *(*cubes("s", 1024, 3000, 4096), *cubes("h", 4096), *cubes("d", 4096)),
        *("trsm/s/m=4096,n=4096", "trsv/s/n=4096", "axpy/s/n=1024", "dot/s/n=67108864"),
    ],
}


def cell(case, seconds):
    flops, traffic = work(case)
    amount, unit = (flops, "GFLOP/s") if case.routine.level == 3 else (traffic, "GB/s")
    return f"{duration(seconds)}, {amount / seconds / 1e9:,.0f} {unit}"


@click.command()
@click.option("--device", default="cpu")
@click.option("--clblast", default="clblast", help="Empty to leave it out.")
@click.option("--tuned", multiple=True, help="CLBlast's parameters after `blasgate tune`.")
@click.option("--rounds", default=15)
@click.argument("ids", nargs=-1)
def main(device, clblast, tuned, rounds, ids):
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # so that it picks its best kernel
        os.environ.pop(name, None)
    with ExitStack() as stack:
        ours, theirs = (
            stack.enter_context(Worker(Subject.named(name)))
            for name in ("builtin", clblast or "builtin")
        )
        found = select(ours, device)[0]
        vendor = stack.enter_context(Worker(ours.subject, threads=os.cpu_count())).on(found)
        peer = (
            f"OpenBLAS {vendor.call(vendor_call.openblas_kernel)}"
            if found.kind == "cpu"
            else "cuBLAS"
        )
        print(found.label)
        for case in map(parse_case, ids or CASES[found.kind]):
            routine, letter = case.routine.name, case.precision.letter
            sides = {"builtin": (ours.on(found), stopwatch.sample, case)}
            plain = case.with_overrides({})
            if clblast and not theirs.subject.library.skip_reason(routine, letter, found):
                sides["CLBlast"] = theirs.on(found), stopwatch.sample, plain
                overrides = theirs.subject.library.relevant(parse_overrides(tuned), routine, letter)
                if overrides and letter == "s":
                    sides["tuned"] = theirs, stopwatch.sample, case.with_overrides(overrides)
            assert not ours.call(verify, case).failure
            sides[peer] = vendor, vendor_call.sample, plain
            times = {name: [] for name in sides}
            for _ in range(rounds):
                for name in random.sample(list(sides), len(sides)):
                    worker, function, given = sides[name]
                    times[name].append(worker.call(function, given))
            print(case.id)
            for name, samples in times.items():
                speed = median(a / b for a, b in zip(samples, times["builtin"], strict=True))
                print(f"  {name:20}{cell(case, median(samples)):32}builtin is {speed:.2f}x")


if __name__ == "__main__":
    main()
