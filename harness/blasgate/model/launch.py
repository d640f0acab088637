"""A kernel launch that was observed."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

MOST_LISTED = 12
_MOST_LAUNCHES = 10_000
_NOTHING = "nothing"
_RUN = re.compile(r"(\w+)(?:\s+[xX](\d{1,5}))?", re.ASCII)


class Launch(NamedTuple):
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    defines: Mapping[str, int]  # that its program was built with, as far as they can be seen
    seconds: float = 0.0  # on the device, if that was measured


def listing(kernels: Sequence[str], most: int = MOST_LISTED) -> str:
    """Such as `pack, multiply x3`."""
    runs = [(name, len(list(run))) for name, run in groupby(kernels)]
    shown = [name if count == 1 else f"{name} x{count}" for name, count in runs[:most]]
    if len(runs) > most:
        shown.append("...")
    return ", ".join(shown) or _NOTHING


def kernels_in(text: str) -> tuple[str, ...]:
    """The launches that a whole listing stands for."""
    kernels: list[str] = []
    for part in text.split(",") if text.strip().lower() != _NOTHING else ():
        if not (run := _RUN.fullmatch(part.strip())):
            raise ValueError(f"{text!r} is no list of launches like 'pack, multiply x3'")
        kernels += [run[1]] * int(run[2] or 1)
        if len(kernels) > _MOST_LAUNCHES:
            raise ValueError(f"a call has more than the limit of {_MOST_LAUNCHES:,} launches")
    return tuple(kernels)
