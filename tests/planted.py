"""The builtin library with one fault each. Workers load these as `planted:Name`."""

import ctypes
import os
import re
import signal
import sys
import time
from pathlib import Path
from typing import ClassVar

import numpy as np
import pyopencl as cl

from blasgate.adapters.builtin.adapter import Builtin
from blasgate.libraries.interface import Refused, Support
from blasgate_kernels import BlasError, programs

_SOURCE, _BUILD = programs.Program.source, programs.build


class Edited(Builtin):
    """With one change to a kernel's source."""

    edit: ClassVar[tuple[str, str]]

    def connect(self, tracer):
        old, new = self.edit
        assert any(old in path.read_text() for path in programs.SOURCES.iterdir()), old
        programs.Program.source = lambda program: _SOURCE(program).replace(old, new)
        return super().connect(tracer)


_STORE = "store_lanes(z, value, 0, count);"
_LAST = "else combine_one(x + i, y + i, z + i, alpha, beta, mode, n - i);"
_LOOP = "  y += yv.offset;\n  EACH_VECTOR(i, n) {\n    if (n - i"


def _before_loop(statement):
    return _LOOP, f"{statement}\n{_LOOP}"


class WrongElement(Edited):
    edit = _LAST, f"{_LAST} if (n > 6 && i <= 5 && 5 < i + WIDTH) store(z + AT(zv, 5), ZERO);"


class WrongAtRandom(Edited):
    """For sizes that no few conditions describe."""

    edit = _LAST, f"{_LAST} if (n * n % 11 == 5 && i == 0) store(z, 1000 * ONE);"


class WritesPastTheEnd(Edited):
    edit = _before_loop("if (zv.inc > 0) store(z + n * zv.inc, ONE);")


class AddsToAGuard(Edited):
    edit = _before_loop("if (zv.inc > 1 && n > 1) store(z + 1, load(z + 1) + ONE);")


class WritesAnInput(Edited):
    edit = _LAST, f"{_LAST} if (n == 1) store((global stored*)x, ZERO);"


class ReadsPastTheEnd(Edited):
    edit = _before_loop("if (xv.inc == 1) ((volatile global const real*)x)[n];")


class Segfaults(Edited):
    edit = _before_loop("if (n == 7) *(volatile global int*)8 = 1;")


class LoopsForever(Edited):
    edit = _before_loop("while (n == 7) *(volatile global const real*)x;")


class DoesNotBuild(Edited):
    edit = _before_loop("nonsense;")


class LosesPrecision(Edited):
    edit = _STORE, "value = (value + value * 8192) - value * 8192;" + _STORE


class ReadsOutputWhenBetaIsZero(Edited):
    edit = "equal(beta, ZERO) ? value : value", "value"


class ReadsInputWhenAlphaIsZero(Edited):
    edit = "mode < ADD || !equal(alpha, ZERO)", "true"


class ReadsImaginaryDiagonal(Edited):
    edit = (
        "line == position) return without_imaginary(value);",
        "line == position) return (number)(value.x, 0 * value.y);",
    )


class ReadsUnitDiagonal(Edited):
    edit = (
        "sum += am.unit ? own :",
        "sum += am.unit ? own + 0 * load(a + line_start(am, row) + row) :",
    )


class NormOverflows(Edited):
    edit = "#define LARGE 0x1p44f", "#define LARGE INFINITY"


class NormUnderflows(Edited):
    edit = "#define SMALL 0x1p-63f", "#define SMALL 0.0f"


class DropsNan(Edited):
    edit = _STORE, "value = isnan(value) ? (vec)0 : value;" + _STORE


class TakesTheLastTie(Edited):
    edit = "key > r->key &&", "key >= r->key &&"


class MissesABarrier(Edited):
    """PoCL runs work-items one after another, so only a race detector sees this one."""

    edit = "    SHARE_TILES;\n  }\n", "  }\n"


class Wrapped(Builtin):
    """With a change on the host."""

    def connect(self, tracer):
        connection = super().connect(tracer)
        plain = connection.bind
        connection.bind = lambda call: self.bound(plain, call)
        return connection


class WrongKernel(Wrapped):
    def bound(self, plain, call):
        run = plain(call)
        if call.case.args.layout == "row" and call.case.args.alpha:
            run.keywords["variant"] = "gemv_general"
        return run


class IgnoresOverrides(Builtin):
    def connect(self, tracer):
        connection = super().connect(tracer)
        connection.override = lambda precision, parameters: None
        return connection


class AcceptsAnything(Wrapped):
    def bound(self, plain, call):
        def run():
            try:
                plain(call)()
            except BlasError:
                return

        return run


class RefusesExactBuffers(Wrapped):
    def bound(self, plain, call):
        if call.buffers["x"].size == call.placed["x"].extent * call.placed["x"].dtype.itemsize:
            raise Refused("status -30")
        return plain(call)


class ScribblesBeforeRefusing(Wrapped):
    def bound(self, plain, call):
        if call.case.args.short:
            cl.enqueue_copy(call.queue, call.buffers["y"], np.zeros(1, np.float32))
        return plain(call)


