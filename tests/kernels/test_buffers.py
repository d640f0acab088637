"""Buffers that kernels cannot use are refused."""

import numpy as np
import pyopencl as cl
import pytest

from blasgate_kernels import BlasError, matrix, vector

FLAGS = cl.mem_flags


def host_buffer(queue, misalignment, size=1 << 16):
    """A buffer of zeros in the host's memory, this many bytes past a well aligned address."""
    memory = np.zeros(size + 512, np.uint8)
    start = -memory.ctypes.data % 256 + misalignment
    return cl.Buffer(queue.context, FLAGS.USE_HOST_PTR, hostbuf=memory[start : start + size])


def ones(queue, flags):
    return cl.Buffer(queue.context, flags | FLAGS.COPY_HOST_PTR, hostbuf=np.ones(64, np.float32))


def test_a_foreign_byte_order(blas, put):
    swapped = np.dtype(np.float32).newbyteorder()
    with pytest.raises(BlasError, match="byte order"):
        blas.scal(put([1, 2], swapped), alpha=2)
    with pytest.raises(BlasError, match="byte order"):
        vector(put([1]).data, swapped)


def test_a_buffer_of_another_context(blas, put, queue):
    foreign = cl.Buffer(cl.Context([queue.device]), FLAGS.READ_WRITE, 8)
    blas.scal(put([1, 2]), alpha=1)
    # No kernel is launched for these, so a library that lets them pass does not hang.
    with pytest.raises(BlasError, match="y: its buffer belongs to another context"):
        blas.axpy(put([1, 2]), vector(foreign, np.float32, 2), alpha=0)
    with pytest.raises(BlasError, match="workspace belongs to another context"):
        blas.axpy(put([1]), put([1]), alpha=0, workspace=foreign)


@pytest.mark.parametrize("through_sub_buffer", [False, True])
def test_a_read_only_output_or_a_write_only_input(blas, put, queue, through_sub_buffer):
    read_only, write_only = ones(queue, FLAGS.READ_ONLY), ones(queue, FLAGS.WRITE_ONLY)
    if through_sub_buffer:
        read_only, write_only = read_only.get_sub_region(0, 8), write_only.get_sub_region(0, 8)
    source, target = vector(read_only, np.float32, 2), vector(write_only, np.float32, 2)
    a = put(np.ones((2, 2)))
    blas.gemv(a, source, target)
    result = np.zeros(2, np.float32)
    cl.enqueue_copy(queue, result, write_only)
    assert result.tolist() == [2, 2]
    with pytest.raises(BlasError, match="y: is written, but its buffer is read-only"):
        blas.copy(put([1, 2]), source)
    with pytest.raises(BlasError, match="b: is written, but its buffer is read-only"):
        blas.trsm(put([[1]]), matrix(read_only, np.float32, 1, 2), uplo="upper")
    with pytest.raises(BlasError, match="x: is read, but its buffer is write-only"):
        blas.copy(target, put([1, 2]))
    with pytest.raises(BlasError, match="y: is read, but its buffer is write-only"):
        blas.gemv(a, source, target, beta=1)
    for workspace in (read_only, write_only):
        with pytest.raises(BlasError, match="workspace must be neither"):
            blas.scal(put([1]), alpha=2, workspace=workspace)


def test_a_workspace_in_the_hosts_memory_must_be_aligned(blas, put, queue):
    a, c = put(np.ones((3, 3))), put(np.zeros((3, 3)))
    with pytest.raises(BlasError, match="workspace uses host memory that is not aligned"):
        blas.gemm(a, a, c, workspace=host_buffer(queue, 16))
    blas.gemm(a, a, c, variant="gemm_register", workspace=host_buffer(queue, 0)).wait()
    assert (c.get() == 3).all()


def test_an_operand_there_must_be_as_aligned_as_its_kernel_needs(blas, queue):
    x = vector(host_buffer(queue, 4), np.float32, 2)
    blas.override("Vector", "s", {"VW": 4, "ALIGN": 0})
    blas.scal(x, alpha=2).wait()
    blas.override("Vector", "s", {"VW": 4, "ALIGN": 1})
    with pytest.raises(BlasError, match="x: uses host memory that is not aligned to 16 bytes"):
        blas.scal(x, alpha=2)
    with pytest.raises(BlasError, match="not aligned to 16 bytes"):
        blas.scal(vector(host_buffer(queue, 8), np.complex128, 0), alpha=2)
