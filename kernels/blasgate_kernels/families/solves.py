"""The families that solve one diagonal block of a triangular system."""

from blasgate_kernels.families.common import Rules, smallest, width_rules
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers
from blasgate_params.values import ParameterSet


def _by_rows_rules(p: ParameterSet) -> Rules:
    return {
        "AHEAD to divide BLOCK": p.BLOCK % p.AHEAD == 0,
    }


def _by_rows_memory(p: ParameterSet, element: Element, columns: int) -> int:
    """Of solve_rows: a panel, the divisors, and a step's rows before and after."""
    step = 16 if p.AHEAD % 16 == 0 else p.AHEAD
    numbers = (p.AHEAD + 2) * p.BLOCK + 2 * step * columns
    return numbers * element.number_size + 16 * p.AHEAD


def _trsv_rules(p: ParameterSet, element: Element) -> Rules:
    return width_rules(p, element) if p.SERIAL else _by_rows_rules(p)


def _trsv_group(p: ParameterSet) -> int:
    return 1 if p.SERIAL else p.BLOCK


def _trsv_memory(p: ParameterSet, element: Element) -> int:
    return 0 if p.SERIAL else _by_rows_memory(p, element, columns=1)


def _trsv_edges(p: ParameterSet) -> tuple[int, ...]:
    return (p.BLOCK,)


TRSV = Family(
    "Trsv",
    {"BLOCK": powers(8, 512), "AHEAD": powers(1, 32), "SERIAL": (0, 1), "VW": powers(1, 16)},
    kernels=("solve_vector", "solve_rows"),
    defaults={"BLOCK": 1, "AHEAD": 1, "SERIAL": 1, "VW": 1},
    added={"SERIAL": 0, "VW": 1},
    rules=_trsv_rules,
    work_group=_trsv_group,
    local_memory=_trsv_memory,
    precisions="sdcz",
    edges=_trsv_edges,
    set_count=3,
    quick_space={"BLOCK": (8, 12, 16), "AHEAD": (2, 4, 16), "VW": (1, 2, 4)},
    implementation="SERIAL",
)


def _trsm_rules(p: ParameterSet, element: Element) -> Rules:
    if p.BY_ROWS:
        return _by_rows_rules(p) | {"COLUMNS to be at most BLOCK": p.COLUMNS <= p.BLOCK}
    held = p.BLOCK * p.COLUMNS
    return {
        "BLOCK*COLUMNS to be at most 64 with UNROLL": not p.UNROLL or held <= 64,
        # More would overflow the stack on which PoCL keeps them.
        "at most 4 MiB of B per work-group": p.WGS * held * element.number_size <= 4 << 20,
    }


def _trsm_group(p: ParameterSet) -> int:
    return p.BLOCK if p.BY_ROWS else p.WGS


def _trsm_memory(p: ParameterSet, element: Element) -> int:
    return _by_rows_memory(p, element, p.COLUMNS) if p.BY_ROWS else 0


def _trsm_edges(p: ParameterSet) -> tuple[int, ...]:
    return p.BLOCK, p.COLUMNS if p.BY_ROWS else p.WGS * p.COLUMNS


_TRSM_SPACE = {
    "BLOCK": (4, 8, 16, 24, 32, 48, 64, 128, 256),
    "WGS": powers(1, 128),
    "COLUMNS": powers(1, 32),
    "UNROLL": (0, 1),
    "BY_ROWS": (0, 1),
    "AHEAD": powers(1, 32),
    "MR": (1, 2, 4, 6, 8),
}
TRSM = Family(
    "Trsm",
    _TRSM_SPACE,
    kernels=("solve_matrix", "solve_rows"),
    defaults=smallest(_TRSM_SPACE),
    added={"BY_ROWS": 0, "AHEAD": 1, "MR": 1},
    rules=_trsm_rules,
    work_group=_trsm_group,
    local_memory=_trsm_memory,
    precisions="sdcz",
    edges=_trsm_edges,
    set_count=3,
    quick_space={
        "BLOCK": (4, 8),
        "WGS": (1, 4),
        "COLUMNS": (1, 3, 4),
        "AHEAD": (2, 4),
        "MR": (1, 3),
    },
    implementation="BY_ROWS",
)
