"""Matrix-vector routines. One dense reference serves each family, whatever the storage."""

from dataclasses import replace

import numpy as np

from blasgate_golden.algebra import op
from blasgate_golden.arguments import Args, DenseArgs
from blasgate_golden.catalogue.level1 import X_INOUT, X, Y
from blasgate_golden.routine import OperandSpec, Outputs, Routine, Storage, Structure

GENERAL = OperandSpec("a", storage="matrix", shape=lambda args: (args.m, args.n))
_PRECISIONS = {"symmetric": "hsd", "hermitian": "cz"}


def _square(storage: Storage, structure: Structure) -> OperandSpec:
    return OperandSpec(
        "a", storage=storage, shape=lambda args: (args.n, args.n), structure=structure
    )


def _sizes(storage: Storage) -> str:
    """The sizes of a square matrix in a signature."""
    return "n kd" if storage == "banded" else "n"


def _mirrored(name: str, *, structure: Structure, storage: Storage) -> Routine:
    """y = alpha A x + beta y, where one triangle of A implies the other."""

    def terms(args: Args) -> int:
        return min(args.n, 2 * args.kd + 1) if storage == "banded" else args.n

    return Routine(
        name=name,
        level=2,
        precisions=_PRECISIONS[structure],
        signature=f"layout uplo {_sizes(storage)} alpha a x beta y",
        operands=(_square(storage, structure), X, replace(Y, role="sum")),
        reference=lambda args: {"y": args.alpha * (args.a @ args.x) + args.beta * args.y},
        terms=terms,
    )


def _triangular(name: str, *, storage: Storage, solves: bool = False) -> Routine:
    """x = op(A) x for a triangular A, or the solve that undoes it."""

    def terms(args: Args) -> int:
        return min(args.n, args.kd + 1) if storage == "banded" else args.n

    return Routine(
        name=name,
        level=2,
        precisions="sdcz" if solves else "hsdcz",
        signature=f"layout uplo trans diag {_sizes(storage)} a x",
        operands=(_square(storage, "triangular"), X_INOUT),
        reference=lambda args: {"x": op(args.a, args.trans) @ args.x},
        terms=terms,
        solves=solves,
    )


def _outer(name: str, *, precisions: str, conjugates: bool = False) -> Routine:
    """A += alpha x y', for a general A."""

    def reference(args: DenseArgs) -> Outputs:
        y = args.y.conj() if conjugates else args.y
        return {"a": np.outer(args.alpha * args.x, y) + args.a}

    return Routine(
        name=name,
        level=2,
        precisions=precisions,
        signature="layout m n alpha x y a",
        operands=(replace(X, shape=lambda args: (args.m,)), Y, replace(GENERAL, role="sum")),
        reference=reference,
    )


def _rank_1(name: str, *, structure: Structure, storage: Storage) -> Routine:
    """A += alpha x x', on one triangle."""
    return Routine(
        name=name,
        level=2,
        precisions=_PRECISIONS[structure],
        signature="layout uplo n alpha x a",
        operands=(X, replace(_square(storage, structure), role="sum")),
        reference=lambda args: {"a": np.outer(args.alpha * args.x, args.x.conj()) + args.a},
        real_scalars=("alpha",),
    )


def _rank_2(name: str, *, structure: Structure, storage: Storage) -> Routine:
    """A += alpha x y' + (alpha x y')', on one triangle."""

    def reference(args: DenseArgs) -> Outputs:
        term = np.outer(args.alpha * args.x, args.y.conj())
        return {"a": term + op(term, "c") + args.a}

    return Routine(
        name=name,
        level=2,
        precisions=_PRECISIONS[structure],
        signature="layout uplo n alpha x y a",
        operands=(X, Y, replace(_square(storage, structure), role="sum")),
        reference=reference,
        terms=lambda args: 2,
    )


def _rows(args: Args) -> int:
    """The number of rows of op(A)."""
    return args.m if args.trans == "n" else args.n


def _columns(args: Args) -> int:
    """The number of columns of op(A)."""
    return args.n if args.trans == "n" else args.m


def _gemv(args: DenseArgs) -> Outputs:
    return {"y": args.alpha * (op(args.a, args.trans) @ args.x) + args.beta * args.y}


_GEMV_X = replace(X, shape=lambda args: (_columns(args),))
_GEMV_Y = replace(Y, shape=lambda args: (_rows(args),), role="sum")
GEMV = Routine(
    name="gemv",
    level=2,
    precisions="hsdcz",
    signature="layout trans m n alpha a x beta y",
    operands=(GENERAL, _GEMV_X, _GEMV_Y),
    reference=_gemv,
    terms=_columns,
    idle=lambda args: args.m == 0 or args.n == 0,
)

ROUTINES = [
    GEMV,
    replace(
        GEMV,
        name="gbmv",
        signature="layout trans m n kl ku alpha a x beta y",
        operands=(replace(GENERAL, storage="banded"), _GEMV_X, _GEMV_Y),
        terms=lambda args: min(_columns(args), args.kl + args.ku + 1),
    ),
    _mirrored("symv", structure="symmetric", storage="matrix"),
    _mirrored("sbmv", structure="symmetric", storage="banded"),
    _mirrored("spmv", structure="symmetric", storage="packed"),
    _mirrored("hemv", structure="hermitian", storage="matrix"),
    _mirrored("hbmv", structure="hermitian", storage="banded"),
    _mirrored("hpmv", structure="hermitian", storage="packed"),
    _triangular("trmv", storage="matrix"),
    _triangular("tbmv", storage="banded"),
    _triangular("tpmv", storage="packed"),
    _triangular("trsv", storage="matrix", solves=True),
    _triangular("tbsv", storage="banded", solves=True),
    _triangular("tpsv", storage="packed", solves=True),
    _outer("ger", precisions="hsd"),
    _outer("geru", precisions="cz"),
    _outer("gerc", precisions="cz", conjugates=True),
    _rank_1("syr", structure="symmetric", storage="matrix"),
    _rank_1("spr", structure="symmetric", storage="packed"),
    _rank_1("her", structure="hermitian", storage="matrix"),
    _rank_1("hpr", structure="hermitian", storage="packed"),
    _rank_2("syr2", structure="symmetric", storage="matrix"),
    _rank_2("spr2", structure="symmetric", storage="packed"),
    _rank_2("her2", structure="hermitian", storage="matrix"),
    _rank_2("hpr2", structure="hermitian", storage="packed"),
]
