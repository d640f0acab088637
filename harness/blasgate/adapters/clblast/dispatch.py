"""CLBlast's dispatch, from 1.5.3 to 1.7.0, for vectors and level 2."""

from collections.abc import Iterator, Sequence

from blasgate.adapters.clblast import dispatch_level3, groups
from blasgate.adapters.clblast.defects import Defect, Defects
from blasgate.grouping import grouped
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.routine import Args
from blasgate_golden.storage import placements

_REDUCTIONS = {
    **dict.fromkeys(("dot", "dotu", "dotc"), "Xdot"),
    **dict.fromkeys(("amax", "amin", "max", "min"), "Xamax"),
    "nrm2": "Xnrm2",
    "asum": "Xasum",
    "sum": "Xasum",
}
_UPDATES = {
    **dict.fromkeys(("ger", "geru", "gerc"), "Xger"),
    **dict.fromkeys(("syr", "spr", "her", "hpr"), "Xher"),
    **dict.fromkeys(("syr2", "spr2", "her2", "hpr2"), "Xher2"),
}
# The level 2 products that have only the general kernel.
# fmt: off
_STRUCTURED_PRODUCTS = (
    "gbmv",
    "symv", "sbmv", "spmv",
    "hemv", "hbmv", "hpmv",
    "trmv", "tbmv", "tpmv",
)
# fmt: on
# Each routine's kernel, and the family that it is built with.
_WINDOWS = {
    "im2col": ("Xim2colKernel", "Copy"),
    "col2im": ("Xcol2imKernel", "Copy"),
    "convgemm": ("Xconvgemm", "Xconvgemm"),
}


def _elementwise(trace: Trace, case: Case) -> None:
    p = trace["Xaxpy"]
    kernel = f"X{case.routine.name}"
    n = case.args.n
    placed = placements(case).values()
    plain = {
        "all offsets are 0": all(placement.offset == 0 for placement in placed),
        "all increments are 1": all(placement.step == 1 for placement in placed),
    }
    whole_groups = {"WGS*WPT*VW divides n": n % (p.WGS * p.WPT * p.VW) == 0}
    whole_threads = {"WPT*VW divides n": n % (p.WPT * p.VW) == 0}
    if case.routine.name in ("axpy", "had"):
        variants = {f"{kernel}Fastest": whole_groups, f"{kernel}Faster": whole_threads}
    else:
        variants = {f"{kernel}Fast": whole_groups}
    for variant, conditions in variants.items():
        if trace.takes(variant, plain | conditions):
            trace.launch(variant, "Xaxpy")
            return
    trace.launch(kernel, "Xaxpy")


def _gemv(
    trace: Trace, args: Args, defects: Defects, *, m: int, n: int, offset: int, ld: int
) -> None:
    if args.trans != "n" and Defect.GEMV_SIZES not in defects:
        m, n = n, m
    fast, rot = trace["XgemvFast"], trace["XgemvFastRot"]
    rotated = (args.trans != "n") != (args.layout == "row")
    plain = {"A's offset is 0": offset == 0, "there is no conjugation": args.trans != "c"}
    variants = {
        "XgemvFast": {
            "op(A)'s columns are contiguous": not rotated,
            "WGS2*WPT2 divides m": m % (fast.WGS2 * fast.WPT2) == 0,
            "WGS2 divides n": n % fast.WGS2 == 0,
            "VW2 divides ld": ld % fast.VW2 == 0,
        },
        "XgemvFastRot": {
            "op(A)'s rows are contiguous": rotated,
            "WGS3*WPT3 divides m": m % (rot.WGS3 * rot.WPT3) == 0,
            "WGS3 divides n": n % rot.WGS3 == 0,
            "VW3 divides ld": ld % rot.VW3 == 0,
        },
    }
    taken = [name for name, conditions in variants.items() if trace.takes(name, conditions | plain)]
    kernel = taken[0] if taken else "Xgemv"
    trace.launch(kernel, family=kernel)


def _trsv(trace: Trace, args: Args, defects: Defects, ld: int) -> None:
    block = trace["TrsvRoutine"].TRSV_BLOCK_SIZE
    backward = (args.uplo == "upper") == (args.trans == "n")
    by_rows = (args.layout == "row") == (args.trans == "n")
    trace.launch("FillVector")
    for done in range(0, args.n, block):
        size = min(block, args.n - done)
        row, column = (args.n - done - size, args.n - done) if backward else (done, 0)
        if done:
            m, n = (size, done) if args.trans == "n" else (done, size)
            start = row * ld + column if by_rows else row + column * ld
            _gemv(trace, args, defects, m=m, n=n, offset=args.a_off + start, ld=ld)
        trace.launch("trsv_backward" if backward else "trsv_forward", "TrsvRoutine")


def expected(case: Case, parameters: Parameters, defects: Defects) -> Trace:
    """The launches that CLBlast makes for a valid call."""
    trace = Trace(parameters)
    name, args = case.routine.name, case.args
    if name in _REDUCTIONS:
        trace.launch(_REDUCTIONS[name], "Xdot")
        trace.launch(f"{_REDUCTIONS[name]}Epilogue", "Xdot")
    elif name == "axpybatched":
        trace.launch("XaxpyBatched", "Xaxpy")
    elif case.routine.level == 1:
        _elementwise(trace, case)
    elif name in _UPDATES:
        if _UPDATES[name] != "Xher" or trace.takes("Xher", {"alpha is not 0": args.alpha != 0}):
            trace.launch(_UPDATES[name], "Xger")
    elif name in _WINDOWS:
        kernel, family = _WINDOWS[name]
        trace.launch(kernel + ("Flip" if args.mode == "convolution" else "Normal"), family)
    elif name == "gemv":
        ld = placements(case)["a"].step
        _gemv(trace, args, defects, m=args.m, n=args.n, offset=args.a_off, ld=ld)
    elif name == "trsv":
        _trsv(trace, args, defects, ld=placements(case)["a"].step)
    elif name in _STRUCTURED_PRODUCTS:
        trace.launch("Xgemv", "Xgemv")
    else:
        return dispatch_level3.expected(case, parameters, defects)
    return trace


def _kernels() -> Iterator[tuple[str, Sequence[str]]]:
    for routine in ("swap", "scal", "copy", "axpy", "had"):
        endings = ("Faster", "Fastest") if routine in ("axpy", "had") else ("Fast",)
        yield from ((f"X{routine}{ending}", [routine]) for ending in ("", *endings))
    yield "XaxpyBatched", ["axpybatched"]
    for table, endings in ((_REDUCTIONS, ("", "Epilogue")), (_UPDATES, ("",))):
        for routines in grouped(table, table.get):
            yield from ((table[routines[0]] + ending, routines) for ending in endings)
    yield "Xgemv", [*groups.MATVECS, "trsv"]
    yield from ((kernel, ["gemv", "trsv"]) for kernel in ("XgemvFast", "XgemvFastRot"))
    yield from ((kernel, ["trsv"]) for kernel in ("FillVector", "trsv_forward", "trsv_backward"))
    for routine, (kernel, _) in _WINDOWS.items():
        yield from ((kernel + mode, [routine]) for mode in ("Normal", "Flip"))


# Each kernel, with the routines that may launch it.
KERNELS = dict(_kernels()) | dispatch_level3.KERNELS
UNREACHABLE = {
    "Xconvgemm": "the C API never chooses the im2col method",
    **{
        f"TripleMatMul{size}Part{part}{triangle}": "trsm fixes its block at the internal size of 16"
        for size in (16, 32, 64)
        for part in (1, 2)
        for triangle in ("Upper", "Lower")
    },
}
