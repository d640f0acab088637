"""The builtin library's dispatch for all that moves or multiplies matrices."""

import itertools
from typing import NamedTuple

from blasgate.adapters.builtin.dispatch_forms import (
    Room,
    ceil_div,
    cut,
    launch_elementwise,
    solve_steps,
    splits_sum,
)
from blasgate.adapters.builtin.dispatch_fused import follow_fused, fuses, is_tiny, tensor_family
from blasgate.adapters.builtin.dispatch_level2 import Strided, follow_one_line
from blasgate.adapters.builtin.dispatch_pieces import (
    SKINNY_SIDE,
    Shape,
    largest_piece,
    packed_key,
    tile_count,
)
from blasgate_golden.case import Case
from blasgate_golden.catalogue.convolution import output_size
from blasgate_golden.dispatch.trace import Trace
from blasgate_golden.storage import Placement, placements

_RANK_2K = ("syr2k", "her2k")


class _Lines(NamedTuple):
    offset: int
    ld: int


def _lines_and_length(c: Placement) -> tuple[int, int]:
    rows, columns = c.member_shape
    return (rows, columns) if c.by_rows else (columns, rows)


def _copy_lines(trace: Trace, length: int, matrices: list[_Lines]) -> None:
    """Launches a copy between matrices. Lines without gaps between them count as one."""
    starts = [matrix.offset for matrix in matrices]
    if any(matrix.ld != length for matrix in matrices):
        starts += [matrix.ld for matrix in matrices]
    launch_elementwise(trace, starts, contiguous=True)


def _on_tensor_cores(trace: Trace, shape: Shape, room: Room) -> bool:
    conditions = {
        "the device has tensor cores for this precision": "GemmTensor" in trace.parameters,
        "m and n are above 64": min(shape.lines, shape.length) > SKINNY_SIDE,
    }
    if not trace.takes("gemm_tensor", conditions):
        return False
    piece = largest_piece(shape, trace["GemmTensor"], room, tensor=True)
    if piece is None:
        return False
    for _ in range(shape.blocks_of(piece)):
        trace.launch("gemm_pack", "GemmTensor")
        trace.launch("gemm_tensor", "GemmTensor")
    return True


def _on_plain_cores(trace: Trace, shape: Shape, room: Room) -> bool:
    key = packed_key(shape)
    p = trace[key]
    piece = largest_piece(shape, p, room, tensor=False)
    if piece is None:
        return False
    trace.takes("gemm_register", {"STAGED is 0": not p.STAGED})
    is_staged = trace.takes("gemm_local", {"STAGED is 1": p.STAGED == 1})
    is_split = splits_sum(trace, "gemm_unpack", p, groups=tile_count(piece, p), depth=piece.k)
    slices = ceil_div(shape.k, piece.k)
    for _ in range(shape.blocks_of(piece)):
        for _ in range(slices):
            trace.launch("gemm_pack", key)
            trace.launch("gemm_local" if is_staged else "gemm_register", key)
        if is_split or slices > 1:
            trace.launch("gemm_unpack", key)
    return True


def _packs(trace: Trace, shape: Shape) -> bool:
    p = trace["GemmRoutine"]
    is_thin = min(shape.lines, shape.length) <= p.THIN_SIDE
    is_bulky = shape.lines * shape.length * shape.k >= p.MIN_INDIRECT_SIZE**3 and not is_thin
    conditions = {
        "there are terms to sum": shape.k > 0,
        "k is above twice MIN_INDIRECT_SIZE, or m*n*k reaches its cube above THIN_SIDE": (
            is_bulky or shape.k > 2 * p.MIN_INDIRECT_SIZE
        ),
    }
    return trace.takes("gemm_pack", conditions)


def _fused_family(trace: Trace, shape: Shape) -> str:
    """The family that takes the product without packing it, if one does."""
    if not fuses(trace, shape):
        return ""
    if family := tensor_family(trace, shape):
        return family
    has_cores = "GemmTensor" in trace.parameters and min(shape.lines, shape.length) > SKINNY_SIDE
    return "" if has_cores and _packs(trace, shape) else "GemmFused"


def _packed_product(trace: Trace, shape: Shape, room: Room) -> bool:
    """Adds the launches of a product that packs its factors. Returns False if it does not."""
    if not _packs(trace, shape):
        return False
    return _on_tensor_cores(trace, shape, room) or _on_plain_cores(trace, shape, room)


def _product(trace: Trace, shape: Shape, room: Room) -> None:
    if is_tiny(trace, shape):
        trace.launch("gemm_tiny", "GemmTiny")
    elif family := _fused_family(trace, shape):
        follow_fused(trace, family, shape, room)
    elif not _packed_product(trace, shape, room):
        trace.launch("gemm_direct", "GemmDirect")


def _is_aligned(factor: Placement) -> bool:
    starts = [factor.step, *(factor.starts or [factor.offset])]
    is_general = factor.operand.structure == "general"
    return is_general and all(start % 8 == 0 for start in starts)


