"""Arrays act as numpy's whatever their strides, and increments and offsets as Netlib's."""

import numpy as np
import pytest
from pyopencl.array import Array

from blasgate_kernels import BlasError, matrix, vector

X = np.array([3.0, -7, 1, 7, -2, 5, 0.5])
A = np.arange(36.0).reshape(6, 6) % 7 + 9 * np.eye(6)


def broadcast(array, shape, strides):
    return Array(array.queue, shape, array.dtype, data=array.base_data, strides=strides)


REDUCTIONS = {
    "sum": (np.float32, np.sum),
    "asum": (np.float32, lambda x: np.abs(x).sum()),
    "nrm2": (np.float32, np.linalg.norm),
    "amax": (np.uint32, lambda x: np.abs(x).argmax()),
    "amin": (np.uint32, lambda x: np.abs(x).argmin()),
    "max": (np.uint32, np.argmax),
    "min": (np.uint32, np.argmin),
}


@pytest.mark.parametrize("step", [-1, -2, 0])
@pytest.mark.parametrize("routine", REDUCTIONS)
def test_a_reduction_takes_all_of_an_array(blas, put, routine, step):
    dtype, reference = REDUCTIONS[routine]
    if step:
        x, values = put(X)[::step], X[::step]
    else:
        x, values = broadcast(put(X), (4,), (0,)), np.full(4, X[0])
    result = put([99], dtype)
    getattr(blas, routine)(x, result)
    assert result.get()[0] == pytest.approx(reference(values))


@pytest.mark.parametrize(("routine", "dtype"), [("scal", np.float32), ("rscal", np.complex64)])
def test_scaling_a_reversed_array(blas, put, routine, dtype):
    x = put(X, dtype)
    getattr(blas, routine)(x[::-1], alpha=2)
    assert np.array_equal(x.get(), 2 * X)


def test_an_explicit_negative_increment_means_no_elements(blas, put):
    x, result = put(X), put([99])
    backwards = vector(x.data, np.float32, len(X), inc=-1)
    blas.scal(backwards, alpha=2)
    blas.sum(backwards, result)
    assert np.array_equal(x.get(), X)
    assert result.get()[0] == 0


@pytest.mark.parametrize("variant", ["gemv_general", "gemv_dot"])
def test_level_2_takes_reversed_rows_and_broadcast_inputs(blas, put, variant):
    y = put(np.zeros(6))
    blas.gemv(put(A)[::-1], broadcast(put(X), (6,), (0,)), y[::-1], variant=variant)
    assert np.array_equal(y.get()[::-1], A[::-1] @ np.full(6, X[0]))
    blas.gemv(broadcast(put(X), (6, 7), (0, 4)), put(X), y, variant=variant)
    assert np.array_equal(y.get(), np.full(6, X @ X))


@pytest.mark.parametrize("variant", ["gemm_direct", "gemm_register"])
def test_a_product_of_reversed_lines(blas, put, variant):
    c = put(np.zeros((6, 6)))
    blas.gemm(put(A)[::-1], put(A, order="F")[:, ::-1], c[::-1], variant=variant)
    assert np.array_equal(c.get()[::-1], A[::-1] @ A[:, ::-1])


def test_updates_solves_and_copies_of_reversed_rows(blas, put):
    a = put(A)
    blas.ger(put(X[:6]), put(X[1:]), a[::-1])
    assert np.array_equal(a.get()[::-1], A[::-1] + np.outer(X[:6], X[1:]))
    b = put((np.tril(A) @ A)[::-1])
    blas.trsm(put(A[::-1])[::-1], b[::-1], uplo="lower")
    assert np.allclose(b.get()[::-1], A, atol=1e-4)
    x = put(np.triu(A).T @ X[:6])
    blas.trsv(put(A[::-1])[::-1], x, uplo="upper", trans="t")
    assert np.allclose(x.get(), X[:6], atol=1e-4)
    for trans, expected in (("n", A[::-1]), ("t", A[::-1].T)):
        blas.omatcopy(put(A)[::-1], b, trans=trans)
        assert np.array_equal(b.get(), expected)


def test_a_broadcast_output_is_refused(blas, put):
    with pytest.raises(BlasError, match="must not be 0"):
        blas.scal(broadcast(put(X), (4,), (0,)), alpha=2)
    with pytest.raises(BlasError, match="must not make its elements overlap"):
        blas.omatcopy(put(A), broadcast(put(X), (6, 6), (0, 4)))


@pytest.mark.parametrize(("x_inc", "last"), [(1, 2), (3, 6), (0, 0), (-2, 0)])
def test_a_copy_to_an_increment_of_0_leaves_the_last_element(blas, put, x_inc, last):
    x, y = put(X), put([10, 20, 30])
    target = vector(y.data, np.float32, 3, offset=1, inc=0)
    blas.copy(vector(x.data, np.float32, 3, inc=x_inc), target).wait()
    assert y.get().tolist() == [10, X[last], 30]


UNBATCHED = {
    "scal": lambda blas, v, m, put: blas.scal(v, alpha=2),
    "dot": lambda blas, v, m, put: blas.dot(put([1]), put([1]), v),
    "gemv": lambda blas, v, m, put: blas.gemv(m, put([1]), put([1])),
    "ger": lambda blas, v, m, put: blas.ger(put([1]), put([1]), m),
    "gemmtr": lambda blas, v, m, put: blas.gemmtr(m, put([[1]]), put([[1]]), uplo="upper"),
    "trsm": lambda blas, v, m, put: blas.trsm(put([[1]]), m, uplo="upper"),
    "omatcopy": lambda blas, v, m, put: blas.omatcopy(m, put([[1]])),
    "im2col": lambda blas, v, m, put: blas.im2col(v, put([1]), image=(1, 1, 1), kernel=(1, 1)),
}


@pytest.mark.parametrize("routine", UNBATCHED)
def test_a_list_of_offsets_needs_a_listed_batch(blas, put, routine):
    buffer = put(X).data
    listed_vector = vector(buffer, np.float32, 1, offsets=[2])
    listed_matrix = matrix(buffer, np.float32, 1, 1, offsets=[2])
    with pytest.raises(BlasError, match="a list of offsets needs"):
        UNBATCHED[routine](blas, listed_vector, listed_matrix, put)


def test_a_batch_must_agree_with_its_offsets(put):
    with pytest.raises(BlasError, match="batch is 3, but there are 2 offsets"):
        matrix(put(X).data, np.float32, 1, 1, batch=3, offsets=[0, 1])
