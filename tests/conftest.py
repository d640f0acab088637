import ctypes.util
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):  # planted faults are no news to a real job
    os.environ.pop(name, None)
# Numpy's idle threads would spin at each start, and the tests start Python hundreds of times.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def pytest_runtest_setup(item):
    if item.get_closest_marker("clblast") and not ctypes.util.find_library("clblast"):
        pytest.skip("CLBlast is not installed (apt-get install libclblast1)")
    if item.get_closest_marker("mesa") and not ctypes.util.find_library("RusticlOpenCL"):
        pytest.skip("rusticl is not installed (apt-get install mesa-opencl-icd)")


@pytest.fixture
def root():
    return ROOT


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(tmp_path):
    """Runs the command line. With --json among the arguments, the result has the report."""

    def run(*arguments, **environment):
        paths = os.pathsep.join([str(ROOT / "tests"), str(ROOT / "examples"), *sys.path])
        done = subprocess.run(
            [sys.executable, "-m", "blasgate", *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": paths} | environment,
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
        if "--json" in arguments:
            path = Path(arguments[arguments.index("--json") + 1])
            with suppress(OSError, ValueError):
                done.report = json.loads(path.read_text())
        return done

    return run