def _trmm(trace: Trace, case: Case, b: Placement, room: Room) -> None:
    """Follows a product in place. Unless it packs, it copies as many of B's vectors as fit."""
    args = case.args
    order, vectors = (args.m, args.n) if args.side == "left" else (args.n, args.m)
    lines, length = _lines_and_length(b)
    shape, copied = Shape(lines, length, k=order, in_place=True), lines * length * room.element.size
    if copied <= room.size and (family := _fused_family(trace, shape)):
        _copy_lines(trace, length, [_Lines(b.offset, ld=b.step), _Lines(0, ld=length)])
        follow_fused(trace, family, shape, room.after(copied))
        return
    if _packed_product(trace, shape, room):
        return
    vectors_are_lines = (args.side == "left") != b.by_rows
    for part in cut(vectors, max(room.size // (order * room.element.size), 1)):
        if vectors_are_lines:
            offset = b.offset + part.start * b.step
        else:
            offset, length = b.offset + part.start, len(part)
        _copy_lines(trace, length, [_Lines(offset, ld=b.step), _Lines(0, ld=length)])
        trace.launch("gemm_direct", "GemmDirect")


def _trsm(trace: Trace, case: Case, b: Placement, room: Room) -> None:
    args = case.args
    order, vectors = (args.m, args.n) if args.side == "left" else (args.n, args.m)
    vectors_are_lines = (args.side == "left") != b.by_rows
    p = trace["Trsm"]
    by_rows = trace.takes("solve_rows", {"BY_ROWS is 1": p.BY_ROWS == 1})
    # Both directions have steps of the same sizes.
    for update in solve_steps(0, order, p.BLOCK, forward=True):
        if update is None:
            trace.launch("solve_rows" if by_rows else "solve_matrix", "Trsm")
        elif vectors_are_lines:
            _product(trace, Shape(lines=vectors, length=update.rows_left, k=update.rows_done), room)
        else:
            _product(trace, Shape(lines=update.rows_left, length=vectors, k=update.rows_done), room)


def _convgemm(trace: Trace, case: Case, weights: Placement, room: Room) -> None:
    """Follows as many patches at a time as fill half the room: images, rows, or parts of a row."""
    args = case.args
    height, width = output_size(args)
    k = case.routine.terms(args)
    at_once = max(room.size // 2 // (max(k, 1) * room.element.size), 1)
    for images, rows, columns in itertools.product(
        cut(args.batch, max(at_once // (height * width), 1)),
        cut(height, max(at_once // width, 1)),
        cut(width, at_once),
    ):
        if args.channels:
            trace.launch("im2col", "Image")
        patches = len(rows) * len(columns)
        shape = Shape(lines=args.kernels, length=patches, k=k, batch=len(images), shares_lines=True)
        shape = shape._replace(is_aligned=all(n % 8 == 0 for n in (weights.offset, k, patches)))
        _product(trace, shape, room.after(len(images) * patches * k * room.element.size))


def _omatcopy(trace: Trace, case: Case, a: Placement, b: Placement) -> None:
    args = case.args
    transposes = {"A is transposed": args.trans != "n", "alpha is not 0": args.alpha != 0}
    if trace.takes("transpose", transposes):
        trace.launch("transpose", "Transpose")
        return
    touched = [b] if args.alpha == 0 else [a, b]
    _, length = _lines_and_length(b)
    _copy_lines(trace, length, [_Lines(matrix.offset, ld=matrix.step) for matrix in touched])


def _as_matvec(trace: Trace, case: Case, factors: list[Placement], room: Room) -> bool:
    """Adds the launches of a gemm with one row or column, if it goes the way of gemv."""
    args, (a, b) = case.args, factors
    if args.n == 1:
        matrix, transposed, vector, its_trans = a, args.trans_a != "n", b, args.trans_b
        is_along_lines = vector.by_rows == (its_trans != "n")
    else:
        matrix, transposed, vector, its_trans = b, args.trans_b == "n", a, args.trans_a
        is_along_lines = vector.by_rows == (its_trans == "n")
    conditions = {
        "m or n is 1": 1 in (args.m, args.n),
        "MAX_FUSED_SIDE is above 0": trace["GemmRoutine"].MAX_FUSED_SIDE > 0,
        "the vector is not conjugated": its_trans != "c" or not case.precision.is_complex,
    }
    if not trace.takes("the kernels of gemv", conditions):
        return False
    x = Strided(vector.offset, 1 if is_along_lines else vector.step)
    follow_one_line(trace, matrix, x, room, transposed=transposed)
    return True


def _plain_products(
    trace: Trace, case: Case, inputs: list[Placement], c: Placement, room: Room
) -> None:
    """Follows gemm, its batches, and the routines that are one or two such products."""
    args = vars(case.args)
    listed = case.routine.batching == "listed"
    has_terms = listed or args["alpha"] != 0
    k = args.get("k", case.routine.terms(case.args)) if has_terms else 0
    lines, length = _lines_and_length(c)
    line_factor, length_factor = (inputs[0], inputs[-1]) if c.by_rows else (inputs[-1], inputs[0])
    shape = Shape(
        lines=lines,
        length=length,
        k=k,
        batch=args.get("batch", 1),
        shares_lines=line_factor.stride == 0 and not listed,
        shares_length=length_factor.stride == 0 and not listed,
        is_aligned=not listed and all(map(_is_aligned, inputs)),
        may_turn=c.operand.structure == "general" and not listed,
    )
    if case.routine.name == "gemm" and k and _as_matvec(trace, case, inputs, room):
        return
    if k or listed or args.get("beta", 0) != 1:
        _product(trace, shape, room)
    if k and case.routine.name in _RANK_2K:
        _product(trace, shape, room)


def follow(trace: Trace, case: Case, room: Room) -> None:
    """Adds the launches of a call that has matrices or images, and no vectors."""
    name = case.routine.name
    *inputs, output = placements(case).values()
    if output.size == 0:
        return
    if name in ("im2col", "col2im"):
        trace.launch(name, "Image")
    elif name == "convgemm":
        _convgemm(trace, case, inputs[1], room)
    elif name == "omatcopy":
        _omatcopy(trace, case, inputs[0], output)
    elif name == "trmm" and case.args.alpha != 0:
        _trmm(trace, case, output, room)
    elif name == "trsm" and case.args.alpha != 0:
        _trsm(trace, case, output, room)
    else:
        _plain_products(trace, case, inputs, output, room)
