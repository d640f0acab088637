"""Vector routines."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from blasgate_golden.algebra import norm, size_1
from blasgate_golden.arguments import DenseArgs
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind, OperandSpec, Outputs, Routine

X = OperandSpec("x", storage="vector", shape=lambda args: (args.n,))
Y = replace(X, name="y")
X_INOUT = replace(X, role="inout")
Y_INOUT = replace(Y, role="inout")
RESULT = OperandSpec("result", storage="block", shape=lambda args: (1,), role="out")
REAL_RESULT = replace(RESULT, element="real")


def _forward(args: DenseArgs) -> Array:
    """x as asum and amax see it: Netlib takes it as empty unless its increment is positive."""
    return args.x if args.x_inc > 0 else args.x[:0]


def _reduction(
    name: str,
    *,
    precisions: str,
    fold: Callable[[DenseArgs], Any],
    vectors: tuple[OperandSpec, ...] = (X,),
    result: OperandSpec = RESULT,
) -> Routine:
    """A routine that folds its vectors into one number."""
    vector_names = " ".join(vector.name for vector in vectors)
    return Routine(
        name=name,
        level=1,
        precisions=precisions,
        signature=f"n result {vector_names}",
        operands=(*vectors, result),
        reference=lambda args: {"result": np.array([fold(args)])},
        terms=lambda args: args.n,
        degree=len(vectors),
    )


def _search(
    name: str, *, ranking: Callable[[Array], Array], ranks_real_parts: bool = False
) -> Routine:
    """A routine that gives the index of the first element with the highest ranking."""

    def place_winner(args: DenseArgs, kind: DataKind) -> None:
        """Moves the winner to an end or anywhere, with ties only after it."""
        x, n, seed = args.x, args.n, args.seed
        if n < 2:
            return
        if seed % 3 == 1:  # one sign alone shows a search that starts from 0
            x.real = np.abs(x.real) * (1 if seed % 2 else -1)
        places = (n - 1, 0, seed * 7919 % n, n // 2)
        place = places[seed % len(places)]
        ranks = ranking(x)
        winner = ranks.argmax()
        best, worst = x[winner], x[ranks.argmin()]
        x[np.flatnonzero(ranks[:place] == ranks[winner])] = worst
        x[place] = best

    def first_best(args: DenseArgs) -> int:
        x = _forward(args)
        return int(ranking(x).argmax()) if x.size else 0

    index = replace(RESULT, element="index")
    reduction = _reduction(name, precisions="hsdcz", fold=first_best, result=index)
    return replace(
        reduction, ranking=ranking, prepare=place_winner, ranks_real_parts=ranks_real_parts
    )


def _copy(args: DenseArgs) -> Outputs:
    if args.y_inc == 0:  # every element of y is the same one, and the last write to it stays
        return {"y": np.repeat(args.x[-1:], args.n)}
    return {"y": args.x}


def _dot(args: DenseArgs) -> Any:
    return args.x @ args.y


def _nrm2(args: DenseArgs) -> Any:
    return norm(_forward(args) if args.older_netlib else args.x)


SCAL = Routine(
    name="scal",
    level=1,
    precisions="hsdcz",
    signature="n alpha x",
    operands=(X_INOUT,),
    reference=lambda args: {"x": args.alpha * args.x},
    degree=1,
    idle=lambda args: args.x_inc < 0,
    only_moves=True,
    zero_alpha_reads=True,
)
AXPY = Routine(
    name="axpy",
    level=1,
    precisions="hsdcz",
    signature="n alpha x y",
    operands=(X, replace(Y, role="sum")),
    reference=lambda args: {"y": args.alpha * args.x + args.y},
    degree=1,
)
_DOT = _reduction("dot", precisions="hsd", fold=_dot, vectors=(X, Y))

ROUTINES = [
    Routine(
        name="swap",
        level=1,
        precisions="hsdcz",
        signature="n x y",
        operands=(X_INOUT, Y_INOUT),
        reference=lambda args: {"x": args.y, "y": args.x},
        degree=1,
        only_moves=True,
    ),
    SCAL,
    replace(SCAL, name="rscal", precisions="cz", real_scalars=("alpha",)),
    Routine(
        name="copy",
        level=1,
        precisions="hsdcz",
        signature="n x y",
        operands=(X, replace(Y, role="out")),
        reference=_copy,
        degree=1,
        only_moves=True,
        zero_output_increment=True,
    ),
    AXPY,
    replace(AXPY, name="axpybatched", signature="n alpha x y batch", batching="listed"),
    Routine(
        name="had",
        level=1,
        precisions="hsdcz",
        signature="n alpha x y beta z",
        operands=(X, Y, replace(X, name="z", role="sum")),
        reference=lambda args: {"z": args.alpha * args.x * args.y + args.beta * args.z},
    ),
    _DOT,
    replace(_DOT, name="dotu", precisions="cz"),
    _reduction("dotc", precisions="cz", fold=lambda args: args.x.conj() @ args.y, vectors=(X, Y)),
    replace(
        _DOT,
        name="dsdot",
        precisions="s",
        operands=(X, Y, replace(RESULT, element="double")),
        sums_in_double=True,
    ),
    replace(
        _DOT,
        name="sdsdot",
        precisions="s",
        signature="n bias result x y",
        reference=lambda args: {"result": np.array([args.bias + _dot(args)])},
        sums_in_double=True,
    ),
    replace(
        _reduction("nrm2", precisions="hsdcz", fold=_nrm2, result=REAL_RESULT),
        combine=np.hypot,
        exact=False,
    ),
    _reduction(
        "asum",
        precisions="hsdcz",
        fold=lambda args: size_1(_forward(args)).sum(),
        result=REAL_RESULT,
    ),
    _reduction("sum", precisions="hsdcz", fold=lambda args: _forward(args).sum()),
    _search("amax", ranking=size_1),
    _search("amin", ranking=lambda x: -size_1(x)),
    _search("max", ranking=lambda x: x.real, ranks_real_parts=True),
    _search("min", ranking=lambda x: -x.real, ranks_real_parts=True),
]
