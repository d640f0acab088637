"""Confirms each defect of docs/host-defects.md by a plain call that does without blasgate.

    python benchmarks/host_defects.py LIBRARY [DEFECT]

The library has CBLAS's names and 32-bit integers. Each call runs in its own process.
"""

import ctypes
import mmap
import os
import subprocess
import sys
from ctypes import c_double, c_float, c_void_p

ROW, COL, NO, TRANS, CONJUGATE, UPPER, LOWER = 101, 102, 111, 112, 113, 121, 122
NONUNIT, LEFT = 131, 141
NAN, INF = float("nan"), float("inf")
DEFECTS = {}


def defect(**variables):
    """The variables choose a set of kernels, which the processor must be able to run."""

    def register(function):
        DEFECTS[function.__name__] = function, variables
        return function

    return register


def floats(*values):
    return (c_float * len(values))(*values)


def doubles(*values):
    return (c_double * len(values))(*values)


def before_a_fence(values):
    """A copy that ends at a page which cannot be read."""
    memory = mmap.mmap(-1, 64 * mmap.PAGESIZE)
    copy = type(values).from_buffer(memory, 63 * mmap.PAGESIZE - ctypes.sizeof(values))
    copy[:] = values
    fence = c_void_p(ctypes.addressof(copy) + ctypes.sizeof(values))
    assert ctypes.CDLL(None).mprotect(fence, mmap.PAGESIZE, 0) == 0
    return copy


def returning(kind, function):
    function.restype = kind
    return function


@defect()
def rotmg_rescales_twice(blas):
    d1, d2, x1, param = doubles(2.0**-54), doubles(4), doubles(1), doubles(0, 0, 0, 0, 0)
    blas.cblas_drotmg(d1, d2, x1, c_double(-4), param)
    return param[2] * 1 + param[4] * -4, 0  # H must turn y1 into 0


@defect()
def rotmg_with_a_weight_of_0(blas):
    d1, d2, x1, param = doubles(0), doubles(1), doubles(3), doubles(0, 0, 0, 0, 0)
    blas.cblas_drotmg(d1, d2, x1, c_double(2), param)
    return -3 + param[4] * 2, 0


@defect()
def row_major_takes_an_increment_of_0(blas):
    one, y = doubles(1, 0), doubles(5, 0)
    blas.cblas_zhemv(ROW, UPPER, 1, one, doubles(2, 0), 1, doubles(3, 0), 0, one, y, 1)
    return y[0], 5


@defect()
def conjugate_gbmv_with_no_rows(blas):
    one, y = doubles(1, 0), before_a_fence(doubles(1, 2))
    blas.cblas_zgbmv(ROW, CONJUGATE, 0, 1, 0, 0, one, one, 1, one, 1, one, y, 1)
    return y[:], [1, 2]


@defect()
def complex_rotg_of_small_values(blas):
    a, b, c, s = floats(3 * 2.0**-70, 0), floats(4 * 2.0**-70, 0), floats(0), floats(0, 0)
    blas.crotg_(a, b, c, s)
    return round(a[0] * 2.0**70, 3), 5


@defect()
def real_rotg_of_large_values(blas):
    a, b = doubles(3 * 2.0**600), doubles(4 * 2.0**600)
    blas.cblas_drotg(a, b, doubles(0), doubles(0))
    return round(a[0] / 2.0**600, 3), 5


