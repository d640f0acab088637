"""Confirms each defect of docs/clblast-defects.md by a minimal call that does without blasgate.

    python benchmarks/clblast_defects.py [LIBCLBLAST]

Each runs in its own process, on the first CPU device.
"""

import ctypes
import resource
import subprocess
import sys
import time
from ctypes import c_float, c_int, c_size_t, c_uint16, c_void_p

import numpy as np
import pyopencl as cl

ROW, COL, NO, TRANS, UPPER, NONUNIT, CORRELATION = map(c_int, (101, 102, 111, 112, 121, 131, 151))
NAN, ONE, ZERO = float("nan"), c_float(1), c_float(0)
HALF_ONE = 0x3C00
XGEMM = {"GEMMK": 1, "KWG": 1, "KWI": 1, "MDIMA": 8, "MDIMC": 8, "NDIMB": 8, "NDIMC": 8}
XGEMM |= dict.fromkeys(("SA", "SB", "STRM", "STRN"), 0) | {
    "VWM": 1,
    "VWN": 1,
    "KREG": 1,
    "MWG": 16,
    "NWG": 16,
}


class Library:
    def __init__(self, path):
        self.c = ctypes.CDLL(path)
        usable = [p for p in cl.get_platforms() if "grind" not in p.name]
        device = next(d for p in usable for d in p.get_devices() if d.type & cl.device_type.CPU)
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)

    def __call__(self, name, *arguments, event=None):
        """Arrays become buffers, and are read back. Returns the status."""
        flags, buffers, converted = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, [], []
        for each in arguments:
            if isinstance(each, np.ndarray):
                buffers.append((each, cl.Buffer(self.context, flags, hostbuf=each)))
                converted.append(c_void_p(buffers[-1][1].int_ptr))
            else:
                converted.append(c_size_t(each) if isinstance(each, int) else each)
        status = getattr(self.c, f"CLBlast{name}")(
            *converted, ctypes.byref(c_void_p(self.queue.int_ptr)), event
        )
        for array, buffer in buffers:
            cl.enqueue_copy(self.queue, array, buffer)
        return status

    def override(self, family, **values):
        names = (ctypes.c_char_p * len(values))(*map(str.encode, values))
        numbers, device = (
            (c_size_t * len(values))(*values.values()),
            c_void_p(self.queue.device.int_ptr),
        )
        assert not self.c.CLBlastOverrideParameters(
            device, family.encode(), 32, c_size_t(len(values)), names, numbers
        )

    def indirect(self, **xgemm):
        self.override("GemmRoutine", XGEMM_MIN_INDIRECT_SIZE=0)
        self.override("Xgemm", **XGEMM | xgemm)

    def index(self, name, x, n, offset=0, inc=1):
        self(name, n, found := np.zeros(1, np.uint32), 0, x, offset, inc)
        return found[0]


def f(*values):
    return np.array(
        values, np.complex64 if any(isinstance(v, complex) for v in values) else np.float32
    )


def ones(count):
    return np.ones(count, np.float32)


# Each returns what it got, and what is right.
def beta_zero(call):
    call("Sgemv", ROW, NO, 1, 1, ONE, f(1), 0, 1, f(1), 0, 1, ZERO, y := f(NAN), 0, 1)
    return y[0], 1


def alpha_zero(call):
    call("Saxpy", 1, ZERO, f(NAN), 0, 1, y := f(1), 0, 1)
    return y[0], 1


def hermitian_diagonal(call):
    call("Cherk", ROW, UPPER, NO, 1, 1, ONE, f(1 + 0j), 0, 1, ONE, c := f(complex(1, NAN)), 0, 1)
    return c[0], 2


def norm_overflow(call):
    call("Snrm2", 1, norm := f(0), 0, f(1e20), 0, 1)
    return norm[0], f(1e20)[0]


def norm_underflow(call):
    call("Snrm2", 1, norm := f(0), 0, f(1e-30), 0, 1)
    return norm[0], f(1e-30)[0]


