"""Confirms the causes of docs/clblast-database.md by plain calls, with rows that 1.7.0 ships.

    python benchmarks/clblast_rows.py LIBCLBLAST

Each call is made at a size that the audit calls right, and at one that it calls wrong.
"""

import subprocess
import sys

import numpy as np
from clblast_defects import NO, ONE, ROW, TRANS, UPPER, ZERO, Library

XGEMM = "GEMMK KREG KWG KWI MDIMA MDIMC MWG NDIMB NDIMC NWG SA SB STRM STRN VWM VWN"
MALI_G615 = (1, 4, 1, 1, 4, 4, 16, 4, 4, 16, 0, 0, 0, 0, 2, 2), 64
XEON_E5_2630_V4 = (1, 1, 1, 1, 16, 16, 16, 8, 8, 64, 0, 0, 0, 0, 1, 1), 768


def integers(*shape):
    return np.random.default_rng(0).integers(1, 5, shape).astype(np.float32)


def use(call, values, threshold):
    call.override("Xgemm", **dict(zip(XGEMM.split(), values, strict=True)))
    call.override("GemmRoutine", XGEMM_MIN_INDIRECT_SIZE=threshold)


def batched(call, n):
    a, c = integers(2, n, n), np.zeros((2, n, n), np.float32)
    factor = a, 0, n, n * n
    status = call(
        "SgemmStridedBatched", ROW, NO, NO, n, n, n, ONE, *factor, *factor, ZERO, c, 0, n, n * n, 2
    )
    return status, c, a @ a


# Each returns the status, what it got, and what is right.
def gemv_on_apple_m1(call, m):
    call.override("XgemvFast", VW2=2, WGS2=128, WPT2=2)
    a, x, y = integers(m + 2, 128), integers(m), np.zeros(512, np.float32)
    status = call("Sgemv", ROW, TRANS, m, 128, ONE, a, 0, 128, x, 0, 1, ZERO, y, 0, 1)
    return status, y, np.pad(x @ a[:m], (0, 384))


def syrk_on_mali_g615(call, n):
    use(call, *MALI_G615)
    a, c = integers(n, 1), np.zeros((n, n), np.float32)
    return call("Ssyrk", ROW, UPPER, NO, n, 1, ONE, a, 0, 1, ZERO, c, 0, n), c, np.triu(a @ a.T)


def batched_on_mali_g615(call, n):
    use(call, *MALI_G615)
    return batched(call, n)


def batched_on_xeon(call, n):
    use(call, *XEON_E5_2630_V4)
    return batched(call, n)


SIZES = {
    gemv_on_apple_m1: (255, 256),
    syrk_on_mali_g615: (32, 33),
    batched_on_mali_g615: (63, 65),
    batched_on_xeon: (767, 769),
}

if __name__ == "__main__":
    path, *given = sys.argv[1:]
    if given:
        status, got, right = globals()[given[0]](Library(path), int(given[1]))
        print(f"status {status}, {np.count_nonzero(got != right)} wrong")
    for function, sizes in () if given else SIZES.items():
        for size in sizes:
            command = [sys.executable, __file__, path, function.__name__, str(size)]
            done = subprocess.run(command, capture_output=True, text=True)
            crash = f"signal {-done.returncode}" if done.returncode < 0 else done.stderr
            print(f"{function.__name__} at {size}: {done.stdout.strip() or crash}", flush=True)
