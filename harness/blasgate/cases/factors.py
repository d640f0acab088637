"""The levels that each argument other than the sizes takes."""

from collections.abc import Sequence
from typing import Any

from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import Contract
from blasgate_golden.precisions import Precision
from blasgate_golden.routine import BANDS, OperandSpec, Role, Routine

Factors = dict[str, Sequence[Any]]
ALIGNED = 16  # elements: a multiple of every vector width
_WIDEST_BAND = 70
_GENERAL = {"alpha": 0.7 - 1.2j, "beta": -1.3 + 0.4j, "cos": 0.6, "sin": -1.1, "bias": 1.9}
# fmt: off
_WINDOW = {
    "kernel_h": (1, 2, 3),   "kernel_w": (1, 2, 3),
    "pad_h": (0, 1, 2),      "pad_w": (0, 1, 2),
    "stride_h": (1, 2, 3),   "stride_w": (1, 2, 3),
    "dilation_h": (1, 2, 3), "dilation_w": (1, 2, 3),
}
# fmt: on
# A name has the same role in every routine.
_ROLES = {name: role for routine in ROUTINES.values() for name, role in routine.roles.items()}


def general_scalars(routine: Routine, precision: Precision) -> dict[str, Any]:
    """For each scalar, a value for which no library has a special path."""
    scalars = {}
    for name in routine.scalars:
        is_complex = precision.is_complex and name not in routine.real_scalars
        scalars[name] = _GENERAL[name] if is_complex else _GENERAL[name].real
    return scalars


def _scalar_levels(name: str, general: complex) -> list[complex]:
    """A general value and the special ones. alpha=0 would mask its row, so it is an edge case."""
    levels = [general, 1.0, -1.0] if name == "alpha" else [general, 0.0, 1.0, -1.0]
    if general.imag:
        levels += [1j, 1 + 1j]  # they have the real part of a special value
    return levels


def _geometry_levels(routine: Routine, operand: OperandSpec, contract: Contract) -> Factors:
    increments = [1, 2, 3]
    if contract.negative_increments:
        increments += [-1, -2]
    # An output's increment of 0 would hide all its elements but one, so it is an edge case.
    if contract.zero_increments and routine.allows_zero_increment(operand) and not operand.written:
        increments.append(0)
    by_role: dict[Role, Sequence[int]] = {
        Role.OFFSET: (0, 3, ALIGNED),
        Role.INCREMENT: increments,
        Role.PADDING: (0, 1, ALIGNED),
        Role.GAP: (0, 5, ALIGNED),
        Role.SHARED: (0,) if operand.written else (0, 0, 1),
    }
    return {name: by_role[routine.roles[name]] for name in routine.geometry(operand)}


def factors(routine: Routine, precision: Precision, contract: Contract) -> Factors:
    """The levels of each argument, all of them valid under the contract."""
    levels: Factors = dict(routine.options)
    for name, general in general_scalars(routine, precision).items():
        levels[name] = _scalar_levels(name, general)
    for name in routine.named(Role.BAND):
        levels[name] = (0, 1, 5, _WIDEST_BAND)
    for name in routine.named(Role.WINDOW):
        levels[name] = _WINDOW[name]
    for operand in routine.operands:
        levels |= _geometry_levels(routine, operand, contract)
    levels["buffers"] = ("guarded", "exact", "end", "start")
    return levels


def _with_levels(levels: Factors, roles: Sequence[Role], values: Sequence[int]) -> Factors:
    return levels | {name: values for name in levels if _ROLES.get(name) in roles}


def with_bands(levels: Factors, edges: Sequence[int]) -> Factors:
    """Adds bands as wide as an edge, since a banded routine meets its band in place of a size."""
    widths = [edge for edge in edges if 8 < edge <= _WIDEST_BAND][-2:]
    return levels | {name: (*levels[name], *widths) for name in BANDS if name in levels}


def contiguous(levels: Factors) -> Factors:
    """Sets every increment to 1, which vector kernels need and random rows seldom have."""
    return _with_levels(levels, roles=[Role.INCREMENT], values=(1,))


def aligned(levels: Factors) -> Factors:
    """Contiguous vectors, and only distances that keep every vector width aligned."""
    distances = [Role.OFFSET, Role.PADDING, Role.GAP]
    return _with_levels(contiguous(levels), roles=distances, values=(0, ALIGNED))
