"""Time and memory to a verdict, beside CLBlast's own suite (Debian's clblast-tests).

    python benchmarks/verdict_time.py [RUN ...]

Each run gets an empty kernel cache, and is then repeated with the cache that it left.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

BLASGATE = [sys.executable, "-m", "blasgate"]
CHECK = [*BLASGATE, "check", "--device", "cpu"]
KNOWN = Path(__file__).parent.parent / "golden/known/clblast-1.5.3.toml"
CLBLAST = [*CHECK, "--library", "clblast", "--known", str(KNOWN)]
ONE = {"routine": "gemv", "precision": "s", "device": "cpu"}
PYTEST = [
    sys.executable,
    "-m",
    "pytest",
    "-q",
    "-p",
    "no:cacheprovider",
    "--pyargs",
    "blasgate.suite",
]
RUNS = {
    "peer": [[str(path), "-q"] for path in sorted(Path("/usr/bin").glob("clblast_test_x*"))],
    "builtin": [[*BLASGATE, "check"]],
    "builtin-no-simulator": [CHECK],
    "builtin-wheel": [[*BLASGATE, "check", "--device", "wheel"]],
    "builtin-quick": [[*CHECK, "--tier", "quick"]],
    "builtin-pytest": [[*PYTEST, "-n", "2", "--dist=worksteal", "--blasgate-device=cpu"]],
    "clblast-quick": [[*CLBLAST, "--tier", "quick"]],
    "clblast": [CLBLAST],
    "one-cli": [[*BLASGATE, "check", *(f"--{key}={value}" for key, value in ONE.items())]],
    "one-pytest": [[*PYTEST, *(f"--blasgate-{key}={value}" for key, value in ONE.items())]],
    "one-api": [[sys.executable, "-c", f"import blasgate; exit(blasgate.check(**{ONE}).status)"]],
    "help": [[*BLASGATE, "--help"]],
    "bench": [[*BLASGATE, "bench", "--device", "cpu"]],
}


def run(command, environment):
    """Its exit status, and the most memory that any one of its processes held."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(command, env=environment, **quiet).pid, 0)
    return os.waitstatus_to_exitcode(status), usage.ru_maxrss / 1024


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(RUNS)))
def main(names):
    peer = {}
    for name in names or RUNS:
        if not RUNS[name]:
            raise click.ClickException("the peer is missing: apt-get install clblast-tests")
        with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(2) as pool:
            environment = os.environ | {"XDG_CACHE_HOME": cache}
            for state in ("cold", "warm"):
                started = time.monotonic()
                done = list(pool.map(run, RUNS[name], [environment] * len(RUNS[name])))
                seconds = time.monotonic() - started
                peer |= {state: seconds} if name == "peer" else {}
                share = f"{seconds / peer[state]:.2f}x the peer" if peer else ""
                status, memory = map(max, zip(*done, strict=True))
                print(
                    f"{name:22}{state} {seconds:7.2f} s {memory:6.0f} MiB  exit {status}  {share}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
