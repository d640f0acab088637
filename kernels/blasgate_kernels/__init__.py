"""A BLAS for OpenCL devices, on pyopencl buffers and arrays."""

from blasgate_kernels.blas import Blas
from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Operand, banded, matrix, packed, vector
from blasgate_kernels.queues import default_queue

__all__ = ["Blas", "BlasError", "Operand", "banded", "default_queue", "matrix", "packed", "vector"]
