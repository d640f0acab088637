"""The families of level 1."""

from blasgate_kernels.families.common import (
    SPLIT_SPACE,
    VECTOR_SPACE,
    Rules,
    both_forms,
    row_group,
    smallest,
    width_rules,
)
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers, powers_of_two
from blasgate_params.values import ParameterSet


def _vector_rules(p: ParameterSet, element: Element) -> Rules:
    return width_rules(p, element) | {"WGS*WPT to be at most 65536": p.WGS * p.WPT <= 65536}


def _vector_edges(p: ParameterSet) -> tuple[int, ...]:
    return p.VW, p.WGS * p.WPT * p.VW


_VECTOR_SPACE = {"WGS": powers(1, 512), "WPT": powers(1, 1024), **VECTOR_SPACE}
VECTOR = Family(
    "Vector",
    _VECTOR_SPACE,
    kernels=(*both_forms("combine"), *both_forms("rotate")),
    defaults=smallest(_VECTOR_SPACE),
    rules=_vector_rules,
    work_group=row_group,
    edges=_vector_edges,
    set_count=3,
    quick_space={"WGS": (1, 3, 8), "WPT": (1, 2, 3)},
)


def _reduce_rules(p: ParameterSet, element: Element) -> Rules:
    return width_rules(p, element) | powers_of_two(p, "WGS")


def _reduce_memory(p: ParameterSet, element: Element) -> int:
    return 3 * p.WGS * element.real_size


def _reduce_edges(p: ParameterSet) -> tuple[int, ...]:
    return p.VW, p.WGS * p.VW * p.UNROLL, 2 * p.CHUNK


_REDUCE_SPACE = {"WGS": powers(1, 1024), "UNROLL": powers(1, 8), **VECTOR_SPACE, **SPLIT_SPACE}
REDUCE = Family(
    "Reduce",
    _REDUCE_SPACE,
    kernels=(*both_forms("reduce"), "reduce_finish"),
    defaults=smallest(_REDUCE_SPACE),
    rules=_reduce_rules,
    work_group=row_group,
    local_memory=_reduce_memory,
    edges=_reduce_edges,
    set_count=3,
    quick_space={"WGS": (1, 4, 16), "UNROLL": (1, 2, 4), "GROUPS": (3, 8, 40), "CHUNK": (16, 128)},
)
