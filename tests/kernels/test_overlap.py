"""An output must share no memory with another operand, but may share a buffer with it."""

import numpy as np
import pyopencl as cl
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from blasgate_kernels import BlasError, banded, matrix, packed, vector

A = np.arange(36.0).reshape(6, 6) % 5
F = np.float32

OVERLAPPING = {
    "gemm": lambda blas, a, x: blas.gemm(a, a, a),
    "gemm on blocks": lambda blas, a, x: blas.gemm(a[:3, :3], a[3:, 3:], a[2:5, :3]),
    "gemv": lambda blas, a, x: blas.gemv(a, x, x),
    "gemv into a column": lambda blas, a, x: blas.gemv(a, x, a[:, 2]),
    "ger": lambda blas, a, x: blas.ger(a[0], x, a),
    "trsm": lambda blas, a, x: blas.trsm(a, a, uplo="upper"),
    "syrk": lambda blas, a, x: blas.syrk(a, a, uplo="upper"),
    "shifted axpy": lambda blas, a, x: blas.axpy(x[1:], x[:-1]),
    "reversing copy": lambda blas, a, x: blas.copy(x, x[::-1]),
    "transposing copy": lambda blas, a, x: blas.omatcopy(a, a, trans="t"),
    "rot": lambda blas, a, x: blas.rot(x, x, c=0, s=1),
    "sum": lambda blas, a, x: blas.sum(x, x[2:3]),
    "amax": lambda blas, a, x: blas.amax(x, vector(x.data, np.uint32, offset=5)),
    "im2col": lambda blas, a, x: blas.im2col(x, x, image=(1, 2, 3), kernel=(1, 1)),
    "workspace": lambda blas, a, x: blas.gemv(a, x.copy(), x, workspace=a.data),
    "strided batch": lambda blas, a, x: blas.gemmstridedbatched(
        a[:2, :2], a[:2, :2], matrix(x.data, F, 2, 2, batch=2, stride=2)
    ),
    "listed batch": lambda blas, a, x: blas.axpybatched(
        vector(a.data, F, 3, offsets=[0, 0]), vector(x.data, F, 3, offsets=[2, 0]), alpha=[1, 1]
    ),
}


@pytest.mark.parametrize("call", OVERLAPPING)
def test_an_overlap_is_refused(blas, put, call):
    a, x = put(A), put(A[0])
    with pytest.raises(BlasError, match="overlap"):
        OVERLAPPING[call](blas, a, x)
    assert np.array_equal(a.get(), A)
    assert np.array_equal(x.get(), A[0])


def test_a_cached_plan_still_sees_where_sub_buffers_lie(blas, put, queue):
    step = queue.device.mem_base_addr_align // 8
    n = step // 2  # elements in two steps
    whole = put(np.ones(2 * n))

    def part(start):
        return vector(whole.data.get_sub_region(start * step, 2 * step), F, n)

    blas.axpy(part(0), part(2)).wait()
    with pytest.raises(BlasError, match="the output y overlaps x"):
        blas.axpy(part(0), part(1))
    with pytest.raises(BlasError, match="the output y overlaps x"):
        blas.axpy(whole[:n], part(1))
    with pytest.raises(BlasError, match="workspace overlaps x"):
        blas.scal(part(0), alpha=2, workspace=part(1).buffer)
    blas.scal(part(0), alpha=3, workspace=part(2).buffer).wait()
    assert whole.get().tolist() == [3] * n + [2] * n


def test_two_buffers_on_the_same_host_memory(blas, queue):
    memory = np.zeros(8, F)
    x = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=memory[:4])
    y = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=memory[3:])
    with pytest.raises(BlasError, match="overlaps"):
        blas.copy(vector(x, F, 2, inc=3), vector(y, F, 2, inc=3))


def test_disjoint_views_of_one_buffer_work(blas, put):
    x = put(range(6))
    blas.axpy(x[::2], x[1::2])
    assert x.get().tolist() == [0, 1, 2, 5, 4, 9]

    a, expected = put(A), A.copy()
    blas.ger(a[1:, 0], a[0, 1:], a[1:, 1:], alpha=-1)
    expected[1:, 1:] -= np.outer(expected[1:, 0], expected[0, 1:])
    blas.gemm(a[:, :2], a[:2, 2:4], a[:, 4:])
    expected[:, 4:] = expected[:, :2] @ expected[:2, 2:4]
    blas.syr(a[5, :5], a[:5, :5], uplo="lower")
    expected[:5, :5] += np.tril(np.outer(expected[5, :5], expected[5, :5]))
    # The first column lies in the triangle that is not held, or on the unit diagonal.
    blas.trmv(a, a[:, 0], uplo="upper", diag="unit")
    expected[:, 0] = (np.triu(expected, 1) + np.eye(6)) @ expected[:, 0]
    assert np.array_equal(a.get(), expected)


