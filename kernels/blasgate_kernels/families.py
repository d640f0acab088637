"""The library's kernel families. docs/builtin.md says what each parameter means."""

from blasgate_params.elements import Element
from blasgate_params.family import Family, powers, powers_of_two, vector_widths
from blasgate_params.values import ParameterSet

_VECTORS = {"VW": powers(1, 16), "ALIGN": (0, 1)}
_SPLIT = {"GROUPS": powers(1, 4096), "CHUNK": powers(16, 65536)}
_TILE = {
    "TM": powers(1, 32),
    "TN": powers(1, 32),
    "MR": (1, 2, 3, 4, 6, 8, 12, 16),
    "NV": (1, 2, 3, 4),
    "VM": (1, 2, 4),
    "VW": powers(1, 16),
    "KT": powers(4, 64),
}
_PACK = {"KP": powers(8, 128), "PACK_WGS": (1, 32, 64, 128, 256)}
_THRESHOLDS = (0, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024)


def _vectors(p: ParameterSet, element: Element) -> dict[str, bool]:
    return vector_widths(p, "VW", most=16 // element.parts)


def _tile(p: ParameterSet, element: Element) -> dict[str, bool]:
    return vector_widths(p, "VM", "VW") | {
        "VM to divide MR": p.MR % p.VM == 0,
        "at most 2 KiB of sums per work-item": p.MR * p.NV * p.VW * element.number_size <= 2048,
    }


def _grid(p: ParameterSet) -> int:
    return int(p.LANES * p.LINES)


def _gemm_memory(p: ParameterSet, element: Element) -> int:
    rows, columns = p.TM * p.MR, p.TN * p.NV * p.VW
    slabs = p.STAGED * 2 * p.KT * (rows + columns)
    return int(max(slabs, p.KP * (max(rows, columns) + 1)) * element.number_size)


def _tensor_memory(p: ParameterSet, element: Element) -> int:
    rows, columns = 16 * p.WM * p.FM, 16 * p.WN * p.FN
    slabs = p.STAGES * p.KT * (rows + columns) * element.size
    return int(max(slabs, p.KP * (max(rows, columns) + 1) * element.real_size))


_FAST = {"GemvRoutine": {"MIN_FAST_SIZE": 0}}
_GENERAL = {"GemvRoutine": {"MIN_FAST_SIZE": 100000}}
_INDIRECT = {"GemmRoutine": {"MIN_INDIRECT_SIZE": 0}}
_DIRECT = {"GemmRoutine": {"MIN_INDIRECT_SIZE": 100000}}
_FEW, _QUICK_SPLIT = (1, 2, 4), {"GROUPS": (16, 64), "CHUNK": (16, 32)}
_GRID = {"LANES": (1, 4, 8), "LINES": (1, 2, 3)}
_QUICK_TILE = {
    "TM": (1, 3, 4),
    "TN": (1, 3, 4),
    "MR": (1, 3, 4),
    "NV": (1, 2),
    "VW": _FEW,
    "KT": (4, 8),
}


def _tile_sides(p: ParameterSet) -> tuple[int, int]:
    return p.TM * p.MR, p.TN * p.NV * p.VW


def _tile_relations(p: ParameterSet) -> tuple[bool, ...]:
    """Which side has more work-items, wider vectors or a tile beyond the other's padding.

    Also whether the work-items get equal shares of a slab.
    """
    rows, columns = _tile_sides(p)
    slabs = p.KT * rows // p.VM, p.KT * columns // p.VW
    shares = (slab % (p.TM * p.TN) == 0 for slab in slabs)
    sides = p.TM > p.TN, p.TM < p.TN, p.VM > p.VW, p.VM < p.VW
    return *sides, rows > columns + p.VM, columns > rows + p.VW, *shares


def _tensor_tile(p: ParameterSet) -> tuple[int, int]:
    return 16 * p.WM * p.FM, 16 * p.WN * p.FN


FAMILIES = {
    family.name: family
    for family in (
        Family(
            "Vector",
            ({"WGS": powers(1, 512), "WPT": powers(1, 1024), **_VECTORS}),
            rules=lambda p, e: (
                _vectors(p, e) | {"WGS*WPT to be at most 65536": p.WGS * p.WPT <= 65536}
            ),
            work_group=lambda p: p.WGS,
            edges=lambda p: (p.VW, p.WGS * p.WPT * p.VW),
            set_count=(3),
            quick_space=({"WGS": (1, 3, 8), "WPT": (1, 2, 3)}),
        ),
        Family(
            "Reduce",
            ({"WGS": powers(1, 1024), "UNROLL": powers(1, 8), **_VECTORS, **_SPLIT}),
            rules=lambda p, element: _vectors(p, element) | powers_of_two(p, "WGS"),
            work_group=lambda p: p.WGS,
            local_memory=lambda p, element: 3 * p.WGS * element.real_size,
            edges=lambda p: (p.VW, p.WGS * p.VW * p.UNROLL, 2 * p.CHUNK),
            set_count=(3),
            quick_space=(
                {"WGS": (1, 4, 16), "UNROLL": _FEW, "GROUPS": (3, 8, 40), "CHUNK": (16, 128)}
            ),
        ),
        Family(
            "Gemv",
            ({"LANES": powers(1, 128), "LINES": powers(1, 32)}),
            rules=lambda p, element: powers_of_two(p, "LANES"),
            work_group=_grid,
            local_memory=lambda p, element: _grid(p) * element.number_size,
            edges=lambda p: (),
            quick_space=(_GRID),
            forces=(_GENERAL),
        ),
        Family(
            "GemvRoutine",
            ({"MIN_FAST_SIZE": _THRESHOLDS}),
            headroom=1024,
            edges=lambda p: (p.MIN_FAST_SIZE, 3 * p.MIN_FAST_SIZE),
            quick_space=({"MIN_FAST_SIZE": (4, 6)}),
            is_threshold=True,
        ),
        Family(
            "GemvDot",
            (
                {"LANES": powers(1, 512), "LINES": powers(1, 16), "ROWS": powers(1, 8)}
                | {"UNROLL": powers(1, 8), **_VECTORS, **_SPLIT}
            ),
            rules=lambda p, element: _vectors(p, element) | powers_of_two(p, "LANES"),
            work_group=_grid,
            local_memory=lambda p, element: _grid(p) * p.ROWS * element.number_size,
            shapes=("short",),
            edges=lambda p: (p.LANES * p.VW * p.UNROLL, 2 * p.CHUNK, 2048),
            set_count=(4),
            quick_space=(_GRID | _QUICK_SPLIT | {"ROWS": (1, 2, 3), "UNROLL": (1, 2)}),
            forces=(_FAST),
        ),
        Family(
            "GemvAxpy",
            (
                {"LANES": powers(1, 128), "LINES": powers(1, 32), "ROWS": powers(1, 16)}
                | {"WPT": powers(1, 256), **_VECTORS, **_SPLIT}
            ),
            rules=_vectors,
            work_group=_grid,
            local_memory=lambda p, element: _grid(p) * p.WPT * p.VW * element.number_size,
            edges=lambda p: (p.LANES * p.WPT * p.VW, 2 * p.CHUNK),
            set_count=(4),
            quick_space=(_GRID | _QUICK_SPLIT | {"ROWS": (1, 2, 3), "WPT": (1, 2, 3)}),
            forces=(_FAST),
        ),
        Family(
            "Rank",
            ({"LANES": powers(1, 256), "LINES": powers(1, 16), "WPT": powers(1, 256), **_VECTORS}),
            rules=_vectors,
            work_group=_grid,
            edges=lambda p: (p.VW, p.LANES * p.WPT * p.VW),
            set_count=(3),
            quick_space=(_GRID | {"WPT": (1, 2, 3)}),
        ),
        Family(
            "Trsv",
            ({"BLOCK": powers(8, 512), "AHEAD": powers(1, 32)}),
            rules=lambda p, element: {"AHEAD to divide BLOCK": p.BLOCK % p.AHEAD == 0},
            work_group=lambda p: p.BLOCK,
            local_memory=lambda p, element: p.BLOCK * element.number_size,
            precisions="sdcz",
            edges=lambda p: (p.BLOCK,),
            quick_space=({"BLOCK": (8, 12, 16), "AHEAD": _FEW}),
        ),
        Family(
            "Trsm",
            (
                {"BLOCK": (4, 8, 16, 24, 32, 48, 64), "WGS": powers(1, 128)}
                | {"COLUMNS": powers(1, 32), "UNROLL": (0, 1)}
            ),
            rules=lambda p, element: {
                "BLOCK*COLUMNS to be at most 64 with UNROLL": p.BLOCK * p.COLUMNS * p.UNROLL <= 64
            },
            work_group=lambda p: p.WGS,
            local_memory=lambda p, element: p.BLOCK**2 * element.number_size,
            precisions="sdcz",
            edges=lambda p: (p.BLOCK, p.WGS * p.COLUMNS),
            quick_space=({"BLOCK": (4, 8), "WGS": (1, 4), "COLUMNS": (1, 3)}),
        ),
        Family(
            "Transpose",
            ({"TILE": powers(8, 64), "LANES": powers(1, 64), "LINES": powers(1, 16)}),
            rules=lambda p, element: {
                "LANES to divide TILE": p.TILE % p.LANES == 0,
                "LINES to divide TILE": p.TILE % p.LINES == 0,
            },
            work_group=_grid,
            local_memory=lambda p, element: p.TILE * (p.TILE + 1) * element.number_size,
            edges=lambda p: (p.TILE,),
            quick_space=({"TILE": (8, 16), "LANES": (1, 4, 8), "LINES": _FEW}),
        ),
        Family(
            "Image",
            ({"LANES": powers(1, 128), "LINES": powers(1, 16), "WPT": powers(1, 64)}),
            work_group=_grid,
            edges=lambda p: (p.LANES * p.WPT,),
            quick_space=(_GRID | {"WPT": (1, 3)}),
        ),
        Family(
            "GemmRoutine",
            ({"MIN_INDIRECT_SIZE": _THRESHOLDS, "THIN_SIDE": (0, 16, 32)}),
            headroom=1024,
            edges=lambda p: (p.MIN_INDIRECT_SIZE, 2 * p.MIN_INDIRECT_SIZE, p.THIN_SIDE),
            set_count=(3),
            quick_space=({"MIN_INDIRECT_SIZE": (3, 6, 9), "THIN_SIDE": (0, 16)}),
            is_threshold=True,
        ),
        Family(
            "GemmDirect",
            (_TILE),
            rules=_tile,
            work_group=lambda p: p.TM * p.TN,
            local_memory=lambda p, e: (
                p.KT * (p.TM * p.MR + p.VM + (p.TN * p.NV + 1) * p.VW) * e.number_size
            ),
            edges=lambda p: (*_tile_sides(p), p.KT),
            set_count=(3),
            quick_space=(_QUICK_TILE),
            tiles=(_tile_sides),
            relations=(_tile_relations),
            forces=(_DIRECT),
        ),
        Family(
            "Gemm",
            (
                {
                    "STAGED": (0, 1),
                    **_TILE,
                    **_PACK,
                    "GROUPS": powers(1, 512),
                    "CHUNK": powers(16, 512),
                }
            ),
            rules=lambda p, element: _tile(p, element) | {"KT to divide KP": p.KP % p.KT == 0},
            work_group=lambda p: max(p.TM * p.TN, p.PACK_WGS),
            local_memory=_gemm_memory,
            shapes=("small", "skinny"),
            edges=lambda p: (*_tile_sides(p), p.KP, 2 * p.CHUNK, 64),
            set_count=(6),
            quick_space=(_QUICK_TILE | _QUICK_SPLIT | {"KP": (8, 16), "PACK_WGS": (1, 12, 32)}),
            implementation=("STAGED"),
            tiles=(_tile_sides),
            relations=(_tile_relations),
            forces=(_INDIRECT),
        ),
        Family(
            "GemmTensor",
            (
                {"WM": (1, 2, 4), "WN": (1, 2, 4), "FM": (1, 2, 4), "FN": (1, 2, 4)}
                | {"KT": powers(4, 64), "STAGES": (2, 3, 4, 5), **_PACK}
            ),
            rules=lambda p, element: {
                "KT to be whole fragments": p.KT % (16 if element.letter == "h" else 4) == 0,
                "KT to divide KP": p.KP % p.KT == 0,
                "at least two STAGES": p.STAGES >= 2,
                "at most 512 bytes of sums per work-item": p.FM * p.FN * element.real_size <= 64,
            },
            work_group=lambda p: max(32 * p.WM * p.WN, p.PACK_WGS),
            local_memory=_tensor_memory,
            precisions="hd",
            edges=lambda p: (),
            quick_space=(
                {"WM": (1, 2), "WN": (1, 2), "FM": (1, 2), "FN": (1, 2), "KT": (16, 32)}
                | {"KP": (32,), "STAGES": (2, 3), "PACK_WGS": (32, 64)}
            ),
            tiles=(_tensor_tile),
            forces=(_INDIRECT),
            runs_on=lambda limits, precision: precision in limits.tensor_precisions,
        ),
    )
}
