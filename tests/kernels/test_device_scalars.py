"""Scalars that lie on the device, and scalars that change from call to call."""

import numpy as np
import pytest

from blasgate_kernels import BlasError, plan_cache, vector
from blasgate_kernels.preparation import Preparer
from blasgate_kernels.routine import PLANNERS

N = 70
LOWER = {"uplo": "lower"}
# For each kernel that takes scalars: a routine, its operands' dimensions, and its other keywords.
CALLS = [("axpy", (1, 1), {}), ("her2k", (2, 2, 2), LOWER)]
MORE_CALLS = [
    ("rscal", (1,), {}),
    ("rot", (1, 1), {}),
    ("gemv", (2, 1, 1), {}),
    ("gemv", (2, 1, 1), {"trans": "c"}),
    ("hemv", (2, 1, 1), LOWER | {"variant": "gemv_mirrored"}),
    ("her2", (1, 1, 2), LOWER),
    ("omatcopy", (2, 2), {"trans": "t"}),
    ("trsm", (2, 2), LOWER | {"diag": "unit"}),
    ("gemm", (2, 2, 2), {"variant": "gemm_direct"}),
    ("gemm", (2, 2, 2), {"variant": "gemm_register"}),
]


def operands(put, dimensions, dtype):
    random = np.random.default_rng(1)
    parts = [random.integers(-1, 2, (2, *[N] * count)) / 8 for count in dimensions]
    return [put(re + 1j * im if np.dtype(dtype).kind == "c" else re, dtype) for re, im in parts]


@pytest.mark.parametrize(
    ("name", "dimensions", "options"),
    [*CALLS, *(pytest.param(*call, marks=pytest.mark.nightly) for call in MORE_CALLS)],
)
def test_a_scalar_on_the_device_acts_as_one_on_the_host(blas, put, name, dimensions, options):
    planner = PLANNERS[name]
    values = {
        scalar: (place + 2.0) if scalar in planner.reals else complex(place + 2, -1)
        for place, (scalar, _) in enumerate(planner.scalars)
    }

    def result(on_device):
        given = dict(values)
        for scalar in on_device:
            dtype = np.float32 if scalar in planner.reals else np.complex64
            given[scalar] = put([9, values[scalar]], dtype)[1:]
        arrays = operands(put, dimensions, np.complex64)
        getattr(blas, name)(*arrays, **options, **given)
        return [array.get().tolist() for array in arrays]

    on_host = result(())
    assert on_host != [array.get().tolist() for array in operands(put, dimensions, np.complex64)]
    for on_device in (list(values), list(values)[:1], list(values)[-1:]):
        assert result(on_device) == on_host


def test_a_bias_on_the_device_is_widened(blas, put):
    blas.sdsdot(put([1, 2]), put([3, 4]), result := put([0]), bias=put([0.5]))
    assert result.get()[0] == 11.5


def test_conjugate_gradients_need_no_read_back(blas, put):
    random = np.random.default_rng(2)
    root = random.normal(size=(N, N))
    matrix, wanted = root @ root.T + N * np.eye(N), random.normal(size=N)
    a, x = put(matrix), put(np.zeros(N))
    r, p, q = put(matrix @ wanted), put(matrix @ wanted), put(np.zeros(N))
    old, new, curvature = put([0]), put([0]), put([0])
    blas.dot(r, r, old)
    for _ in range(15):
        blas.gemv(a, p, q)
        blas.dot(p, q, curvature)
        blas.axpy(p, x, alpha=old / curvature)
        blas.axpy(q, r, alpha=-old / curvature)
        blas.dot(r, r, new)
        blas.scal(p, alpha=new / old)
        blas.axpy(r, p)
        old, new = new, old
    assert x.get() == pytest.approx(wanted, abs=1e-4)


def test_a_beta_of_0_on_the_device_reads_no_output(blas, put):
    blas.gemv(put([[2]]), put([3]), y := put([np.nan]), beta=put([0]))
    assert y.get()[0] == 6


def test_a_scalar_on_the_device_is_checked_as_an_operand(blas, put):
    x = put([1, 2])
    for alpha, message in [
        (x[:1], "the output x overlaps alpha"),
        (put([1, 2]), "alpha: must have 1 elements"),
        (put([1], np.float64), "alpha: dtype must be float32"),
    ]:
        with pytest.raises(BlasError, match=message):
            blas.scal(x, alpha=alpha)


@pytest.fixture
def plans(monkeypatch):
    """The routines of the calls that have been planned."""
    names, prepare = [], Preparer.prepare

    def counted(self, planner, *arguments):
        names.append(planner.name)
        return prepare(self, planner, *arguments)

    monkeypatch.setattr(Preparer, "prepare", counted)
    return names


def test_new_scalars_need_no_new_plan(blas, put, plans):
    x, y = put([1]), put([0])
    for alpha in (2, 3.0, np.float32(4), 5 + 0j):
        blas.axpy(x, y, alpha=alpha)
    assert y.get()[0] == 14 and plans == ["axpy"]


def test_a_list_of_scalars_that_was_changed_is_read_again(blas, put):
    ones, alpha = put(np.ones((2, 1, 1))), [1.0, 2.0]
    blas.gemmbatched(ones, ones, c := put(np.zeros((2, 1, 1))), alpha=alpha)
    alpha[1] = 5.0
    blas.gemmbatched(ones, ones, c, alpha=alpha, beta=1)
    blas.gemmbatched(ones, ones, c, alpha=np.array(alpha[::-1]), beta=1)
    assert c.get().ravel().tolist() == [7, 8]


def test_a_loop_over_more_calls_than_are_kept_finds_most_of_them(blas, put, plans, monkeypatch):
    monkeypatch.setattr(plan_cache, "CAPACITY", 2 * 100)  # a call and its launch count one each
    buffer = put(np.ones(104)).data
    for _ in range(10):
        for n in range(1, 105):
            blas.scal(vector(buffer, np.float32, n), alpha=-1)
    assert 104 < len(plans) < 2.5 * 104
