"""Calls that would need more workspace than the limit are done in pieces."""

import os
import subprocess
import sys

import numpy as np
import pyopencl as cl
import pytest

from blasgate_kernels import Blas, BlasError, banded, matrix, vector

LIMIT = 1 << 16


@pytest.fixture(scope="module")
def shared_tight(queue):
    return Blas(queue, workspace_limit=LIMIT)


@pytest.fixture
def tight(shared_tight):
    yield shared_tight
    assert shared_tight.workspace_held <= LIMIT
    shared_tight.reset()


def integers(*shape, dtype=np.float32):
    random = np.random.default_rng(shape)
    values = random.integers(-2, 3, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.integers(-2, 3, shape)
    return values.astype(dtype)


LONG_PRODUCT = """
import numpy as np, pyopencl as cl
from pyopencl.array import empty, to_device
from blasgate_kernels import Blas
device = next(p for p in cl.get_platforms() if "PoCL" in p.version).get_devices()[0]
queue = cl.CommandQueue(cl.Context([device]))
blas = Blas(queue)
a = to_device(queue, np.ones((400, 110000), np.float32))
c = empty(queue, (400, 400), np.float32)
blas.gemm(a, a, c, trans_b="t")
assert (c.get() == 110000).all()
"""


def test_a_long_product_runs_on_a_device_with_little_memory():
    environment = os.environ | {"POCL_MEMORY_LIMIT": "1"}
    subprocess.run([sys.executable, "-c", LONG_PRODUCT], env=environment, check=True)


def test_large_calls_stay_within_the_default_limit(blas, queue):
    def unused(dtype, rows, columns):
        size = rows * columns * np.dtype(dtype).itemsize
        return matrix(cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size), dtype, rows, columns)

    a, c = unused("f", 400, 500_000), unused("f", 400, 400)
    assert 0 < blas.workspace_size("gemm", a, a, c, trans_b="t") <= 1 << 30
    a, c = unused("D", 4096, 4096), unused("D", 4096, 4096)
    blas.override("GemmRoutine", "z", {"MAX_FUSED_SIDE": 0})
    assert blas.workspace_size("gemm", a, a, c) >= 2 * 4096 * 4096 * 16  # in one pass


