import numpy as np
import pyopencl as cl
from pyopencl.array import to_device

from blasgate_kernels import Blas, matrix, vector

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
blas = Blas(queue)  # first, since it also repairs the PoCL wheel on new processors

a = to_device(queue, np.ones((3, 4), np.float32))
x, y = to_device(queue, np.ones(4, np.float32)), to_device(queue, np.zeros(3, np.float32))
blas.gemv(a, x, y, alpha=2).wait()
assert y.get().tolist() == [8, 8, 8]

# Plain buffers need a description: here, the first two columns of a, and every other x.
left = matrix(a.data, np.float32, 3, 2, ld=4)
blas.gemv(left, vector(x.data, np.float32, 2, inc=2), y, beta=1).wait()
assert y.get().tolist() == [10, 10, 10]

blas.override("GemmRoutine", "s", {"MIN_INDIRECT_SIZE": 0})
print(blas.parameters("Gemm", "s").values)
c = to_device(queue, np.zeros((3, 3), np.float32))
scratch = cl.Buffer(
    queue.context, cl.mem_flags.READ_WRITE, blas.workspace_size("gemm", a, a, c, trans_b="t")
)
blas.gemm(a, a, c, trans_b="t", workspace=scratch).wait()
blas.reset()
