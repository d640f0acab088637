"""The families of matrix products."""

from blasgate_kernels.families.common import QUICK_SPLIT, THRESHOLDS, Rules, smallest
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers, vector_widths
from blasgate_params.identity import Limits
from blasgate_params.values import ParameterSet

# With m or n up to this, a product takes the row Gemm.skinny, and no tensor cores.
SKINNY_SIDE = 64
# With m*n below this, it takes the row Gemm.small.
SMALL_AREA = 1536**2
# The elements of C that each work-item of gemm_unpack adds up, and keeps in local memory.
UNPACK_WPT = 4

_NEVER_FUSED = {"MAX_FUSED_SIDE": 0, "MIN_FILL": 0, "TINY_SIDE": 0}
_FORCE_INDIRECT = {"GemmRoutine": {"MIN_INDIRECT_SIZE": 0, **_NEVER_FUSED}}
_FORCE_DIRECT = {"GemmRoutine": {"MIN_INDIRECT_SIZE": 100000, **_NEVER_FUSED}}
FORCE_FUSED = {"GemmRoutine": {"MIN_FUSED_SIZE": 0, "MAX_FUSED_SIDE": 100000, "TINY_SIDE": 0}}
TILE_SPACE = {
    "TM": powers(1, 32),
    "TN": powers(1, 32),
    "MR": (1, 2, 3, 4, 6, 8, 12, 16),
    "NV": (1, 2, 3, 4),
    "VM": (1, 2, 4),
    "VW": powers(1, 16),
    "KT": powers(4, 64),
}
QUICK_TILE = {
    "TM": (1, 3, 4),
    "TN": (1, 3, 4),
    "MR": (1, 3, 4),
    "NV": (1, 2),
    "VW": (1, 2, 4),
    "KT": (4, 8),
}
_PACK_SPACE = {"KP": powers(8, 128), "PACK_WGS": (1, 32, 64, 128, 256)}


def tile_sides(p: ParameterSet) -> tuple[int, int]:
    """The rows and columns of C that one work-group computes."""
    return p.TM * p.MR, p.TN * p.NV * p.VW


def tile_rules(p: ParameterSet, element: Element) -> Rules:
    sums = p.MR * p.NV * p.VW * element.number_size
    return vector_widths(p, "VM", "VW") | {
        "VM to divide MR": p.MR % p.VM == 0,
        "at most 2 KiB of sums per work-item": sums <= 2048,
        # More fit no GPU's registers, and overflow the stack on which PoCL keeps copies of them.
        "at most 256 KiB of sums per work-group": p.TM * p.TN * sums <= 256 << 10,
    }


