"""How the builtin library cuts a product whose packed factors do not fit its workspace."""

from typing import NamedTuple

from blasgate.adapters.builtin.dispatch_forms import Room, ceil_div, part_count
from blasgate_golden.dispatch.trace import ceil_to
from blasgate_params.values import ParameterSet

SKINNY_SIDE = 64
_SMALL_AREA = 1536**2
_AMPLE_SIDE = 1024
_SMALLEST_SIDE = 16


class Shape(NamedTuple):
    """A product, or a piece of one, whose C has `lines` contiguous lines of `length` elements."""

    lines: int
    length: int
    k: int
    batch: int = 1
    # Whether the whole batch has one factor for C's lines, and one for the positions in them.
    shares_lines: bool = False
    shares_length: bool = False
    is_aligned: bool = False  # both factors are general, and their lines start at multiples of 8
    in_place: bool = False
    may_turn: bool = True  # C is general, and its batch is not listed

    def blocks_of(self, piece: "Shape") -> int:
        """Into how many blocks such pieces cut C and its batch."""
        down, across = ceil_div(self.lines, piece.lines), ceil_div(self.length, piece.length)
        return down * across * ceil_div(self.batch, piece.batch)


def packed_key(shape: Shape) -> str:
    """The row of the Gemm family for a product."""
    if min(shape.lines, shape.length) <= SKINNY_SIDE:
        return "Gemm.skinny"
    return "Gemm.small" if shape.lines * shape.length < _SMALL_AREA else "Gemm"


def tile_count(piece: Shape, p: ParameterSet) -> int:
    """The tiles of the Gemm family in a piece."""
    down, across = ceil_div(piece.lines, p.TM * p.MR), ceil_div(piece.length, p.TN * p.NV * p.VW)
    return down * across * piece.batch


def _room_left(whole: Shape, piece: Shape, p: ParameterSet, room: Room, *, tensor: bool) -> int:
    """The bytes that remain after a piece's panels and partial sums."""
    element = room.element
    if tensor:
        tile_rows, tile_columns, item_size = 16 * p.WM * p.FM, 16 * p.WN * p.FN, element.size
    else:
        tile_rows, tile_columns, item_size = p.TM * p.MR, p.TN * p.NV * p.VW, element.number_size
    lines, length = ceil_to(piece.lines, tile_rows), ceil_to(piece.length, tile_columns)
    packed_lines = lines if piece.shares_lines else lines * piece.batch
    packed_length = length if piece.shares_length else length * piece.batch
    left = room.after((packed_lines + packed_length) * ceil_to(piece.k, p.KP) * item_size).size
    if tensor:
        return left
    parts = part_count(p, groups=tile_count(piece, p), depth=piece.k)
    if piece.k < whole.k:
        parts = max(parts, 2) * ceil_div(whole.k, piece.k)
    if parts > 1:
        left -= parts * piece.batch * piece.lines * length * element.number_size
    return left


def largest_piece(whole: Shape, p: ParameterSet, room: Room, *, tensor: bool) -> Shape | None:
    """The first piece that fits: fewer members, then smaller blocks of C or a part of k."""
    piece = whole
    while (left := _room_left(whole, piece, p, room, tensor=tensor)) < 0:
        side = max(piece.lines, piece.length)
        power_below = 2 ** (side - 1).bit_length() // 2
        narrower = piece._replace(
            lines=min(piece.lines, power_below), length=min(piece.length, power_below)
        )
        shallower = piece._replace(k=ceil_to(ceil_div(piece.k, 2), p.KP))
        if piece.batch > 1:
            piece = piece._replace(batch=ceil_div(piece.batch, 2))
        elif side > _AMPLE_SIDE:
            piece = narrower
        elif tensor:
            return None
        elif _room_left(whole, shallower, p, room, tensor=False) > left:
            piece = shallower
        elif side > _SMALLEST_SIDE:
            piece = narrower
        else:
            return None
    return piece
