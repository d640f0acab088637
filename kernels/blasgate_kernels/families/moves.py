"""The families that rearrange elements."""

from blasgate_kernels.families.common import QUICK_GRID, Rules, grid_group, smallest
from blasgate_params.elements import Element
from blasgate_params.family import Family, powers
from blasgate_params.values import ParameterSet


def _transpose_rules(p: ParameterSet, element: Element) -> Rules:
    return {
        "LANES to divide TILE": p.TILE % p.LANES == 0,
        "LINES to divide TILE": p.TILE % p.LINES == 0,
    }


def _transpose_memory(p: ParameterSet, element: Element) -> int:
    return p.TILE * (p.TILE + 1) * element.number_size


def _transpose_edges(p: ParameterSet) -> tuple[int, ...]:
    return (p.TILE,)


_TRANSPOSE_SPACE = {"TILE": powers(8, 64), "LANES": powers(1, 64), "LINES": powers(1, 16)}
TRANSPOSE = Family(
    "Transpose",
    _TRANSPOSE_SPACE,
    kernels=("transpose",),
    defaults=smallest(_TRANSPOSE_SPACE),
    rules=_transpose_rules,
    work_group=grid_group,
    local_memory=_transpose_memory,
    edges=_transpose_edges,
    quick_space={"TILE": (8, 16), "LANES": (1, 4, 8), "LINES": (1, 2, 4)},
)


def _image_edges(p: ParameterSet) -> tuple[int, ...]:
    return (p.LANES * p.WPT,)


_IMAGE_SPACE = {"LANES": powers(1, 128), "LINES": powers(1, 16), "WPT": powers(1, 64)}
IMAGE = Family(
    "Image",
    _IMAGE_SPACE,
    kernels=("im2col", "col2im"),
    defaults=smallest(_IMAGE_SPACE),
    work_group=grid_group,
    edges=_image_edges,
    quick_space={**QUICK_GRID, "WPT": (1, 3)},
)
