"""How the time of a warm `blasgate check` follows the cores, and the number of cases.

    python benchmarks/scaling.py [--device cpu] [cores] [cases]

`cores` confines the run to 1, 2, 4... of them. `cases` runs a growing share of the jobs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click


def check(device, cores, shard="1/1"):
    """The seconds taken, and the cases that ran."""
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        flags = ["--device", device, "--shard", shard, "--json", report.name]
        started = time.monotonic()
        done = subprocess.run(
            [sys.executable, "-m", "blasgate", "check", *flags],
            check=False,
            capture_output=True,
            text=True,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        if done.returncode:
            raise click.ClickException(done.stdout or done.stderr)
        return time.monotonic() - started, json.loads(Path(report.name).read_bytes())["cases"]


def by_cores(device, cores):
    alone = None
    for count in (1 << power for power in range(len(cores).bit_length())):
        seconds, cases = check(device, cores[:count])
        alone = alone or seconds
        print(f"{count:3} cores {cases:6} cases {seconds:6.1f} s {alone / seconds:5.2f}x the speed")


def by_cases(device, cores):
    for shards in (8, 4, 2, 1):
        seconds, cases = check(device, cores, f"1/{shards}")
        print(f"1/{shards} {cases:6} cases {seconds:6.1f} s {1e3 * seconds / cases:5.2f} ms a case")


MEASURES = {"cores": by_cores, "cases": by_cases}


@click.command()
@click.option("--device", default="cpu")
@click.argument("names", nargs=-1, type=click.Choice(list(MEASURES)))
def main(device, names):
    cores = sorted(os.sched_getaffinity(0))
    print(f"filling the kernel cache on {len(cores)} cores: {check(device, cores)[0]:.1f} s")
    for name in names or MEASURES:
        MEASURES[name](device, cores)


if __name__ == "__main__":
    main()
