"""Runs a case once, in guarded buffers, and observes what happens."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from blasgate.backends.faults import catching_faults
from blasgate.engine import poison
from blasgate.engine.calls import Refusal, enqueue
from blasgate.engine.context import WorkerContext
from blasgate.libraries.interface import Call
from blasgate.model.launch import Launch
from blasgate.model.symptoms import Symptom
from blasgate_golden.data import Inputs
from blasgate_golden.precisions import Array
from blasgate_golden.sharing import by_buffer

_LARGEST_COPIED_BYTES = 1 << 20
_OFFSET_STEP = 1 << 20  # elements; whole steps of an offset are left untouched
_SLOTS_PER_CALL = 5  # the most operands that a routine has


class Stray(NamedTuple):
    """Writes to elements that had to stay as they were."""

    operand: str
    positions: Array  # counted from the start of its buffer


class Observation(NamedTuple):
    refusal: Refusal | None
    launches: list[Launch]
    outputs: dict[str, Array]
    strays: list[Stray]
    scratch: int = 0  # bytes

    @property
    def kernels(self) -> tuple[str, ...]:
        return tuple([launch.kernel for launch in self.launches])


class _Buffer:
    """One buffer of a call, with the operands that lie in it."""

    def __init__(
        self, memory: Any, slot: int, inputs: Inputs, names: list[str], leaks: Collection[Symptom]
    ) -> None:
        self._slot, self._inputs, self._leaks = slot, inputs, leaks
        args, first = inputs.case.args, inputs.placed[names[0]]
        self.placed, self._skipped = {names[0]: first}, 0
        size, mode = first.extent, args.buffers
        if len(names) > 1 or first.offset >= _OFFSET_STEP:
            offset = min(inputs.placed[name].offset for name in names)
            self._skipped = offset - offset % _OFFSET_STEP
            self.placed = {name: inputs.placed[name].without_first(self._skipped) for name in names}
            size = max(placement.extent for placement in self.placed.values())
        size = max(size, 1)
        if args.short in names:
            size, mode = size - 1, "exact"
        elif mode == "shared":
            mode = "guarded"
        self.region = memory.region(slot, first.dtype, size, mode, self._skipped)
        self._before: bytearray | bytes = b""

    def _unwritten(self, image: Array) -> list[Array]:
        """The parts that need filling. For a large operand without gaps, that saves a pass."""
        first, start = next(iter(self.placed.values())), self.region.start
        if image.nbytes <= _LARGEST_COPIED_BYTES or first.operand.role == "out":
            return [image]
        is_plain = first.mask is None and first.step != 0 and (first.batch or 1) == 1
        if not is_plain or first.size != first.extent - first.offset:
            return [image]
        return [image[: start + first.offset], image[start + first.extent :]]

    def _fill(self, image: Array) -> None:
        for part in self._unwritten(image):
            poison.fill(part, self._slot, self._leaks)
        for name, placement in self.placed.items():
            if placement.operand.role != "out":
                values = poison.values_given(self._inputs, name, self._leaks, self._slot)
                placement.write(image[self.region.start :], values)

    def prepare(self, *, valid: bool) -> None:
        image = self.region.image
        if valid:
            self._fill(image)
        else:
            image[:] = self._slot + 2
        is_large = valid and image.nbytes > _LARGEST_COPIED_BYTES
        self._before = poison.checksum(image) if is_large else bytearray(image.data)

    def _undo_output(self, name: str) -> None:
        placement, image, start = self.placed[name], self.region.image, self.region.start
        if isinstance(self._before, bytearray):
            placement.restore(image[start:], np.frombuffer(self._before, image.dtype)[start:])
        elif placement.operand.role == "out":
            unused = np.empty(1, image.dtype)
            poison.fill(unused, self._slot, self._leaks)
            placement.write(image[start:], np.broadcast_to(unused, placement.shape))
        else:
            values = poison.values_given(self._inputs, name, self._leaks, self._slot)
            placement.write(image[start:], values)

    def take_outputs(self, outputs: dict[str, Array]) -> None:
        """Reads them, and puts back what was there, so that only stray writes remain."""
        for name, placement in self.placed.items():
            if placement.operand.written:
                outputs[name] = placement.read(self.region.image[self.region.start :])
                self._undo_output(name)

    def describe_fault(self, address: int) -> str:
        """The access, if it is to one of this buffer's fences."""
        position = self.region.element_at_fence(address)
        if position is None:
            return ""
        position += self._skipped
        name = (min if position < 0 else max)(self.placed, key=lambda n: self.placed[n].extent)
        placement = self._inputs.placed[name]
        side = "before the start" if position < 0 else "past the end"
        return (
            f"it touched element {position} of the buffer, {side} of {name}, "
            f"which lies from {placement.offset} to {placement.extent - 1}"
        )

    def stray(self) -> Stray | None:
        image = self.region.image
        before: bytearray | Array
        if isinstance(self._before, bytearray):
            if (before := self._before) == image.data:  # a bytearray compares without a copy
                return None
        elif self._before == poison.checksum(image):
            return None
        else:
            self._fill(before := np.empty_like(image))
        name = max(self.placed, key=lambda name: self.placed[name].operand.written)
        return Stray(name, poison.changed(before, image) - self.region.start + self._skipped)


class Stage:
    """A call's operands in their buffers, with NaN where `leaks` would come from.

    An invalid call must not even change its outputs. Calls that run together need a `number` each.
    """

    def __init__(
        self,
        context: WorkerContext,
        inputs: Inputs,
        leaks: Collection[Symptom],
        *,
        valid: bool = True,
        number: int = 0,
    ) -> None:
        self._backend, self._valid = context.backend, valid
        memory, handles = self._backend.memory, {}
        self._buffers = []
        for slot, names in enumerate(by_buffer(inputs.case), start=number * _SLOTS_PER_CALL):
            buffer = _Buffer(memory, slot, inputs, names, leaks)
            buffer.prepare(valid=valid)
            self._buffers.append(buffer)
            handle = buffer.region.publish()
            for name in names:
                handles[name] = handle
        self.call = Call(inputs.case, inputs.scalars, inputs.placed, handles, self._backend.queue)

    def describe_fault(self, address: int) -> str:
        descriptions = (buffer.describe_fault(address) for buffer in self._buffers)
        return next(filter(None, descriptions), f"it touched {address:#x}, outside all operands")

    def inspect(self, refusal: Refusal | None) -> Observation:
        """Waits for the watched queue, and looks at what has become of the buffers."""
        launches = self._backend.finish([buffer.region for buffer in self._buffers])
        outputs: dict[str, Array] = {}
        strays = []
        for buffer in self._buffers:
            if self._valid:
                buffer.take_outputs(outputs)
            if stray := buffer.stray():
                strays.append(stray)
        return Observation(refusal, launches, outputs, strays, self._backend.tracer.take_scratch())


def observe(
    context: WorkerContext,
    inputs: Inputs,
    leaks: Collection[Symptom] = poison.LEAKS,
    *,
    valid: bool = True,
) -> Observation:
    stage = Stage(context, inputs, leaks, valid=valid)
    context.backend.tracer.take_scratch()  # of what came before
    if not context.is_diagnosing:
        return stage.inspect(enqueue(context, stage.call, inputs.kind))

    def note(address: int) -> bool:
        context.breadcrumbs.faulting(stage.describe_fault(address))
        return False

    with catching_faults(note):
        return stage.inspect(enqueue(context, stage.call, inputs.kind))
