"""Cuts a product into pieces whose packed factors fit in the workspace."""

from collections.abc import Iterator
from typing import NamedTuple

from blasgate_kernels.dispatch.tiles import Product
from blasgate_kernels.plan import RESERVATION_STEP, Plan, ceil_div, round_up, spans, splits
from blasgate_params.values import ParameterSet

# Blocks of C shrink to this side before k is cut, and only as a last resort to the smallest.
_AMPLE_SIDE = 1024
_SMALLEST_SIDE = 16


class Piece(NamedTuple):
    """How much of a product is packed at a time."""

    members: int  # of the batch
    side: int  # the most rows, and the most columns, of C
    depth: int  # of k


class Packing(NamedTuple):
    """How a family packs one product."""

    job: Product
    p: ParameterSet
    tile_rows: int
    tile_columns: int
    item_size: int  # the bytes of one real number in a panel
    splits_sums: bool  # its main kernel can leave partial sums for gemm_unpack

    def tiles(self, rows: int, columns: int) -> tuple[int, int]:
        return ceil_div(rows, self.tile_rows), ceil_div(columns, self.tile_columns)

    def _sides(self, piece: Piece) -> tuple[int, int]:
        return min(self.job.c.lines, piece.side), min(self.job.c.length, piece.side)

    def panel_count(self, piece: Piece) -> int:
        """The elements in both factors' panels. A factor that a batch shares is packed once."""
        job = self.job
        rows, columns = self._sides(piece)
        copies_of_a = piece.members if job.a.stride or job.listed else 1
        copies_of_b = piece.members if job.b.stride or job.listed else 1
        rows_of_a = copies_of_a * round_up(rows, self.tile_rows)
        rows_of_b = copies_of_b * round_up(columns, self.tile_columns)
        return (rows_of_a + rows_of_b) * round_up(piece.depth, self.p.KP)

    def parts(self, piece: Piece) -> int:
        """Into how many parts the main kernel splits the sum over one piece's depth."""
        if not self.splits_sums:
            return 1
        rows, columns = self._sides(piece)
        down, across = self.tiles(rows, columns)
        parts = splits(self.p, groups=down * across * piece.members, depth=piece.depth)
        if piece.depth < self.job.k:
            return max(parts, 2)  # with one part, the kernel would write C and not a partial sum
        return parts

    def partial_count(self, piece: Piece) -> int:
        """The partial sums of one block of C, over all of k."""
        parts = self.parts(piece)
        if parts == 1:
            return 0
        rows, columns = self._sides(piece)
        planes = ceil_div(self.job.k, piece.depth) * parts * piece.members
        return planes * rows * round_up(columns, self.tile_columns)


def _workspace(plan: Plan, packing: Packing, piece: Piece) -> int:
    panels = packing.panel_count(piece) * plan.element.parts * packing.item_size
    partials = packing.partial_count(piece) * plan.element.number_size
    return round_up(panels, RESERVATION_STEP) + partials


def _narrower(piece: Piece) -> Piece:
    """The piece with the next power of two below its side."""
    return piece._replace(side=1 << ((piece.side - 1).bit_length() - 1))


def largest_piece(plan: Plan, packing: Packing) -> Piece | None:
    """The whole product if that fits the plan's room, or else the first smaller piece that does."""
    c = packing.job.c
    piece = Piece(members=c.batch, side=max(c.lines, c.length), depth=packing.job.k)
    while (needed := _workspace(plan, packing, piece)) > plan.room:
        shallower = piece._replace(depth=round_up(ceil_div(piece.depth, 2), packing.p.KP))
        if piece.members > 1:
            piece = piece._replace(members=ceil_div(piece.members, 2))
        elif piece.side > _AMPLE_SIDE:
            piece = _narrower(piece)
        elif not packing.splits_sums:
            return None
        elif _workspace(plan, packing, shallower) < needed:
            piece = shallower
        elif piece.side > _SMALLEST_SIDE:
            piece = _narrower(piece)
        else:
            return None
    return piece


def blocks(job: Product, piece: Piece) -> Iterator[tuple[Product, range, range]]:
    """The members, rows and columns of each block of C.

    When a triangle multiplies C in place, each block comes before those that it reads.
    """
    all_rows = spans(job.c.lines, piece.side)
    all_columns = spans(job.c.length, piece.side)
    if job.a.lower:
        all_rows.reverse()
    if job.b.lower:
        all_columns.reverse()
    for members in spans(job.c.batch, piece.members):
        for rows in all_rows:
            for columns in all_columns:
                yield job.members(members), rows, columns
