"""Products that read their factors where they lie, in one launch unless the sum is split."""

from math import prod
from typing import NamedTuple

from blasgate_kernels import hopper
from blasgate_kernels.dispatch.tiles import Product, launch_unpack, tile_program
from blasgate_kernels.families import fused
from blasgate_kernels.families.products import tensor_tile_sides, tile_sides
from blasgate_kernels.plan import NOTHING, WORKSPACE, Plan, Variant, ceil_div, round_up, splits
from blasgate_kernels.programs import Program
from blasgate_kernels.views import Matrix
from blasgate_params.values import ParameterSet

_PARTIAL_STEP = 16  # to which the rows of partial sums are padded, for the widest vector
_LONG_SUM = 128  # beyond which writing C across its lines costs little
_SMALLEST_BLOCK = 48
WGMMA_ALIGNMENT = 8
_MAPS_BYTES = 256  # that each group of gemm_wgmma needs, to describe the factors to the copy engine
_MOST_RESIDENT = 3


class _Kernel(NamedTuple):
    name: str
    program: Program
    p: ParameterSet
    tile: tuple[int, int]
    group_size: tuple[int, ...]


def _with_thin_side_down(job: Product) -> Product:
    """The transposed product if C's lines are very short, since tiles are thin only in rows."""
    c = job.c
    is_narrow = c.length <= fused.NARROW_LINES and c.lines > c.length and job.k > _LONG_SUM
    if not is_narrow or job.listed or not c.holds_all:
        return job
    turned = c._replace(lines=c.length, length=c.lines, ld=1, below=c.length, above=c.lines)
    return job._replace(a=job.b, b=job.a, c=turned, c_step=c.ld)


def _shape_class(family: str, c: Matrix) -> str:
    if max(c.lines, c.length) <= fused.NARROW_LINES:
        return f"{family}.compact"
    if c.lines <= fused.NARROW_LINES:
        return f"{family}.thin" if c.lines <= fused.THIN_LINES else f"{family}.narrow"
    is_small = c.length <= fused.SHORT_LINE or c.lines * c.length * c.batch < fused.FEW_ELEMENTS
    return f"{family}.small" if is_small else family


def _defines(plan: Plan, job: Product) -> dict[str, int]:
    """For gemm_pipelined.cl."""
    return {
        "STRUCTURED": int(not (job.a.holds_all and job.b.holds_all)),
        "ASYNC_COPIES": int(bool(plan.limits.tensor_precisions)),  # both came with SM 8.0
    }


def _on_plain_cores(plan: Plan, job: Product) -> _Kernel:
    key = _shape_class("GemmFused", job.c)
    p = plan.parameters(key)
    name = plan.choose(
        Variant("gemm_blocked", {"SERIAL=1": p.SERIAL == 1}),
        Variant("gemm_pipelined", {"SERIAL=0": p.SERIAL == 0}),
    )
    program = tile_program(
        plan,
        ["panels", name, "gemm_unpack"] if p.SERIAL else [name, "gemm_unpack"],
        key,
        PARTIAL_STEP=_PARTIAL_STEP,
        FUSED=1,
        UNPACK_WGS=fused.fused_group(p),
        **{} if p.SERIAL else _defines(plan, job),
    )
    return _Kernel(name, program, p, tile_sides(p), (1, 1) if p.SERIAL else (p.TN, p.TM))


def _with_mma(plan: Plan, job: Product) -> _Kernel:
    key = _shape_class("GemmMma", job.c)
    p = plan.parameters(key)
    tile = {"TM": 8 * p.WM, "TN": 4 * p.WN, "MR": 2 * p.FM, "NV": p.FN, "VM": 2, "VW": 4}
    program = tile_program(
        plan,
        ["gemm_pipelined", "gemm_unpack"],
        key,
        FUSED=1,
        TENSOR=1,
        PARTIAL_STEP=_PARTIAL_STEP,
        UNPACK_WGS=fused.mma_group(p),
        **tile | _defines(plan, job),
    )
    return _Kernel("gemm_mma", program, p, tensor_tile_sides(p), (fused.mma_group(p),))