def test_members_of_an_output_batch_may_interleave(blas, put):
    c = put(np.zeros((6, 12)))
    members = matrix(c.data, F, 6, 6, ld=12, batch=2, stride=6)
    blas.gemmstridedbatched(put(np.stack([A, A + 1])), put(A), members).wait()
    assert np.array_equal(c.get(), np.hstack([A @ A, (A + 1) @ A]))


def test_identical_elementwise_operands_and_aliased_inputs_work(blas, put):
    x, a, c = put([1, 2]), put(A), put(A)
    blas.axpy(x, x)
    blas.had(x, put([3, 5]), x)
    blas.copy(x, x)
    blas.swap(x, x)
    assert x.get().tolist() == [6, 20]
    blas.omatcopy(a, a, alpha=2)
    blas.gemm(a, a, c)
    assert np.array_equal(c.get(), 4 * A @ A)


def is_refused(call):
    try:
        call()
    except BlasError as error:
        assert "overlap" in str(error)
        return True
    return False


def draw_vector(draw, buffer, n):
    """An operand, and the indices of its elements."""
    offset, inc = draw(st.integers(0, 24)), draw(st.sampled_from([1, 2, 3, 5, -1, -4]))
    indices = {offset + i * abs(inc) for i in range(n)}
    return vector(buffer, F, n, offset=offset, inc=inc), indices


@pytest.fixture(scope="module")
def buffer(queue):
    return cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4096)


# With alpha=0 and beta=1 these calls change nothing, and so only check their arguments.
@seed(1)
@settings(max_examples=400)
@given(data=st.data())
def test_a_triangle_and_a_vector_against_brute_force(shared_blas, buffer, data):
    draw = data.draw
    n, kd, offset = draw(st.integers(0, 5)), draw(st.integers(0, 3)), draw(st.integers(0, 12))
    pad, layout = draw(st.integers(0, 3)), draw(st.sampled_from(["row", "col"]))
    routine, upper = draw(st.sampled_from(["symv", "sbmv", "spmv"])), draw(st.booleans())
    from_diagonal = upper == (layout == "row")
    held = [(i, j) for i in range(n) for j in range(n) if i == j or (j > i) == from_diagonal]
    if routine == "symv":
        ld = n + 1 + pad
        a = matrix(buffer, F, n, n, offset=offset, ld=ld, layout=layout)
        indices = {offset + i * ld + j for i, j in held}
    elif routine == "sbmv":
        ld, diagonal = kd + 1 + pad, 0 if from_diagonal else kd
        kl, ku = (0, kd) if upper else (kd, 0)
        a = banded(buffer, F, n, n, kl, ku, offset=offset, ld=ld, layout=layout)
        indices = {offset + i * ld + diagonal + j - i for i, j in held if abs(i - j) <= kd}
    else:
        a = packed(buffer, F, n, offset=offset, layout=layout)
        indices = set(range(offset, offset + len(held)))
    y, written = draw_vector(draw, buffer, n)
    x, read = draw_vector(draw, buffer, n)
    uplo = "upper" if upper else "lower"
    call = getattr(shared_blas, routine)
    refused = is_refused(lambda: call(a, x, y, uplo=uplo, alpha=0, beta=1))
    assert refused == bool(written & (indices | read))


def draw_batch(draw, buffer, rows, columns, batch, listed):
    """An operand, and the indices of its members' elements, with repeats."""
    layout = draw(st.sampled_from(["row", "col"]))
    lines, length = (rows, columns) if layout == "row" else (columns, rows)
    ld = length + draw(st.integers(0, 9))
    if listed:
        starts = draw(st.lists(st.integers(0, 60), min_size=batch, max_size=batch))
        place = {"offsets": starts}
    else:
        offset, stride = draw(st.integers(30, 60)), draw(st.integers(-15, 15))
        starts = [offset + member * stride for member in range(batch)]
        place = {"offset": offset, "batch": batch, "stride": stride}
    indices = [start + i * ld + j for start in starts for i in range(lines) for j in range(length)]
    return matrix(buffer, F, rows, columns, ld=ld, layout=layout, **place), indices


@seed(2)
@settings(max_examples=400)
@given(data=st.data())
def test_batches_against_brute_force(shared_blas, buffer, data):
    draw = data.draw
    m, n, k, batch = (draw(st.integers(1, 3)) for _ in range(4))
    listed = draw(st.booleans())
    a, read = draw_batch(draw, buffer, m, k, batch, listed and draw(st.booleans()))
    b = matrix(buffer, F, k, n, offset=500)
    c, written = draw_batch(draw, buffer, m, n, batch, listed)
    if listed:
        scalars = {"alpha": (0,) * batch, "beta": (1,) * batch}
        refused = is_refused(lambda: shared_blas.gemmbatched(a, b, c, **scalars))
    else:
        refused = is_refused(lambda: shared_blas.gemmstridedbatched(a, b, c, alpha=0, beta=1))
    assert refused == (len(set(written)) < len(written) or bool(set(written) & set(read)))
