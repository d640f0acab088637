"""Vector routines."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from blasgate_golden.algebra import norm, size_1
from blasgate_golden.precisions import Array
from blasgate_golden.routine import Args, OperandSpec, Routine

X = OperandSpec("x", "vector", lambda v: (v.n,))
Y = replace(X, name="y")
X_INOUT, Y_INOUT = replace(X, role="inout"), replace(Y, role="inout")
RESULT = OperandSpec("result", "block", lambda v: (1,), "out")
REAL_RESULT = replace(RESULT, element="real")


def _forward(v: Args) -> Array:
    """Netlib takes the one vector of asum and amax as empty unless its increment is positive."""
    x: Array = v.x if v.x_inc > 0 else v.x[:0]
    return x


def _reduction(
    name: str,
    precisions: str,
    fold: Callable[[Args], Any],
    result: OperandSpec = RESULT,
    **more: Any,
) -> Routine:
    factors = (X, Y) if "dot" in name else (X,)
    signature = " ".join(["n", *more.pop("scalars", ()), "result", *(f.name for f in factors)])
    return Routine(
        *(name, 1, precisions, signature, (*factors, result)),
        lambda v: {"result": np.array([fold(v)])},
        terms=lambda v: v.n,
        degree=len(factors),
        **more,
    )


def _search(name: str, ranking: Callable[[Array], Array]) -> Routine:
    def place_winner(v: Args, sort: str) -> None:
        """Moves the winner to an end or anywhere, with ties only after it."""
        if v.n < 2:
            return
        if v.seed % 3 == 1:  # one sign alone shows a search that starts from 0
            v.x.real = np.abs(v.x.real) * (1 if v.seed % 2 else -1)
        keys, at = ranking(v.x), (v.n - 1, 0, v.seed * 7919 % v.n, v.n // 2)[v.seed % 4]
        best, worst = v.x[keys.argmax()], v.x[keys.argmin()]
        v.x[:at][keys[:at] == keys.max()] = worst
        v.x[at] = best

    def first_best(v: Args) -> int:
        return int(ranking(_forward(v)).argmax()) if _forward(v).size else 0

    index = replace(RESULT, element="index")
    return _reduction(name, "hsdcz", first_best, index, ranking=ranking, prepare=place_winner)


SCAL = Routine(
    *("scal", 1, "hsdcz", "n alpha x", (X_INOUT,)),
    lambda v: {"x": v.alpha * v.x},
    degree=1,
    idle=lambda v: v.x_inc < 0,
    zero_alpha_reads=True,
)
AXPY = Routine(
    *("axpy", 1, "hsdcz", "n alpha x y", (X, replace(Y, role="sum"))),
    lambda v: {"y": v.alpha * v.x + v.y},
    degree=1,
)

ROUTINES = [
    Routine(
        *("swap", 1, "hsdcz", "n x y", (X_INOUT, Y_INOUT)), lambda v: {"x": v.y, "y": v.x}, degree=1
    ),
    SCAL,
    replace(SCAL, name="rscal", precisions="cz", real_scalars=("alpha",)),
    Routine(
        "copy", 1, "hsdcz", "n x y", (X, replace(Y, role="out")), lambda v: {"y": v.x}, degree=1
    ),
    AXPY,
    replace(AXPY, name="axpybatched", signature="n alpha x y batch", batching="listed"),
    Routine(
        *("had", 1, "hsdcz", "n alpha x y beta z", (X, Y, replace(X, name="z", role="sum"))),
        lambda v: {"z": v.alpha * v.x * v.y + v.beta * v.z},
    ),
    _reduction("dot", "hsd", lambda v: v.x @ v.y),
    _reduction("dotu", "cz", lambda v: v.x @ v.y),
    _reduction("dotc", "cz", lambda v: v.x.conj() @ v.y),
    _reduction(
        "dsdot", "s", lambda v: v.x @ v.y, replace(RESULT, element="double"), sums_in_double=True
    ),
    _reduction("sdsdot", "s", lambda v: v.bias + v.x @ v.y, scalars=("bias",), sums_in_double=True),
    _reduction("nrm2", "hsdcz", lambda v: norm(v.x), REAL_RESULT, exact=False),
    _reduction("asum", "hsdcz", lambda v: size_1(_forward(v)).sum(), REAL_RESULT),
    _reduction("sum", "hsdcz", lambda v: _forward(v).sum()),
    _search("amax", size_1),
    _search("amin", lambda x: -size_1(x)),
    _search("max", lambda x: x.real),
    _search("min", lambda x: -x.real),
]