def complex_division(call):
    call("Ctrsv", ROW, UPPER, NO, NONUNIT, 1, f(1e20 + 0j), 0, 1, x := f(1e20 + 0j), 0, 1)
    return x[0], 1


def index_increment(call):
    return call.index("iSamax", f(1, 0, 5), 2, inc=2), 1


def index_offset(call):
    return call.index("iSamax", f(0, 1), 1, offset=1), 0


def index_imaginary(call):
    return call.index("iCamax", f(1, 5j), 2), 1


def index_complex_sign(call):
    return call.index("iCmax", f(-5 + 0j, 1), 2), 1


def index_large(call):
    return call.index("iDamin", np.array([3e40, 2e40]), 2), 1


def exact_vector(call):
    return call("Strmv", ROW, UPPER, NO, NONUNIT, 2, ones(4), 0, 2, ones(3), 0, 2), 0


def empty_strided_vector(call):
    return call("Strmv", ROW, UPPER, NO, NONUNIT, 0, ones(4), 0, 2, ones(3), 0, 3) < 0, True


def diagonal_band(call):
    return call(
        "Sgbmv", ROW, NO, 2, 2, 0, 0, ONE, ones(2), 0, 1, ones(2), 0, 1, ZERO, ones(2), 0, 1
    ), 0


def col2im_rows(call):
    call("Scol2im", CORRELATION, 1, 1, 1, 1, 1, 0, 0, 2, 1, 2, 1, f(5), 0, image := f(0, 0, 0), 0)
    return image.tolist(), [5, 0, 0]


def col2im_zero_dilation(call):
    status = call("Scol2im", CORRELATION, 1, 1, 1, 1, 1, 0, 0, 1, 1, 0, 1, f(5), 0, f(0), 0)
    return status != 0, True


def unchecked_image(call):
    return call(
        "Sim2col", CORRELATION, 1, 2, 1, 1, 1, 0, 0, 1, 1, 1, 1, f(1), 0, ones(2), 0
    ) != 0, True


def unchecked_window(call):
    return call(
        "Sim2col", CORRELATION, 1, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, f(1), 0, f(1), 0
    ) != 0, True


def unchecked_batch_ld(call):
    one, start = (c_float * 1)(1), (c_size_t * 1)(0)
    operands = ones(4), start, 1, ones(4), start, 2, one, ones(4), start, 2
    return call("SgemmBatched", ROW, NO, NO, 2, 2, 2, one, *operands, 1) != 0, True


def fast_gemv_sizes(call):
    call.override("XgemvFast", VW2=4, WGS2=32, WPT2=4)
    y = np.zeros(128, np.float32)
    call("Sgemv", ROW, TRANS, 128, 32, ONE, ones(8192), 0, 32, ones(128), 0, 1, ZERO, y, 0, 1)
    return f"{np.count_nonzero(y)} written", "32 written"


def strided_offsets(call):
    call.indirect(GEMMK=0, KWG=16)
    c, factor = np.zeros(512, np.float32), (ones(256), 0, 16, 256)
    call(
        "SgemmStridedBatched",
        COL,
        NO,
        TRANS,
        16,
        16,
        16,
        ONE,
        *factor,
        *factor,
        ZERO,
        c,
        256,
        16,
        256,
        1,
    )
    return f"written from {np.flatnonzero(c)[0]}", "written from 256"


def unequal_tiles(call):
    call.indirect(MWG=32)
    a, c = np.arange(1024, dtype=np.float32).reshape(32, 32) % 7, np.zeros((32, 32), np.float32)
    call("Sgemm", ROW, NO, NO, 32, 32, 32, ONE, a, 0, 32, a, 0, 32, ZERO, c, 0, 32)
    return f"{np.count_nonzero(c != a @ a)} wrong", "0 wrong"


