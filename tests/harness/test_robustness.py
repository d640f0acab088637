"""Kills, caches, and machines that lack something."""

import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from blasgate.engine import worker
from blasgate.engine.engine import Engine
from blasgate.engine.subject import Subject
from blasgate.errors import BlasgateError
from blasgate.files import write_atomically
from blasgate_golden.case import parse_case

CASE = ("check", "--case", "axpy/s/n=9", "--device", "cpu")


def processes_with(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if marker.encode() in path.read_bytes():
                found.append(path.parent.name)
        except OSError:
            continue
    return found


def eventually(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_no_file(root, tmp_path, stop):
    flags = "check --library planted:LoopsForever --routine axpy --device cpu -n 2 --json r.json"
    environment = os.environ | {"PYTHONPATH": str(root / "tests"), "MARKER": str(tmp_path)}
    process = subprocess.Popen(
        [sys.executable, "-m", "blasgate", *flags.split()],
        env=environment,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert eventually(lambda: len(processes_with(f"MARKER={tmp_path}")) >= 3, 60)
    time.sleep(3)
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    assert eventually(lambda: not processes_with(f"MARKER={tmp_path}"), 10)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.nightly
def test_two_runs_share_a_cache_and_a_corrupt_one_heals(cli, tmp_path):
    def run(_=None):
        return cli(*CASE, XDG_CACHE_HOME=str(tmp_path)).returncode

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, range(2))) == [0, 0]
    for pattern in ("combine*.so", "*.so", "program.bc"):
        paths = list(tmp_path.rglob(pattern))
        assert paths
        for path in paths:
            path.write_bytes(path.read_bytes()[:100])
        assert run() == 0


def test_a_home_that_cannot_be_written(cli, tmp_path):
    assert cli(*CASE, HOME="/proc/none", XDG_CACHE_HOME="", TMPDIR=str(tmp_path)).returncode == 0


def test_a_full_disk_costs_no_data(monkeypatch, tmp_path):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_atomically(path := tmp_path / "baseline.json", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BlasgateError, match=r"baseline\.json: No space left"):
        write_atomically(path, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_without_ld_only_the_systems_pocl_fails_and_it_says_what_to_install(cli, tmp_path):
    done = cli(*CASE, PATH="/nowhere")
    assert done.returncode == 0 and "wheel" in done.stdout
    # The wheel poses as a system's PoCL, which this machine may lack.
    Path("sitecustomize.py").write_text(
        "from blasgate.backends.opencl import devices\n"
        "devices._comes_in_a_wheel = lambda platform: False"
    )
    as_systems = {"PATH": "/nowhere", "PYTHONPATH": str(tmp_path)}
    listed = cli("devices", COLUMNS="200", **as_systems).stdout.splitlines()
    assert any("install binutils" in line and "wheel" not in line for line in listed)
    done = cli(*CASE, **as_systems)
    assert done.returncode == 2 and "install binutils" in done.stderr


def test_without_a_device_it_says_what_to_install(cli, tmp_path):
    Path("sitecustomize.py").write_text("import pyopencl\npyopencl.get_platforms = list")
    done = cli("check", PYTHONPATH=str(tmp_path))
    assert done.returncode == 2 and "apt-get install pocl-opencl-icd" in done.stderr
    assert "no GPU was found" in cli("check", "--device", "gpu", PYTHONPATH=str(tmp_path)).stderr


def test_the_wheel_alone_is_enough(cli, tmp_path):
    done = cli("check", "--routine=gemv", "--tier=quick", OCL_ICD_VENDORS=str(tmp_path))
    assert done.returncode == 0 and "wheel" in done.stdout


def test_a_worker_that_has_grown_too_large_is_replaced(monkeypatch, present_device):
    with Engine(Subject.named("builtin"), processes=1) as engine:
        for limit, kept in ((4 << 30, True), (16 << 20, False)):
            monkeypatch.setattr(worker, "_BLOATED_BYTES", limit)
            (result,) = engine.check(present_device, iter([parse_case("rotg/s")]))
            assert result.evidence.passed == 1 and bool(engine.worker._child) == kept
