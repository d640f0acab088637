"""Drivers may allow a built kernel a smaller work-group than the device's largest."""

import numpy as np
import pyopencl as cl
import pytest

from blasgate_kernels import Blas, BlasError, parameters
from blasgate_kernels.families import FAMILIES
from blasgate_params.elements import ELEMENTS
from blasgate_params.identity import Identity

ROW = '[[row]]\nfamily = "Vector"\nprecisions = "s"\n'
ROW += "parameters = {{ ALIGN = 0, VW = 1, WGS = {size}, WPT = 1 }}\n"


@pytest.fixture
def allow(monkeypatch):
    """Makes the driver report this largest work-group for every kernel."""

    def allow(size):
        monkeypatch.setattr(cl.Kernel, "get_work_group_info", lambda kernel, what, device: size)

    return allow


@pytest.fixture
def folder(tmp_path):
    """A database with a work-group of 64 for CPUs, and of 8 for any device."""
    (tmp_path / "cpu.toml").write_text(
        'version = 1\n[device]\ntype = "cpu"\n' + ROW.format(size=64)
    )
    (tmp_path / "default.toml").write_text("version = 1\n" + ROW.format(size=8))
    return tmp_path


def test_the_next_row_that_fits_is_used(queue, put, allow, folder):
    allow(32)
    blas, x = Blas(queue, folder), put(range(100))
    assert blas.parameters("Vector", "s").values["WGS"] == 64
    blas.scal(x, alpha=2)
    assert np.array_equal(x.get(), 2 * np.arange(100))
    assert blas.parameters("Vector", "s").values["WGS"] == 8


def test_an_override_that_does_not_fit_is_refused(queue, put, allow):
    allow(32)
    blas, x = Blas(queue), put([1])
    blas.override("Vector", "s", {"WGS": 64})
    with pytest.raises(BlasError, match="allows a work-group of 32, not of 64"):
        blas.scal(x, alpha=2)
    assert x.get()[0] == 1


def test_the_defaults_are_the_last_resort(queue, put, allow, monkeypatch):
    allow(1)
    monkeypatch.setattr(parameters, "identify", lambda device: Identity("gpu"))
    a = np.tril(np.ones((9, 9)))
    blas, x = Blas(queue), put(a @ np.arange(9))
    blas.trsv(put(a), x, uplo="lower")
    assert np.array_equal(x.get(), np.arange(9))
    assert blas.parameters("Trsv", "s").values == FAMILIES["Trsv"].defaults


def test_nvidias_report_is_not_trusted(queue, put, allow, folder, monkeypatch):
    allow(32)
    blas = Blas(queue, folder)
    monkeypatch.setattr(cl.Platform, "vendor", "NVIDIA Corporation")
    blas.scal(put([1]), alpha=2)
    assert blas.parameters("Vector", "s").values["WGS"] == 64


@pytest.mark.parametrize("name", FAMILIES)
def test_the_defaults_are_valid(name):
    family = FAMILIES[name]
    for precision in family.precisions:
        assert family.violations(family.defaults, ELEMENTS[precision]) == []
