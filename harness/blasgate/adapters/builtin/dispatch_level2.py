"""The builtin library's dispatch for routines of a matrix and vectors."""

from enum import Enum, auto
from typing import NamedTuple

from blasgate.adapters.builtin.dispatch_forms import (
    Room,
    ceil_div,
    choose_form,
    cut,
    first_element,
    first_elements,
    launch_elementwise,
    part_count,
    solve_steps,
    splits_sum,
)
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Expected, Trace
from blasgate_golden.storage import Placement, placements

_SHORT_LINE = 2048
_RANK_2 = ("syr2", "spr2", "her2", "hpr2")
_UNALIGNED = [1]  # the starts of packed lines, which never suit a vector form


class _Structure(Enum):
    GENERAL = auto()
    MIRRORED = auto()
    TRIANGULAR = auto()  # and so the output is the input


class Strided(NamedTuple):
    """Where a vector's element 0 lies, and the distance to the next."""

    start: int
    step: int


class _Block(NamedTuple):
    """A block of op(A), and the part of x that it multiplies."""

    a: Placement
    x: Strided
    by_rows: bool  # op(A)'s rows are contiguous
    rows: range
    columns: range
    band: int  # the most elements that a line holds

    @property
    def starts(self) -> list[int]:
        """Where its first line starts, and the distance to the next."""
        a = self.a
        line, position = self.rows.start, self.columns.start
        if not self.by_rows:
            line, position = position, line
        if a.operand.storage == "packed":
            return _UNALIGNED
        if a.operand.storage == "banded":
            before = a.below if a.by_rows else a.above
            return [a.offset + line * (a.step - 1) + before + position, a.step - 1]
        return [a.offset + line * a.step + position, a.step]


class _Pass(NamedTuple):
    """One reading of a block by a fast kernel."""

    launches: list[Expected]
    parts: int
    copied: int  # elements of x


def _pass(trace: Trace, block: _Block) -> _Pass:
    along = block.by_rows
    depth = min(len(block.columns), block.band)
    launches, copied = [], 0
    trace.takes("gemv_dot", {"op(A)'s rows are contiguous": along})
    trace.takes("gemv_axpy", {"op(A)'s columns are contiguous": not along})
    if along:
        is_long = {"they have 2048 terms or more": depth >= _SHORT_LINE}
        key = "GemvDot" if trace.takes("the row for long lines", is_long) else "GemvDot.short"
        p = trace[key]
        kernel, width = choose_form(trace, "gemv_dot", p, block.starts)
        groups = ceil_div(len(block.rows), p.LINES * p.ROWS)
        x_start = block.x.start + block.columns.start * block.x.step
        contiguous = block.x.step == 1
        usable = {
            "its increment is 1": contiguous,
            "it is aligned, or ALIGN is 0": not p.ALIGN or x_start % width == 0,
        }
        if not trace.takes("x used in place", usable):
            copy, _ = choose_form(
                trace, "combine", trace["Vector"], [x_start], contiguous=contiguous
            )
            launches.append(Expected(copy, "Vector"))
            copied = len(block.columns)
    else:
        key = "GemvAxpy"
        p = trace[key]
        kernel, _ = choose_form(trace, "gemv_axpy", p, block.starts)
        groups = ceil_div(len(block.rows), p.LANES * p.WPT * p.VW)
    launches.append(Expected(kernel, key))
    is_split = splits_sum(trace, "gemv_finish", p, groups=groups, depth=depth)
    parts = part_count(p, groups=groups, depth=depth) if is_split else 1
    return _Pass(launches, parts, copied)


def _mirrored(trace: Trace, block: _Block, room: Room) -> None:
    p, n = trace["GemvMirrored"], len(block.rows)
    strip, band = p.LANES * p.WPT * p.VW, min(block.band, n)
    strips = ceil_div(n, strip)
    parts = part_count(p, groups=strips, depth=min(band + strip, n))
    strips_met = min(ceil_div(band, strip) + 1, strips)
    if (parts + strips_met) * n * room.element.number_size > room.size:
        trace.launch("gemv_general", "Gemv")
    else:
        trace.launch("gemv_mirrored", "GemvMirrored")
        trace.launch("gemv_finish", "Gemv")


