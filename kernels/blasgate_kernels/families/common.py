"""Parameters and rules that several families have."""

from blasgate_params.elements import Element
from blasgate_params.family import Space, powers, vector_widths
from blasgate_params.values import ParameterSet

Rules = dict[str, bool]

VECTOR_SPACE = {"VW": powers(1, 16), "ALIGN": (0, 1)}
SPLIT_SPACE = {"GROUPS": powers(1, 4096), "CHUNK": powers(16, 65536)}
THRESHOLDS = (0, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024)
QUICK_SPLIT = {"GROUPS": (16, 64), "CHUNK": (16, 32)}
QUICK_GRID = {"LANES": (1, 4, 8), "LINES": (1, 2, 3)}


def smallest(space: Space) -> dict[str, int]:
    """The least value of each parameter."""
    return {name: min(values) for name, values in space.items()}


def both_forms(kernel: str) -> tuple[str, str]:
    """The names of a kernel's vector form and scalar form."""
    return f"{kernel}_vector", f"{kernel}_scalar"


def width_rules(p: ParameterSet, element: Element) -> Rules:
    """VW must give an OpenCL vector, of which a complex number takes two lanes."""
    return vector_widths(p, "VW", most=16 // element.parts)


def row_group(p: ParameterSet) -> int:
    """The size of a work-group of one dimension."""
    return p.WGS


def grid_sides(p: ParameterSet) -> tuple[int, int]:
    return p.LANES, p.LINES


def grid_group(p: ParameterSet) -> int:
    """The size of a work-group of two dimensions."""
    return p.LANES * p.LINES
