"""What `blasgate check` does not reach: arrays, events, variants, workspaces and messages."""

import numpy as np
import pyopencl as cl
import pytest

from blasgate_golden.catalogue import ROUTINES
from blasgate_kernels import Blas, BlasError, banded, default_queue, matrix, vector
from blasgate_kernels.routine import PLANNERS

A = np.arange(35.0).reshape(5, 7) % 4


def test_it_has_every_routine_of_the_catalogue():
    assert {n: p.precisions for n, p in PLANNERS.items()} == {
        n: r.precisions for n, r in ROUTINES.items()
    }
    assert all(getattr(Blas, name).__name__ == name for name in ROUTINES)


def test_arrays_are_taken_by_their_strides(blas, put):
    a, b, c = put(A)[1:4, 2:6], put(A, order="F")[:4, 1:3], put(np.zeros((2, 3))).T
    blas.gemm(a, b, c).wait()
    assert c.get().tolist() == (A[1:4, 2:6] @ A[:4, 1:3]).tolist()
    x, y = put(range(14)), put(np.zeros(5))
    blas.gemv(put(A), x[::-2], y, alpha=2)
    assert y.get().tolist() == (2 * A @ np.arange(14)[::-2]).tolist()


def test_a_batch_of_arrays_may_share_one_matrix(blas, put):
    batch = np.stack([A, A + 1])
    blas.gemmstridedbatched(put(batch), put(A), c := put(np.zeros((2, 5, 5))), trans_b="t")
    assert np.array_equal(c.get(), batch @ A.T)
    blas.gemmbatched(put(batch), put(A), c, trans_b="t", alpha=[1, 2], beta=[0, -1])
    assert np.array_equal(c.get(), batch @ A.T)


def test_a_repeated_call_uses_its_own_buffers(blas, put):
    results = [put([0]) for _ in range(3)]
    for scale, result in enumerate(results):
        blas.sum(put([scale, scale]), result)
    assert [result.get()[0] for result in results] == [0, 2, 4]


def test_one_event_stands_for_the_whole_call_and_waits_as_told(blas, put, queue):
    gate, x, y = cl.UserEvent(queue.context), put([1, 2]), put([10, 20])
    event = blas.axpy(x, y, wait_for=[gate])
    assert event.command_execution_status != cl.command_execution_status.COMPLETE
    gate.set_status(cl.command_execution_status.COMPLETE)
    event.wait()
    assert y.get().tolist() == [11, 22]
    assert isinstance(blas.axpy(x, y, alpha=0), cl.Event)


@pytest.mark.parametrize("variant", ["gemm_direct", "gemm_register"])
def test_a_forced_variant_and_a_workspace_of_ones_own(blas, put, queue, variant):
    operands = put(A), put(A.T), put(np.zeros((5, 5)))
    size = blas.workspace_size("gemm", *operands, variant=variant)
    assert (size > 0) == (variant == "gemm_register")
    workspace = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, max(size, 1))
    blas.gemm(*operands, variant=variant, workspace=workspace)
    assert np.array_equal(operands[2].get(), A @ A.T)


def test_overrides_are_checked_read_back_and_dropped(blas):
    before = blas.parameters("Gemm.skinny", "s")
    blas.override("Gemm", "s", {"KP": 16})
    assert blas.parameters("Gemm.skinny", "s").values == {**before.values, "KP": 16}
    with pytest.raises(BlasError, match="needs KT to divide KP"):
        blas.override("Gemm", "s", {"KP": 9})
    blas.reset()
    assert blas.parameters("Gemm.skinny", "s") == before
    assert before.file.endswith(".toml") and before.line > 0


def test_nrm2_adds_up_elements_of_all_three_ranges(blas, put):
    for values in ([2.0**44, 2.0**45], [2.0**-63, 2.0**-64], [3e38, 1, 1e-38], [2.0**-140] * 4):
        blas.nrm2(put(values), result := put([0]))
        assert result.get()[0] == pytest.approx(np.linalg.norm(values), rel=1e-6, abs=0)


REFUSED = {
    "gemv: x: must have 7 elements, not 5": lambda b, p, m: b.gemv(p(A), p(A[:, 0]), p(A[:, 0])),
    "y: dtype must be float32, not float64": lambda b, p, m: b.axpy(p([1]), p([1], float)),
    "x: dtype must be float16 or": lambda b, p, m: b.scal(p([1], int), alpha=2),
    "x must be a pyopencl array": lambda b, p, m: b.scal(np.ones(3), alpha=2),
    "holds 16 elements, but 17 are needed": lambda b, p, m: b.scal(
        vector(m, "f", 9, inc=2), alpha=2
    ),
    "offset -1 is negative": lambda b, p, m: b.scal(vector(m, "f", 2, offset=-1), alpha=2),
    "rows must be from 0": lambda b, p, m: b.scal(vector(m, "f", -2), alpha=2),
    "the kernels' limit": lambda b, p, m: b.scal(vector(m, "f", 3, inc=2**30), alpha=2),
    "must be a whole number": lambda b, p, m: vector(m, "f", 2.5),
    "a: ld must be at least 4": lambda b, p, m: b.ger(
        p([1]), p(A[0, :4]), matrix(m, "f", 1, 4, ld=3)
    ),
    "kl must be 0": lambda b, p, m: b.tbmv(banded(m, "f", 2, 2, 1, 0), p([1, 2]), uplo="upper"),
    "uplo must be 'upper' or 'lower'": lambda b, p, m: b.trsv(p([[1]]), p([1]), uplo="U"),
    "alpha must be a real number": lambda b, p, m: b.scal(p([1]), alpha=1j),
    "trans must be 'n' or 'c'": lambda b, p, m: b.herk(
        p([[1]], "F"), p([[1]], "F"), uplo="upper", trans="t"
    ),
    "either its rows or its columns": lambda b, p, m: b.omatcopy(p(A)[::2, ::2], p(A[::2, ::2])),
    "must not share an offset": lambda b, p, m: b.axpybatched(
        *[vector(m, "f", 2, offsets=[4, 4])] * 2, alpha=[1, 2]
    ),
    "variant combine_vector needs increments of 1": lambda b, p, m: b.scal(
        vector(m, "f", 2, inc=2), alpha=2, variant="combine_vector"
    ),
    "variant gemm_tensor needs tensor cores": lambda b, p, m: b.gemm(
        *[p([[1]])] * 3, variant="gemm_tensor"
    ),
    "no variant 'quick' here": lambda b, p, m: b.scal(p([1]), alpha=2, variant="quick"),
    "workspace has 64 of": lambda b, p, m: b.gemm(
        *[p([[1]])] * 3, variant="gemm_register", workspace=m
    ),
    "unknown family 'Xgemm'": lambda b, p, m: b.override("Xgemm", "s", {}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_call_is_refused_by_name(blas, put, queue, message):
    with pytest.raises(BlasError, match=message):
        REFUSED[message](blas, put, cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 64))


def test_an_out_of_order_queue_is_refused(queue):
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    with pytest.raises(BlasError, match="in order"):
        Blas(cl.CommandQueue(queue.context, properties=unordered))


def test_the_default_queue_is_not_the_simulators():
    if "Oclgrind" not in [platform.name for platform in cl.get_platforms()]:
        pytest.skip("Oclgrind is not among this environment's platforms")
    assert default_queue().device.platform.name != "Oclgrind"
