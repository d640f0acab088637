"""Matrix-vector routines. One dense reference serves each family, whatever the storage."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from blasgate_golden.algebra import op
from blasgate_golden.catalogue.level1 import X_INOUT, X, Y
from blasgate_golden.routine import Args, OperandSpec, Routine

_STORAGE = {"b": "banded", "p": "packed"}
_STRUCTURE = {"s": "symmetric", "h": "hermitian", "t": "triangular"}
_PRECISIONS = {"s": "hsd", "h": "cz", "t": "hsdcz"}
GENERAL = OperandSpec("a", "matrix", lambda v: (v.m, v.n))


def _square(name: str, role: Any = "in") -> OperandSpec:
    """The first two letters of a BLAS name give the structure and the storage."""
    storage: Any = _STORAGE.get(name[1], "matrix")
    structure: Any = _STRUCTURE[name[0]]
    return OperandSpec("a", storage, lambda v: (v.n, v.n), role, structure)


def _sizes(name: str) -> tuple[str, Callable[[Args], int]]:
    if name[1] == "b":
        return "n kd", lambda v: min(v.n, v.kd * (1 if name[0] == "t" else 2) + 1)
    return "n", lambda v: v.n


def _mirrored(name: str) -> Routine:
    sizes, terms = _sizes(name)
    return Routine(
        *(name, 2, _PRECISIONS[name[0]], f"layout uplo {sizes} alpha a x beta y"),
        (_square(name), X, replace(Y, role="sum")),
        lambda v: {"y": v.alpha * (v.a @ v.x) + v.beta * v.y},
        terms,
    )


def _triangular(name: str) -> Routine:
    (sizes, terms), solves = _sizes(name), name.endswith("sv")
    return Routine(
        *(name, 2, "sdcz" if solves else "hsdcz", f"layout uplo trans diag {sizes} a x"),
        (_square(name), X_INOUT),
        lambda v: {"x": op(v.a, v.trans) @ v.x},
        terms,
        solves=solves,
    )


def _outer(name: str, precisions: str) -> Routine:
    return Routine(
        *(name, 2, precisions, "layout m n alpha x y a"),
        (replace(X, shape=lambda v: (v.m,)), Y, replace(GENERAL, role="sum")),
        lambda v: {"a": np.outer(v.alpha * v.x, v.y.conj() if name == "gerc" else v.y) + v.a},
    )


def _rank_1(name: str) -> Routine:
    return Routine(
        *(name, 2, _PRECISIONS[name[0]], "layout uplo n alpha x a", (X, _square(name, "sum"))),
        lambda v: {"a": np.outer(v.alpha * v.x, v.x.conj()) + v.a},
        real_scalars=("alpha",),
    )


def _rank_2(name: str) -> Routine:
    def reference(v: Args) -> dict[str, Any]:
        term = np.outer(v.alpha * v.x, v.y.conj())
        return {"a": term + op(term, "c") + v.a}

    operands = X, Y, _square(name, "sum")
    signature = "layout uplo n alpha x y a"
    return Routine(name, 2, _PRECISIONS[name[0]], signature, operands, reference, lambda v: 2)


GEMV = Routine(
    *("gemv", 2, "hsdcz", "layout trans m n alpha a x beta y"),
    (
        GENERAL,
        replace(X, shape=lambda v: (v.n if v.trans == "n" else v.m,)),
        replace(Y, shape=lambda v: (v.m if v.trans == "n" else v.n,), role="sum"),
    ),
    lambda v: {"y": v.alpha * (op(v.a, v.trans) @ v.x) + v.beta * v.y},
    terms=lambda v: v.n if v.trans == "n" else v.m,
    idle=lambda v: v.m == 0 or v.n == 0,
)

ROUTINES = [
    GEMV,
    replace(
        GEMV,
        name="gbmv",
        signature="layout trans m n kl ku alpha a x beta y",
        operands=(replace(GENERAL, storage="banded"), *GEMV.operands[1:]),
        terms=lambda v: min(GEMV.terms(v), v.kl + v.ku + 1),
    ),
    *map(_mirrored, ("symv", "sbmv", "spmv", "hemv", "hbmv", "hpmv")),
    *map(_triangular, ("trmv", "tbmv", "tpmv", "trsv", "tbsv", "tpsv")),
    _outer("ger", "hsd"),
    _outer("geru", "cz"),
    _outer("gerc", "cz"),
    *map(_rank_1, ("syr", "spr", "her", "hpr")),
    *map(_rank_2, ("syr2", "spr2", "her2", "hpr2")),
]