def _matvec(trace: Trace, block: _Block, structure: _Structure, room: Room) -> None:
    threshold = trace["GemvRoutine"].MIN_FAST_SIZE
    if structure is _Structure.MIRRORED:
        threshold *= 3
    is_small = len(block.rows) * len(block.columns) < threshold**2
    general = {
        "m*n is below the square of MIN_FAST_SIZE, tripled if mirrored": is_small,
        "the output is not the input": structure is not _Structure.TRIANGULAR,
    }
    if trace.takes("gemv_general", general):
        trace.launch("gemv_general", "Gemv")
        return
    if structure is _Structure.MIRRORED:
        _mirrored(trace, block, room)
        return
    reading = _pass(trace, block)
    finishes = reading.parts > 1 or structure is _Structure.TRIANGULAR
    if finishes:
        room = room.after(reading.parts * len(block.rows) * room.element.number_size)
    if reading.copied * room.element.size > room.size:
        trace.launch("gemv_general", "Gemv")
        return
    for launch in reading.launches:
        trace.launch(launch.kernel, launch.family)
    if finishes:
        trace.launch("gemv_finish", "Gemv")


def follow_one_line(
    trace: Trace, a: Placement, x: Strided, room: Room, *, transposed: bool
) -> None:
    """Adds the launches of a gemm that is one product of op(a) and a vector."""
    rows, columns = a.member_shape[::-1] if transposed else a.member_shape
    block = _Block(a, x, a.by_rows != transposed, range(rows), range(columns), band=columns)
    _matvec(trace, block, _Structure.GENERAL, room)


def _triangular_matvec(trace: Trace, whole: _Block, room: Room, *, lower: bool) -> None:
    """Follows the strips of rows, which start at the end that no other strip reads."""
    n = len(whole.rows)
    strips = cut(n, room.size // (4 * room.element.number_size))
    for rows in reversed(strips) if lower else strips:
        if lower:
            columns = range(max(rows.start - whole.band, 0), rows.stop)
        else:
            columns = range(rows.start, min(rows.stop + whole.band, n))
        _matvec(trace, whole._replace(rows=rows, columns=columns), _Structure.TRIANGULAR, room)


def _solve(trace: Trace, whole: _Block, room: Room, *, lower: bool) -> None:
    p, n = trace["Trsv"], len(whole.rows)
    is_serial = trace.takes("solve_vector", {"SERIAL is 1": p.SERIAL == 1})
    block = n if is_serial and whole.band <= p.BLOCK else p.BLOCK
    for update in solve_steps(0, n, block, forward=lower):
        if update is None:
            trace.launch("solve_vector" if is_serial else "solve_rows", "Trsv")
        elif whole.band:
            edge = update.edge
            height, width = min(update.rows_left, whole.band), min(update.rows_done, whole.band)
            if lower:
                rows, columns = range(edge, edge + height), range(edge - width, edge)
            else:
                rows, columns = range(edge - height, edge), range(edge, edge + width)
            corner = whole._replace(rows=rows, columns=columns, band=width)
            _matvec(trace, corner, _Structure.GENERAL, room)


def _rank_update(trace: Trace, case: Case) -> None:
    placed = placements(case)
    a = placed["a"]
    vectors = [operand for operand in placed.values() if operand is not a]
    if case.routine.name in _RANK_2:
        along_lines = vectors
    else:
        along_lines = [vectors[-1] if a.by_rows else vectors[0]]
    if a.operand.storage == "packed":
        starts = _UNALIGNED
    else:
        starts = [a.offset, a.step, *first_elements(along_lines)]
    contiguous = all(x.step == 1 for x in along_lines)
    form, _ = choose_form(trace, "rank_update", trace["Rank"], starts, contiguous=contiguous)
    trace.launch(form, "Rank")


def follow(trace: Trace, case: Case, room: Room) -> None:
    """Adds the launches of a level 2 call that has no size of 0."""
    args, placed = vars(case.args), placements(case)
    a = placed["a"]
    if a.operand.written:
        if args["alpha"] != 0:
            _rank_update(trace, case)
        return
    if args.get("alpha") == 0:
        if args["beta"] != 1:
            y = placed["y"]
            launch_elementwise(trace, first_elements([y]), contiguous=y.step == 1)
        return
    transposed = args.get("trans", "n") != "n"
    rows, columns = a.member_shape[::-1] if transposed else a.member_shape
    whole = _Block(
        a=a,
        x=Strided(first_element(placed["x"]), placed["x"].step),
        by_rows=a.by_rows != transposed,
        rows=range(rows),
        columns=range(columns),
        band=a.below + a.above,  # without the diagonal
    )
    if a.operand.structure == "general":
        _matvec(trace, whole._replace(band=whole.band + 1), _Structure.GENERAL, room)
    elif a.operand.structure != "triangular":
        _matvec(trace, whole, _Structure.MIRRORED, room)
    else:
        lower = (args["uplo"] == "lower") != transposed
        if case.routine.solves:
            _solve(trace, whole, room, lower=lower)
        else:
            _triangular_matvec(trace, whole, room, lower=lower)