@defect()
def gemmtr_writes_into_its_input(blas):
    one, a = doubles(1, 0), before_a_fence(doubles(1, 2))
    page = c_void_p(ctypes.addressof(a) // mmap.PAGESIZE * mmap.PAGESIZE)
    assert ctypes.CDLL(None).mprotect(page, mmap.PAGESIZE, mmap.PROT_READ) == 0
    blas.cblas_zgemmtr(
        ROW, UPPER, CONJUGATE, NO, 1, 1, one, a, 1, doubles(1, 0), 1, one, doubles(0, 0), 1
    )
    return a[:], [1, 2]


@defect()
def gemm_batch_crashes(blas):
    def ints(value):
        return (ctypes.c_int * 1)(value)

    def pointers(array):
        return (c_void_p * 1)(ctypes.addressof(array))

    a, c, one, no = doubles(3), doubles(1), ints(1), ints(NO)
    sizes, alpha, factor = (one, one, one), doubles(1), (pointers(a), one)
    blas.cblas_dgemm_batch(
        COL, no, no, *sizes, alpha, *factor, *factor, alpha, pointers(c), one, 1, one
    )
    return c[0], 10


@defect()
def strided_gemm_batch_fails(blas):
    a, c, one = doubles(3), doubles(1), c_double(1)
    blas.cblas_dgemm_batch_strided(COL, NO, NO, 1, 1, 1, one, a, 1, 1, a, 1, 1, one, c, 1, 1, 1)
    return c[0], 10


@defect(OPENBLAS_CORETYPE="SkylakeX")
def sum_of_16(blas):
    x = before_a_fence(floats(*[i * i for i in range(16)]))  # and so aligned
    return returning(c_float, blas.cblas_ssum)(16, x, 1), 1240


@defect(OPENBLAS_CORETYPE="SkylakeX")
def gemm_reads_with_alpha_0(blas):
    c, nan, zero = doubles(1), doubles(NAN), c_double(0)
    blas.cblas_dgemm(ROW, NO, NO, 1, 1, 1, zero, nan, 1, nan, 1, zero, c, 1)
    return c[0], 0


@defect(OPENBLAS_CORETYPE="Haswell")
def dsdot_multiplies_in_single(blas):
    x = floats(*[4097] * 32)
    return returning(c_double, blas.cblas_dsdot)(32, x, 1, x, 1), 32 * 4097**2


@defect(OPENBLAS_CORETYPE="Haswell")
def amin_beside_a_nan(blas):
    x = doubles(*[5] * 74)
    x[0], x[62] = 1, NAN
    index = blas.cblas_izamin(37, x, 1)
    return index, index if index == 31 else 0


@defect()
def hemv_reads_past_y(blas):
    one, y = doubles(1, 0), before_a_fence(doubles(1, 0))
    blas.cblas_zhemv(COL, UPPER, 1, one, one, 1, one, 1, one, y, 1)
    return y[0], 2


@defect(OPENBLAS_CORETYPE="Core2", OPENBLAS_NUM_THREADS="1")
def symv_reads_past_a_vector(blas):
    one, x, y = c_double(1), *(before_a_fence(doubles(*[value] * 5)) for value in (1, 0))
    blas.cblas_dsymv(COL, LOWER, 5, one, doubles(*[1] * 25), 5, x, 1, one, y, 1)
    return y[0], 5


@defect(OPENBLAS_CORETYPE="Haswell")
def strided_dot_reads_past_x(blas):
    x, result = before_a_fence(doubles(2, 0)), doubles(0, 0)
    blas.cblas_zdotu_sub(1, x, 2, x, 2, result)
    return result[0], 4


@defect(OPENBLAS_CORETYPE="Haswell")
def threaded_gemv_reads_past_x(blas):
    blas.openblas_set_num_threads(3)
    one, x, y = doubles(1, 0), before_a_fence(doubles(*[1, 0] * 32)), doubles(*[0] * 256)
    blas.cblas_zgemv(ROW, CONJUGATE, 32, 128, one, doubles(*[1, 0] * 4096), 128, x, 1, one, y, 1)
    return y[0], 32


@defect(BLIS_ARCH_TYPE="3")  # haswell
def gemm_reads_past_a(blas):
    a, c = before_a_fence(floats(*[1] * 124)), floats(*[0] * 4 * 131)
    b = floats(*[1] * 131 * 19)
    blas.cblas_sgemm(ROW, NO, TRANS, 4, 131, 19, c_float(1), a, 35, b, 19, c_float(0), c, 131)
    return c[0], 19


@defect(OPENBLAS_CORETYPE="Haswell")
def scal_by_0_loses_an_infinity(blas):
    x = doubles(INF, 0)
    blas.cblas_zscal(1, doubles(0, 0), x, 1)
    return str(x[0]), "nan"


@defect()
def scal_takes_a_negative_increment(blas):
    x = doubles(3)
    blas.cblas_dscal(1, c_double(2), x, -1)
    return x[0], 3


@defect()
def asum_takes_an_increment_of_0(blas):
    return returning(c_double, blas.cblas_dasum)(1, doubles(3), 0), 0


@defect()
def herk_reads_the_diagonals_imaginary_parts(blas):
    c = doubles(1, NAN)
    blas.cblas_zherk(ROW, UPPER, NO, 1, 1, c_double(1), doubles(1, 0), 1, c_double(2), c, 1)
    return c[0], 3


@defect()
def syr2k_takes_lda_for_ldc(blas):
    a, c = doubles(1, 1), doubles(*[0] * 6)
    blas.cblas_dsyr2k(ROW, UPPER, TRANS, 2, 1, c_double(1), a, 2, a, 2, c_double(0), c, 3)
    return c[:], [2, 2, 0, 0, 2, 0]


@defect()
def ger_reads_with_alpha_0(blas):
    a = doubles(1)
    blas.cblas_dger(ROW, 1, 1, c_double(0), doubles(NAN), 1, doubles(1), 1, a, 1)
    return a[0], 1


@defect()
def trmm_reads_with_alpha_0(blas):
    b = doubles(NAN)
    blas.cblas_dtrmm(ROW, LEFT, UPPER, NO, NONUNIT, 1, 1, c_double(0), doubles(1), 1, b, 1)
    return b[0], 0


def outcome(path, name):
    command = [sys.executable, __file__, path, name]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=5, env=os.environ | DEFECTS[name][1]
        )
    except subprocess.TimeoutExpired:
        return "present: it hangs"
    if "Parameter" in done.stderr and name == "row_major_takes_an_increment_of_0":
        return "absent"  # the library's handler has ended the program
    if done.returncode < 0:
        return f"present: signal {-done.returncode}"
    return (done.stdout or done.stderr).strip().splitlines()[-1]


if __name__ == "__main__":
    if sys.argv[2:]:
        try:
            got, right = DEFECTS[sys.argv[2]][0](ctypes.CDLL(sys.argv[1]))
            print("absent" if got == right else f"present: got {got}, not {right}")
        except AttributeError:
            print("not tried: the library lacks the function")
    for name in () if sys.argv[2:] else DEFECTS:
        print(f"{name}: {outcome(sys.argv[1], name)}", flush=True)
