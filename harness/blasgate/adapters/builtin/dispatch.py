"""The builtin library's dispatch, as docs/builtin.md states it."""

from collections.abc import Iterable
from math import ceil

from blasgate.adapters.builtin import dispatch_level3
from blasgate.adapters.builtin.dispatch_forms import elementwise, form, halves, split
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.storage import Placement, placements

_SHORT_LINE = 2048


def _first(x: Placement) -> int:
    """Where element 0 lies."""
    return x.offset - min(x.step, 0) * (x.member_shape[0] - 1)


def _starts(vectors: Iterable[Placement]) -> list[int]:
    return [start - x.offset + _first(x) for x in vectors for start in (x.starts or [x.offset])]


def _level1(t: Trace, case: Case) -> None:
    name, v = case.routine.name, case.args
    if name in ("rotg", "rotmg"):
        t.launch("givens" if name == "rotg" else "modified_givens")
        return
    placed = placements(case)
    vectors = [each for each in placed.values() if each.operand.storage == "vector"]
    contiguous, starts = all(x.step == 1 for x in vectors), _starts(vectors)
    one_way = len(vectors) == 1 and name != "nrm2"
    n = 0 if one_way and v.x_inc <= 0 else v.n
    if "result" in placed:
        p = t["Reduce"]
        t.launch(form(t, "reduce", p, starts, contiguous)[0], "Reduce")
        if split(t, "reduce_finish", p, 1, n):
            t.launch("reduce_finish", "Reduce")
        return
    adds_nothing = name in ("axpy", "had") and v.alpha == 0 and vars(v).get("beta", 1) == 1
    if n and vars(v).get("batch") != 0 and not adds_nothing:
        kernel = "rotate" if name in ("swap", "rot", "rotm") else "combine"
        elementwise(t, starts, contiguous, kernel)


def _matvec(
    t: Trace,
    a: Placement,
    x: tuple[int, int],
    shape: tuple[int, int],
    by_rows: bool,
    band: int,
    corner: int,
    kind: str = "general",
) -> None:
    """op(A) has this shape, lines of at most `band` elements, and element 0, 0 at `corner`."""
    (rows, columns), threshold = shape, t["GemvRoutine"].MIN_FAST_SIZE
    threshold *= 3 if kind == "mirrored" else 1
    general = {
        "m*n is below the square of MIN_FAST_SIZE, tripled if mirrored": rows * columns
        < threshold**2,
        "the output is not the input": kind != "in place",
    }
    if t.takes("gemv_general", general):
        t.launch("gemv_general", "Gemv")
        return
    line_step = a.step - 1 if a.operand.storage == "banded" else a.step
    starts = [1] if a.operand.storage == "packed" else [corner, line_step]
    depth, finish = min(columns, band), kind != "general"
    for along in (by_rows, not by_rows) if kind == "mirrored" else (by_rows,):
        t.takes("gemv_dot", {"op(A)'s rows are contiguous": along})
        t.takes("gemv_axpy", {"op(A)'s columns are contiguous": not along})
        if along:
            long = t.takes(
                "the row for long lines", {"they have 2048 terms or more": depth >= _SHORT_LINE}
            )
            family = "GemvDot" if long else "GemvDot.short"
            p = t[family]
            kernel, width = form(t, "gemv_dot", p, starts)
            groups = ceil(rows / (p.LINES * p.ROWS))
            usable = {"its increment is 1": x[1] == 1}
            usable["it is aligned, or ALIGN is 0"] = not p.ALIGN or x[0] % width == 0
            if not t.takes("x used in place", usable):
                elementwise(t, [x[0]], x[1] == 1)
        else:
            family, p = "GemvAxpy", t["GemvAxpy"]
            kernel = form(t, "gemv_axpy", p, starts)[0]
            groups = ceil(rows / (p.LANES * p.WPT * p.VW))
        t.launch(kernel, family)
        finish = split(t, "gemv_finish", p, groups, depth) or finish
    if finish:
        t.launch("gemv_finish", "Gemv")


def _position(a: Placement, line: int, position: int) -> int:
    if a.operand.storage == "banded":
        before: int = a.below if a.by_rows else a.above
        return a.offset + line * (a.step - 1) + before + position
    return a.offset + line * a.step + position


def _substitute(t: Trace, case: Case, a: Placement, x: Placement, by_rows: bool) -> None:
    v = case.args
    forward, band = (v.uplo == "lower") == (v.trans == "n"), vars(v).get("kd", v.n)
    for update in halves(0, v.n, t["Trsv"].BLOCK, forward):
        if update is None:
            t.launch("solve_vector", "Trsv")
        elif band:
            edge, rows, columns = update[0], min(update[1], band), min(update[2], band)
            row, column = (edge, edge - columns) if forward else (edge - rows, edge)
            corner = _position(a, *((row, column) if by_rows else (column, row)))
            known = _first(x) + column * x.step, x.step
            _matvec(t, a, known, (rows, columns), by_rows, columns, corner)


def _level2(t: Trace, case: Case) -> None:
    v, placed = vars(case.args), placements(case)
    a, x, name = placed["a"], placed["x"], case.routine.name
    if a.operand.written:
        if v["alpha"] != 0:
            both = [each for each in placed.values() if each is not a]
            along = both if name.endswith("2") else [both[-1] if a.by_rows else both[0]]
            starts = [1] if a.operand.storage == "packed" else [a.offset, a.step, *_starts(along)]
            contiguous = all(each.step == 1 for each in along)
            t.launch(form(t, "rank_update", t["Rank"], starts, contiguous)[0], "Rank")
        return
    transposed = v.get("trans", "n") != "n"
    if case.routine.solves:
        _substitute(t, case, a, x, a.by_rows != transposed)
    elif v.get("alpha") == 0:
        if v["beta"] != 1:
            elementwise(t, _starts([placed["y"]]), placed["y"].step == 1)
    else:
        rows, columns = a.member_shape[::-1] if transposed else a.member_shape
        kinds = {"general": "general", "triangular": "in place"}
        kind = kinds.get(a.operand.structure, "mirrored")
        band = a.below + a.above + (kind == "general")
        source, by_rows = (_first(x), x.step), a.by_rows != transposed
        _matvec(t, a, source, (rows, columns), by_rows, band, _position(a, 0, 0), kind)


def expected(case: Case, parameters: Parameters) -> Trace:
    t, routine = Trace(parameters), case.routine
    if routine.level == 1:
        _level1(t, case)
    elif "x" not in routine.names:
        dispatch_level3.follow(t, case)
    elif all(getattr(case.args, name) for name in routine.dimensions):
        _level2(t, case)
    return t


KERNELS = (
    *(
        f"{kernel}_{width}"
        for kernel in ("combine", "rotate", "reduce", "gemv_dot", "gemv_axpy", "rank_update")
        for width in ("vector", "scalar")
    ),
    *("givens", "modified_givens", "reduce_finish", "gemv_general", "gemv_finish"),
    *("solve_vector", "solve_matrix", "transpose", "im2col", "col2im"),
    *("gemm_direct", "gemm_pack", "gemm_register", "gemm_local", "gemm_tensor", "gemm_unpack"),
)
