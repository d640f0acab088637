"""The families of matrix-vector products and rank updates."""

from blasgate_kernels.families.common import (
    QUICK_GRID,
    QUICK_SPLIT,
    SPLIT_SPACE,
    THRESHOLDS,
    VECTOR_SPACE,
    Rules,
    both_forms,
    grid_group,
    grid_sides,
    smallest,
    width_rules,
)
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers, powers_of_two
from blasgate_params.values import ParameterSet

# Lines with fewer terms take the row GemvDot.short.
SHORT_LINE = 2048

_FORCE_FAST = {"GemvRoutine": {"MIN_FAST_SIZE": 0}}
_FORCE_GENERAL = {"GemvRoutine": {"MIN_FAST_SIZE": 100000}}


def _general_rules(p: ParameterSet, element: Element) -> Rules:
    return powers_of_two(p, "LANES")


def _general_memory(p: ParameterSet, element: Element) -> int:
    return grid_group(p) * element.number_size


_GENERAL_SPACE = {"LANES": powers(1, 128), "LINES": powers(1, 32)}
GEMV = Family(
    "Gemv",
    _GENERAL_SPACE,
    kernels=("gemv_general", "gemv_finish"),
    defaults=smallest(_GENERAL_SPACE),
    rules=_general_rules,
    work_group=grid_group,
    local_memory=_general_memory,
    tiles=grid_sides,
    quick_space=QUICK_GRID,
    forces=_FORCE_GENERAL,
)


def _threshold_edges(p: ParameterSet) -> tuple[int, ...]:
    return p.MIN_FAST_SIZE, 3 * p.MIN_FAST_SIZE


_THRESHOLD_SPACE = {"MIN_FAST_SIZE": THRESHOLDS}
GEMV_ROUTINE = Family(
    "GemvRoutine",
    _THRESHOLD_SPACE,
    defaults=smallest(_THRESHOLD_SPACE),
    headroom=1024,
    edges=_threshold_edges,
    quick_space={"MIN_FAST_SIZE": (4, 6)},
    is_threshold=True,
)


def _dot_rules(p: ParameterSet, element: Element) -> Rules:
    return width_rules(p, element) | powers_of_two(p, "LANES")


def _dot_memory(p: ParameterSet, element: Element) -> int:
    return grid_group(p) * p.ROWS * element.number_size


def _dot_edges(p: ParameterSet) -> tuple[int, ...]:
    return p.LANES * p.VW * p.UNROLL, 2 * p.CHUNK, SHORT_LINE


_DOT_SPACE = {
    "LANES": powers(1, 512),
    "LINES": powers(1, 16),
    "ROWS": powers(1, 8),
    "UNROLL": powers(1, 8),
    **VECTOR_SPACE,
    **SPLIT_SPACE,
}
GEMV_DOT = Family(
    "GemvDot",
    _DOT_SPACE,
    kernels=both_forms("gemv_dot"),
    defaults=smallest(_DOT_SPACE),
    rules=_dot_rules,
    work_group=grid_group,
    local_memory=_dot_memory,
    shapes=("short",),
    edges=_dot_edges,
    tiles=grid_sides,
    set_count=4,
    quick_space={**QUICK_GRID, **QUICK_SPLIT, "ROWS": (1, 2, 3), "UNROLL": (1, 2)},
    forces=_FORCE_FAST,
)


def _axpy_memory(p: ParameterSet, element: Element) -> int:
    return grid_group(p) * p.WPT * p.VW * element.number_size


def _axpy_edges(p: ParameterSet) -> tuple[int, ...]:
    return p.LANES * p.WPT * p.VW, 2 * p.CHUNK


_AXPY_SPACE = {
    "LANES": powers(1, 128),
    "LINES": powers(1, 32),
    "ROWS": powers(1, 16),
    "WPT": powers(1, 256),
    **VECTOR_SPACE,
    **SPLIT_SPACE,
}
GEMV_AXPY = Family(
    "GemvAxpy",
    _AXPY_SPACE,
    kernels=both_forms("gemv_axpy"),
    defaults=smallest(_AXPY_SPACE),
    rules=width_rules,
    work_group=grid_group,
    local_memory=_axpy_memory,
    edges=_axpy_edges,
    tiles=grid_sides,
    set_count=4,
    quick_space={**QUICK_GRID, **QUICK_SPLIT, "ROWS": (1, 2, 3), "WPT": (1, 2, 3)},
    forces=_FORCE_FAST,
)


def _mirrored_memory(p: ParameterSet, element: Element) -> int:
    numbers = max(p.ROWS * (p.LANES + 1), p.LANES * p.WPT * p.VW)
    return p.LINES * numbers * element.number_size


def _mirrored_rules(p: ParameterSet, element: Element) -> Rules:
    return width_rules(p, element) | {
        "WPT to be at most 8 unless LANES is 1": p.LANES == 1 or p.WPT <= 8
    }


_MIRRORED_SPACE = {name: values for name, values in _AXPY_SPACE.items() if name != "ALIGN"}
GEMV_MIRRORED = Family(
    "GemvMirrored",
    _MIRRORED_SPACE,
    kernels=("gemv_mirrored",),
    defaults=smallest(_MIRRORED_SPACE),
    rules=_mirrored_rules,
    work_group=grid_group,
    local_memory=_mirrored_memory,
    edges=_axpy_edges,
    tiles=grid_sides,
    set_count=3,
    quick_space={**GEMV_AXPY.quick_space, "VW": (1, 2, 4)},
    forces=_FORCE_FAST,
)


def _rank_edges(p: ParameterSet) -> tuple[int, ...]:
    return p.VW, p.LANES * p.WPT * p.VW


_RANK_SPACE = {
    "LANES": powers(1, 256),
    "LINES": powers(1, 16),
    "WPT": powers(1, 256),
    **VECTOR_SPACE,
}
RANK = Family(
    "Rank",
    _RANK_SPACE,
    kernels=both_forms("rank_update"),
    defaults=smallest(_RANK_SPACE),
    rules=width_rules,
    work_group=grid_group,
    edges=_rank_edges,
    set_count=3,
    quick_space={**QUICK_GRID, "WPT": (1, 2, 3)},
)
