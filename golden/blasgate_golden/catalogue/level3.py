"""Matrix-matrix routines."""

from dataclasses import replace
from typing import Any

from blasgate_golden.algebra import op, product
from blasgate_golden.precisions import Array
from blasgate_golden.routine import Args, OperandSpec, Routine


def _stored(name: str, rows: str, columns: str, trans: str = "", **more: Any) -> OperandSpec:
    """A matrix for which op(it) is `rows` by `columns`."""

    def shape(v: Args) -> tuple[int, ...]:
        sizes = getattr(v, rows), getattr(v, columns)
        return sizes[::-1] if trans and getattr(v, trans) != "n" else sizes

    return OperandSpec(name, "matrix", shape, **more)


def _side(v: Args) -> int:
    return int(v.m if v.side == "left" else v.n)


def _on_side(v: Args, square: Array, other: Array) -> Any:
    return product(square, other) if v.side == "left" else product(other, square)


def _square(structure: Any) -> OperandSpec:
    return OperandSpec("a", "matrix", lambda v: (_side(v), _side(v)), structure=structure)


def _mirrored(name: str, precisions: str, structure: str) -> Routine:
    return Routine(
        *(name, 3, precisions, "layout side uplo m n alpha a b beta c"),
        (_square(structure), _stored("b", "m", "n"), C),
        lambda v: {"c": v.alpha * _on_side(v, v.a, v.b) + v.beta * v.c},
        _side,
    )


def _rank(name: str, *factors: str) -> Routine:
    hermitian = name.startswith("h")
    flip = "c" if hermitian else "t"

    def reference(v: Args) -> dict[str, Any]:
        first, last = (op(getattr(v, factors[end]), v.trans) for end in (0, -1))
        term = v.alpha * product(first, op(last, flip))
        return {"c": (term + op(term, flip) if len(factors) == 2 else term) + v.beta * v.c}

    result = _stored("c", "n", "n", role="sum", structure="hermitian" if hermitian else "symmetric")
    return Routine(
        *(name, 3, "cz" if hermitian else "hsdcz"),
        f"layout uplo trans n k alpha {' '.join(factors)} beta c",
        (*(_stored(factor, "n", "k", "trans") for factor in factors), result),
        reference,
        terms=lambda v: v.k * len(factors),
        real_scalars={"herk": ("alpha", "beta"), "her2k": ("beta",)}.get(name, ()),
        choices={"trans": ("n", flip)},
    )


C = _stored("c", "m", "n", role="sum")
GEMM = Routine(
    *("gemm", 3, "hsdcz", "layout trans_a trans_b m n k alpha a b beta c"),
    (_stored("a", "m", "k", "trans_a"), _stored("b", "k", "n", "trans_b"), C),
    lambda v: {"c": v.alpha * product(op(v.a, v.trans_a), op(v.b, v.trans_b)) + v.beta * v.c},
    terms=lambda v: v.k,
)
TRMM = Routine(
    *("trmm", 3, "hsdcz", "layout side uplo trans diag m n alpha a b"),
    (_square("triangular"), _stored("b", "m", "n", role="inout")),
    lambda v: {"b": v.alpha * _on_side(v, op(v.a, v.trans), v.b)},
    _side,
)
_BATCH = f"{GEMM.signature} batch"

ROUTINES = [
    GEMM,
    replace(GEMM, name="gemmbatched", signature=_BATCH, batching="listed"),
    replace(GEMM, name="gemmstridedbatched", signature=_BATCH, batching="strided"),
    replace(
        GEMM,
        name="gemmtr",
        signature="layout uplo trans_a trans_b n k alpha a b beta c",
        operands=(
            _stored("a", "n", "k", "trans_a"),
            GEMM.operands[1],
            _stored("c", "n", "n", role="sum", structure="half"),
        ),
    ),
    _mirrored("symm", "hsdcz", "symmetric"),
    _mirrored("hemm", "cz", "hermitian"),
    _rank("syrk", "a"),
    _rank("herk", "a"),
    _rank("syr2k", "a", "b"),
    _rank("her2k", "a", "b"),
    TRMM,
    replace(
        TRMM,
        name="trsm",
        precisions="sdcz",
        reference=lambda v: {"b": _on_side(v, op(v.a, v.trans), v.b)},
        solves=True,
    ),
    Routine(
        *("omatcopy", 2, "hsdcz", "layout trans m n alpha a b"),
        (_stored("a", "m", "n"), _stored("b", "m", "n", "trans", role="out")),
        lambda v: {"b": v.alpha * op(v.a, v.trans)},
        degree=1,
    ),
]
