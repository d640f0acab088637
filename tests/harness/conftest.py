import subprocess
from pathlib import Path

import pytest

from blasgate.devices.selection import select
from blasgate.running.worker import Worker
from blasgate.timing import comparison, fitness, neighbours
from blasgate.timing.load import Load
from blasgate.timing.neighbours import Neighbours


@pytest.fixture
def quiet(monkeypatch):
    """Other tests run beside this one, so only gross differences are to be judged, at once."""
    monkeypatch.setattr(Load, "busy", lambda self: False)
    monkeypatch.setattr(comparison, "_RESOLUTION", {"cpu": (1.5, 1e-4)})
    monkeypatch.setattr(Neighbours, "handover", lambda self: 50e-6)
    monkeypatch.setattr(neighbours, "LASTING_SECONDS", 0)
    monkeypatch.setattr(fitness, "_MOST_DRIFT", 1000)


@pytest.fixture
def commit():
    """Commits all that is in a folder."""

    def run(folder="."):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "change"]):
            subprocess.run(["git", "-C", Path(folder), *command], check=True)

    return run


@pytest.fixture(scope="session")
def present_device():
    with Worker() as worker:
        return select(worker, "cpu")[0]
