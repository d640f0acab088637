"""The library's entry point."""

from blasgate_kernels.matmul import Matmul
from blasgate_kernels.routines.extensions import Extensions
from blasgate_kernels.routines.level1 import Level1
from blasgate_kernels.routines.level2 import Level2
from blasgate_kernels.routines.level3 import Level3
from blasgate_kernels.routines.reductions import Reductions


class Blas(Matmul, Level1, Reductions, Level2, Level3, Extensions):
    """The BLAS on one in-order queue.

    Each routine takes its operands, as pyopencl arrays or `Operand`s, then keywords, and returns
    the event of the whole call. All accept `wait_for=`, `workspace=` and `variant=`.
    """
