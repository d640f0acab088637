"""A kernel launch that was observed."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

MOST_LISTED = 12


class Launch(NamedTuple):
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    defines: Mapping[str, int]  # that its program was built with, as far as they can be seen
    seconds: float = 0.0  # on the device, if that was measured


def listing(kernels: Sequence[str]) -> str:
    """Such as `pack, multiply x3`."""
    runs = [(name, len(list(run))) for name, run in groupby(kernels)]
    shown = [name if count == 1 else f"{name} x{count}" for name, count in runs[:MOST_LISTED]]
    if len(runs) > MOST_LISTED:
        shown.append("...")
    return ", ".join(shown) or "nothing"
