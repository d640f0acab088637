"""Values and rules that several of CLBlast's kernel families share."""

from math import prod

from blasgate_params.family import powers
from blasgate_params.values import ParameterSet

FLAG = (0, 1)
VECTOR_WIDTHS = powers(1, 8)
GROUP_SIDES = (8, 16, 32)
WORK_PER_THREAD = (1, 2, 4)


def divide(p: ParameterSet, *, whole: str, parts: list[str]) -> dict[str, bool]:
    """The rules that each part divides a parameter. A part may be a product, as in MDIMC*VWM."""
    rules = {}
    for part in parts:
        size = prod(getattr(p, factor) for factor in part.split("*"))
        rules[f"{part} to divide {whole}"] = getattr(p, whole) % size == 0
    return rules


def padded_square(side: int, *, pad: int) -> int:
    """The elements in a square tile of local memory whose rows are padded."""
    return side * (side + pad)
