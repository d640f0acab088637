"""A small tuned library whose faults depend on its rows: `planted_tuned:Tuned`.

`Large` is wrong with WPT=4, and so is its VW=2 beside `Pass` with STEP=3. `Switch` sends calls
from a length on to `Large`, and shorter ones to `Small`.
"""

import time
from pathlib import Path
from typing import ClassVar

import numpy as np
import pyopencl as cl

from blasgate.libraries.interface import (
    Connection,
    Family,
    Support,
    Trace,
    Tunable,
    TunedConnection,
    TunedLibrary,
)
from tuning_rows import Who

LIBRARY = "planted_tuned:Tuned"
_KERNEL = """
kernel void NAME(float alpha, global const float* x, int x_offset, int x_inc,
                 global float* y, int y_offset, int y_inc, int is_wrong) {
  const int i = get_global_id(0);
  for (volatile int turn = 0; turn < SLOWNESS;) turn++;
  y[y_offset + i * y_inc] += (alpha == 0 ? 0 : alpha * x[x_offset + i * x_inc]) + is_wrong;
}"""
_KERNELS = "".join(_KERNEL.replace("NAME", name) for name in ("small", "large", "whole"))
_SOURCE = (
    f"#define SLOWNESS (SLOW ? 4000 / (WPT * WPT * WPT) : 0)\n{_KERNELS}kernel void pass() {{}}"
)
_FAMILIES = [
    Family("Small", {"WGS": (1, 2)}, precisions="s", forces={"Switch": {"MIN": 8_000_000}}),
    Family(
        "Large",
        {"WPT": (1, 2, 4), "VW": (1, 2)},
        precisions="s",
        forces={"Switch": {"MIN": 0}},
        edges=lambda p: (8 * p.WPT,),
    ),
    Family("Pass", {"STEP": (1, 2, 3)}, precisions="s", forces={"Switch": {"MIN": 0}}),
    Family(
        "Switch",
        {"MIN": (0, 2_000_000, 4_000_000)},
        precisions="s",
        is_threshold=True,
        defaults={"MIN": 4_000_000},
        edges=lambda p: (p.MIN,),
    ),
]


def write_rows(folder, device, **rows):
    """Each row is its parameters, as in TOML."""
    head = "".join(f'{key} = "{value}"\n' for key, value in device._asdict().items() if value)
    tables = "".join(
        f'[[row]]\nfamily = "{family}"\nprecisions = "s"\nparameters = {{ {values} }}\n'
        for family, values in rows.items()
    )
    Path(folder).mkdir(exist_ok=True)
    Path(folder, f"{device.name or device.vendor or device.type or 'default'}.toml").write_text(
        f"version = 1\n[device]\n{head}{tables}"
    )


def write_defaults(folder):
    write_rows(folder, Who(), Large="WPT = 1, VW = 1")


class _Connection(TunedConnection):
    def __init__(self, library, tracer):
        super().__init__(library, tracer)
        self.library, self.context, self.built = library, tracer.queue.context, {}

    def bind(self, call):
        rows = (row for family, row in self.parameters.items() if family != "Switch")
        p = {name: value for row in rows for name, value in row.items()}
        options = " ".join(f"-D{n}={v}" for n, v in (p | {"SLOW": self.library.is_slowed}).items())
        if options not in self.built:
            program = cl.Program(self.context, _SOURCE).build(options)
            self.built[options] = {k.function_name: k for k in program.all_kernels()}
        kernels, args = self.built[options], call.case.args
        name = self.library.expected(call.case, self.parameters).kernels[0]
        is_wrong = name != "small" and (p["WPT"] == 4 or (p["VW"], p["STEP"]) == (2, 3))
        is_wrong = is_wrong and args.n > 4 and args.x_inc > 1
        is_wrong |= self.library.has_own_fault and name == "whole" and args.y_off > 0
        arguments = [np.float32(call.scalars["alpha"])]
        for operand, placed in call.placed.items():
            arguments += call.buffers[operand], np.int32(placed.offset), np.int32(placed.step)

        def run():
            kernels[name](call.queue, (args.n,), (1,), *arguments, np.int32(is_wrong))
            kernels["pass"](call.queue, (1,), (1,))

        return run


class Tuned(TunedLibrary):
    name, is_slowed, has_own_fault = "tuned", 0, False
    tunables: ClassVar = {f.name: Tunable(f, ["axpy"], ["axpy/s/n=2000"]) for f in _FAMILIES}

    def has(self, routine, precision):
        return (routine, precision) == ("axpy", "s")

    def support(self, case):
        is_plain = case.args.n > 0 and case.args.x_inc > 0 and case.args.y_inc > 0
        is_valid = is_plain and super().support(case) is Support.VALID
        return Support.VALID if is_valid else Support.UNSUPPORTED

    def connect(self, tracer):
        return _Connection(self, tracer)

    def expected(self, case, parameters):
        trace, n = Trace(parameters), case.args.n
        if not trace.takes("large", {"n reaches MIN": n >= trace["Switch"].MIN}):
            trace.launch("small", "Small")
        elif trace.takes("whole", {"the tile divides n": n % (8 * trace["Large"].WPT) == 0}):
            trace.launch("whole", "Large")
        else:
            trace.launch("large", "Large")
        trace.launch("pass", "Pass")
        return trace


class WrongOnWholeTiles(Tuned):
    """With any rows."""

    has_own_fault = True


class _Paced(Connection):
    def __init__(self, library, connection):
        self.library, self.inner = library, connection
        self.defaults, self.override = connection.defaults, connection.override

    def bind(self, call):
        run, n = self.inner.bind(call), call.case.args.n
        is_small = self.library.expected(call.case, self.inner.parameters).kernels[0] == "small"
        seconds = (n if is_small else 100 + n / 10) * 4e-5 * (9 if n == self.library.cliff else 1)
        return lambda: (run(), time.sleep(seconds))


class Paced(Tuned):
    """`Small` is the faster up to a length of about 110."""

    cliff = 0

    def connect(self, tracer):
        return _Paced(self, super().connect(tracer))


class WithCliff(Paced):
    cliff = 256


class FastestWhenWrong(Tuned):
    is_slowed = 1
