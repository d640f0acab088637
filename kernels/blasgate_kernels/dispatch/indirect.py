"""Products that first pack their factors into panels."""

import struct

from blasgate_kernels.dispatch.pieces import Packing, Piece, blocks, largest_piece
from blasgate_kernels.dispatch.tiles import Product, launch_unpack, tile_program
from blasgate_kernels.families.products import (
    SKINNY_SIDE,
    SMALL_AREA,
    tensor_tile_sides,
    tile_sides,
)
from blasgate_kernels.plan import WORKSPACE, Plan, Variant, ceil_div, round_up, spans, splits
from blasgate_kernels.programs import Program
from blasgate_kernels.views import Matrix, Mirror

_TENSOR_WIDTH = 4  # of gemm_tensor's aligned accesses to C


def _block_of(c: Matrix, rows: range, columns: range) -> Matrix:
    """A block of C. Only those on the diagonal keep the rule that a Hermitian one's is real."""
    block = c.block(rows, columns)
    return block if rows.start == columns.start else block._replace(mirror=Mirror.NONE)


def _defines(job: Product, piece: Piece) -> dict[str, int]:
    return {"LIST_IN_PIECES": 1} if job.listed and piece.members < job.c.batch else {}


def _pack(
    plan: Plan,
    program: Program,
    packing: Packing,
    job: Product,
    *,
    rows: range,
    columns: range,
    terms: range,
    panels: int,
) -> Product:
    """Packs these rows of A and columns of B, over these terms. Returns the product of the two."""
    # gemm_pack gets whole factors, since the elements of a mirrored block lie outside that block.
    block = job._replace(c=_block_of(job.c, rows, columns), k=len(terms))
    origin = struct.pack("3i", rows.start, columns.start, terms.start)
    down, across = packing.tiles(len(rows), len(columns))
    plan.launch(
        program,
        "gemm_pack",
        groups=(ceil_div(len(terms), packing.p.KP), down + across, job.c.batch),
        group_size=(packing.p.PACK_WGS,),
        slots=[job.a.slot, job.b.slot, WORKSPACE, job.table_slot],
        values=[*block.values(), panels, origin],
    )
    return block._replace(a=job.a.block(rows, terms), b=job.b.block(columns, terms))


def _shape_class(c: Matrix) -> str:
    if min(c.lines, c.length) <= SKINNY_SIDE:
        return "Gemm.skinny"
    return "Gemm.small" if c.lines * c.length < SMALL_AREA else "Gemm"


def rounds_are_full(plan: Plan, c: Matrix, k: int, percent: int) -> bool:
    """Whether the Gemm family's groups fill this much of their rounds, at GROUPS in each."""
    p = plan.parameters(_shape_class(c))
    rows, columns = tile_sides(p)
    tiles = ceil_div(c.lines, rows) * ceil_div(c.length, columns) * c.batch
    groups = tiles * splits(p, groups=tiles, depth=k)
    return 100 * groups >= percent * round_up(groups, p.GROUPS)


def try_indirect(plan: Plan, whole: Product) -> bool:
    """Plans a product with the Gemm family. Returns False if no piece of it fits the workspace."""
    element = plan.element
    key = _shape_class(whole.c)
    p = plan.parameters(key)
    kernel = plan.choose(
        Variant("gemm_local", {"STAGED=1": p.STAGED == 1}),
        Variant("gemm_register", {"STAGED=0": p.STAGED == 0}),
    )
    tile_rows, tile_columns = tile_sides(p)
    packing = Packing(whole, p, tile_rows, tile_columns, element.real_size, splits_sums=True)
    piece = largest_piece(plan, packing)
    if piece is None:
        plan.give_up(kernel)
        return False
    program = tile_program(
        plan,
        ["gemm_pack", "gemm_indirect", "gemm_unpack"],
        key,
        PARTIAL_STEP=tile_columns,
        UNPACK_WGS=p.PACK_WGS,
        **_defines(whole, piece),
    )
    parts = packing.parts(piece)
    panels = plan.reserve(packing.panel_count(piece) * element.parts, packing.item_size)
    partials = plan.reserve(packing.partial_count(piece), element.number_size) if parts > 1 else 0
    for job, rows, columns in blocks(whole, piece):
        down, across = packing.tiles(len(rows), len(columns))
        plane = len(rows) * round_up(len(columns), tile_columns)
        parts_done = 0
        for terms in spans(job.k, piece.depth):
            block = _pack(
                plan, program, packing, job, rows=rows, columns=columns, terms=terms, panels=panels
            )
            plan.launch(
                program,
                kernel,
                groups=(down, across, parts * job.c.batch),
                group_size=(p.TN, p.TM),
                slots=[WORKSPACE, job.c.slot, WORKSPACE, job.table_slot],
                values=[*block.values(parts), partials + parts_done * plane, panels],
            )
            parts_done += parts
        if parts > 1:
            launch_unpack(plan, program, block, parts=parts_done, partials=partials)
    return True


def try_tensor(plan: Plan, whole: Product) -> bool:
    """Plans a product on tensor cores. Returns False if no piece of it fits the workspace."""
    p = plan.parameters("GemmTensor")
    tile_rows, tile_columns = tensor_tile_sides(p)
    packing = Packing(whole, p, tile_rows, tile_columns, plan.element.size, splits_sums=False)
    piece = largest_piece(plan, packing)
    if piece is None:
        plan.give_up("gemm_tensor")
        return False
    program = plan.program(
        ["gemm_common", "gemm_fragments", "gemm_pack", "gemm_tensor"],
        "GemmTensor",
        width=_TENSOR_WIDTH,
        MT=tile_rows,
        NT=tile_columns,
        packed="stored",
        TENSOR=1,
        ALIGN=1,
        **_defines(whole, piece),
    )
    plan.require_alignment(whole.c.slot, _TENSOR_WIDTH)
    panels = plan.reserve(packing.panel_count(piece), packing.item_size)
    terms = range(whole.k)
    for job, rows, columns in blocks(whole, piece):
        block = _pack(
            plan, program, packing, job, rows=rows, columns=columns, terms=terms, panels=panels
        )
        down, across = packing.tiles(len(rows), len(columns))
        plan.launch(
            program,
            "gemm_tensor",
            groups=(down, across, job.c.batch),
            group_size=(32 * p.WM * p.WN,),
            slots=[WORKSPACE, job.c.slot, job.table_slot],
            values=[*block.values(), panels],
        )
    return True
