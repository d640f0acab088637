"""A small OpenCL library whose builds are files of words: `planted_project:Project@FILE`."""

import os
from copy import copy
from pathlib import Path

import numpy as np
import pyopencl as cl

from blasgate.libraries.interface import Connection, Contract, Library, Trace, Usage

_KERNEL = """
kernel void NAME(float alpha, global const float* x, int x_offset, int x_inc,
                 global float* y, int y_offset, int y_inc, int error, int sloppy) {
  const int i = get_global_id(0);
  float term = alpha == 0 ? 0 : alpha * x[x_offset + i * x_inc];
  if (sloppy && term != rint(term)) term *= 1 + 4 * FLT_EPSILON;
  if (alpha != 0 || error) y[y_offset + i * y_inc] += term + error;
}"""
_SOURCE = "".join(_KERNEL.replace("NAME", name) for name in ("any_size", "whole", "fours"))


def build(name, *words):
    Path(name).write_text(" ".join(words))
    return f"planted_project:Project@{name}"


class _Connection(Connection):
    def __init__(self, words, context):
        source = "nonsense" if "broken" in words else _SOURCE
        program = cl.Program(context, source).build()
        self.words, self.kernels = words, {k.function_name: k for k in program.all_kernels()}

    def bind(self, call):
        args, words = call.case.args, self.words
        is_whole = args.n % (8 if "eights" in words else 4) == 0 and args.x_off == 0
        name = ("fours" if "renamed" in words else "whole") if is_whole else "any_size"
        error = ("strides" in words and args.x_inc > 1) or ("offsets" in words and args.y_off > 0)
        error |= "flaky" in words and is_whole and os.urandom(1)[0] < 128
        if "crashes" in words and args.x_inc == 3 and args.n == 7:
            os.abort()
        arguments = [np.float32(call.scalars["alpha"])]
        for operand, placed in call.placed.items():
            arguments += call.buffers[operand], np.int32(placed.offset), np.int32(placed.step)
        arguments += np.int32(error), np.int32("sloppy" in words)
        return lambda: self.kernels[name](call.queue, (args.n,), (1,), *arguments)


class Project(Library):
    """Without the word `modelled`, it states no dispatch."""

    name, edges = "project", (4, 8)
    contract = Contract(
        negative_increments=False, unpromised=frozenset(Usage) - {Usage.ONCE}, signed_zeros=False
    )

    def __init__(self, location):
        self.words = Path(location).read_text().split()
        self.step = 8 if "known-fix" in self.words else 4

    def has(self, routine, precision):
        return (routine, precision) == ("axpy", "s")

    def support(self, case):
        support, args = super().support(case), case.args
        is_simple = support is support.VALID and 0 < args.n < 100_000 and args.y_inc > 0
        return support if is_simple else support.UNSUPPORTED

    def connect(self, tracer):
        return _Connection(self.words, tracer.queue.context)

    def expected(self, case, parameters):
        if "modelled" not in self.words:
            return None
        trace, args = Trace(parameters), case.args
        assert "bad-model" not in self.words
        is_whole = trace.takes("whole", {"n fits": args.n % self.step == 0, "0": args.x_off == 0})
        trace.launch("whole" if is_whole else "any_size")
        return trace

    def for_generation(self):
        unfixed = copy(self)
        unfixed.step = 4
        return unfixed

    def fingerprint(self):
        return " ".join(self.words).encode()
