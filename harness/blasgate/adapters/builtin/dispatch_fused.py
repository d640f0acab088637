"""The builtin library's dispatch for products that do not pack their factors."""

from blasgate.adapters.builtin.dispatch_forms import Room, ceil_div, part_count, splits_sum
from blasgate.adapters.builtin.dispatch_pieces import Shape, packed_key, tile_count
from blasgate_golden.dispatch.trace import Trace, ceil_to
from blasgate_params.values import ParameterSet

_THIN_LINES, _NARROW_LINES, _SHORT_LINE = 8, 32, 64
_FEW_ELEMENTS = 2560**2
_LONG_SUM = 128


def is_tiny(trace: Trace, shape: Shape) -> bool:
    if "GemmTiny" not in trace.parameters:
        return False
    side = trace["GemmRoutine"].TINY_SIDE
    conditions = {
        "it is a batch, with terms to sum": shape.batch > 1 and shape.k > 0,
        "m and n are at most TINY_SIDE": max(shape.lines, shape.length) <= side,
        "k is at most eight times that": shape.k <= 8 * side,
    }
    return trace.takes("gemm_tiny", conditions)


def _packed_fill(trace: Trace, shape: Shape) -> int:
    """The percentage of its rounds of GROUPS that the Gemm family would fill."""
    p = trace[packed_key(shape)]
    tiles = tile_count(shape, p)
    groups = tiles * part_count(p, groups=tiles, depth=shape.k)
    return 100 * groups // ceil_to(groups, p.GROUPS)


def fuses(trace: Trace, shape: Shape) -> bool:
    p = trace["GemmRoutine"]
    volume = shape.lines * shape.length * shape.k * shape.batch
    conditions = {
        "there are terms to sum": shape.k > 0,
        "m, n or k is at most MAX_FUSED_SIDE, or packing would fill less than MIN_FILL": (
            min(shape.lines, shape.length, shape.k) <= p.MAX_FUSED_SIDE
            or (p.MIN_FILL > 0 and not shape.in_place and _packed_fill(trace, shape) < p.MIN_FILL)
        ),
        "k is above twice MIN_FUSED_SIZE, or m*n*k*batch reaches its cube": (
            volume >= p.MIN_FUSED_SIZE**3 or shape.k > 2 * p.MIN_FUSED_SIZE
        ),
    }
    return trace.takes("the fused path", conditions)


def tensor_family(trace: Trace, shape: Shape) -> str:
    """The fused family on tensor cores that takes this product, if there is one."""
    if "GemmMma" in trace.parameters:
        return "GemmMma"
    aligned = {"both factors are general, not listed, and at multiples of 8": shape.is_aligned}
    return (
        "GemmWgmma"
        if "GemmWgmma" in trace.parameters and trace.takes("gemm_wgmma", aligned)
        else ""
    )


def _shape_class(lines: int, length: int, batch: int) -> str:
    if max(lines, length) <= _NARROW_LINES:
        return ".compact"
    if lines <= _NARROW_LINES:
        return ".thin" if lines <= _THIN_LINES else ".narrow"
    is_small = length <= _SHORT_LINE or lines * length * batch < _FEW_ELEMENTS
    return ".small" if is_small else ""


def _kernel_and_tile(trace: Trace, family: str, p: ParameterSet) -> tuple[str, int, int]:
    if family == "GemmWgmma":
        return "gemm_wgmma", 64 * p.WM, p.NT
    if family == "GemmMma":
        return "gemm_mma", 16 * p.WM * p.FM, 16 * p.WN * p.FN
    is_serial = trace.takes("gemm_blocked", {"SERIAL is 1": p.SERIAL == 1})
    return "gemm_blocked" if is_serial else "gemm_pipelined", p.TM * p.MR, p.TN * p.NV * p.VW


def follow_fused(trace: Trace, family: str, shape: Shape, room: Room) -> None:
    lines, length = shape.lines, shape.length
    if shape.may_turn and length <= _NARROW_LINES and length < lines and shape.k > _LONG_SUM:
        lines, length = length, lines
    key = family + _shape_class(lines, length, shape.batch)
    p = trace[key]
    kernel, rows, columns = _kernel_and_tile(trace, family, p)
    trace.launch(kernel, key)
    groups = ceil_div(lines, rows) * ceil_div(length, columns) * shape.batch
    plane = shape.batch * lines * ceil_to(length, 16) * room.element.number_size
    if (
        splits_sum(trace, "gemm_unpack", p, groups=groups, depth=shape.k)
        and 2 * plane + 512 <= room.size
    ):
        trace.launch("gemm_unpack", key)
