"""The bytes that a view holds, and whether two views have any in common."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from blasgate_kernels.views import Matrix, Vector, member_offsets

Addresses = NDArray[np.int64]

# Grids are laid over this array to compare their addresses. They reach beyond it, and are not read.
_ANCHOR = np.zeros(1, np.uint8)


class Region(NamedTuple):
    view: Matrix
    item_size: int
    origin: int  # the byte from which the view's offsets count


def region_of(view: Vector | Matrix, item_size: int, origin: int = 0) -> Region:
    """The region of a view. A vector becomes lines of one element."""
    if isinstance(view, Matrix):
        return Region(view.without_diagonal() if view.unit else view, item_size, origin)
    lines = view.n if view.inc else min(view.n, 1)
    column = Matrix(
        slot=view.slot,
        offset=view.offset,
        lines=lines,
        length=1,
        ld=view.inc,
        below=lines,
        above=1,
        stride=view.stride,
        batch=view.batch,
        offsets=view.offsets,
    )
    return Region(column, item_size, origin)


def overlap(first: Region, second: Region) -> bool:
    """Whether the two regions have a byte in common."""
    if _is_empty(first.view) or _is_empty(second.view):
        return False
    first_low, first_high = _bounds(first)
    second_low, second_high = _bounds(second)
    if first_high <= second_low or second_high <= first_low:
        return False
    if _is_grid(first.view) and _is_grid(second.view):
        lowest = min(first_low, second_low)
        return bool(np.shares_memory(_grid(first, lowest), _grid(second, lowest)))
    starts, stops = _runs(first)
    other_starts, other_stops = _runs(second)
    # A run meets as many others as start before its end, less those that end by its start.
    begun = np.searchsorted(np.sort(other_starts), stops, side="left")
    ended = np.searchsorted(np.sort(other_stops), starts, side="right")
    return bool((begun > ended).any())


def members_overlap(region: Region) -> bool:
    """Whether two members of a batch have a byte in common."""
    view = region.view
    if view.batch < 2 or _is_empty(view):
        return False
    if view.offsets is None:
        # Equally spaced members overlap only if the first meets one of the others.
        first = region._replace(view=view.members(range(1)))
        return overlap(first, region._replace(view=view.members(range(1, view.batch))))
    low, high = _member_bounds(view)
    if np.diff(np.sort(view.offsets)).min() >= high - low:
        return False
    starts, stops = _runs(region)
    order = np.argsort(starts)
    return bool((starts[order][1:] < stops[order][:-1]).any())


def coincide(first: Region, second: Region) -> bool:
    """Whether each element of one region is the element with the same index in the other."""
    return _index_map(first) == _index_map(second)


def _index_map(region: Region) -> tuple[Any, ...]:
    view = region.view
    starts = [region.origin + offset * region.item_size for offset in member_offsets(view)]
    down, right = (1, view.ld) if view.across else (view.ld, 1)
    steps = (down if view.rows > 1 else 0, right if view.columns > 1 else 0)
    return starts, steps, view.rows, view.columns, region.item_size


def _is_empty(view: Matrix) -> bool:
    return view.lines == 0 or view.length == 0 or view.batch == 0


def _is_full(view: Matrix) -> bool:
    """Whether the lines are equally spaced, and each holds all of its positions."""
    return view.taper == 0 and view.below >= view.lines - 1 and view.above >= view.length - 1


def _is_grid(view: Matrix) -> bool:
    """Whether a shape and strides describe the view, as they do a numpy array."""
    return _is_full(view) and view.offsets is None


def _member_bounds(view: Matrix) -> tuple[int, int]:
    """A range of elements, counted from a member's offset, that has all of that member."""
    last = view.lines - 1
    last_start = last * view.ld + view.taper * (last * (last - 1) // 2)
    return min(last_start, 0), max(last_start, 0) + view.length


def _bounds(region: Region) -> tuple[int, int]:
    """A range of bytes that has all of the region."""
    view = region.view
    ends = view.offsets or (view.offset, view.offset + (view.batch - 1) * view.stride)
    low, high = _member_bounds(view)
    return (
        region.origin + (min(ends) + low) * region.item_size,
        region.origin + (max(ends) + high) * region.item_size,
    )


def _grid(region: Region, lowest: int) -> NDArray[np.uint8]:
    """An array with the region's bytes, moved so that the byte `lowest` lies at the anchor."""
    view, size = region.view, region.item_size
    start = region.origin + view.offset * size - lowest
    first_byte = as_strided(_ANCHOR, shape=(2,), strides=(start,))[1:]
    shape = (view.batch, view.lines, view.length * size)
    return as_strided(first_byte, shape=shape, strides=(view.stride * size, view.ld * size, 1))


def _runs(region: Region) -> tuple[Addresses, Addresses]:
    """The first byte of each contiguous run of the region, and the byte after each."""
    view = region.view
    if _is_full(view) and abs(view.ld) == view.length:
        low, high = _member_bounds(view)
        starts, stops = np.array([low], np.int64), np.array([high], np.int64)
    else:
        line = np.arange(min(view.lines, view.length + view.below), dtype=np.int64)
        line_start = line * view.ld + view.taper * (line * (line - 1) // 2)
        starts = line_start + np.maximum(line - view.below, 0)
        stops = line_start + np.minimum(line + view.above + 1, view.length)
        holds_any = starts < stops
        starts, stops = starts[holds_any], stops[holds_any]
    members = np.array(member_offsets(view), np.int64)[:, np.newaxis]
    return (
        region.origin + (members + starts).ravel() * region.item_size,
        region.origin + (members + stops).ravel() * region.item_size,
    )
