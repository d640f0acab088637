"""Runs a case once, in guarded buffers, and observes what happens."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from blasgate.engine import poison
from blasgate.engine.calls import Refusal, enqueue
from blasgate.engine.context import WorkerContext
from blasgate.libraries.interface import Call
from blasgate.model.launch import Launch
from blasgate.model.symptoms import Symptom
from blasgate_golden.data import Inputs
from blasgate_golden.precisions import Array


class Stray(NamedTuple):
    """Writes to elements that had to stay as they were."""

    operand: str
    positions: Array  # counted from the start of its buffer


class Observation(NamedTuple):
    refusal: Refusal | None
    launches: list[Launch]
    outputs: dict[str, Array]
    strays: list[Stray]

    @property
    def kernels(self) -> tuple[str, ...]:
        return tuple([launch.kernel for launch in self.launches])


def observe(
    context: WorkerContext,
    inputs: Inputs,
    leaks: Collection[Symptom] = poison.LEAKS,
    *,
    valid: bool = True,
) -> Observation:
    """Makes the call, with NaN where `leaks` would come from.

    An invalid call must not even change its outputs.
    """
    backend, args = context.backend, inputs.case.args
    regions, before = {}, {}
    for slot, (name, placement) in enumerate(inputs.placed.items()):
        size, mode = max(placement.extent, 1), args.buffers
        if name == args.short:
            size, mode = size - 1, "exact"
        region = regions[name] = backend.memory.region(slot, placement.dtype, size, mode)
        if valid:
            poison.fill(inputs, name, slot, region.image, region.start, leaks)
        else:
            region.image[:] = slot + 2
        before[name] = bytearray(region.image.data)
    buffers = {name: region.publish() for name, region in regions.items()}
    call = Call(inputs.case, inputs.scalars, inputs.placed, buffers, backend.queue)
    refusal = enqueue(context, call, inputs.kind)
    launches = backend.finish(regions.values())

    outputs, strays = {}, []
    for name, region in regions.items():
        placement, image, start = inputs.placed[name], region.image, region.start
        if valid and placement.operand.written:
            outputs[name] = placement.read(image[start:])
            placement.restore(image[start:], np.frombuffer(before[name], placement.dtype)[start:])
        if before[name] != image.data:  # a bytearray compares without a copy
            strays.append(Stray(name, poison.changed(before[name], image) - start))
    return Observation(refusal, launches, outputs, strays)
