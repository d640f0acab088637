"""Routines that CLBlast builds from the same kernels."""

# fmt: off
ELEMENTWISE = ("axpy", "swap", "scal", "copy", "had", "axpybatched")
REDUCTIONS = ("dot", "dotu", "dotc", "nrm2", "asum", "sum", "amax", "amin", "max", "min")
MATVECS = (
    "gemv", "gbmv", "symv", "sbmv", "spmv", "hemv", "hbmv", "hpmv", "trmv", "tbmv", "tpmv",
)
UPDATES = ("ger", "geru", "gerc", "syr", "spr", "her", "hpr", "syr2", "spr2", "her2", "hpr2")
RANK_K = ("syrk", "herk", "syr2k", "her2k")
GEMMS = ("gemm", "gemmbatched", "gemmstridedbatched", "symm", "hemm", "trmm", "trsm")
WINDOWS = ("im2col", "col2im")
# fmt: on
