"""`matmul`, and products of halves that are stored as floats."""

import numpy as np
import pytest

from blasgate_kernels import BlasError


def numbers(*shape):
    return np.random.default_rng(shape).integers(-3, 4, shape)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3, 4), (4, 5)),
        ((4,), (4, 5)),
        ((3, 4), (4,)),
        ((4,), (4,)),
        ((2, 3, 4), (4, 5)),
        ((4,), (2, 4, 5)),
        ((2, 3, 4), (4,)),
        ((2, 3, 3, 4), (2, 3, 4, 5)),
        ((2, 1, 3, 4), (3, 4, 5)),
        ((2, 1, 2, 1, 4), (1, 3, 1, 4, 1)),
        ((0, 3, 4), (4, 5)),
        ((3, 0), (0, 5)),
    ],
)
def test_it_follows_numpys_rules(blas, put, left, right):
    a, b = numbers(*left), numbers(*right)
    result = blas.matmul(put(a), put(b))
    assert result.dtype == np.float32 and result.shape == (a @ b).shape
    assert np.array_equal(result.get(), a @ b)


def test_it_takes_views_and_a_result(blas, put):
    heads = numbers(2, 5, 3, 4)  # batch, token, head, feature
    queries = put(heads).transpose((0, 2, 1, 3))
    out = put(np.full((2, 3, 5, 5), np.nan))
    assert blas.matmul(queries, queries.transpose((0, 1, 3, 2)), out=out) is out
    assert np.array_equal(out.get(), np.einsum("bihf,bjhf->bhij", heads, heads))


@pytest.mark.parametrize("shape", [(3, 3), (1, 3), (2, 3, 3), (70, 70)])
def test_halves_give_a_result_that_no_half_holds(blas, put, shape):
    a, b = np.full(shape, 301), np.full((shape[-1], shape[-1]), 301)
    result = blas.matmul(put(a, np.float16), put(b, np.float16), dtype=np.float32)
    assert result.dtype == np.float32 and np.array_equal(result.get(), a @ b)


@pytest.mark.nightly
@pytest.mark.parametrize("variant", ["gemm_direct", "gemm_register", "gemm_blocked"])
def test_each_path_adds_to_a_wide_result(blas, put, variant):
    a, c = 301 + numbers(9, 5000) // 3, 100001 * numbers(9, 9)
    b = numbers(5000, 9)
    blas.gemm(put(a, np.float16), put(b, np.float16), out := put(c), beta=2, variant=variant)
    assert np.array_equal(out.get(), a @ b + 2 * c)


def test_what_does_not_match_is_refused(blas, put):
    a = put(numbers(2, 3, 3))
    for message, arguments, keywords in [
        ("do not match", (a, put(numbers(4, 3))), {}),
        ("do not match", (a, put(numbers(3, 3, 3))), {}),
        ("do not match", (a, put(1)), {}),
        ("b must be a pyopencl array", (a, numbers(3, 3)), {}),
        ("out must have the shape", (a, a), {"out": put(numbers(3, 3))}),
        ("out must have the dtype", (a, a), {"out": a.copy(), "dtype": np.float64}),
        ("dtype must be float32", (a, a), {"dtype": np.float64}),
        ("overlaps", (a, a), {"out": a}),
    ]:
        with pytest.raises(BlasError, match=message):
            blas.matmul(*arguments, **keywords)
