"""Fills all that a routine must not read with NaN, and finds what it must not have written."""

from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np

from blasgate_golden.data import Inputs
from blasgate_golden.precisions import Array

# Signalling NaNs: arithmetic changes their bits, so even `guard += x` shows as a write.
_SIGNALLING = {2: 0x7C10, 4: 0x7F80DEA0, 8: 0x7FF0DEADDEADDEA0}
_HARMLESS = 11

# What can hold NaN, with the message for a library that lets it through.
CAUSES = {
    "beta-0": "beta=0 lets NaN through from {}",
    "alpha-0": "alpha=0 lets NaN through from {}",
    "diagonal": "NaN gets through from the imaginary parts of {}'s diagonal, which count as 0",
    "unused": "NaN gets through from memory that is no part of the operands' values",
}


@cache
def _nan(dtype: np.dtype[Any], slot: int) -> Array:
    """The bits of each part. They differ between operands, so that copying a guard shows too."""
    size = dtype.itemsize // (2 if dtype.kind == "c" else 1)
    return np.full(dtype.itemsize // size, _SIGNALLING[size] + slot, f"u{size}")


def _has_unread_diagonal(inputs: Inputs, name: str) -> bool:
    operand = inputs.placed[name].operand
    return operand.structure == "hermitian" and not (operand.written and inputs.idle)


def causes(inputs: Inputs) -> dict[str, list[str]]:
    """Each cause that this inputs has, with the operands that it is in."""
    found: dict[str, list[str]] = {}
    for name in inputs.placed:
        if unread := inputs.unread(name):
            found.setdefault(f"{unread[0]}-0", []).append(name)
        elif _has_unread_diagonal(inputs, name):
            found.setdefault("diagonal", []).append(name)
    return found | {"unused": []}


def fill(
    inputs: Inputs, name: str, slot: int, image: Array, start: int, poisoned: Collection[str]
) -> None:
    each, dense = inputs.placed[name], inputs.dense[name]
    nan = _nan(each.dtype, slot)
    if "unused" in poisoned:
        image.view(nan.dtype).fill(nan[0])
    else:
        image.fill(_HARMLESS)
    if each.operand.role == "out":
        return
    if unread := inputs.unread(name):
        if f"{unread[0]}-0" in poisoned:
            dense = dense.copy()
            dense[unread[1]] = nan.view(each.dtype)
    elif "diagonal" in poisoned and _has_unread_diagonal(inputs, name):
        dense = dense.copy()
        np.fill_diagonal(dense.imag, np.nan)
    each.write(image[start:], dense)


def changed(before: bytearray, image: Array) -> Array:
    """The positions in the image whose bits differ from before."""
    differs = np.frombuffer(before, np.uint8) != image.view(np.uint8)
    return np.flatnonzero(differs.reshape(image.size, -1).any(axis=1))
