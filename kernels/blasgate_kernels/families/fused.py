"""The families of matrix products that read their factors where they lie, with no packed copy."""

from blasgate_kernels import hopper
from blasgate_kernels.families.common import (
    QUICK_SPLIT,
    SPLIT_SPACE,
    Rules,
    row_group,
    smallest,
    width_rules,
)
from blasgate_kernels.families.products import (
    FORCE_FUSED,
    QUICK_TILE,
    TILE_SPACE,
    UNPACK_WPT,
    tensor_tile_sides,
    tile_rules,
    tile_sides,
)
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers, powers_of_two
from blasgate_params.identity import Limits
from blasgate_params.values import ParameterSet

# C is compact if both its sides are at most NARROW_LINES, and else thin or narrow by its lines. Any
# other is small if it has short lines or few elements.
THIN_LINES, NARROW_LINES = 8, 32
SHORT_LINE, FEW_ELEMENTS = 64, 2560**2
_SHAPES = ("thin", "narrow", "small", "compact")
WGMMA_DEPTH = 64


def has_double_tensor_cores(limits: Limits, precision: str) -> bool:
    return precision in "dz" and "d" in limits.tensor_precisions


def _lacks_double_tensor_cores(limits: Limits, precision: str) -> bool:
    return not has_double_tensor_cores(limits, precision)


def _fused_rules(p: ParameterSet, element: Element) -> Rules:
    if p.SERIAL:
        serial = {
            "KT to be a multiple of 8 with SERIAL": p.KT % 8 == 0,
            "VM=1 with SERIAL": p.VM == 1,
        }
        return tile_rules(p, element) | serial
    pipeline = {"at least two STAGES": p.STAGES >= 2, "a KT of at most 64": p.KT <= 64}
    return tile_rules(p, element) | pipeline | powers_of_two(p, "TM", "TN", "MR", "NV", "KT")


def fused_group(p: ParameterSet) -> int:
    return 1 if p.SERIAL else p.TM * p.TN


def _fused_memory(p: ParameterSet, element: Element) -> int:
    rows, columns = tile_sides(p)
    if p.SERIAL:
        padded = p.TM * (p.MR + -p.MR % 8) + p.TN * (p.NV * p.VW + -(p.NV * p.VW) % 8)
        return (p.KT * padded + rows * columns) * element.number_size
    slabs = p.STAGES * p.KT * (rows + p.VM + columns + p.VW)
    return max(slabs, UNPACK_WPT * fused_group(p)) * element.number_size


def _fused_edges(p: ParameterSet) -> tuple[int, ...]:
    return *tile_sides(p), p.KT, 2 * p.CHUNK, THIN_LINES, NARROW_LINES


_FUSED_SPACE = {
    "SERIAL": (0, 1),
    **TILE_SPACE,
    "KT": powers(4, 256),
    "STAGES": (2, 3, 4, 6),
    **SPLIT_SPACE,
}
GEMM_FUSED = Family(
    "GemmFused",
    _FUSED_SPACE,
    kernels=("gemm_blocked", "gemm_pipelined", "gemm_unpack"),
    defaults=smallest(_FUSED_SPACE),
    rules=_fused_rules,
    work_group=fused_group,
    local_memory=_fused_memory,
    shapes=_SHAPES,
    edges=_fused_edges,
    set_count=6,
    quick_space={**QUICK_TILE, **QUICK_SPLIT, "TM": (1, 2, 4), "TN": (1, 2, 4), "STAGES": (2, 3)},
    implementation="SERIAL",
    tiles=tile_sides,
    forces=FORCE_FUSED,
    runs_on=_lacks_double_tensor_cores,
)


def _mma_rules(p: ParameterSet, element: Element) -> Rules:
    return powers_of_two(p, "WM", "WN", "FM", "FN", "KT") | {
        "KT to be whole fragments": p.KT % 4 == 0,
        "at least two STAGES": p.STAGES >= 2,
        "at most 512 bytes of sums per work-item": p.FM * p.FN * element.number_size <= 64,
    }


def mma_group(p: ParameterSet) -> int:
    return 32 * p.WM * p.WN


