"""Plants single faults in the builtin library, and counts how many the default tier catches.

    python benchmarks/mutants.py [--count 360] [--seed 0] [ID ...]

Each mutant gets the default tier's jobs for some of the routines that use its file, so the score is
a lower bound. Those that survive on the device then get its jobs under Oclgrind.
"""

import hashlib
import os
import shutil
import sys
import tempfile
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
from mutations import PACKAGE, mutants_of

from blasgate.commands.check.request import Request
from blasgate.commands.flags import CheckOptions
from blasgate.engine.devices import discover, select
from blasgate.engine.processes import cores
from blasgate.engine.stream import Opening, stream_job
from blasgate.engine.subject import Subject
from blasgate.engine.worker import Worker
from blasgate.model.failure import CallFailed

TARGET = 0.98
EQUIVALENT = Path(__file__).with_name("equivalent_mutants.toml")
_MATVECS, _SOLVES = "gemv,hemv,gbmv,tpmv,sbmv,trsv,tbsv", "trsv,tbsv,tpsv"
_PRODUCTS = "gemm,gemmbatched,herk,hemm,trmm,gemmstridedbatched,syrk,convgemm"
_VECTORS, _REDUCTIONS = (
    "axpy,had,axpybatched,rscal,scal,copy,swap,rot,rotm",
    "dotc,nrm2,amax,min,asum,sum,sdsdot",
)
ROUTINES = {
    "opencl/numbers.cl": "axpy,dotc,trsv,her2,gemv,rot",
    "opencl/views.cl": "gbmv,hpmv,dot,trmv,hemm,trmm",
    "opencl/elementwise.cl": f"{_VECTORS},omatcopy",
    "opencl/givens.cl": "rotg,rotmg",
    "opencl/reduce.cl": _REDUCTIONS,
    **{
        f"opencl/gemv_{name}.cl": _MATVECS
        for name in ("general", "output", "dot", "axpy", "mirrored")
    },
    "opencl/rank.cl": "her2,ger,gerc,hpr,syr2",
    "opencl/solve_vector.cl": _SOLVES,
    "opencl/solve_matrix.cl": "trsm",
    **{f"opencl/solve_{name}.cl": f"{_SOLVES},trsm" for name in ("common", "rows")},
    "opencl/panels.cl": _PRODUCTS,
    "opencl/transpose.cl": "omatcopy",
    "opencl/image.cl": "im2col,col2im",
    **{
        f"opencl/gemm_{name}.cl": _PRODUCTS
        for name in (
            "common",
            "tile",
            "direct",
            "pack",
            "indirect",
            "unpack",
            "blocked",
            "pipelined",
            "tiny",
        )
    },
    "dispatch/vectors.py": f"{_VECTORS},{_REDUCTIONS}",
    "dispatch/matvec.py": _MATVECS,
    "dispatch/rank.py": "her2,ger,gerc,hpr,syr2",
    **{f"dispatch/{name}.py": _PRODUCTS for name in ("product", "indirect", "tiles", "fused")},
    "dispatch/moves.py": "omatcopy,trmm",
    "dispatch/solve.py": f"{_SOLVES},trsm",
    "views.py": f"{_SOLVES},trsm,hemv,herk,axpybatched,convgemm",
}


def chosen(count, seed):
    """Kinds take turns, so that the rare ones are all in."""
    found = [mutant for file in ROUTINES for mutant in mutants_of(file)]
    found.sort(key=lambda mutant: hashlib.sha256(f"{seed}{mutant.id}".encode()).digest())
    places = Counter()
    turns = {mutant: places.update([mutant.kind]) or places[mutant.kind] for mutant in found}
    return sorted(found, key=turns.get)[:count]


