"""Matrix-matrix routines."""

from dataclasses import replace
from typing import Any

from blasgate_golden.algebra import op, product
from blasgate_golden.arguments import Args, DenseArgs
from blasgate_golden.precisions import Array
from blasgate_golden.routine import OperandRole, OperandSpec, Outputs, Routine, Structure

_PRECISIONS = {"symmetric": "hsdcz", "hermitian": "cz"}


def _matrix(
    name: str,
    *,
    rows: str,
    columns: str,
    trans: str = "",
    role: OperandRole = "in",
    structure: Structure = "general",
) -> OperandSpec:
    """A matrix for which op(it) is `rows` by `columns`. Those and `trans` name arguments."""

    def shape(args: Args) -> tuple[int, ...]:
        values = vars(args)
        if trans and values[trans] != "n":
            return values[columns], values[rows]
        return values[rows], values[columns]

    return OperandSpec(name, storage="matrix", shape=shape, role=role, structure=structure)


def _order(args: Args) -> int:
    """The order of the square matrix that multiplies from `side`."""
    return args.m if args.side == "left" else args.n


def _on_side(args: Args, square: Array, other: Array) -> Any:
    return product(square, other) if args.side == "left" else product(other, square)


def _square(structure: Structure) -> OperandSpec:
    return OperandSpec(
        "a", storage="matrix", shape=lambda args: (_order(args), _order(args)), structure=structure
    )


def _mirrored(name: str, *, structure: Structure) -> Routine:
    """C = alpha A B + beta C, or with B A, where one triangle of A implies the other."""
    return Routine(
        name=name,
        level=3,
        precisions=_PRECISIONS[structure],
        signature="layout side uplo m n alpha a b beta c",
        operands=(_square(structure), _matrix("b", rows="m", columns="n"), C),
        reference=lambda args: {
            "c": args.alpha * _on_side(args, args.a, args.b) + args.beta * args.c
        },
        terms=_order,
    )


def _rank_k(name: str, *, structure: Structure, real_scalars: tuple[str, ...] = ()) -> Routine:
    """C = alpha A A' + beta C, on one triangle."""
    transpose = "c" if structure == "hermitian" else "t"

    def reference(args: DenseArgs) -> Outputs:
        a = op(args.a, args.trans)
        return {"c": args.alpha * product(a, op(a, transpose)) + args.beta * args.c}

    return Routine(
        name=name,
        level=3,
        precisions=_PRECISIONS[structure],
        signature="layout uplo trans n k alpha a beta c",
        operands=(
            _matrix("a", rows="n", columns="k", trans="trans"),
            _matrix("c", rows="n", columns="n", role="sum", structure=structure),
        ),
        reference=reference,
        terms=lambda args: args.k,
        real_scalars=real_scalars,
        choices={"trans": ("n", transpose)},
    )


def _rank_2k(name: str, *, structure: Structure, real_scalars: tuple[str, ...] = ()) -> Routine:
    """C = alpha A B' + (alpha A B')' + beta C, on one triangle."""
    transpose = "c" if structure == "hermitian" else "t"

    def reference(args: DenseArgs) -> Outputs:
        a, b = op(args.a, args.trans), op(args.b, args.trans)
        term = args.alpha * product(a, op(b, transpose))
        return {"c": term + op(term, transpose) + args.beta * args.c}

    rank_k = _rank_k(name, structure=structure, real_scalars=real_scalars)
    a, c = rank_k.operands
    return replace(
        rank_k,
        signature="layout uplo trans n k alpha a b beta c",
        operands=(a, replace(a, name="b"), c),
        reference=reference,
        terms=lambda args: 2 * args.k,
    )


def _gemm(args: DenseArgs) -> Outputs:
    a, b = op(args.a, args.trans_a), op(args.b, args.trans_b)
    return {"c": args.alpha * product(a, b) + args.beta * args.c}


def _triangular_product(args: DenseArgs) -> Any:
    return _on_side(args, op(args.a, args.trans), args.b)


C = _matrix("c", rows="m", columns="n", role="sum")
_GEMM_B = _matrix("b", rows="k", columns="n", trans="trans_b")
GEMM = Routine(
    name="gemm",
    level=3,
    precisions="hsdcz",
    signature="layout trans_a trans_b m n k alpha a b beta c",
    operands=(_matrix("a", rows="m", columns="k", trans="trans_a"), _GEMM_B, C),
    reference=_gemm,
    terms=lambda args: args.k,
)
TRMM = Routine(
    name="trmm",
    level=3,
    precisions="hsdcz",
    signature="layout side uplo trans diag m n alpha a b",
    operands=(_square("triangular"), _matrix("b", rows="m", columns="n", role="inout")),
    reference=lambda args: {"b": args.alpha * _triangular_product(args)},
    terms=_order,
)
_BATCHED_SIGNATURE = f"{GEMM.signature} batch"

ROUTINES = [
    GEMM,
    replace(GEMM, name="gemmbatched", signature=_BATCHED_SIGNATURE, batching="listed"),
    replace(GEMM, name="gemmstridedbatched", signature=_BATCHED_SIGNATURE, batching="strided"),
    replace(
        GEMM,
        name="gemmtr",
        signature="layout uplo trans_a trans_b n k alpha a b beta c",
        operands=(
            _matrix("a", rows="n", columns="k", trans="trans_a"),
            _GEMM_B,
            _matrix("c", rows="n", columns="n", role="sum", structure="half"),
        ),
    ),
    _mirrored("symm", structure="symmetric"),
    _mirrored("hemm", structure="hermitian"),
    _rank_k("syrk", structure="symmetric"),
    _rank_k("herk", structure="hermitian", real_scalars=("alpha", "beta")),
    _rank_2k("syr2k", structure="symmetric"),
    _rank_2k("her2k", structure="hermitian", real_scalars=("beta",)),
    TRMM,
    replace(
        TRMM,
        name="trsm",
        precisions="sdcz",
        reference=lambda args: {"b": _triangular_product(args)},
        solves=True,
    ),
    Routine(
        name="omatcopy",
        level=2,
        precisions="hsdcz",
        signature="layout trans m n alpha a b",
        operands=(
            _matrix("a", rows="m", columns="n"),
            _matrix("b", rows="m", columns="n", trans="trans", role="out"),
        ),
        reference=lambda args: {"b": args.alpha * op(args.a, args.trans)},
        degree=1,
        only_moves=True,
    ),
]
