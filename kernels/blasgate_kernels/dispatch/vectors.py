"""Element-wise operations and reductions."""

import struct
from enum import IntEnum

from blasgate_kernels.plan import NOTHING, TABLE, WORKSPACE, Plan, ceil_div, splits
from blasgate_kernels.views import Vector

# These mirror the constants of elementwise.cl and reduce.cl.
Combination = IntEnum("Combination", "COPY SCALE STRETCH ADD PRODUCT", start=0)
Rotation = IntEnum("Rotation", "SWAP GIVENS MODIFIED", start=0)
Reduction = IntEnum("Reduction", "DOT SUM NORM SEARCH", start=0)


def _elementwise(
    plan: Plan, kernel: str, views: list[Vector], slots: tuple[int, ...], *values: bytes | int
) -> None:
    n, batch = views[0].n, views[0].batch
    if n == 0 or batch == 0:
        return
    p = plan.parameters("Vector")
    contiguous = all(view.inc == 1 for view in views)
    aligned = all(view.aligned(p.VW) for view in views)
    name, width = plan.vectorise(kernel, p, contiguous=contiguous, aligned=aligned)
    groups = (ceil_div(n, p.WGS * p.WPT * width), batch)
    plan.launch(plan.program("elementwise", p, width), name, groups, (p.WGS,), slots, n, *values)


def combine(
    plan: Plan,
    mode: Combination,
    x: Vector,
    z: Vector,
    alpha: complex = 1,
    beta: complex = 0,
    y: Vector | None = None,
) -> None:
    if alpha == 0 and beta == 1:
        return
    y = y or x
    listed = bool(plan.table)
    slots = (x.slot, y.slot, z.slot, TABLE if listed else NOTHING)
    scalars = plan.element.number(alpha), plan.element.number(beta)
    values = (x.struct, y.struct, z.struct, *scalars, mode, listed)
    _elementwise(plan, "combine", [x, y, z], slots, *values)


def rotate(
    plan: Plan,
    mode: Rotation,
    x: Vector,
    y: Vector,
    c: complex = 0,
    s: complex = 0,
    param: Vector | None = None,
) -> None:
    slots = (x.slot, y.slot, param.slot if param else NOTHING)
    angle = plan.element.real(c.real), plan.element.real(s.real)
    values = (x.struct, y.struct, param.offset if param else 0, *angle, mode)
    _elementwise(plan, "rotate", [x, y], slots, *values)


def reduce(
    plan: Plan,
    operation: Reduction,
    x: Vector,
    result: Vector,
    y: Vector | None = None,
    *,
    absolute: bool = False,
    negate: bool = False,
    narrow: bool = False,
    bias: complex = 0,
) -> None:
    y = y or x
    p = plan.parameters("Reduce")
    contiguous, aligned = x.inc == 1 and y.inc == 1, x.aligned(p.VW) and y.aligned(p.VW)
    name, width = plan.vectorise("reduce", p, contiguous=contiguous, aligned=aligned)
    program = plan.program("reduce", p, width, OPERATION=int(operation))
    groups = splits(p, 1, x.n)
    partials = WORKSPACE if groups > 1 else NOTHING
    ending = (
        struct.pack("4i", absolute, negate, result.offset, narrow),
        plan.element.real(bias.real),
    )
    slots = (x.slot, y.slot, result.slot, partials)
    plan.launch(program, name, (groups,), (p.WGS,), slots, x.n, x.struct, y.struct, *ending)
    if groups > 1:
        plan.reserve(3 * groups, plan.element.real_size)
        plan.launch(program, "reduce_finish", (1,), (p.WGS,), slots[2:], groups, *ending)