class HasADeadKernel(Builtin):
    kernels = ("combine_vector", "combine_scalar", "never_launched")

    def has(self, routine, precision):
        return (routine, precision) == ("axpy", "s")


class RunsOutOfMemory(Wrapped):
    def bound(self, plain, call):
        raise Refused("status -4")


class Deadlocks(Wrapped):
    def bound(self, plain, call):
        if vars(call.case.args).get("n") == 7:
            time.sleep(1000)
        return plain(call)


class RunsThrice(Wrapped):
    def bound(self, plain, call):
        run = plain(call)
        return lambda: (run(), run(), run())


class BadUnderSomeParameters(Edited):
    """For the gate and the tuner: wrong with WPT=3 or 1024, and crashing with WGS=2."""

    edit = _before_loop(
        "if (WPT == 3 || WPT == 1024) n--;\nif (WGS == 2) *(volatile global int*)8 = 1;"
    )


class WrongWithThreePerItem(Edited):
    edit = _before_loop("if (WPT == 3) n--;")


class WrongOnRaggedTilesOrIdle(Edited):
    """With TILE=16 its transpose leaves out ragged tiles. With TILE=8 it writes nothing."""

    _START = "local number tile["
    _RAGGED = "min(height, width) < TILE"
    edit = _START, f"if (TILE == 8 || (TILE == 16 && {_RAGGED})) return;\n{_START}"


def _times_so_far():
    """Counts the calls of this function, in all the processes that work in this folder."""
    with Path("times").open("ab") as file:
        file.write(b".")
        return file.tell()


class KilledOnce(Wrapped):
    def bound(self, plain, call):
        if call.case.overrides and _times_so_far() == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        return plain(call)


class CrashesTwice(Wrapped):
    def bound(self, plain, call):
        if _times_so_far() <= 2:
            os.abort()
        return plain(call)


class AlwaysCrashes(Wrapped):
    def bound(self, plain, call):
        os.abort()


class CrashesOnOddSizes(Wrapped):
    """It also drops NaN, which only the last cases of a job show."""

    def bound(self, plain, call):
        if call.case.args.n in (1, 3, 7, 19) and call.case.args.data == "both":
            os.abort()
        if call.case.args.data == "nan":
            return lambda: None
        return plain(call)


class TalksAndCrashes(Wrapped):
    def bound(self, plain, call):
        run = plain(call)

        def talk():
            ctypes.CDLL(None).printf(b"working on %d\n", call.case.args.n)
            run()
            if call.case.args.n == 7:
                os.abort()

        return talk


class CrashesWhilePacking(Builtin):
    def connect(self, tracer):
        crash = r"\g<0> *(volatile global int*)8 = 1;"
        programs.Program.source = lambda p: re.sub(r"void gemm_pack\([^{]*\{", crash, _SOURCE(p))
        return super().connect(tracer)


class DiesOnDot(Wrapped):
    """Half of a run on axpy and dot cannot be done."""

    def bound(self, plain, call):
        if call.case.routine.name == "dot":
            raise Refused("status -6")
        return plain(call)


class HasRaises(Builtin):
    def has(self, routine, precision):
        raise KeyError("no such table")


class HasExits(Builtin):
    def has(self, routine, precision):
        sys.exit(0)


class OnlyAxpyAndRotg(Builtin):
    kernels = ("combine_vector", "combine_scalar", "givens")

    def has(self, routine, precision):
        return routine in ("axpy", "rotg") and precision == "s"

    def unreachable(self, device):
        return dict.fromkeys(("rotate_vector", "rotate_scalar", "modified_givens"), "not its own")


class RefusesInKanji(Wrapped):
    def bound(self, plain, call):
        raise Refused("status -30", "\u7121\u52b9")


class OptionsIgnoringOverrides(IgnoresOverrides):
    """It passes its parameters by -D."""

    def connect(self, tracer):
        def build(queue, source):
            pattern = r"^#define (WGS|WPT|VW|ALIGN) (\d+)\n"
            options = [f"-D{name}={value}" for name, value in re.findall(pattern, source, re.M)]
            program = cl.Program(queue.context, re.sub(pattern, "", source, flags=re.M))
            return program.build(["-w", *options])

        programs.build = build
        return super().connect(tracer)


class BinariesIgnoringOverrides(IgnoresOverrides):
    def connect(self, tracer):
        def build(queue, source):
            return cl.Program(queue.context, [queue.device], _BUILD(queue, source).binaries).build()

        programs.build = build
        return super().connect(tracer)


class TakesWholeTiles(Wrapped):
    """No fault: it supports sgemm on row-major multiples of 8, and would crash on all else."""

    kernels = ()

    def has(self, routine, precision):
        return (routine, precision) == ("gemm", "s")

    def support(self, case):
        args = case.args
        fits = args.layout == "row" and args.m % 8 == args.n % 8 == args.k % 8 == 0
        return super().support(case) if fits else Support.UNSUPPORTED

    def bound(self, plain, call):
        if self.support(call.case) is Support.UNSUPPORTED:
            os.abort()
        return plain(call)
