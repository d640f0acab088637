"""CLBlast's kernel families: its tuners' search spaces, and the rules that it does not enforce."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from blasgate.libraries import groups
from blasgate.libraries.interface import Path, Tunable
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers, powers_of_two, vector_widths
from blasgate_params.values import ParameterSet

_FLAG, _WIDTHS, _DIMS, _FEW = (0, 1), powers(1, 8), (8, 16, 32), (1, 2, 4)
_LEVEL_3 = (*groups.GEMMS, *groups.RANK_K)
_MOVERS = (*(name for name in _LEVEL_3 if "batched" not in name), "omatcopy")
_INDIRECT = {"GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 0}}
_DIRECT = {"GemmRoutine": {"XGEMM_MIN_INDIRECT_SIZE": 100000}}
_DIRECT_SPACE = {
    **dict.fromkeys(("MDIMAD", "MDIMCD", "NDIMBD", "NDIMCD"), _DIMS),
    "KWID": (1, 2, 8, 16),
    "PADA": _FLAG,
    "PADB": _FLAG,
    "VWMD": _WIDTHS,
    "VWND": _WIDTHS,
    "WGD": powers(8, 64),
}
_DIRECT_MODEST = {
    **dict.fromkeys(("MDIMAD", "MDIMCD", "NDIMBD", "NDIMCD"), (8, 16)),
    "KWID": (1, 2),
    "VWMD": (1, 2),
    "VWND": (1, 2),
    "WGD": (16, 32),
}


def _padded_square(side: int, pad: int) -> int:
    return side * (side + pad)


def _divide(p: ParameterSet, whole: str, *parts: str) -> dict[str, bool]:
    """Each part is a product of parameters, such as MDIMC*VWM."""
    rules = {}
    for part in parts:
        first, _, second = part.partition("*")
        size = getattr(p, first) * (getattr(p, second) if second else 1)
        rules[f"{part} to divide {whole}"] = getattr(p, whole) % size == 0
    return rules


def _loads_evenly(threads: int, depth: int, **dims: int) -> dict[str, bool]:
    return {
        f"the work-group over {name} to divide the tile's depth": threads >= size
        and depth % (threads // size) == 0
        for name, size in dims.items()
    }


def _xgemm(p: ParameterSet, element: Element) -> dict[str, bool]:
    rules = vector_widths(p, "VWM", "VWN") | _divide(p, "KWG", "KWI")
    rules |= _divide(p, "MWG", "MDIMC*VWM", "MDIMA*VWM") | _divide(
        p, "NWG", "NDIMC*VWN", "NDIMB*VWN"
    )
    if p.GEMMK == 0:
        rules["KREG=1 with GEMMK=0"] = p.KREG == 1
        return rules | _loads_evenly(p.MDIMC * p.NDIMC, p.KWG, MDIMA=p.MDIMA, NDIMB=p.NDIMB)
    return (
        rules
        | _divide(p, "KREG", "VWN")
        | {
            "MDIMA=MDIMC and NDIMB=NDIMC with GEMMK=1": (p.MDIMA, p.NDIMB) == (p.MDIMC, p.NDIMC),
            "no local memory or strides with GEMMK=1": not (p.SA or p.SB or p.STRM or p.STRN),
            "KWG=1 with GEMMK=1": p.KWG == 1,
        }
    )


def _xgemm_direct(p: ParameterSet, element: Element) -> dict[str, bool]:
    rules = _divide(p, "WGD", "KWID", "MDIMCD*VWMD", "MDIMAD*VWMD", "NDIMCD*VWND", "NDIMBD*VWND")
    rules |= _loads_evenly(p.MDIMCD * p.NDIMCD, p.WGD, MDIMAD=p.MDIMAD, NDIMBD=p.NDIMBD)
    return rules | vector_widths(p, "VWMD", "VWND")


def _tunable(
    name: str,
    space: Mapping[str, Sequence[int]],
    routines: Collection[str],
    *,
    rules: Any = lambda p, element: {},
    work_group: Any = lambda p: 1,
    local: Any = lambda p: 0,  # elements
    headroom: int = 4,
    trials: Sequence[str] = (),
    **more: Any,
) -> Tunable:
    def local_memory(p: ParameterSet, element: Element) -> int:
        return int(local(p)) * element.size

    precisions = {"Invert": "sdcz", "TrsvRoutine": "sdcz", "Xconvgemm": "hsd"}.get(name, "hsdcz")
    family = Family(
        name,
        space,
        rules=rules,
        work_group=work_group,
        local_memory=local_memory,
        precisions=precisions,
        headroom=headroom,
        **more,
    )
    return Tunable(family, routines, trials)


def _direct(name: str, routines: Collection[str], **more: Any) -> Tunable:
    return _tunable(
        *(name, _DIRECT_SPACE, routines),
        rules=_xgemm_direct,
        work_group=lambda p: p.MDIMCD * p.NDIMCD,
        local=lambda p: p.WGD * (2 * p.WGD + p.PADA + p.PADB),
        edges=lambda p: (p.WGD,),
        quick_space=_DIRECT_MODEST,
        **more,
    )


TUNABLES = {
    each.family.name: each
    for each in (
        _tunable(
            *(
                "Xaxpy",
                {"VW": _WIDTHS, "WGS": powers(64, 2048), "WPT": _WIDTHS},
                groups.ELEMENTWISE,
            ),
            rules=lambda p, element: vector_widths(p, "VW"),
            work_group=lambda p: p.WGS,
            edges=lambda p: (p.WPT * p.VW, p.WGS * p.WPT * p.VW),
            quick_space={"WGS": (64, 128), "WPT": _FEW},
            trials=["axpy"],
        ),
        _tunable(
            *("Xdot", dict.fromkeys(("WGS1", "WGS2"), powers(32, 1024)), groups.REDUCTIONS),
            rules=lambda p, element: powers_of_two(p, "WGS1", "WGS2"),
            work_group=lambda p: max(p.WGS1, p.WGS2),
            local=lambda p: max(p.WGS1, p.WGS2),
            edges=lambda p: (p.WGS1, 2 * p.WGS1 * p.WGS2),
            quick_space=dict.fromkeys(("WGS1", "WGS2"), (32, 64)),
            tiles=lambda p: (p.WGS1, p.WGS2),
            trials=["dot"],
        ),
        _tunable(
            *("Xgemv", {"WGS1": powers(32, 256), "WPT1": _FEW}, (*groups.MATVECS, "trsv")),
            rules=lambda p, element: {"32 to divide WGS1": p.WGS1 % 32 == 0},
            work_group=lambda p: p.WGS1,
            local=lambda p: p.WGS1,
            edges=lambda p: (p.WGS1, p.WGS1 * p.WPT1),
            set_count=1,
            quick_space={"WGS1": (64,), "WPT1": (2,)},
            trials=["gemv at an offset"],
        ),
        _tunable(
            *(
                "XgemvFast",
                {"VW2": _WIDTHS, "WGS2": powers(16, 256), "WPT2": _FEW},
                ("gemv", "trsv"),
            ),
            rules=lambda p, element: vector_widths(p, "VW2") | _divide(p, "WPT2", "VW2"),
            work_group=lambda p: p.WGS2,
            local=lambda p: p.WGS2,
            edges=lambda p: (p.WGS2, p.WGS2 * p.WPT2),
            set_count=3,
            quick_space={"WGS2": (16, 32)},
            trials=["gemv by columns"],
        ),
        _tunable(
            "XgemvFastRot",
            {"VW3": _WIDTHS, "WGS3": powers(16, 128), "WPT3": powers(1, 32)},
            ("gemv", "trsv"),
            rules=lambda p, element: (
                vector_widths(p, "VW3")
                | _divide(p, "WPT3", "VW3")
                | {"WPT3 to be at most WGS3": p.WPT3 <= p.WGS3}
            ),
            work_group=lambda p: p.WGS3,
            local=lambda p: p.WGS3 * (p.WPT3 + 1),
            edges=lambda p: (p.WGS3, p.WGS3 * p.WPT3),
            set_count=3,
            quick_space={"WGS3": (16, 32), "WPT3": _WIDTHS},
            trials=["gemv by rows"],
        ),
        _tunable(
            *(
                "Xger",
                {"WGS1": powers(4, 512), "WGS2": powers(1, 256), "WPT": _FEW},
                groups.UPDATES,
            ),
            work_group=lambda p: p.WGS1 * p.WGS2,
            edges=lambda p: (p.WGS1 * p.WPT, p.WGS2 * p.WPT),
            quick_space={"WGS1": (4, 8), "WGS2": (2, 16), "WPT": (2, 4)},
            tiles=lambda p: (p.WGS1, p.WGS2),
            trials=["ger"],
        ),
        _tunable(
            "Copy",
            {"COPY_DIMX": _DIMS, "COPY_DIMY": _DIMS, "COPY_VW": _WIDTHS, "COPY_WPT": _WIDTHS},
            (*_MOVERS, *groups.WINDOWS),
            rules=lambda p, element: vector_widths(p, "COPY_VW"),
            work_group=lambda p: p.COPY_DIMX * p.COPY_DIMY,
            edges=lambda p: (max(p.COPY_DIMX * p.COPY_VW, p.COPY_DIMY * p.COPY_WPT),),
            quick_space={
                "COPY_DIMX": (8, 16),
                "COPY_DIMY": (8, 16),
                "COPY_VW": _FEW,
                "COPY_WPT": (1, 2),
            },
            forces=_INDIRECT,
            trials=["copy"],
        ),
        _tunable(
            "Pad",
            {"PAD_DIMX": _DIMS, "PAD_DIMY": _DIMS, "PAD_WPTX": _FEW, "PAD_WPTY": _FEW},
            (*_LEVEL_3, "omatcopy"),
            work_group=lambda p: p.PAD_DIMX * p.PAD_DIMY,
            edges=lambda p: (max(p.PAD_DIMX * p.PAD_WPTX, p.PAD_DIMY * p.PAD_WPTY),),
            quick_space={
                "PAD_DIMX": (8, 16),
                "PAD_DIMY": (8, 16),
                "PAD_WPTX": (1, 2),
                "PAD_WPTY": (1, 2),
            },
            forces=_INDIRECT,
            trials=["copy at an offset"],
        ),
        _tunable(
            "Transpose",
            {
                "TRA_DIM": powers(4, 64),
                "TRA_PAD": _FLAG,
                "TRA_SHUFFLE": _FLAG,
                "TRA_WPT": powers(1, 16),
            },
            _MOVERS,
            rules=lambda p, element: vector_widths(p, "TRA_WPT"),
            work_group=lambda p: p.TRA_DIM**2,
            local=lambda p: p.TRA_WPT**2 * p.TRA_DIM * (p.TRA_DIM + p.TRA_PAD),
            edges=lambda p: (p.TRA_DIM * p.TRA_WPT,),
            quick_space={"TRA_DIM": (4, 8), "TRA_WPT": _FEW},
            forces=_INDIRECT,
            trials=["transpose"],
        ),
        _tunable(
            "Padtranspose",
            {"PADTRA_PAD": _FLAG, "PADTRA_TILE": powers(8, 64), "PADTRA_WPT": powers(1, 16)},
            (*_LEVEL_3, "omatcopy"),
            work_group=lambda p: p.PADTRA_TILE**2,
            local=lambda p: _padded_square(p.PADTRA_WPT * p.PADTRA_TILE, p.PADTRA_PAD),
            edges=lambda p: (p.PADTRA_WPT * p.PADTRA_TILE,),
            quick_space={"PADTRA_TILE": (8, 16), "PADTRA_WPT": (1, 2)},
            forces=_INDIRECT,
            trials=["transpose at an offset"],
        ),
        _tunable(
            "Xgemm",
            dict.fromkeys(("GEMMK", "SA", "SB", "STRM", "STRN"), _FLAG)
            | dict.fromkeys(("MDIMA", "MDIMC", "NDIMB", "NDIMC"), powers(2, 32))
            | {"KREG": powers(1, 16), "KWG": (1, 16, 32), "KWI": (1, 2)}
            | {"MWG": powers(8, 128), "NWG": powers(8, 128), "VWM": _WIDTHS, "VWN": _WIDTHS},
            _LEVEL_3,
            rules=_xgemm,
            work_group=lambda p: p.MDIMC * p.NDIMC,
            local=lambda p: p.KWG * (p.SA * p.MWG + p.SB * p.NWG),
            edges=lambda p: (p.MWG, p.NWG, p.KWG * p.KREG),
            set_count=6,
            quick_space=dict.fromkeys(("MDIMA", "MDIMC", "NDIMB", "NDIMC"), (8, 16))
            | {"KREG": _FEW, "KWG": (1, 16), "MWG": (16, 32), "NWG": (16, 32)}
            | {"VWM": (1, 2), "VWN": (1, 2)},
            implementation="GEMMK",
            tiles=lambda p: (p.MWG, p.NWG),
            forces=_INDIRECT,
            trials=["gemm"],
        ),
        _direct("XgemmDirect", groups.GEMMS, forces=_DIRECT, trials=["direct gemm"]),
        _direct("Xconvgemm", ["convgemm"], trials=["convgemm"]),
        _tunable(
            "Invert",
            {"INTERNAL_BLOCK_SIZE": (16,), "LOCALPAD": _FLAG, "TMMWGSX": (4,), "TMMWGSY": (4,)},
            ["trsm"],
            rules=lambda p, element: {"INTERNAL_BLOCK_SIZE=16": p.INTERNAL_BLOCK_SIZE == 16},
            work_group=lambda p: 16,
            local=lambda p: _padded_square(16, p.LOCALPAD),
            edges=lambda p: (16,),
            trials=["trsm"],
        ),
        _tunable(
            *("GemmRoutine", {"XGEMM_MIN_INDIRECT_SIZE": range(0, 2048, 64)}, groups.GEMMS),
            is_threshold=True,
            headroom=1024,  # the library cubes it in 64 bits
            edges=lambda p: (p.XGEMM_MIN_INDIRECT_SIZE,),
            quick_space={"XGEMM_MIN_INDIRECT_SIZE": (12,)},
            trials=["gemm threshold"],
        ),
        _tunable(
            *("TrsvRoutine", {"TRSV_BLOCK_SIZE": (8, 16, 24, 32)}, ["trsv"]),
            work_group=lambda p: p.TRSV_BLOCK_SIZE,
            local=lambda p: _padded_square(p.TRSV_BLOCK_SIZE, 1),
            edges=lambda p: (p.TRSV_BLOCK_SIZE,),
            set_count=3,
            trials=["trsv"],
        ),
    )
}

PATHS = (
    Path("direct", "GemmRoutine", lambda p: _DIRECT),
    Path("indirect", "GemmRoutine", lambda p: _INDIRECT),
)