def _with_wgmma(plan: Plan, job: Product) -> _Kernel:
    key = _shape_class("GemmWgmma", job.c)
    p = plan.parameters(key)
    tile, group = fused.wgmma_tile_sides(p), fused.wgmma_group(p)
    program = plan.program(
        ["gemm_common", "hopper", "gemm_wgmma", "gemm_unpack"],
        key,
        width=8,
        MT=tile[0],
        KT=fused.WGMMA_DEPTH,
        ALIGN=1,
        PARTIAL_STEP=_PARTIAL_STEP,
        UNPACK_WGS=group,
        POOL_BYTES=fused.wgmma_pool(p),
        **hopper.wgmma_defines(p.NT, a_across=job.a.across, b_across=job.b.across),
    )
    for factor in (job.a, job.b):
        plan.require_alignment(factor.slot, WGMMA_ALIGNMENT)
    return _Kernel("gemm_wgmma", program, p, tile, (group,))


def _for_every_core(plan: Plan, c: Matrix, down: int, across: int) -> tuple[int, int]:
    """More and smaller blocks, where a few would keep some of a CPU's cores waiting."""
    cores = plan.compute_units
    while (groups := down * across * c.batch) < 4 * cores and groups % cores:
        height, width = c.lines // down, c.length // across
        if max(height, width) < 2 * _SMALLEST_BLOCK:
            break
        down, across = (down + 1, across) if height >= width else (down, across + 1)
    return down, across


def _resident_groups(plan: Plan, p: ParameterSet) -> int:
    """As many groups of gemm_wgmma as can run at once."""
    on_each_unit = min(hopper.LOCAL_MEMORY // (fused.wgmma_pool(p) + 1024) or 1, _MOST_RESIDENT)
    return min(plan.compute_units * on_each_unit, plan.room // _MAPS_BYTES)


def launch_fused(plan: Plan, whole: Product, path: str) -> None:
    """`path` is the kernel on tensor cores, or any other name for the GemmFused family."""
    job = _with_thin_side_down(whole)
    choose = {"gemm_mma": _with_mma, "gemm_wgmma": _with_wgmma}.get(path, _on_plain_cores)
    kernel, c = choose(plan, job), job.c
    down, across = ceil_div(c.lines, kernel.tile[0]), ceil_div(c.length, kernel.tile[1])
    plane = c.batch * c.lines * round_up(c.length, _PARTIAL_STEP)
    fitting = max((plan.room - 2 * _MAPS_BYTES) // (plane * plan.element.number_size), 1)
    parts = min(splits(kernel.p, groups=down * across * c.batch, depth=job.k), fitting)
    if kernel.name == "gemm_blocked" and parts == 1:
        down, across = _for_every_core(plan, c, down, across)
    with plan.step():
        partials = plan.reserve(parts * plane, plan.element.number_size) if parts > 1 else 0
        groups: tuple[int, ...] = (down, across, parts * c.batch)
        values = [*job.values(parts), partials]
        if kernel.name == "gemm_wgmma":
            tiles = prod(groups)
            groups = (min(tiles, _resident_groups(plan, kernel.p)),)
            maps = plan.reserve(groups[0] * _MAPS_BYTES // 4, 4)
            values += (maps, c.batch, tiles)
        scratch = WORKSPACE if parts > 1 or kernel.name == "gemm_wgmma" else NOTHING
        plan.launch(
            kernel.program,
            kernel.name,
            groups=groups,
            group_size=kernel.group_size,
            slots=[
                job.a.slot,
                job.b.slot,
                c.slot,
                scratch,
                job.table_slot,
            ],
            values=values,
        )
        if parts > 1:
            launch_unpack(plan, kernel.program, job, parts=parts, partials=partials)


def launch_tiny(plan: Plan, job: Product) -> None:
    p, c = plan.parameters("GemmTiny"), job.c
    blocks = ceil_div(c.lines, p.MR) * ceil_div(c.length, p.VW) * min(p.WPT, c.batch)
    plan.launch(
        plan.program(["gemm_common", "gemm_tiny"], "GemmTiny", width=p.VW, MT=1, NT=1, KT=1),
        "gemm_tiny",
        groups=(ceil_div(c.batch, p.WPT), 1 if p.WGS == 1 else ceil_div(blocks, p.WGS)),
        group_size=(p.WGS,),
        slots=[job.a.slot, job.b.slot, c.slot, job.table_slot],
        values=[*job.values(), c.batch],
    )
