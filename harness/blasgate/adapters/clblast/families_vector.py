"""CLBlast's kernel families for levels 1 and 2."""

from blasgate.adapters.clblast.family_rules import (
    VECTOR_WIDTHS,
    WORK_PER_THREAD,
    divide,
    padded_square,
)
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers, powers_of_two, vector_widths
from blasgate_params.values import ParameterSet


def _xgemv_fast_rules(p: ParameterSet, element: Element) -> dict[str, bool]:
    return vector_widths(p, "VW2") | divide(p, whole="WPT2", parts=["VW2"])


def _xgemv_fast_rot_rules(p: ParameterSet, element: Element) -> dict[str, bool]:
    rules = vector_widths(p, "VW3") | divide(p, whole="WPT3", parts=["VW3"])
    rules["WPT3 to be at most WGS3"] = p.WPT3 <= p.WGS3
    return rules


XAXPY = Family(
    name="Xaxpy",
    space={"VW": VECTOR_WIDTHS, "WGS": powers(64, 2048), "WPT": powers(1, 8)},
    rules=lambda p, element: vector_widths(p, "VW"),
    work_group=lambda p: p.WGS,
    edges=lambda p: (p.WPT * p.VW, p.WGS * p.WPT * p.VW),
    quick_space={"WGS": (64, 128), "WPT": WORK_PER_THREAD},
)

XDOT = Family(
    name="Xdot",
    space={"WGS1": powers(32, 1024), "WGS2": powers(32, 1024)},
    rules=lambda p, element: powers_of_two(p, "WGS1", "WGS2"),
    work_group=lambda p: max(p.WGS1, p.WGS2),
    local_memory=lambda p, element: max(p.WGS1, p.WGS2) * element.size,
    edges=lambda p: (p.WGS1, 2 * p.WGS1 * p.WGS2),
    tiles=lambda p: (p.WGS1, p.WGS2),
    quick_space={"WGS1": (32, 64), "WGS2": (32, 64)},
)

XGEMV = Family(
    name="Xgemv",
    space={"WGS1": powers(32, 256), "WPT1": WORK_PER_THREAD},
    rules=lambda p, element: {"32 to divide WGS1": p.WGS1 % 32 == 0},
    work_group=lambda p: p.WGS1,
    local_memory=lambda p, element: p.WGS1 * element.size,
    edges=lambda p: (p.WGS1, p.WGS1 * p.WPT1),
    set_count=1,
    quick_space={"WGS1": (64,), "WPT1": (2,)},
)

XGEMV_FAST = Family(
    name="XgemvFast",
    space={"VW2": VECTOR_WIDTHS, "WGS2": powers(16, 256), "WPT2": WORK_PER_THREAD},
    rules=_xgemv_fast_rules,
    work_group=lambda p: p.WGS2,
    local_memory=lambda p, element: p.WGS2 * element.size,
    edges=lambda p: (p.WGS2, p.WGS2 * p.WPT2),
    set_count=3,
    quick_space={"WGS2": (16, 32)},
)

XGEMV_FAST_ROT = Family(
    name="XgemvFastRot",
    space={"VW3": VECTOR_WIDTHS, "WGS3": powers(16, 128), "WPT3": powers(1, 32)},
    rules=_xgemv_fast_rot_rules,
    work_group=lambda p: p.WGS3,
    local_memory=lambda p, element: p.WGS3 * (p.WPT3 + 1) * element.size,
    edges=lambda p: (p.WGS3, p.WGS3 * p.WPT3),
    set_count=3,
    quick_space={"WGS3": (16, 32), "WPT3": powers(1, 8)},
)

XGER = Family(
    name="Xger",
    space={"WGS1": powers(4, 512), "WGS2": powers(1, 256), "WPT": WORK_PER_THREAD},
    work_group=lambda p: p.WGS1 * p.WGS2,
    edges=lambda p: (p.WGS1 * p.WPT, p.WGS2 * p.WPT),
    tiles=lambda p: (p.WGS1, p.WGS2),
    quick_space={"WGS1": (4, 8), "WGS2": (2, 16), "WPT": (2, 4)},
)

TRSV_ROUTINE = Family(
    name="TrsvRoutine",
    space={"TRSV_BLOCK_SIZE": (8, 16, 24, 32)},
    precisions="sdcz",
    work_group=lambda p: p.TRSV_BLOCK_SIZE,
    local_memory=lambda p, element: padded_square(p.TRSV_BLOCK_SIZE, pad=1) * element.size,
    edges=lambda p: (p.TRSV_BLOCK_SIZE,),
    set_count=3,
)
