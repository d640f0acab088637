"""An adapter for a library with one routine: `blasgate check --library tiny_blas:TinyBlas`."""

import numpy as np
import pyopencl as cl

from blasgate.libraries.interface import Connection, Contract, Library, Refused, Trace

SOURCE = """
kernel void axpy(float alpha, global const float* x, int x_offset, int x_inc,
                 global float* y, int y_offset, int y_inc) {
  const int i = get_global_id(0);
  if (alpha != 0) y[y_offset + i * y_inc] += alpha * x[x_offset + i * x_inc];
}"""


class TinyConnection(Connection):
    def __init__(self, context):
        self.kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "axpy")

    def bind(self, call):
        n, arguments = call.case.args.n, [np.float32(call.scalars["alpha"])]
        for name, placed in call.placed.items():
            if n == 0 or placed.step == 0 or call.buffers[name].size < 4 * placed.extent:
                raise Refused("invalid argument", name)
            arguments += call.buffers[name], np.int32(placed.offset), np.int32(placed.step)
        return lambda: self.kernel(call.queue, (n,), (1,), *arguments)


class TinyBlas(Library):
    name, kernels = "tiny", ("axpy",)
    contract = Contract(zero_sizes=False, zero_increments=False, negative_increments=False)

    def has(self, routine, precision):
        return (routine, precision) == ("axpy", "s")

    def connect(self, tracer):
        return TinyConnection(tracer.queue.context)

    def expected(self, case, parameters):
        trace = Trace(parameters)
        trace.launch("axpy")
        return trace
