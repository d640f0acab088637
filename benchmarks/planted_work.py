"""The builtin library with extra work on the device after one case, for alarm_rates.py."""

import json
import math
import os
import random
import time

import numpy as np
import pyopencl as cl

from blasgate.adapters.builtin.adapter import Builtin
from blasgate.timing.statistics import within_process
from blasgate.timing.stopwatch import stopwatch
from blasgate_kernels.programs import build

_SPIN = """kernel void spin(global float* out, int rounds) {
  float x = out[0];
  for (int r = 0; r < rounds; r++) x = x * 0.5f + 1;
  out[1] = x;
}"""


class Plain(Builtin):
    variable = "NO_PLANTED_WORK"

    def connect(self, tracer):
        connection = super().connect(tracer)
        connection.rounds = json.loads(os.environ.get(self.variable, "{}"))
        plain_bind, kernel = connection.bind, cl.Kernel(build(tracer.queue, _SPIN), "spin")
        kernel.set_scalar_arg_dtypes([None, np.int32])
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        connection.out = cl.Buffer(tracer.queue.context, flags, hostbuf=bytes(8))

        def bind(call):
            run, name = plain_bind(call), call.case.id

            def slowed():
                run()
                if name in connection.rounds:
                    kernel(call.queue, (1,), (1,), connection.out, connection.rounds[name])

            return slowed

        connection.bind = bind
        return connection


class Slowed(Plain):
    variable = "PLANTED_WORK"  # maps case ids to the rounds of a serial loop


def calibrate(context, case, share, seconds):
    """The rounds that slow this case's whole call by `share`, and the slowdown they then gave."""
    watch, planted = stopwatch(context), context.connection.rounds

    def slowdown(rounds, window):
        logs, deadline = [], time.monotonic() + window
        while time.monotonic() < deadline:
            times = {}
            for side in random.sample((False, True), 2):
                planted.clear()
                planted.update({case.id: rounds} if side else {})
                times[side] = watch.sample(case)
            logs.append(math.log(times[True] / times[False]))
        return math.expm1(within_process(logs).value)

    many = 500_000  # long enough for noise not to matter
    rounds, measured = 0, slowdown(0, seconds)
    per_round = (slowdown(many, seconds / 4) - measured) / many
    # The first rounds hide in gaps of the call, so one step can fall short.
    for _ in range(5):
        rounds = max(rounds + int((share - measured) / per_round), 0)
        if abs((measured := slowdown(rounds, seconds)) / share - 1) < 0.1:
            break
    return rounds, 1 + slowdown(rounds, seconds)
