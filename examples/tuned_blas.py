"""An adapter with parameters to tune: `blasgate tune --library examples/tuned_blas.py`."""

import numpy as np
import pyopencl as cl

from blasgate.libraries.interface import (
    Family,
    Support,
    Trace,
    Tunable,
    TunedConnection,
    TunedLibrary,
)

SOURCE = """
kernel void scal(int n, float alpha, global float* x, int offset, int inc) {
  const int first = get_global_id(0) * WPT;
  for (int i = first; i < min(first + WPT, n); i++) x[offset + i * inc] *= alpha;
}"""
SCAL = Family(
    "Scal",
    {"WGS": (1, 16, 64), "WPT": (1, 16, 256)},
    defaults={"WGS": 16, "WPT": 16},
    work_group=lambda p: p.WGS,
    edges=lambda p: (p.WPT, p.WGS * p.WPT),
)


class ScalConnection(TunedConnection):
    def __init__(self, library, tracer):
        super().__init__(library, tracer)
        self.context, self.kernels = tracer.queue.context, {}

    def bind(self, call):
        wgs, wpt = self.parameters["Scal"]["WGS"], self.parameters["Scal"]["WPT"]
        if (wgs, wpt) not in self.kernels:
            program = cl.Program(self.context, SOURCE).build([f"-DWGS={wgs}", f"-DWPT={wpt}"])
            self.kernels[wgs, wpt] = cl.Kernel(program, "scal")
        n, x = call.case.args.n, call.placed["x"]
        groups = (n + wgs * wpt - 1) // (wgs * wpt)
        arguments = np.int32(n), np.float32(call.scalars["alpha"]), call.buffers["x"]
        arguments += np.int32(x.offset), np.int32(x.step)
        return lambda: self.kernels[wgs, wpt](call.queue, (groups * wgs,), (wgs,), *arguments)


class ScalBlas(TunedLibrary):
    name = "scal"
    tunables = {  # noqa: RUF012
        "Scal": Tunable(SCAL, ["scal"], ["scal/s/n=1000000,alpha=-1", "scal/s/n=50000,alpha=-1"])
    }

    def has(self, routine, precision):
        return (routine, precision) == ("scal", "s")

    def support(self, case):
        """It checks no arguments, so it gets no invalid calls."""
        is_plain = case.args.n > 0 and case.args.x_inc > 0
        is_valid = super().support(case) is Support.VALID
        return Support.VALID if is_plain and is_valid else Support.UNSUPPORTED

    def connect(self, tracer):
        return ScalConnection(self, tracer)

    def expected(self, case, parameters):
        trace = Trace(parameters)
        trace.launch("scal", "Scal")
        return trace
