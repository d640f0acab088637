"""CLBlast's kernel families that move, multiply and invert matrices."""

from dataclasses import replace

from blasgate.adapters.clblast.family_rules import (
    FLAG,
    GROUP_SIDES,
    VECTOR_WIDTHS,
    WORK_PER_THREAD,
    divide,
    padded_square,
)
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers, vector_widths
from blasgate_params.values import ParameterSet

# Overrides that send every product down one path.
FORCE_INDIRECT = {"GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 0}}
FORCE_DIRECT = {"GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 100000}}
_INVERT_BLOCK = 16


def _loads_evenly(
    p: ParameterSet, *, threads: int, depth: int, sides: list[str]
) -> dict[str, bool]:
    """The rules that a work-group, reshaped to each of these sides, loads a tile in whole steps."""
    rules = {}
    for name in sides:
        other_side = threads // getattr(p, name)
        holds = other_side > 0 and depth % other_side == 0
        rules[f"the work-group over {name} to divide the tile's depth"] = holds
    return rules


def _xgemm_rules(p: ParameterSet, element: Element) -> dict[str, bool]:
    rules = vector_widths(p, "VWM", "VWN")
    rules |= divide(p, whole="KWG", parts=["KWI"])
    rules |= divide(p, whole="MWG", parts=["MDIMC*VWM", "MDIMA*VWM"])
    rules |= divide(p, whole="NWG", parts=["NDIMC*VWN", "NDIMB*VWN"])
    if p.GEMMK == 0:
        rules["KREG=1 with GEMMK=0"] = p.KREG == 1
        rules |= _loads_evenly(p, threads=p.MDIMC * p.NDIMC, depth=p.KWG, sides=["MDIMA", "NDIMB"])
    else:
        rules |= divide(p, whole="KREG", parts=["VWN"])
        rules |= {
            "MDIMA=MDIMC and NDIMB=NDIMC with GEMMK=1": (p.MDIMA, p.NDIMB) == (p.MDIMC, p.NDIMC),
            "no local memory or strides with GEMMK=1": not (p.SA or p.SB or p.STRM or p.STRN),
            "KWG=1 with GEMMK=1": p.KWG == 1,
        }
    return rules


def _xgemm_direct_rules(p: ParameterSet, element: Element) -> dict[str, bool]:
    parts = ["KWID", "MDIMCD*VWMD", "MDIMAD*VWMD", "NDIMCD*VWND", "NDIMBD*VWND"]
    rules = divide(p, whole="WGD", parts=parts)
    rules |= _loads_evenly(p, threads=p.MDIMCD * p.NDIMCD, depth=p.WGD, sides=["MDIMAD", "NDIMBD"])
    return rules | vector_widths(p, "VWMD", "VWND")


def _xgemm_local_memory(p: ParameterSet, element: Element) -> int:
    a_tile = p.KWG * p.MWG if p.SA else 0
    b_tile = p.KWG * p.NWG if p.SB else 0
    return (a_tile + b_tile) * element.size


def _xgemm_direct_local_memory(p: ParameterSet, element: Element) -> int:
    return (padded_square(p.WGD, pad=p.PADA) + padded_square(p.WGD, pad=p.PADB)) * element.size


def _transpose_local_memory(p: ParameterSet, element: Element) -> int:
    return p.TRA_WPT * p.TRA_WPT * padded_square(p.TRA_DIM, pad=p.TRA_PAD) * element.size


def _padtranspose_local_memory(p: ParameterSet, element: Element) -> int:
    return padded_square(p.PADTRA_WPT * p.PADTRA_TILE, pad=p.PADTRA_PAD) * element.size


COPY = Family(
    name="Copy",
    space={
        "COPY_DIMX": GROUP_SIDES,
        "COPY_DIMY": GROUP_SIDES,
        "COPY_VW": VECTOR_WIDTHS,
        "COPY_WPT": powers(1, 8),
    },
    rules=lambda p, element: vector_widths(p, "COPY_VW"),
    work_group=lambda p: p.COPY_DIMX * p.COPY_DIMY,
    forces=FORCE_INDIRECT,
    edges=lambda p: (max(p.COPY_DIMX * p.COPY_VW, p.COPY_DIMY * p.COPY_WPT),),
    quick_space={
        "COPY_DIMX": (8, 16),
        "COPY_DIMY": (8, 16),
        "COPY_VW": (1, 2, 4),
        "COPY_WPT": (1, 2),
    },
)

PAD = Family(
    name="Pad",
    space={
        "PAD_DIMX": GROUP_SIDES,
        "PAD_DIMY": GROUP_SIDES,
        "PAD_WPTX": WORK_PER_THREAD,
        "PAD_WPTY": WORK_PER_THREAD,
    },
    work_group=lambda p: p.PAD_DIMX * p.PAD_DIMY,
    forces=FORCE_INDIRECT,
    edges=lambda p: (max(p.PAD_DIMX * p.PAD_WPTX, p.PAD_DIMY * p.PAD_WPTY),),
    quick_space={"PAD_DIMX": (8, 16), "PAD_DIMY": (8, 16), "PAD_WPTX": (1, 2), "PAD_WPTY": (1, 2)},
)

TRANSPOSE = Family(
    name="Transpose",
    space={
        "TRA_DIM": powers(4, 64),
        "TRA_PAD": FLAG,
        "TRA_SHUFFLE": FLAG,
        "TRA_WPT": powers(1, 16),
    },
    rules=lambda p, element: vector_widths(p, "TRA_WPT"),
    work_group=lambda p: p.TRA_DIM**2,
    local_memory=_transpose_local_memory,
    forces=FORCE_INDIRECT,
    edges=lambda p: (p.TRA_DIM * p.TRA_WPT,),
    quick_space={"TRA_DIM": (4, 8), "TRA_WPT": WORK_PER_THREAD},
)

PADTRANSPOSE = Family(
    name="Padtranspose",
    space={"PADTRA_PAD": FLAG, "PADTRA_TILE": powers(8, 64), "PADTRA_WPT": powers(1, 16)},
    work_group=lambda p: p.PADTRA_TILE**2,
    local_memory=_padtranspose_local_memory,
    forces=FORCE_INDIRECT,
    edges=lambda p: (p.PADTRA_WPT * p.PADTRA_TILE,),
    quick_space={"PADTRA_TILE": (8, 16), "PADTRA_WPT": (1, 2)},
)

XGEMM = Family(
    name="Xgemm",
    space={
        **dict.fromkeys(("GEMMK", "SA", "SB", "STRM", "STRN"), FLAG),
        **dict.fromkeys(("MDIMA", "MDIMC", "NDIMB", "NDIMC"), powers(2, 32)),
        "KREG": powers(1, 16),
        "KWG": (1, 16, 32),
        "KWI": (1, 2),
        "MWG": powers(8, 128),
        "NWG": powers(8, 128),
        "VWM": VECTOR_WIDTHS,
        "VWN": VECTOR_WIDTHS,
    },
    rules=_xgemm_rules,
    work_group=lambda p: p.MDIMC * p.NDIMC,
    local_memory=_xgemm_local_memory,
    forces=FORCE_INDIRECT,
    edges=lambda p: (p.MWG, p.NWG, p.KWG * p.KREG),
    implementation="GEMMK",
    tiles=lambda p: (p.MWG, p.NWG),
    set_count=6,
    quick_space={
        **dict.fromkeys(("MDIMA", "MDIMC", "NDIMB", "NDIMC"), (8, 16)),
        "KREG": (1, 2, 4),
        "KWG": (1, 16),
        "MWG": (16, 32),
        "NWG": (16, 32),
        "VWM": (1, 2),
        "VWN": (1, 2),
    },
)

XGEMM_DIRECT = Family(
    name="XgemmDirect",
    space={
        **dict.fromkeys(("MDIMAD", "MDIMCD", "NDIMBD", "NDIMCD"), GROUP_SIDES),
        "KWID": (1, 2, 8, 16),
        "PADA": FLAG,
        "PADB": FLAG,
        "VWMD": VECTOR_WIDTHS,
        "VWND": VECTOR_WIDTHS,
        "WGD": powers(8, 64),
    },
    rules=_xgemm_direct_rules,
    work_group=lambda p: p.MDIMCD * p.NDIMCD,
    local_memory=_xgemm_direct_local_memory,
    forces=FORCE_DIRECT,
    edges=lambda p: (p.WGD,),
    quick_space={
        **dict.fromkeys(("MDIMAD", "MDIMCD", "NDIMBD", "NDIMCD"), (8, 16)),
        "KWID": (1, 2),
        "VWMD": (1, 2),
        "VWND": (1, 2),
        "WGD": (16, 32),
    },
)

XCONVGEMM = replace(XGEMM_DIRECT, name="Xconvgemm", precisions="hsd", forces={})

INVERT = Family(
    name="Invert",
    space={
        "INTERNAL_BLOCK_SIZE": (_INVERT_BLOCK,),
        "LOCALPAD": FLAG,
        "TMMWGSX": (4,),
        "TMMWGSY": (4,),
    },
    precisions="sdcz",
    rules=lambda p, element: {"INTERNAL_BLOCK_SIZE=16": p.INTERNAL_BLOCK_SIZE == _INVERT_BLOCK},
    work_group=lambda p: _INVERT_BLOCK,
    local_memory=lambda p, element: padded_square(_INVERT_BLOCK, pad=p.LOCALPAD) * element.size,
    edges=lambda p: (_INVERT_BLOCK,),
)

GEMM_ROUTINE = Family(
    name="GemmRoutine",
    space={"XGEMM_MIN_INDIRECT_SIZE": range(0, 2048, 64)},
    headroom=1024,  # the library cubes it in 64 bits
    is_threshold=True,
    edges=lambda p: (p.XGEMM_MIN_INDIRECT_SIZE,),
    quick_space={"XGEMM_MIN_INDIRECT_SIZE": (12,)},
)
