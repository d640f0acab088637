"""CLBlast's dispatch, from 1.5.3 to 1.7.0, for vectors and level 2."""

from blasgate.adapters.clblast import dispatch_level3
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
_WINDOWS = {
    "im2col": ("Xim2colKernel", "Copy"),
    "col2im": ("Xcol2imKernel", "Copy"),
    "convgemm": ("Xconvgemm", "Xconvgemm"),
}


def _elementwise(t: Trace, case: Case) -> None:
    p, name, n = t["Xaxpy"], f"X{case.routine.name}", case.args.n
    placed = placements(case).values()
    plain = {
        "all offsets are 0": all(each.offset == 0 for each in placed),
        "all increments are 1": all(each.step == 1 for each in placed),
    }
    whole_groups = {"WGS*WPT*VW divides n": n % (p.WGS * p.WPT * p.VW) == 0}
    forms = {"Fast": whole_groups}
    if name in ("Xaxpy", "Xhad"):
        forms = {"Fastest": whole_groups, "Faster": {"WPT*VW divides n": n % (p.WPT * p.VW) == 0}}
    taken = next((form for form, rule in forms.items() if t.takes(name + form, plain | rule)), "")
    t.launch(name + taken, "Xaxpy")


def _gemv(t: Trace, v: Args, m: int, n: int, offset: int, ld: int) -> None:
    fast, rot = t["XgemvFast"], t["XgemvFastRot"]
    rotated = (v.trans != "n") != (v.layout == "row")
    plain = {"A's offset is 0": offset == 0, "there is no conjugation": v.trans != "c"}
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
    taken = [name for name, conditions in variants.items() if t.takes(name, conditions | plain)]
    t.launch(*(taken or ["Xgemv"]) * 2)


def _trsv(t: Trace, v: Args, ld: int) -> None:
    block = t["TrsvRoutine"].TRSV_BLOCK_SIZE
    backward = (v.uplo == "upper") == (v.trans == "n")
    by_rows = (v.layout == "row") == (v.trans == "n")
    t.launch("FillVector")
    for done in range(0, v.n, block):
        size = min(block, v.n - done)
        row, column = (v.n - done - size, v.n - done) if backward else (done, 0)
        if done:
            m, n = (size, done) if v.trans == "n" else (done, size)
            _gemv(t, v, m, n, v.a_off + (row * ld + column if by_rows else row + column * ld), ld)
        t.launch("trsv_backward" if backward else "trsv_forward", "TrsvRoutine")


def expected(case: Case, parameters: Parameters) -> Trace:
    t, name, v = Trace(parameters), case.routine.name, case.args
    if name in _REDUCTIONS:
        t.launch(_REDUCTIONS[name], "Xdot")
        t.launch(f"{_REDUCTIONS[name]}Epilogue", "Xdot")
    elif name == "axpybatched":
        t.launch("XaxpyBatched", "Xaxpy")
    elif case.routine.level == 1:
        _elementwise(t, case)
    elif name in _UPDATES:
        if _UPDATES[name] != "Xher" or t.takes("Xher", {"alpha is not 0": v.alpha != 0}):
            t.launch(_UPDATES[name], "Xger")
    elif name in _WINDOWS:
        kernel, family = _WINDOWS[name]
        t.launch(kernel + ("Flip" if v.mode == "convolution" else "Normal"), family)
    elif name == "gemv":
        _gemv(t, v, v.m, v.n, v.a_off, placements(case)["a"].step)
    elif name == "trsv":
        _trsv(t, v, placements(case)["a"].step)
    elif name.endswith("mv"):
        t.launch("Xgemv", "Xgemv")
    else:
        return dispatch_level3.expected(case, parameters)
    return t


KERNELS = (
    *(f"X{name}{form}" for name in ("swap", "scal", "copy") for form in ("", "Fast")),
    *(f"X{name}{form}" for name in ("axpy", "had") for form in ("", "Faster", "Fastest")),
    "XaxpyBatched",
    *(name + end for name in dict.fromkeys(_REDUCTIONS.values()) for end in ("", "Epilogue")),
    *("Xgemv", "XgemvFast", "XgemvFastRot", "FillVector", "trsv_forward", "trsv_backward"),
    *dict.fromkeys(_UPDATES.values()),
    *(kernel + mode for kernel, _ in _WINDOWS.values() for mode in ("Normal", "Flip")),
    *dispatch_level3.KERNELS,
)
UNREACHABLE = {
    "Xconvgemm": "the C API never chooses the im2col method",
    **{
        f"TripleMatMul{size}Part{part}{triangle}": "trsm fixes its block at the internal size of 16"
        for size in (16, 32, 64)
        for part in (1, 2)
        for triangle in ("Upper", "Lower")
    },
}