def first_failure(worker, device, routines):
    """The engine's stream is read directly, since a mutant's failure needs no second look."""
    request = Request(CheckOptions(routine=routines))
    jobs = request.tier_jobs(device, [], races_only=device.kind == "simulator")
    # Small tiles in complex precision show the most, the soonest.
    jobs.sort(key=lambda job: (job.variant != 1, job.precision != "c", job.variant is None))
    try:
        for job in jobs:
            for message in worker.on(device).stream(stream_job, job):
                if not isinstance(message, Opening) and message.failures:
                    return message.failures[0]
    except CallFailed as failed:
        return failed.failure
    return None


def trial_worker():
    return Worker(Subject.named("builtin"), timeout=30, threads=1)


def prove_clean(devices, routines):
    """What fails without a mutant would count as catching every one."""
    with trial_worker() as worker:
        for device in devices:
            if failure := first_failure(worker, device, routines):
                raise click.ClickException(
                    f"{routines} fails on {device.label} without any mutant: {failure.message}"
                )


def fate(mutant, devices):
    with tempfile.TemporaryDirectory() as folder, trial_worker() as worker:
        copy = shutil.copytree(
            PACKAGE, Path(folder, PACKAGE.name), ignore=shutil.ignore_patterns("__pycache__")
        )
        (copy / mutant.file).write_text(mutant.source())
        sys.path.insert(0, folder)  # which workers inherit
        try:
            for device in devices if mutant.file.endswith(".cl") else devices[:1]:
                if failure := first_failure(worker, device, ROUTINES[mutant.file]):
                    if failure.does_not_build:
                        return "does not build"
                    return "caught by Oclgrind" if device.kind == "simulator" else "caught"
        finally:
            sys.path.remove(folder)
    return "survived"


def report(fates):
    """Returns the share of the mutants that change behaviour which were caught."""
    columns = ("caught", "caught by Oclgrind", "equivalent", "survived", "does not build")
    print(f"\n| Kind | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for kind in [*sorted({mutant.kind for mutant in fates}), "all"]:
        counts = Counter(
            outcome for mutant, outcome in fates.items() if kind in (mutant.kind, "all")
        )
        print(f"| {kind} | {' | '.join(str(counts[column]) for column in columns)} |")
    caught = counts["caught"] + counts["caught by Oclgrind"]
    share = caught / max(caught + counts["survived"], 1)
    print(f"\n{share:.1%} of the {caught + counts['survived']} that change behaviour are caught.")
    return share


@click.command()
@click.option("--count", default=360)
@click.option("--seed", default=0)
@click.option("--device", default="cpu")
@click.option("--trust", is_flag=True, help="Do not run the mutants that are listed as equivalent.")
@click.argument("ids", nargs=-1)
def main(count, seed, device, trust, ids):
    equivalent = tomllib.loads(EQUIVALENT.read_text())
    mutants = [m for m in chosen(None if ids else count, seed) if not ids or m.id in ids]
    fates = {m: "equivalent" for m in mutants if trust and m.id in equivalent}
    mutants = [mutant for mutant in mutants if mutant not in fates]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["POCL_CACHE_DIR"] = cache  # mutants' kernels are of no use afterwards
        with Worker(Subject.named("builtin")) as worker:
            devices = select(worker, device)[:1] + [
                d for d in discover(worker) if d.kind == "simulator"
            ]
        routines = {name for mutant in mutants for name in ROUTINES[mutant.file].split(",")}
        with ProcessPoolExecutor(cores()) as pool:
            list(pool.map(partial(prove_clean, devices), sorted(routines)))
            for mutant, outcome in zip(
                mutants, pool.map(partial(fate, devices=devices), mutants), strict=True
            ):
                listed = outcome == "survived" and mutant.id in equivalent
                fates[mutant] = "equivalent" if listed else outcome
                print(
                    f"{mutant.id} {fates[mutant]}: {mutant.kind} at {mutant.file}:{mutant.line}",
                    flush=True,
                )
                if fates[mutant] == "survived":
                    print(
                        f"  - {mutant.original.strip()}\n  + {mutant.changed.strip()}", flush=True
                    )
    sys.exit(report(fates) < TARGET)


if __name__ == "__main__":
    main()
