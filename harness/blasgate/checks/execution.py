"""Runs a case once, in guarded buffers, and observes what happens."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from blasgate.checks import poison
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Call, Refused
from blasgate.running.station import Station, gist
from blasgate.running.tracer import Launch
from blasgate_golden.data import Inputs
from blasgate_golden.precisions import Array

_OUT_OF_MEMORY = ("status -4", "status -6")


class Stray(NamedTuple):
    operand: str
    positions: Array  # counted from the start of its buffer


class Observation(NamedTuple):
    refused: Refused | None
    launches: list[Launch]
    outputs: dict[str, Array]
    strays: list[Stray]


def attempt(station: Station, call: Call) -> tuple[Refused | None, list[Launch]]:
    """Makes one watched call and waits for it."""
    refused = None
    try:
        station.connection.bind(call)()
    except Refused as refusal:
        if refusal.code in _OUT_OF_MEMORY:
            raise MemoryError(str(refusal)) from None
        refused = refusal
    except (MemoryError, cl.MemoryError, BlasgateError):
        raise
    except cl.Error as error:
        refused = Refused(f"status {error.code}", gist(error))
    except Exception as error:  # a library that is written in Python
        refused = Refused(type(error).__name__, str(error)[:300])
        refused.deliberate = isinstance(error, station.library.refusals)
    try:
        return refused, station.tracer.take()
    except cl.Error as error:
        # A GPU's answer to a bad access. The context is lost, as in any other crash.
        raise SystemExit(f"the device failed: {error}") from None


def observe(
    station: Station, inputs: Inputs, poisoned: Collection[str] = poison.CAUSES, *, valid: bool
) -> Observation:
    """An invalid call must not even change its outputs."""
    args, regions, before = inputs.case.args, {}, {}
    for slot, (name, each) in enumerate(inputs.placed.items()):
        short = name == args.short
        size, mode = max(each.extent, 1), "exact" if short else args.buffers
        region = regions[name] = station.memory.region(slot, each.dtype, size - short, mode)
        if valid:
            poison.fill(inputs, name, slot, region.image, region.start, poisoned)
        else:
            region.image[:] = slot + 2
        before[name] = bytearray(region.image.data)
    buffers = {name: region.publish() for name, region in regions.items()}
    call = Call(inputs.case, inputs.scalars, inputs.placed, buffers, station.tracer.queue)
    refused, launches = attempt(station, call)

    outputs, strays = {}, []
    for name, (image, start, _, fetch) in regions.items():
        fetch()
        each = inputs.placed[name]
        if valid and each.operand.written:
            outputs[name] = each.read(image[start:])
            each.restore(image[start:], np.frombuffer(before[name], each.dtype)[start:])
        if before[name] != image.data:  # a bytearray compares without a copy
            strays.append(Stray(name, poison.changed(before[name], image) - start))
    return Observation(refused, launches, outputs, strays)
