"""Fills all that a routine must not read with NaN, and finds what it must not have written."""

from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np

from blasgate.model.symptoms import Symptom
from blasgate_golden.data import Inputs
from blasgate_golden.precisions import Array

# Signalling NaNs: arithmetic changes their bits, so even `guard += x` shows as a write.
_SIGNALLING = {2: 0x7C10, 4: 0x7F80DEA0, 8: 0x7FF0DEADDEADDEA0}
_HARMLESS = 11
_CHECKSUM_WORDS = 1021  # a prime, so that no exchange of rows keeps every sum

# Each place that can hold NaN, by the symptom and the message for a library that lets it through.
LEAKS = {
    Symptom.NAN_FROM_BETA_0: "beta=0 lets NaN through from {}",
    Symptom.NAN_FROM_ALPHA_0: "alpha=0 lets NaN through from {}",
    Symptom.NAN_FROM_DIAGONAL: (
        "NaN gets through from the imaginary parts of {}'s diagonal, which count as 0"
    ),
    Symptom.NAN_FROM_UNUSED: "NaN gets through from memory that is no part of the operands' values",
}
_LEAK_PAST = {"beta": Symptom.NAN_FROM_BETA_0, "alpha": Symptom.NAN_FROM_ALPHA_0}


@cache
def _nan(dtype: np.dtype[Any], slot: int) -> Array:
    """The bits of each part. They differ between operands, so that copying a guard shows too."""
    size = dtype.itemsize // (2 if dtype.kind == "c" else 1)
    return np.full(dtype.itemsize // size, _SIGNALLING[size] + slot, f"u{size}")


def _has_unread_diagonal(inputs: Inputs, name: str) -> bool:
    operand = inputs.placed[name].operand
    return operand.structure == "hermitian" and not (operand.written and inputs.idle)


def possible_leaks(inputs: Inputs) -> dict[Symptom, list[str]]:
    """Each leak that these inputs could show, with the operands that it would come from."""
    found: dict[Symptom, list[str]] = {}
    for name in inputs.placed:
        if unread := inputs.unread(name):
            found.setdefault(_LEAK_PAST[unread[0]], []).append(name)
        elif _has_unread_diagonal(inputs, name):
            found.setdefault(Symptom.NAN_FROM_DIAGONAL, []).append(name)
    return found | {Symptom.NAN_FROM_UNUSED: []}


def values_given(inputs: Inputs, name: str, leaks: Collection[Symptom], slot: int = 0) -> Array:
    """An operand's dense values, with NaN where these leaks would come from."""
    dense, placement = inputs.dense[name], inputs.placed[name]
    if unread := inputs.unread(name):
        scalar, members = unread
        is_promised = scalar != "alpha" or inputs.contract.zero_alpha_skips_inputs
        if is_promised and _LEAK_PAST[scalar] in leaks:
            nan = _nan(placement.dtype, slot).view(placement.dtype)
            if members is ...:
                return np.broadcast_to(nan, dense.shape)
            dense = dense.copy()
            dense[members] = nan
    elif _has_unread_diagonal(inputs, name) and Symptom.NAN_FROM_DIAGONAL in leaks:
        dense = dense.copy()
        placement.diagonal(dense).imag = np.nan
    return dense


def fill(image: Array, slot: int, leaks: Collection[Symptom]) -> None:
    """Fills memory that is no part of any operand's values."""
    if Symptom.NAN_FROM_UNUSED in leaks:
        nan = _nan(image.dtype, slot)
        image.view(nan.dtype).fill(nan[0])
    else:
        image.fill(_HARMLESS)


def changed(before: bytearray | Array, image: Array) -> Array:
    """The positions in the image whose bits differ from before."""
    differs = np.frombuffer(before, np.uint8) != image.view(np.uint8)
    return np.unique(np.flatnonzero(differs) // image.itemsize)


def checksum(image: Array) -> bytes:
    """Sums of its bits, which stand in for a copy where that would take too much memory."""
    raw = image.view(np.uint8)
    whole = raw.size - raw.size % (8 * _CHECKSUM_WORDS)
    sums = raw[:whole].view(np.uint64).reshape(-1, _CHECKSUM_WORDS).sum(axis=0)
    return bytes(sums.data) + bytes(raw[whole:].data)
