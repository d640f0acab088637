"""The library's kernel families. docs/builtin.md says what each parameter means."""

from types import SimpleNamespace

from blasgate_kernels.elements import Element
from blasgate_kernels.family import Family, powers, powers_of_two, vector_widths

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


def _vectors(p: SimpleNamespace, element: Element) -> dict[str, bool]:
    return vector_widths(p, "VW", most=16 // element.parts)


def _tile(p: SimpleNamespace, element: Element) -> dict[str, bool]:
    return vector_widths(p, "VM", "VW") | {
        "VM to divide MR": p.MR % p.VM == 0,
        "at most 2 KiB of sums per work-item": p.MR * p.NV * p.VW * element.number_size <= 2048,
    }


def _grid(p: SimpleNamespace) -> int:
    return int(p.LANES * p.LINES)


def _gemm_memory(p: SimpleNamespace, element: Element) -> int:
    rows, columns = p.TM * p.MR, p.TN * p.NV * p.VW
    slabs = p.STAGED * 2 * p.KT * (rows + columns)
    return int(max(slabs, p.KP * (max(rows, columns) + 1)) * element.number_size)


def _tensor_memory(p: SimpleNamespace, element: Element) -> int:
    rows, columns = 16 * p.WM * p.FM, 16 * p.WN * p.FN
    slabs = p.STAGES * p.KT * (rows + columns) * element.size
    return int(max(slabs, p.KP * (max(rows, columns) + 1) * element.real_size))


FAMILIES = {
    family.name: family
    for family in (
        Family(
            "Vector",
            {"WGS": powers(1, 512), "WPT": powers(1, 1024), **_VECTORS},
            lambda p, e: _vectors(p, e) | {"WGS*WPT to be at most 65536": p.WGS * p.WPT <= 65536},
            lambda p: p.WGS,
        ),
        Family(
            "Reduce",
            {"WGS": powers(1, 1024), "UNROLL": powers(1, 8), **_VECTORS, **_SPLIT},
            lambda p, element: _vectors(p, element) | powers_of_two(p, "WGS"),
            lambda p: p.WGS,
            lambda p, element: 3 * p.WGS * element.real_size,
        ),
        Family(
            "Gemv",
            {"LANES": powers(1, 128), "LINES": powers(1, 32)},
            lambda p, element: powers_of_two(p, "LANES"),
            _grid,
            lambda p, element: _grid(p) * element.number_size,
        ),
        Family("GemvRoutine", {"MIN_FAST_SIZE": _THRESHOLDS}, headroom=1024),
        Family(
            "GemvDot",
            {"LANES": powers(1, 512), "LINES": powers(1, 16), "ROWS": powers(1, 8)}
            | {"UNROLL": powers(1, 8), **_VECTORS, **_SPLIT},
            lambda p, element: _vectors(p, element) | powers_of_two(p, "LANES"),
            _grid,
            lambda p, element: _grid(p) * p.ROWS * element.number_size,
            shapes=("short",),
        ),
        Family(
            "GemvAxpy",
            {"LANES": powers(1, 128), "LINES": powers(1, 32), "ROWS": powers(1, 16)}
            | {"WPT": powers(1, 256), **_VECTORS, **_SPLIT},
            _vectors,
            _grid,
            lambda p, element: _grid(p) * p.WPT * p.VW * element.number_size,
        ),
        Family(
            "Rank",
            {"LANES": powers(1, 256), "LINES": powers(1, 16), "WPT": powers(1, 256), **_VECTORS},
            _vectors,
            _grid,
        ),
        Family(
            "Trsv",
            {"BLOCK": powers(8, 512), "AHEAD": powers(1, 32)},
            lambda p, element: {"AHEAD to divide BLOCK": p.BLOCK % p.AHEAD == 0},
            lambda p: p.BLOCK,
            lambda p, element: p.BLOCK * element.number_size,
            precisions="sdcz",
        ),
        Family(
            "Trsm",
            {"BLOCK": (4, 8, 16, 24, 32, 48, 64), "WGS": powers(1, 128)}
            | {"COLUMNS": powers(1, 32), "UNROLL": (0, 1)},
            lambda p, element: {
                "BLOCK*COLUMNS to be at most 64 with UNROLL": p.BLOCK * p.COLUMNS * p.UNROLL <= 64
            },
            lambda p: p.WGS,
            lambda p, element: p.BLOCK**2 * element.number_size,
            precisions="sdcz",
        ),
        Family(
            "Transpose",
            {"TILE": powers(8, 64), "LANES": powers(1, 64), "LINES": powers(1, 16)},
            lambda p, element: {
                "LANES to divide TILE": p.TILE % p.LANES == 0,
                "LINES to divide TILE": p.TILE % p.LINES == 0,
            },
            _grid,
            lambda p, element: p.TILE * (p.TILE + 1) * element.number_size,
        ),
        Family(
            "Image",
            {"LANES": powers(1, 128), "LINES": powers(1, 16), "WPT": powers(1, 64)},
            work_group=_grid,
        ),
        Family(
            "GemmRoutine",
            {"MIN_INDIRECT_SIZE": _THRESHOLDS, "THIN_SIDE": (0, 16, 32)},
            headroom=1024,
        ),
        Family(
            "GemmDirect",
            _TILE,
            _tile,
            lambda p: p.TM * p.TN,
            lambda p, e: p.KT * (p.TM * p.MR + p.VM + (p.TN * p.NV + 1) * p.VW) * e.number_size,
        ),
        Family(
            "Gemm",
            {
                "STAGED": (0, 1),
                **_TILE,
                **_PACK,
                "GROUPS": powers(1, 512),
                "CHUNK": powers(16, 512),
            },
            lambda p, element: _tile(p, element) | {"KT to divide KP": p.KP % p.KT == 0},
            lambda p: max(p.TM * p.TN, p.PACK_WGS),
            _gemm_memory,
            shapes=("small", "skinny"),
        ),
        Family(
            "GemmTensor",
            {"WM": (1, 2, 4), "WN": (1, 2, 4), "FM": (1, 2, 4), "FN": (1, 2, 4)}
            | {"KT": powers(4, 64), "STAGES": (2, 3, 4, 5), **_PACK},
            lambda p, element: {
                "KT to be whole fragments": p.KT % (16 if element.letter == "h" else 4) == 0,
                "KT to divide KP": p.KP % p.KT == 0,
                "at least two STAGES": p.STAGES >= 2,
                "at most 512 bytes of sums per work-item": p.FM * p.FN * element.real_size <= 64,
            },
            lambda p: max(32 * p.WM * p.WN, p.PACK_WGS),
            _tensor_memory,
            precisions="hd",
        ),
    )
}
