"""How the builtin library's kernel families are checked and tuned."""

from collections.abc import Collection
from types import SimpleNamespace
from typing import Any

from blasgate.libraries import groups
from blasgate.libraries.interface import Path, Tunable
from blasgate_kernels.families import FAMILIES

_LEVEL_2 = (*groups.MATVECS, *groups.VECTOR_SOLVES)
_PRODUCTS = (*groups.GEMMS, *groups.RANK_K, "gemmtr", "convgemm")
_FAST = {"GemvRoutine": {"MIN_FAST_SIZE": 0}}
_GENERAL = {"GemvRoutine": {"MIN_FAST_SIZE": 100000}}
_INDIRECT = {"GemmRoutine": {"MIN_INDIRECT_SIZE": 0}}
_DIRECT = {"GemmRoutine": {"MIN_INDIRECT_SIZE": 100000}}
_FEW, _SPLIT = (1, 2, 4), {"GROUPS": (16, 64), "CHUNK": (16, 32)}
_GRID = {"LANES": (1, 4, 8), "LINES": (1, 2, 3)}
_TILE = {"TM": (1, 3, 4), "TN": (1, 3, 4), "MR": (1, 3, 4), "NV": (1, 2), "VW": _FEW, "KT": (4, 8)}


def _tile(p: SimpleNamespace) -> tuple[int, int]:
    return p.TM * p.MR, p.TN * p.NV * p.VW


def _tile_relations(p: SimpleNamespace) -> tuple[bool, ...]:
    """Which side has more work-items, wider vectors or a tile beyond the other's padding.

    Also whether the work-items get equal shares of a slab.
    """
    rows, columns = _tile(p)
    slabs = p.KT * rows // p.VM, p.KT * columns // p.VW
    shares = (slab % (p.TM * p.TN) == 0 for slab in slabs)
    sides = p.TM > p.TN, p.TM < p.TN, p.VM > p.VW, p.VM < p.VW
    return *sides, rows > columns + p.VM, columns > rows + p.VW, *shares


def _tensor_tile(p: SimpleNamespace) -> tuple[int, int]:
    return 16 * p.WM * p.FM, 16 * p.WN * p.FN


def _tunable(name: str, routines: Collection[str], edges: Any, **more: Any) -> Tunable:
    return Tunable(FAMILIES[name], routines, edges, **more)


TUNABLES = {
    each.family.name: each
    for each in (
        _tunable(
            "Vector",
            (*groups.ELEMENTWISE, *_LEVEL_2, "omatcopy", "trmm"),
            lambda p: (p.VW, p.WGS * p.WPT * p.VW),
            sets=3,
            modest={"WGS": (1, 3, 8), "WPT": (1, 2, 3)},
            trials=["axpy"],
        ),
        _tunable(
            "Reduce",
            groups.REDUCTIONS,
            lambda p: (p.VW, p.WGS * p.VW * p.UNROLL, 2 * p.CHUNK),
            sets=3,
            modest={"WGS": (1, 4, 16), "UNROLL": _FEW, "GROUPS": (3, 8, 40), "CHUNK": (16, 128)},
            trials=["dot"],
        ),
        _tunable(
            "Gemv", _LEVEL_2, lambda p: (), modest=_GRID, forces=_GENERAL, trials=["small gemv"]
        ),
        _tunable(
            "GemvRoutine",
            _LEVEL_2,
            lambda p: (p.MIN_FAST_SIZE, 3 * p.MIN_FAST_SIZE),
            modest={"MIN_FAST_SIZE": (4, 6)},
            trials=["gemv threshold"],
        ),
        _tunable(
            "GemvDot",
            _LEVEL_2,
            lambda p: (p.LANES * p.VW * p.UNROLL, 2 * p.CHUNK, 2048),
            sets=4,
            modest=_GRID | _SPLIT | {"ROWS": (1, 2, 3), "UNROLL": (1, 2)},
            forces=_FAST,
            trials=["gemv by rows", "gemv by short rows"],
        ),
        _tunable(
            "GemvAxpy",
            _LEVEL_2,
            lambda p: (p.LANES * p.WPT * p.VW, 2 * p.CHUNK),
            sets=4,
            modest=_GRID | _SPLIT | {"ROWS": (1, 2, 3), "WPT": (1, 2, 3)},
            forces=_FAST,
            trials=["gemv by columns"],
        ),
        _tunable(
            "Rank",
            groups.UPDATES,
            lambda p: (p.VW, p.LANES * p.WPT * p.VW),
            sets=3,
            modest=_GRID | {"WPT": (1, 2, 3)},
            trials=["ger"],
        ),
        _tunable(
            "Trsv",
            groups.VECTOR_SOLVES,
            lambda p: (p.BLOCK,),
            modest={"BLOCK": (8, 12, 16), "AHEAD": _FEW},
            trials=["trsv"],
        ),
        _tunable(
            "Trsm",
            ["trsm"],
            lambda p: (p.BLOCK, p.WGS * p.COLUMNS),
            modest={"BLOCK": (4, 8), "WGS": (1, 4), "COLUMNS": (1, 3)},
            trials=["trsm"],
        ),
        _tunable(
            "Transpose",
            ["omatcopy"],
            lambda p: (p.TILE,),
            modest={"TILE": (8, 16), "LANES": (1, 4, 8), "LINES": _FEW},
            trials=["transpose"],
        ),
        _tunable(
            "Image",
            (*groups.WINDOWS, "convgemm"),
            lambda p: (p.LANES * p.WPT,),
            modest=_GRID | {"WPT": (1, 3)},
            trials=["im2col"],
        ),
        _tunable(
            "GemmRoutine",
            _PRODUCTS,
            lambda p: (p.MIN_INDIRECT_SIZE, 2 * p.MIN_INDIRECT_SIZE, p.THIN_SIDE),
            sets=3,
            modest={"MIN_INDIRECT_SIZE": (3, 6, 9), "THIN_SIDE": (0, 16)},
            trials=["gemm threshold"],
        ),
        _tunable(
            "GemmDirect",
            _PRODUCTS,
            lambda p: (*_tile(p), p.KT),
            sets=3,
            modest=_TILE,
            tiles=_tile,
            relations=_tile_relations,
            forces=_DIRECT,
            trials=["direct gemm"],
        ),
        _tunable(
            "Gemm",
            _PRODUCTS,
            lambda p: (*_tile(p), p.KP, 2 * p.CHUNK, 64),
            sets=6,
            modest=_TILE | _SPLIT | {"KP": (8, 16), "PACK_WGS": (1, 12, 32)},
            implementation="STAGED",
            tiles=_tile,
            relations=_tile_relations,
            forces=_INDIRECT,
            trials=["gemm", "small gemm", "skinny gemm"],
        ),
        _tunable(
            "GemmTensor",
            _PRODUCTS,
            lambda p: (),
            modest={"WM": (1, 2), "WN": (1, 2), "FM": (1, 2), "FN": (1, 2), "KT": (16, 32)}
            | {"KP": (32,), "STAGES": (2, 3), "PACK_WGS": (32, 64)},
            tiles=_tensor_tile,
            forces=_INDIRECT,
            trials=["gemm"],
        ),
    )
}

PATHS = (
    Path("general", "GemvRoutine", lambda p: _GENERAL),
    Path("fast", "GemvRoutine", lambda p: _FAST | {"GemvDot": p["GemvDot"]}),
    Path("direct", "GemmRoutine", lambda p: _DIRECT),
    # Small cases would otherwise never run with the row for large shapes.
    Path("indirect", "GemmRoutine", lambda p: _INDIRECT | {"Gemm": p["Gemm"]}),
)
