"""Operands that lie in one buffer, and batches whose members lie between one another."""

from collections.abc import Mapping

import numpy as np

from blasgate_golden.case import Case
from blasgate_golden.precisions import Array
from blasgate_golden.routine import Role
from blasgate_golden.storage import Placement, placements


def interleaves(case: Case) -> bool:
    if not case.routine.batching:
        return False
    return any(getattr(case.args, name) < 0 for name in case.routine.named(Role.GAP))


def is_crowded(case: Case) -> bool:
    """Whether elements of different operands or members could be one and the same."""
    return case.args.buffers == "shared" or interleaves(case)


def apart(case: Case) -> Case:
    """The same call with a buffer for each operand, and members that follow one another."""
    gaps = {name: max(getattr(case.args, name), 0) for name in case.routine.named(Role.GAP)}
    return case.replace(**gaps, buffers="guarded")


def by_buffer(case: Case) -> list[list[str]]:
    """The operands in each buffer. Those of another type than the routine's have their own."""
    operands = case.routine.operands
    if case.args.buffers != "shared":
        return [[operand.name] for operand in operands]
    together = [operand.name for operand in operands if operand.element == "same"]
    return [together, *([operand.name] for operand in operands if operand.name not in together)]


def _blank(placed: list[Placement], dtype: np.dtype[np.generic]) -> tuple[Array, list[Placement]]:
    """Zeros for the part of a buffer that these operands span, and where each lies in that."""
    first = min(placement.offset for placement in placed)
    moved = [placement.without_first(first) for placement in placed]
    return np.zeros(max(placement.extent for placement in moved), dtype), moved


def _collide(placed: list[Placement]) -> bool:
    """Writes a label for each output element, and looks whether all survive the other writes."""
    image, placed = _blank(placed, np.dtype(np.int32))
    labels, count = [], 1
    for placement in sorted(placed, key=lambda placement: not placement.operand.written):
        if placement.operand.written:
            own = np.arange(count, count + placement.size, dtype=np.int32).reshape(placement.shape)
            count += placement.size
            placement.write(image, own)
            labels.append((placement, own if placement.mask is None else own * placement.mask))
        else:
            placement.write(image, np.zeros(placement.shape, np.int32))
    return any((placement.read(image) != own).any() for placement, own in labels)


def why_undefined(case: Case) -> str:
    """Why a crowded call has no right answer, or nothing."""
    if not is_crowded(case):
        return ""
    placed = placements(case)
    if case.args.short:
        return "a buffer cannot be short if it is shared or its members interleave"
    for name, placement in placed.items():
        if placement.stride <= 0 and not vars(case.args).get(f"{name}_shared"):
            return f"{name}_gap leaves no distance between the members"
        if placement.by_diagonals:
            return f"{name} is too large a band to share its buffer"
    if any(_collide([placed[name] for name in names]) for names in by_buffer(case)):
        return "an output shares an element with another operand, or with itself"
    return ""


def as_overlaid(
    case: Case, placed: Mapping[str, Placement], dense: Mapping[str, Array]
) -> dict[str, Array]:
    """The inputs' values once each has been written over those before it."""
    values: dict[str, Array] = {}
    for names in by_buffer(case):
        inputs = [name for name in names if name in placed and not placed[name].operand.written]
        if inputs:
            image, moved = _blank([placed[name] for name in inputs], dense[inputs[0]].dtype)
            for name, placement in zip(inputs, moved, strict=True):
                placement.write(image, dense[name])
            values |= {name: p.read(image) for name, p in zip(inputs, moved, strict=True)}
    return values