def batched_unequal_tiles(call):
    call.indirect(MWG=32, MDIMA=16, MDIMC=16)
    a, b, c = (f(1), 0, 1, 1), (ones(33), 0, 33, 33), (ones(33), 0, 33, 33)
    return call("SgemmStridedBatched", ROW, NO, NO, 1, 33, 1, ONE, *a, *b, ZERO, *c, 1), 0


def batched_kreg(call):
    call.indirect(KREG=2)
    c, a, b = f(0, 0, 0, 0), (f(1, 2), 0, 1, 0), (f(3), 0, 1, 0)
    call("SgemmStridedBatched", ROW, NO, NO, 2, 1, 1, ONE, *a, *b, ZERO, c, 0, 1, 2, 2)
    return c[:2].tolist(), [3, 6]


def rank_k_tiles(call):
    call.indirect()
    call(
        "Ssyrk",
        ROW,
        UPPER,
        NO,
        48,
        1,
        ONE,
        ones(48),
        0,
        1,
        ZERO,
        c := np.zeros((48, 48), np.float32),
        0,
        48,
    )
    return f"{np.count_nonzero(c != np.triu(np.ones((48, 48))))} wrong", "0 wrong"


def missing_event(call):
    event = c_void_p()
    call("Ssyr", ROW, UPPER, 1, ZERO, f(1), 0, 1, f(1), 0, 1, event=ctypes.byref(event))
    return "an event" if event.value else "no event", "an event"


def rank_k_scratch(call):
    def peak_after(k):
        call("Ssyrk", ROW, UPPER, NO, 1, k, ONE, ones(k), 0, k, ZERO, f(0), 0, 1)
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    k, before = 1 << 22, peak_after(1)
    ratio = (peak_after(k) - before) / (4 * k)
    return f"{ratio:.0f} times the input" if ratio > 10 else "a few times", "a few times"


def quadratic_band(call):
    def seconds(n):
        started = time.perf_counter()
        call("Ssbmv", ROW, UPPER, n, 1, ONE, ones(2 * n), 0, 2, ones(n), 0, 1, ZERO, ones(n), 0, 1)
        return time.perf_counter() - started

    seconds(4096)  # which builds
    ratio = seconds(65536) / seconds(4096)
    return f"{ratio:.0f} times as long for 16 times n" if ratio > 64 else "linear", "linear"


def half_batch_scalars(call):
    if "cl_khr_fp16" not in call.queue.device.extensions:
        raise SystemExit("not tried: the device has no half precision")
    x, y, offsets = np.ones(1, np.float16), np.ones(1, np.float16), (c_size_t * 1)(0)
    call("HaxpyBatched", 1, (c_uint16 * 1)(HALF_ONE), x, offsets, 1, y, offsets, 1, 1)
    return y[0], 2


def half_sums(call):
    if "cl_khr_fp16" not in call.queue.device.extensions:
        raise SystemExit("not tried: the device has no half precision")
    a, c = np.ones(4096, np.float16), np.zeros(1, np.float16)
    call("Hsyrk", ROW, UPPER, NO, 1, 4096, c_uint16(HALF_ONE), a, 0, 4096, c_uint16(0), c, 0, 1)
    return c[0], 4096


DEFECTS = {
    name: function
    for name, function in globals().items()
    if getattr(function, "__code__", None) and function.__code__.co_varnames[:1] == ("call",)
}

if __name__ == "__main__":
    path = sys.argv[1] if sys.argv[1:] else "libclblast.so.1"
    if sys.argv[2:]:
        got, right = DEFECTS[sys.argv[2]](Library(path))
        print("absent" if got == right else f"present: got {got}, not {right}")
    for name in () if sys.argv[2:] else DEFECTS:
        done = subprocess.run(
            [sys.executable, __file__, path, name], capture_output=True, text=True
        )
        crash = f"present: signal {-done.returncode}" if done.returncode < 0 else done.stderr
        print(f"{name}: {done.stdout.strip() or crash}", flush=True)
