"""Scalars that are equal but differ, and complex factors of 1."""

from fractions import Fraction

import numpy as np
import pytest

from blasgate_kernels import BlasError

WILD = complex(np.inf, 1)


@pytest.mark.parametrize("kind", [float, np.float32, np.float64, complex])
def test_the_sign_of_a_zero_survives_the_plan_cache(blas, put, kind):
    for zero in (0.0, -0.0, 0.0):
        x = put([1])
        blas.scal(x, alpha=kind(zero))
        assert np.signbit(x.get()[0]) == np.signbit(zero)


def test_the_sign_of_an_imaginary_zero_survives_it(blas, put):
    for zero in (0.0, -0.0):
        x = put([complex(1, -0.0)], np.complex64)
        blas.scal(x, alpha=complex(2, zero))
        assert np.signbit(x.get()[0].imag) == np.signbit(zero)


def test_an_earlier_call_does_not_make_an_equal_size_valid(blas, put):
    blas.im2col(put([1]), put([0]), image=(1, 1, 1), kernel=(1, 1))
    with pytest.raises(BlasError, match="whole numbers"):
        blas.im2col(put([1]), put([0]), image=(1, 1, 1), kernel=(1.0, 1))


def test_any_kind_of_number_is_a_scalar(blas, put):
    x = put([8])
    for alpha in (Fraction(1, 2), Fraction(1, 4)):
        blas.scal(x, alpha=alpha)
    assert x.get()[0] == 1


# Each call leaves `out` as it is. `z` makes matrices of zeros, and `v` vectors of them.
KEEPS_A_VECTOR = {
    "scal": lambda blas, out, z, v: blas.scal(out, alpha=1),
    "gemv": lambda blas, out, z, v: blas.gemv(z(), v(), out, beta=1),
    "gemv_dot": lambda blas, out, z, v: blas.gemv(z(), v(), out, beta=1, variant="gemv_dot"),
    "hemv": lambda blas, out, z, v: blas.hemv(
        z(), v(), out, uplo="upper", beta=1, variant="gemv_mirrored"
    ),
    "trmv": lambda blas, out, z, v: blas.trmv(z(), out, uplo="lower", diag="unit"),
    "trsv": lambda blas, out, z, v: blas.trsv(z(), out, uplo="lower", diag="unit"),
}
KEEPS_A_MATRIX = {
    "gemm": lambda blas, out, z: blas.gemm(z(), z(), out, beta=1),
    "gemm_register": lambda blas, out, z: blas.gemm(z(), z(), out, beta=1, variant="gemm_register"),
    "gemmbatched": lambda blas, out, z: blas.gemmbatched(z(), z(), out, alpha=[0], beta=[1]),
    "hemm": lambda blas, out, z: blas.hemm(z(), z(), out, uplo="lower", beta=1),
    "herk": lambda blas, out, z: blas.herk(z(), out, uplo="lower", beta=1),
    "syr2k": lambda blas, out, z: blas.syr2k(z(), z(), out, uplo="lower", beta=1),
    "trsm": lambda blas, out, z: blas.trsm(z(), out, uplo="lower", diag="unit"),
}


@pytest.mark.parametrize("call", KEEPS_A_VECTOR)
def test_a_complex_1_leaves_an_infinite_vector_alone(blas, put, call):
    out = put([0, WILD], np.complex64)
    KEEPS_A_VECTOR[call](
        blas, out, lambda: put(np.zeros((2, 2)), np.complex64), lambda: put([0, 0], np.complex64)
    )
    assert out.get().tolist() == [0, WILD]


@pytest.mark.parametrize("call", KEEPS_A_MATRIX)
def test_a_complex_1_leaves_an_infinite_matrix_alone(blas, put, call):
    out = put([[0, 0], [WILD, 0]], np.complex64)
    KEEPS_A_MATRIX[call](blas, out, lambda: put(np.zeros((2, 2)), np.complex64))
    assert out.get().tolist() == [[0, 0], [WILD, 0]]


def test_a_transposing_copy_keeps_an_infinity(blas, put):
    out = put(np.zeros((2, 2)), np.complex64)
    blas.omatcopy(put([[0, WILD], [0, 0]], np.complex64), out, trans="t")
    assert out.get().tolist() == [[0, 0], [WILD, 0]]
