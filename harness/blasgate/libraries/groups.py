"""Routines that libraries build from the same kernels."""

from blasgate_golden.catalogue import ROUTINES

ELEMENTWISE = ("axpy", "swap", "scal", "rscal", "copy", "had", "axpybatched", "rot", "rotm")
REDUCTIONS = tuple(
    n for n, routine in ROUTINES.items() if routine.level == 1 and "result" in routine.names
)
MATVECS = tuple(name for name in ROUTINES if name.endswith("mv"))
VECTOR_SOLVES = ("trsv", "tbsv", "tpsv")
UPDATES = tuple(
    n for n, routine in ROUTINES.items() if routine.level == 2 and routine.names[-1] == "a"
)
RANK_K = ("syrk", "herk", "syr2k", "her2k")
GEMMS = ("gemm", "gemmbatched", "gemmstridedbatched", "symm", "hemm", "trmm", "trsm")
WINDOWS = ("im2col", "col2im")