@pytest.mark.parametrize(("m", "n", "k"), [(20, 30, 700), (1100, 40, 150), (130, 150, 300)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_gemm(tight, put, m, n, k, order):
    a, b, c = integers(m, k), integers(k, n), integers(m, n)
    operands = put(a), put(b), put(c, order=order)
    assert 0 < tight.workspace_size("gemm", *operands, variant="gemm_register") <= LIMIT
    tight.gemm(*operands, alpha=2, beta=3, variant="gemm_register")
    assert np.array_equal(operands[2].get(), 2 * a @ b + 3 * c)


def test_half_is_rounded_once(tight, put):
    a = np.ones((1, 2049), np.float16)
    a[0, 0], a[0, -1] = 4096, -4096  # between these, half cannot count in ones
    c = put([[0]], np.float16)
    tight.gemm(put(a, np.float16), put(np.ones((2049, 1)), np.float16), c, variant="gemm_register")
    assert c.get()[0, 0] == 2047


@pytest.mark.parametrize("uplo", ["upper", "lower"])
def test_hermitian_factors_and_results(tight, put, uplo):
    dtype, triangle = np.complex64, np.triu if uplo == "upper" else np.tril
    a, b = integers(150, 150, dtype=dtype), integers(150, 70, dtype=dtype)
    a = a + a.conj().T
    c = put(np.zeros((150, 70)), dtype)
    tight.hemm(put(triangle(a), dtype), put(b, dtype), c, uplo=uplo, variant="gemm_register")
    assert np.array_equal(c.get(), a @ b)
    c = put(triangle(a), dtype)
    tight.herk(put(b, dtype), c, uplo=uplo, beta=2, variant="gemm_register")
    assert np.array_equal(c.get(), triangle(b @ b.conj().T + 2 * a))


@pytest.mark.parametrize("variant", ["gemm_direct", "gemm_register"])
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("uplo", ["upper", "lower"])
def test_trmm_in_place(tight, put, uplo, side, variant):
    a, b = integers(200, 200), integers(200, 200)[::-1]
    triangle = (np.triu(a, 1) if uplo == "upper" else np.tril(a, -1)) + np.eye(200)
    result = put(b)
    tight.trmm(put(a), result, uplo=uplo, side=side, diag="unit", variant=variant)
    assert np.array_equal(result.get(), triangle @ b if side == "left" else b @ triangle)


@pytest.mark.parametrize("k", [20, 400])
def test_batches(tight, put, k):
    a, b, c = integers(11, 9, k), integers(k, 7), integers(11, 9, 7)
    result = put(c)
    tight.gemmstridedbatched(put(a), put(b), result, beta=1, variant="gemm_register")
    assert np.array_equal(result.get(), a @ b + c)
    result, alphas = put(c), np.arange(11)
    tight.gemmbatched(
        put(a)[::-1], put(b), result, alpha=alphas, beta=[2] * 11, variant="gemm_register"
    )
    assert np.array_equal(result.get(), alphas[:, None, None] * a[::-1] @ b + 2 * c)


@pytest.mark.parametrize(("batch", "height", "width"), [(9, 8, 9), (2, 40, 30), (2, 3, 700)])
def test_convolution(tight, blas, put, batch, height, width):
    image, weights = put(integers(batch * 4 * height * width)), put(integers(5 * 4 * 9))
    geometry = {"image": (4, height, width), "kernel": (3, 3), "pad": (1, 1), "stride": (1, 2)}
    size = batch * 5 * height * ((width + 1) // 2)
    whole, in_pieces = put(np.zeros(size)), put(np.zeros(size))
    blas.convgemm(image, weights, whole, kernels=5, batch=batch, **geometry)
    tight.convgemm(image, weights, in_pieces, kernels=5, batch=batch, **geometry)
    assert np.array_equal(in_pieces.get(), whole.get())


@pytest.mark.parametrize("trans", ["n", "t"])
@pytest.mark.parametrize("uplo", ["upper", "lower"])
def test_long_bands(tight, blas, put, uplo, trans):
    n = 20_000
    kl, ku = (0, 3) if uplo == "upper" else (3, 0)
    a = banded(put(integers(4 * n)).data, np.float32, n, n, kl, ku)
    results = []
    for library in (blas, tight):
        x, y = put(integers(2 * n)), put(np.zeros(n))
        library.tbmv(a, x[::2], uplo=uplo, trans=trans)
        library.sbmv(a, vector(x.data, np.float32, n, inc=2), y, uplo=uplo)
        results.append(np.concatenate([x.get(), y.get()]))
    assert np.array_equal(results[0], results[1])


def test_a_forced_variant_that_cannot_fit_is_refused(tight, put):
    a, x, y = put(integers(2, 20_000)), put(integers(40_000)), put([0, 0])
    with pytest.raises(BlasError, match="variant gemv_dot needs more workspace"):
        tight.gemv(a, x[::2], y, variant="gemv_dot")


def test_a_large_workspace_is_given_back(tight, put):
    a, c, x = put(integers(60, 400)), put(np.zeros((60, 60))), put([1])
    tight.gemm(a, a, c, trans_b="t", variant="gemm_register")
    assert tight.workspace_held > LIMIT // 4
    for _ in range(16):
        tight.scal(x, alpha=1)
    assert tight.workspace_held == 0
    tight.gemm(a, a, c, trans_b="t", variant="gemm_register")
    tight.release_workspace()
    assert tight.workspace_held == 0
    assert np.array_equal(c.get(), a.get() @ a.get().T)