def _tile_relations(p: ParameterSet) -> tuple[bool, ...]:
    """Which side has more work-items, wider vectors or a tile beyond the other's padding.

    Also whether the work-items get equal shares of each factor's slab.
    """
    rows, columns = tile_sides(p)
    work_items = p.TM * p.TN
    return (
        p.TM > p.TN,
        p.TM < p.TN,
        p.VM > p.VW,
        p.VM < p.VW,
        rows > columns + p.VM,
        columns > rows + p.VW,
        (p.KT * rows // p.VM) % work_items == 0,
        (p.KT * columns // p.VW) % work_items == 0,
    )


def _threshold_edges(p: ParameterSet) -> tuple[int, ...]:
    packing = p.MIN_INDIRECT_SIZE, 2 * p.MIN_INDIRECT_SIZE, p.THIN_SIDE
    return *packing, p.MIN_FUSED_SIZE, 2 * p.MIN_FUSED_SIZE, p.MAX_FUSED_SIDE, p.TINY_SIDE


_THRESHOLD_SPACE = {
    "MIN_INDIRECT_SIZE": THRESHOLDS,
    "THIN_SIDE": (0, 16, 32),
    "MIN_FUSED_SIZE": THRESHOLDS[:8],
    "MAX_FUSED_SIDE": (0, *powers(32, 4096)),
    "MIN_FILL": (0, 70, 85),
    "TINY_SIDE": (0, 8, 16, 32),
}
GEMM_ROUTINE = Family(
    "GemmRoutine",
    _THRESHOLD_SPACE,
    defaults=smallest(_THRESHOLD_SPACE),
    headroom=1024,
    edges=_threshold_edges,
    set_count=3,
    quick_space={
        "MIN_INDIRECT_SIZE": (3, 6, 9),
        "THIN_SIDE": (0, 16),
        "MIN_FUSED_SIZE": (4, 7),
        "MAX_FUSED_SIDE": (0, 5),
        "MIN_FILL": (0, 2),
        "TINY_SIDE": (0, 3),
    },
    added={"MIN_FUSED_SIZE": 0, **_NEVER_FUSED},
    is_threshold=True,
)


def _direct_group(p: ParameterSet) -> int:
    return p.TM * p.TN


def _direct_memory(p: ParameterSet, element: Element) -> int:
    rows, columns = tile_sides(p)
    return p.KT * (rows + p.VM + columns + p.VW) * element.number_size


def _direct_edges(p: ParameterSet) -> tuple[int, ...]:
    rows, columns = tile_sides(p)
    return rows, columns, p.KT


GEMM_DIRECT = Family(
    "GemmDirect",
    TILE_SPACE,
    kernels=("gemm_direct",),
    defaults=smallest(TILE_SPACE),
    rules=tile_rules,
    work_group=_direct_group,
    local_memory=_direct_memory,
    edges=_direct_edges,
    set_count=3,
    quick_space=QUICK_TILE,
    tiles=tile_sides,
    relations=_tile_relations,
    forces=_FORCE_DIRECT,
)


def _indirect_rules(p: ParameterSet, element: Element) -> Rules:
    return tile_rules(p, element) | {"KT to divide KP": p.KP % p.KT == 0}


def _indirect_group(p: ParameterSet) -> int:
    return max(p.TM * p.TN, p.PACK_WGS)


def _indirect_memory(p: ParameterSet, element: Element) -> int:
    rows, columns = tile_sides(p)
    slabs = 2 * p.KT * (rows + columns) if p.STAGED else 0
    packing = p.KP * (max(rows, columns) + 1)
    return max(slabs, packing, UNPACK_WPT * p.PACK_WGS) * element.number_size


def _indirect_edges(p: ParameterSet) -> tuple[int, ...]:
    rows, columns = tile_sides(p)
    return rows, columns, p.KP, 2 * p.CHUNK, SKINNY_SIDE


_INDIRECT_SPACE = {
    "STAGED": (0, 1),
    **TILE_SPACE,
    **_PACK_SPACE,
    "GROUPS": powers(1, 512),
    "CHUNK": powers(16, 512),
}
GEMM = Family(
    "Gemm",
    _INDIRECT_SPACE,
    kernels=("gemm_pack", "gemm_register", "gemm_local", "gemm_unpack"),
    defaults=smallest(_INDIRECT_SPACE),
    rules=_indirect_rules,
    work_group=_indirect_group,
    local_memory=_indirect_memory,
    shapes=("small", "skinny"),
    edges=_indirect_edges,
    set_count=6,
    quick_space={**QUICK_TILE, **QUICK_SPLIT, "KP": (8, 16), "PACK_WGS": (1, 12, 32)},
    implementation="STAGED",
    tiles=tile_sides,
    relations=_tile_relations,
    forces=_FORCE_INDIRECT,
)


def tensor_tile_sides(p: ParameterSet) -> tuple[int, int]:
    """The rows and columns of C that one work-group computes on tensor cores."""
    return 16 * p.WM * p.FM, 16 * p.WN * p.FN


def _tensor_rules(p: ParameterSet, element: Element) -> Rules:
    fragment_depth = 16 if element.letter == "h" else 4
    return {
        "KT to be whole fragments": p.KT % fragment_depth == 0,
        "KT to divide KP": p.KP % p.KT == 0,
        "at least two STAGES": p.STAGES >= 2,
        "at most 512 bytes of sums per work-item": p.FM * p.FN * element.real_size <= 64,
    }


def _tensor_group(p: ParameterSet) -> int:
    return max(32 * p.WM * p.WN, p.PACK_WGS)


def _tensor_memory(p: ParameterSet, element: Element) -> int:
    rows, columns = tensor_tile_sides(p)
    slabs = p.STAGES * p.KT * (rows + columns) * element.size
    packing = p.KP * (max(rows, columns) + 1) * element.real_size
    return max(slabs, packing)


def _tensor_edges(p: ParameterSet) -> tuple[int, ...]:
    """The tile's sides, and two sizes above SKINNY_SIDE, since no smaller product gets here."""
    rows, columns = tensor_tile_sides(p)
    return rows, columns, 80, 96


def _has_tensor_cores(limits: Limits, precision: str) -> bool:
    return precision in limits.tensor_precisions


_TENSOR_SPACE = {
    "WM": (1, 2, 4),
    "WN": (1, 2, 4),
    "FM": (1, 2, 4),
    "FN": (1, 2, 4),
    "KT": powers(4, 64),
    "STAGES": (2, 3, 4, 5),
    **_PACK_SPACE,
}
GEMM_TENSOR = Family(
    "GemmTensor",
    _TENSOR_SPACE,
    kernels=("gemm_pack", "gemm_tensor"),
    defaults=smallest(_TENSOR_SPACE) | {"KT": 16, "KP": 16},  # one fragment in half
    rules=_tensor_rules,
    work_group=_tensor_group,
    local_memory=_tensor_memory,
    precisions="hd",
    edges=_tensor_edges,
    quick_space={
        "WM": (1, 2),
        "WN": (1, 2),
        "FM": (1, 2),
        "FN": (1, 2),
        "KT": (16, 32),
        "KP": (32,),
        "STAGES": (2, 3),
        "PACK_WGS": (32, 64),
    },
    tiles=tensor_tile_sides,
    forces=_FORCE_INDIRECT,
    runs_on=_has_tensor_cores,
)
