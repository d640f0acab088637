"""The calls of a dispatch table: layout by transpose by offset by size."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from blasgate_golden.case import Case
from blasgate_golden.precisions import Precision
from blasgate_golden.routine import Routine

_BAND_OR_BATCH = 4


def grid(routine: Routine, precision: Precision, sizes: Sequence[int]) -> Iterator[list[Case]]:
    """A row for each orientation and offset of the first operand, with a call for each size."""
    names, first = routine.orientation, routine.operands[0].name
    for *options, offset in product(*(routine.options[name] for name in names), (0, 1)):
        given: dict[str, Any] = dict(zip(names, options, strict=True)) | {f"{first}_off": offset}
        given |= {n: _BAND_OR_BATCH for n in ("batch", "kl", "ku", "kd") if n in routine.names}
        sized = (dict.fromkeys(routine.dimensions, size) | given for size in sizes)
        yield [Case(routine, precision, arguments) for arguments in sized]
