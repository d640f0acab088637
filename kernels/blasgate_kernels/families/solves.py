"""The families that solve one diagonal block of a triangular system."""

from blasgate_kernels.families.common import Rules, row_group, smallest
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers
from blasgate_params.values import ParameterSet


def _trsv_rules(p: ParameterSet, element: Element) -> Rules:
    return {"AHEAD to divide BLOCK": p.BLOCK % p.AHEAD == 0}


def _trsv_group(p: ParameterSet) -> int:
    return p.BLOCK


def _trsv_memory(p: ParameterSet, element: Element) -> int:
    return p.BLOCK * element.number_size


def _trsv_edges(p: ParameterSet) -> tuple[int, ...]:
    return (p.BLOCK,)


TRSV = Family(
    "Trsv",
    {"BLOCK": powers(8, 512), "AHEAD": powers(1, 32)},
    kernels=("solve_vector",),
    defaults={"BLOCK": 1, "AHEAD": 1},
    rules=_trsv_rules,
    work_group=_trsv_group,
    local_memory=_trsv_memory,
    precisions="sdcz",
    edges=_trsv_edges,
    quick_space={"BLOCK": (8, 12, 16), "AHEAD": (1, 2, 4)},
)


def _trsm_rules(p: ParameterSet, element: Element) -> Rules:
    return {"BLOCK*COLUMNS to be at most 64 with UNROLL": not p.UNROLL or p.BLOCK * p.COLUMNS <= 64}


def _trsm_memory(p: ParameterSet, element: Element) -> int:
    return p.BLOCK * p.BLOCK * element.number_size


def _trsm_edges(p: ParameterSet) -> tuple[int, ...]:
    return p.BLOCK, p.WGS * p.COLUMNS


_TRSM_SPACE = {
    "BLOCK": (4, 8, 16, 24, 32, 48, 64),
    "WGS": powers(1, 128),
    "COLUMNS": powers(1, 32),
    "UNROLL": (0, 1),
}
TRSM = Family(
    "Trsm",
    _TRSM_SPACE,
    kernels=("solve_matrix",),
    defaults=smallest(_TRSM_SPACE),
    rules=_trsm_rules,
    work_group=row_group,
    local_memory=_trsm_memory,
    precisions="sdcz",
    edges=_trsm_edges,
    quick_space={"BLOCK": (4, 8), "WGS": (1, 4), "COLUMNS": (1, 3)},
)
