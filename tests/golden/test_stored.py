"""The stored outputs and dispatch tables are what golden/regenerate.py would write today."""

import json
import runpy

import pytest


@pytest.fixture
def regenerate(root):
    return runpy.run_path(str(root / "golden/regenerate.py"))


def test_outputs(root, regenerate):
    stored, now = (
        json.loads((root / "golden/outputs.json").read_text()),
        regenerate["stored_outputs"](),
    )
    assert stored.keys() == now.keys()
    for case, outputs in stored.items():
        for name, values in outputs.items():
            assert now[case][name] == pytest.approx(values, rel=1e-10, abs=1e-12), case


def test_dispatch_tables(regenerate):
    for path, text in regenerate["dispatch_tables"]():
        assert path.read_text() == text, "run `python golden/regenerate.py`"
