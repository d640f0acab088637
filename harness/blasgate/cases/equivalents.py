"""The same computation on the same memory, asked of another routine."""

from collections.abc import Iterator
from typing import Any

from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.storage import Placement, placements

Arguments = dict[str, Any]
_OTHER_WAY = {"n": "t", "t": "n"}
_FOR_ONE_COLUMN = {"symm": "symv", "hemm": "hemv", "trmm": "trmv", "trsm": "trsv"}


def _as_vector(name: str, line: Placement) -> Arguments:
    """A matrix of one row or one column."""
    is_column = line.member_shape[0] > 1
    return {
        f"{name}_off": line.offset,
        f"{name}_inc": line.step if is_column == line.by_rows else 1,
    }


def _as_matrix(name: str, source: str, case: Case) -> Arguments:
    return {f"{name}_{how}": getattr(case.args, f"{source}_{how}") for how in ("off", "pad")}


def _kept(case: Case, *names: str) -> Arguments:
    return {name: getattr(case.args, name) for name in names if name in case.routine.names}


def _of_gemm(case: Case) -> Iterator[tuple[str, Arguments]]:
    args, placed = case.args, placements(case)
    conjugates = {
        name: case.precision.is_complex and getattr(args, f"trans_{name}") == "c" for name in "ab"
    }
    for matrix, vector, is_thin in (("a", "b", args.n == 1), ("b", "a", args.m == 1)):
        trans = getattr(args, f"trans_{matrix}")
        if matrix == "b":  # a row times B is B's transpose times a column
            trans = "" if conjugates["b"] else _OTHER_WAY.get(trans, "n")
        if is_thin and trans and not conjugates[vector]:
            m, n = placed[matrix].member_shape
            vectors = _as_vector("x", placed[vector]) | _as_vector("y", placed["c"])
            given = _kept(case, "layout", "alpha", "beta") | _as_matrix("a", matrix, case)
            yield "gemv", given | vectors | {"trans": trans, "m": m, "n": n}
            return
    if args.k == 1 and args.beta == 1 and not any(conjugates.values()):
        vectors = _as_vector("x", placed["a"]) | _as_vector("y", placed["b"])
        given = _kept(case, "layout", "m", "n", "alpha") | _as_matrix("a", "c", case)
        yield "geru" if case.precision.is_complex else "ger", given | vectors


def _of_gemv(case: Case) -> Iterator[tuple[str, Arguments]]:
    args = case.args
    m, k = (args.m, args.n) if args.trans == "n" else (args.n, args.m)
    if args.x_inc == args.y_inc == 1:
        given = _kept(case, "layout", "alpha", "beta") | _as_matrix("a", "a", case)
        sizes = {"trans_a": args.trans, "m": m, "n": 1, "k": k}
        yield "gemm", given | sizes | {"b_off": args.x_off, "c_off": args.y_off}


def _of_one_column(case: Case) -> Iterator[tuple[str, Arguments]]:
    args, placed = case.args, placements(case)
    is_scaled = "c" not in placed and args.alpha != 1  # the triangular ones of level 2 cannot
    if args.side == "left" and args.n == 1 and not is_scaled:
        given = _kept(case, "layout", "uplo", "trans", "diag") | _as_matrix("a", "a", case)
        given |= {"n": args.m} | _as_vector("x", placed["b"])
        if "c" in placed:
            given |= _kept(case, "alpha", "beta") | _as_vector("y", placed["c"])
        yield _FOR_ONE_COLUMN[case.routine.name], given


def _of_one_member(case: Case) -> Iterator[tuple[str, Arguments]]:
    name = case.routine.name.removesuffix("batched").removesuffix("strided")
    if case.args.batch == 1:
        yield name, {key: getattr(case.args, key) for key in ROUTINES[name].defaults}


def equivalents(case: Case) -> Iterator[Case]:
    """They have no overrides."""
    name, found = case.routine.name, iter(list[tuple[str, Arguments]]())
    if name in _FOR_ONE_COLUMN:
        found = _of_one_column(case)
    elif name in ("gemm", "gemv"):
        found = _of_gemm(case) if name == "gemm" else _of_gemv(case)
    elif case.routine.batching:
        found = _of_one_member(case)
    for other, given in found:
        if case.precision.letter in ROUTINES[other].precisions:
            yield Case(ROUTINES[other], case.precision, given | {"loop": case.args.loop})
