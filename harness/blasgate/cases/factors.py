"""The levels that each argument other than the sizes takes."""

from collections.abc import Sequence
from typing import Any

from blasgate_golden.contract import Contract
from blasgate_golden.precisions import Precision
from blasgate_golden.routine import BANDS, WINDOW, Routine

Factors = dict[str, Sequence[Any]]
ALIGNED = 16  # elements: a multiple of every vector width
_WIDEST_BAND = 70
_GENERAL = {"alpha": 0.7 - 1.2j, "beta": -1.3 + 0.4j, "cos": 0.6, "sin": -1.1, "bias": 1.9}
_WINDOW = {"kernel": (1, 2, 3), "pad": (0, 1, 2), "stride": (1, 2, 3), "dilation": (1, 2, 3)}


def general_scalars(routine: Routine, precision: Precision) -> dict[str, Any]:
    return {
        name: _GENERAL[name]
        if precision.is_complex and name not in routine.real_scalars
        else _GENERAL[name].real
        for name in routine.scalars
    }


def _scalars(routine: Routine, precision: Precision) -> Factors:
    """alpha=0 would mask the rest of its row, so it is among the edge cases."""
    levels: Factors = {}
    for name, general in general_scalars(routine, precision).items():
        special = [1.0, -1.0] if name == "alpha" else [0.0, 1.0, -1.0]
        # Complex scalars with the real part of a special one.
        levels[name] = [general, *special, *([1j, 1 + 1j] if general.imag else [])]
    return levels


def factors(routine: Routine, precision: Precision, contract: Contract) -> Factors:
    levels: Factors = {**routine.options, **_scalars(routine, precision)}
    for name in routine.names:
        if name in BANDS:
            levels[name] = (0, 1, 5, _WIDEST_BAND)
        elif name in WINDOW:
            levels[name] = _WINDOW[name[:-2]]
    for operand in routine.operands:
        increments = [1, 2, 3, *[-1, -2] * contract.negative_increments]
        if contract.zero_increments and routine.level == 1 and not operand.written:
            increments.append(0)
        choices = {
            "off": (0, 3, ALIGNED),
            "inc": increments,
            "pad": (0, 1, ALIGNED),
            "gap": (0, 5, ALIGNED),
            "shared": (0,) if operand.written else (0, 0, 1),
        }
        levels |= {name: choices[name.rpartition("_")[2]] for name in routine.geometry(operand)}
    levels["buffers"] = ("guarded", "exact", "end", "start")
    return levels


def with_bands(levels: Factors, edges: Sequence[int]) -> Factors:
    """Bands as wide as an edge, which a routine meets in place of a size."""
    widths = [edge for edge in edges if 8 < edge <= _WIDEST_BAND][-2:]
    return {name: (*each, *widths) if name in BANDS else each for name, each in levels.items()}


def contiguous(levels: Factors) -> Factors:
    """Vector kernels need every increment to be 1, which random rows seldom have."""
    return {name: (1,) if name.endswith("_inc") else each for name, each in levels.items()}


def aligned(levels: Factors) -> Factors:
    placing = ("_off", "_pad", "_gap")
    return {
        name: (0, ALIGNED) if name.endswith(placing) else each
        for name, each in contiguous(levels).items()
    }
