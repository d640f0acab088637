"""C = alpha A B + beta C, for every structure of A, B and C, and for batches."""

import struct
from typing import NamedTuple

from blasgate_kernels.dispatch.moves import copy_matrix
from blasgate_kernels.plan import (
    NOTHING,
    TABLE,
    WORKSPACE,
    Plan,
    Variant,
    ceil_div,
    round_up,
    splits,
)
from blasgate_kernels.programs import Program
from blasgate_kernels.views import Matrix, dense
from blasgate_params.values import ParameterSet

SKINNY_SIDE = 64
SMALL_AREA = 1536**2


class _Product(NamedTuple):
    """As kernels want it: C's rows are contiguous, and `b` is transposed."""

    a: Matrix
    b: Matrix
    c: Matrix
    k: int
    scalars: tuple[bytes, bytes]
    table: int

    def values(self, parts: int = 1) -> tuple[bytes, ...]:
        sizes = struct.pack("3i", self.k, self.table == TABLE, parts)
        return self.a.struct + self.b.struct + self.c.struct + sizes, *self.scalars

    def tiles(self, rows: int, columns: int) -> tuple[int, int]:
        return ceil_div(self.c.lines, rows), ceil_div(self.c.length, columns)


def _tiled(plan: Plan, files: str, p: ParameterSet) -> tuple[Program, int, int]:
    rows, columns = p.TM * p.MR, p.TN * p.NV * p.VW
    width = p.VW if plan.element.parts == 1 else 1
    files = f"gemm_common gemm_tile {files}"
    return plan.program(files, p, width, MT=rows, NT=columns, packed="real"), rows, columns


def _direct(plan: Plan, job: _Product) -> None:
    p = plan.parameters("GemmDirect")
    program, rows, columns = _tiled(plan, "gemm_direct", p)
    slots = (job.a.slot, job.b.slot, job.c.slot, job.table)
    groups = (*job.tiles(rows, columns), job.c.batch)
    plan.launch(program, "gemm_direct", groups, (p.TN, p.TM), slots, *job.values())


def _pack(
    plan: Plan,
    job: _Product,
    program: Program,
    p: ParameterSet,
    tile: tuple[int, int],
    size: int,
) -> int:
    """Packs both factors into items of `size` bytes, and returns their offset in the workspace."""
    panels = job.tiles(*tile)
    rows = sum(
        count * height * (job.c.batch if factor.stride or job.table == TABLE else 1)
        for factor, count, height in zip((job.a, job.b), panels, tile, strict=True)
    )
    offset = plan.reserve(rows * round_up(job.k, p.KP) * plan.element.parts, size)
    groups = (ceil_div(job.k, p.KP), sum(panels), job.c.batch)
    slots = (job.a.slot, job.b.slot, WORKSPACE, job.table)
    plan.launch(program, "gemm_pack", groups, (p.PACK_WGS,), slots, *job.values(), offset)
    return offset


def _indirect(plan: Plan, job: _Product) -> None:
    c = job.c
    skinny, small = min(c.lines, c.length) <= SKINNY_SIDE, c.lines * c.length < SMALL_AREA
    p = plan.parameters("Gemm.skinny" if skinny else "Gemm.small" if small else "Gemm")
    program, rows, columns = _tiled(plan, "gemm_pack gemm_indirect", p)
    name = plan.choose(
        Variant("gemm_local", {"STAGED=1": p.STAGED == 1}),
        Variant("gemm_register", {"STAGED=0": p.STAGED == 0}),
    )
    panels = _pack(plan, job, program, p, (rows, columns), plan.element.real_size)
    down, across = job.tiles(rows, columns)
    parts = splits(p, down * across * c.batch, job.k)
    partials = 0
    if parts > 1:
        count = parts * c.batch * c.lines * across * columns
        partials = plan.reserve(count, plan.element.number_size)
    values: list[bytes | int] = [*job.values(parts), partials]
    slots = (WORKSPACE, c.slot, WORKSPACE, job.table)
    plan.launch(
        program, name, (down, across, parts * c.batch), (p.TN, p.TM), slots, *values, panels
    )
    if parts > 1:
        groups = (ceil_div(c.length, 1024), c.lines, c.batch)
        plan.launch(program, "gemm_unpack", groups, (p.PACK_WGS,), slots[1:], *values)


def _tensor(plan: Plan, job: _Product) -> None:
    p = plan.parameters("GemmTensor")
    tile = 16 * p.WM * p.FM, 16 * p.WN * p.FN
    files = "gemm_common gemm_fragments gemm_pack gemm_tensor"
    program = plan.program(files, p, 4, MT=tile[0], NT=tile[1], packed="stored", TENSOR=1, ALIGN=1)
    panels = _pack(plan, job, program, p, tile, plan.element.size)
    groups, slots = (*job.tiles(*tile), job.c.batch), (WORKSPACE, job.c.slot, job.table)
    plan.launch(program, "gemm_tensor", groups, (32 * p.WM * p.WN,), slots, *job.values(), panels)


def _copied(plan: Plan, source: Matrix) -> Matrix:
    offset = plan.reserve(source.lines * source.length, plan.element.size)
    copy = dense(WORKSPACE, offset, source.lines, source.length)._replace(across=source.across)
    copy_matrix(plan, source, copy)
    return copy


def product(
    plan: Plan, a: Matrix, b: Matrix, c: Matrix, alpha: complex = 1, beta: complex = 0
) -> None:
    """Either factor may be C itself. A listed batch has its scalars in the plan's table."""
    m, n, k = c.rows, c.columns, 0 if alpha == 0 else a.columns
    if m == 0 or n == 0 or c.batch == 0 or (k == 0 and beta == 1):
        return
    p = plan.parameters("GemmRoutine")
    threshold = p.MIN_INDIRECT_SIZE
    # Packing pays through reuse, of which a thin product has little, or by splitting a long sum.
    large = (m * n * k >= threshold**3 and min(m, n) > p.THIN_SIDE) or k > 2 * threshold
    has_terms = {"a k above 0 and an alpha other than 0": k > 0}
    has_cores = {"tensor cores for it": plan.element.letter in plan.limits.tensor_precisions}
    path = plan.choose(
        Variant("gemm_tensor", has_terms | has_cores, large and min(m, n) > SKINNY_SIDE),
        Variant("gemm_local", has_terms, large),
        Variant("gemm_register", has_terms, large),
        Variant("gemm_direct"),
    )
    with plan.step():
        if path == "gemm_direct" and k:  # the other paths read only their packed copies
            a, b = (_copied(plan, factor) if factor is c else factor for factor in (a, b))
        a, b, c = (b.transposed(), a, c.transposed()) if c.across else (a, b.transposed(), c)
        scalars = plan.element.number(alpha if k else 0), plan.element.number(beta)
        job = _Product(a, b, c, k, scalars, TABLE if plan.table else NOTHING)
        {"gemm_tensor": _tensor, "gemm_direct": _direct}.get(path, _indirect)(plan, job)
