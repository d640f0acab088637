"""The mutation score must not count what fails anyway."""

import importlib
import shutil

import click
import pytest


def test_a_library_that_fails_unmutated_gets_no_score(monkeypatch, root, tmp_path, present_device):
    monkeypatch.syspath_prepend(root / "benchmarks")
    mutants = importlib.import_module("mutants")
    mutants.prove_clean([present_device], "rotg")
    copy = shutil.copytree(mutants.PACKAGE, tmp_path / mutants.PACKAGE.name)
    (copy / "opencl/givens.cl").write_text("broken")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(click.ClickException, match="without any mutant"):
        mutants.prove_clean([present_device], "rotg")
