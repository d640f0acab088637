"""How the builtin library's kernel families are checked and tuned."""

from blasgate.libraries import groups
from blasgate.libraries.interface import Path, Tunable
from blasgate_kernels.families import FAMILIES

_LEVEL_2 = (*groups.MATVECS, *groups.VECTOR_SOLVES)
_PRODUCTS = (*groups.GEMMS, *groups.RANK_K, "gemmtr", "convgemm")
_FAST = {"GemvRoutine": {"MIN_FAST_SIZE": 0}}
_GENERAL = {"GemvRoutine": {"MIN_FAST_SIZE": 100000}}
_INDIRECT = {"GemmRoutine": {"MIN_INDIRECT_SIZE": 0}}
_DIRECT = {"GemmRoutine": {"MIN_INDIRECT_SIZE": 100000}}

TUNABLES = {
    name: Tunable(FAMILIES[name], routines, trials)
    for name, routines, trials in (
        ("Vector", (*groups.ELEMENTWISE, *_LEVEL_2, "omatcopy", "trmm"), ["axpy"]),
        ("Reduce", groups.REDUCTIONS, ["dot"]),
        ("Gemv", _LEVEL_2, ["small gemv"]),
        ("GemvRoutine", _LEVEL_2, ["gemv threshold"]),
        ("GemvDot", _LEVEL_2, ["gemv by rows", "gemv by short rows"]),
        ("GemvAxpy", _LEVEL_2, ["gemv by columns"]),
        ("Rank", groups.UPDATES, ["ger"]),
        ("Trsv", groups.VECTOR_SOLVES, ["trsv"]),
        ("Trsm", ["trsm"], ["trsm"]),
        ("Transpose", ["omatcopy"], ["transpose"]),
        ("Image", (*groups.WINDOWS, "convgemm"), ["im2col"]),
        ("GemmRoutine", _PRODUCTS, ["gemm threshold"]),
        ("GemmDirect", _PRODUCTS, ["direct gemm"]),
        ("Gemm", _PRODUCTS, ["gemm", "small gemm", "skinny gemm"]),
        ("GemmTensor", _PRODUCTS, ["gemm"]),
    )
}

PATHS = (
    Path("general", "GemvRoutine", lambda p: _GENERAL),
    Path("fast", "GemvRoutine", lambda p: _FAST | {"GemvDot": p["GemvDot"]}),
    Path("direct", "GemmRoutine", lambda p: _DIRECT),
    # Small cases would otherwise never run with the row for large shapes.
    Path("indirect", "GemmRoutine", lambda p: _INDIRECT | {"Gemm": p["Gemm"]}),
)
