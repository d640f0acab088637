"""Element-wise operations and reductions."""

import struct
from collections.abc import Sequence
from enum import IntEnum

from blasgate_kernels.plan import NOTHING, TABLE, WORKSPACE, Plan, Value, ceil_div, splits
from blasgate_kernels.scalars import ONE, ZERO, Scalar
from blasgate_kernels.views import Vector

ELEMENTWISE_FAMILIES = ("Vector",)
REDUCTION_FAMILIES = ("Reduce",)


class Combination(IntEnum):
    """The modes of `combine` in elementwise.cl."""

    COPY = 0
    SCALE = 1
    STRETCH = 2
    ADD = 3
    PRODUCT = 4


class Rotation(IntEnum):
    """The modes of `rotate` in elementwise.cl."""

    SWAP = 0
    GIVENS = 1
    MODIFIED = 2


class Reduction(IntEnum):
    """The operations of reduce.cl."""

    DOT = 0
    SUM = 1
    NORM = 2
    SEARCH = 3


def _elementwise(
    plan: Plan,
    kernel: str,
    views: Sequence[Vector],
    *,
    slots: Sequence[int],
    values: Sequence[Value],
) -> None:
    n, batch = views[0].n, views[0].batch
    if n == 0 or batch == 0:
        return
    p = plan.parameters("Vector")
    form, width = plan.choose_form(kernel, p, views)
    plan.launch(
        plan.program(["elementwise"], "Vector", width=width),
        form,
        groups=(ceil_div(n, p.WGS * p.WPT * width), batch),
        group_size=(p.WGS,),
        slots=slots,
        values=[n, *values],
    )


def combine(
    plan: Plan,
    mode: Combination,
    x: Vector,
    z: Vector,
    *,
    alpha: Scalar = ONE,
    beta: Scalar = ZERO,
    y: Vector | None = None,
) -> None:
    """z = alpha x y + beta z, or as much of that as the mode has."""
    if alpha.is_zero and beta.is_one:
        return
    y = y or x
    listed = bool(plan.table)
    _elementwise(
        plan,
        "combine",
        [x, y, z],
        slots=[
            x.slot,
            y.slot if mode is Combination.PRODUCT else NOTHING,
            z.slot,
            TABLE if listed else NOTHING,
        ],
        values=[x.struct, y.struct, z.struct, alpha, beta, mode, listed],
    )


def rotate(
    plan: Plan,
    mode: Rotation,
    x: Vector,
    y: Vector,
    *,
    cosine: Scalar = ZERO,
    sine: Scalar = ZERO,
    param: Vector | None = None,
) -> None:
    """Replaces x and y by two combinations of them."""
    _elementwise(
        plan,
        "rotate",
        [x, y],
        slots=[x.slot, y.slot, param.slot if param else NOTHING],
        values=[x.struct, y.struct, param.offset if param else 0, cosine, sine, mode],
    )


def reduce(
    plan: Plan,
    operation: Reduction,
    x: Vector,
    result: Vector,
    *,
    y: Vector | None = None,
    absolute: bool = False,
    negate: bool = False,
    narrow: bool = False,
    bias: Scalar = ZERO,
) -> None:
    """Folds x, or x and y, into one element. reduce.cl says what the flags mean."""
    y = y or x
    p = plan.parameters("Reduce")
    form, width = plan.choose_form("reduce", p, [x, y])
    program = plan.program(["reduce"], "Reduce", width=width, OPERATION=int(operation))
    parts = splits(p, groups=1, depth=x.n)
    options = struct.pack("4i", absolute, negate, result.offset, narrow)
    plan.launch(
        program,
        form,
        groups=(parts,),
        group_size=(p.WGS,),
        slots=[x.slot, y.slot, result.slot, WORKSPACE if parts > 1 else NOTHING],
        values=[x.n, x.struct, y.struct, options, bias],
    )
    if parts > 1:
        plan.reserve(3 * parts, plan.element.real_size)
        plan.launch(
            program,
            "reduce_finish",
            groups=(1,),
            group_size=(p.WGS,),
            slots=[result.slot, WORKSPACE],
            values=[parts, options, bias],
        )