def _mma_memory(p: ParameterSet, element: Element) -> int:
    slabs = p.STAGES * p.KT * (sum(tensor_tile_sides(p)) + 8 // element.parts)
    return max(slabs, UNPACK_WPT * mma_group(p)) * element.number_size


def _mma_edges(p: ParameterSet) -> tuple[int, ...]:
    return *tensor_tile_sides(p), 2 * p.CHUNK, THIN_LINES, NARROW_LINES


_MMA_SPACE = {
    **dict.fromkeys(("WM", "WN", "FM", "FN"), (1, 2, 4)),
    "KT": powers(4, 32),
    "STAGES": (2, 3, 4, 5),
    **SPLIT_SPACE,
}
GEMM_MMA = Family(
    "GemmMma",
    _MMA_SPACE,
    kernels=("gemm_mma", "gemm_unpack"),
    defaults=smallest(_MMA_SPACE),
    rules=_mma_rules,
    work_group=mma_group,
    local_memory=_mma_memory,
    precisions="dz",
    shapes=_SHAPES,
    edges=_mma_edges,
    quick_space={**dict.fromkeys(("WM", "WN", "FM", "FN"), (1, 2)), **QUICK_SPLIT, "KT": (4, 8)},
    tiles=tensor_tile_sides,
    forces=FORCE_FUSED,
    runs_on=has_double_tensor_cores,
)


def wgmma_tile_sides(p: ParameterSet) -> tuple[int, int]:
    return 64 * p.WM, p.NT


def wgmma_pool(p: ParameterSet) -> int:
    """The bytes of local memory for the slabs, their barriers, and sums on their way out."""
    rows, columns = wgmma_tile_sides(p)
    return p.STAGES * ((rows + columns) * WGMMA_DEPTH * 2 + 16) + rows * 64 * 4


def _wgmma_rules(p: ParameterSet, element: Element) -> Rules:
    return {
        "WM to be 1 or 2": p.WM in (1, 2),
        "NT to be 64, 128 or 256": p.NT in (64, 128, 256),
        "at least two STAGES": p.STAGES >= 2,
        "at most 226 KiB of local memory": wgmma_pool(p) <= hopper.LOCAL_MEMORY,
    }


def wgmma_group(p: ParameterSet) -> int:
    return 128 * p.WM + 32


def _wgmma_edges(p: ParameterSet) -> tuple[int, ...]:
    return *wgmma_tile_sides(p), WGMMA_DEPTH, 2 * p.CHUNK


def _has_wgmma(limits: Limits, precision: str) -> bool:
    return limits.has_wgmma


_WGMMA_SPACE = {"WM": (1, 2), "NT": (64, 128, 256), "STAGES": (2, 3, 4, 5, 6, 8), **SPLIT_SPACE}
GEMM_WGMMA = Family(
    "GemmWgmma",
    _WGMMA_SPACE,
    kernels=("gemm_wgmma", "gemm_unpack"),
    defaults=smallest(_WGMMA_SPACE),
    rules=_wgmma_rules,
    work_group=wgmma_group,
    precisions="h",
    shapes=_SHAPES,
    edges=_wgmma_edges,
    set_count=3,
    quick_space={**QUICK_SPLIT, "CHUNK": (32, 64)},
    tiles=wgmma_tile_sides,
    forces=FORCE_FUSED,
    runs_on=_has_wgmma,
)


def _tiny_edges(p: ParameterSet) -> tuple[int, ...]:
    return p.MR, p.VW, p.WPT


_TINY_SPACE = {"WGS": powers(1, 256), "WPT": powers(1, 256), "MR": (1, 2, 4, 8), "VW": powers(1, 8)}
GEMM_TINY = Family(
    "GemmTiny",
    _TINY_SPACE,
    kernels=("gemm_tiny",),
    defaults=smallest(_TINY_SPACE),
    rules=width_rules,
    work_group=row_group,
    edges=_tiny_edges,
    quick_space={"WGS": (1, 4, 6), "WPT": (1, 2, 3), "MR": (1, 2, 3), "VW": (1, 2, 4)},
    forces={"GemmRoutine": {"TINY_SIDE": 128}},
)
