import shutil
import subprocess
from itertools import islice
from pathlib import Path

import pytest

from blasgate.commands.check.tiers import TierJobs
from blasgate.commands.tune import search
from blasgate.engine import recovery
from blasgate.engine.devices import select
from blasgate.engine.subject import Subject
from blasgate.engine.worker import Worker
from blasgate.timing import procedure, verdict
from blasgate.timing.load import Load
from blasgate_kernels import database
from tuning_rows import FOLDER


@pytest.fixture
def quiet(monkeypatch):
    """Other tests run beside this one, so only gross differences are to be judged, at once."""
    monkeypatch.setattr(Load, "busy", lambda self: False)
    monkeypatch.setattr(verdict, "USUAL_SLOWDOWN", {"cpu": (1.5, 1e-4)})
    monkeypatch.setattr(procedure, "SECONDS_BETWEEN_PROCESSES", 0)


@pytest.fixture
def sound_cache(monkeypatch):
    """A crash is confirmed without building its kernels again in an empty cache."""
    monkeypatch.setattr(recovery, "_blame_cache", lambda worker, failure, call: failure)


@pytest.fixture
def own_parameters(monkeypatch):
    """A tier less its covering sets, whose builds take most of its time."""
    monkeypatch.setattr(TierJobs, "_with_covering_sets", lambda *arguments: ())


@pytest.fixture
def few_candidates(monkeypatch):
    """A search ends by its count, since beside other tests a budget may give it none."""
    every = search.candidates
    monkeypatch.setattr(search, "candidates", lambda *arguments: islice(every(*arguments), 2))


@pytest.fixture
def commit():
    """Commits all that is in a folder."""

    def run(folder="."):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (
            ["init", "-qb", "main"],
            ["add", "-A"],
            [*identity, "commit", "-qm", "change"],
        ):
            subprocess.run(["git", "-C", Path(folder), *command], check=True)

    return run


@pytest.fixture
def repo(commit):
    """A repository with the shipped tuning database."""
    shutil.copytree(database.SHIPPED, FOLDER)
    commit()


@pytest.fixture(scope="session")
def present_device():
    with Worker(Subject.named("builtin")) as worker:
        return select(worker, "cpu")[0]
