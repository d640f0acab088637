"""Runs routines: prepares each distinct call once, then only binds buffers and launches."""

import marshal
import threading
from collections.abc import Sequence
from os import PathLike
from typing import Any

import pyopencl as cl

from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Operand
from blasgate_kernels.parameters import ParameterLookup
from blasgate_kernels.preparation import CallKey, PreparedCall, Preparer
from blasgate_kernels.programs import PlannedLaunch
from blasgate_kernels.routine import PLANNERS
from blasgate_kernels.workspace import DEFAULT_LIMIT, OwnWorkspace, inspect_workspace, limit_for
from blasgate_params.database import Row
from blasgate_params.values import Values

_enqueue = cl.enqueue_nd_range_kernel
# Later versions of the format depend on which objects are shared, and not only on their values.
_MARSHAL_VERSION = 2


def _check_in_order(queue: cl.CommandQueue) -> None:
    if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
        raise BlasError("the queue must run its commands in order")


class Executor:
    def __init__(
        self,
        queue: cl.CommandQueue,
        database: str | PathLike[str] | None = None,
        *,
        workspace_limit: int = DEFAULT_LIMIT,
    ) -> None:
        """Sets the library up for the queue's device.

        `database` is a folder of tuning files, searched before the shipped ones. No call uses more
        bytes of temporary memory than `workspace_limit`, or than the device allocates at once.
        """
        _check_in_order(queue)
        limit = limit_for(queue.device, workspace_limit)
        self._queue = queue
        self._context_handle = queue.context.int_ptr
        self._lookup = ParameterLookup(queue.device, database)
        self._preparer = Preparer(queue, self._lookup, limit)
        self._workspace = OwnWorkspace(queue.context, limit)
        # By the id of a kernel, the launch whose values its arguments have now.
        self._last_launch: dict[int, PlannedLaunch] = {}
        self._lock = threading.Lock()

    @property
    def queue(self) -> cl.CommandQueue:
        return self._queue

    @queue.setter
    def queue(self, queue: cl.CommandQueue) -> None:
        _check_in_order(queue)
        if (queue.context, queue.device) != (self._queue.context, self._queue.device):
            raise BlasError("another queue must have the same context and device")
        self._queue.finish()  # its launches may still be using the workspace
        self._queue = queue

    def parameters(self, family: str, precision: str) -> Row:
        """The row in effect: its `values`, and the `file`, `line` and `source` of those."""
        with self._lock:
            return self._lookup.row(family, precision)

    def override(self, family: str, precision: str, values: Values) -> None:
        """Changes the named parameters, for every shape class unless `family` names one."""
        with self._lock:
            self._lookup.override(family, precision, values)
            self._preparer.cache.clear()

    def reset(self) -> None:
        """Drops all overrides."""
        with self._lock:
            self._lookup.reset()
            self._preparer.cache.clear()

    def workspace_size(self, routine: str, *operands: Any, **options: Any) -> int:
        """The bytes of temporary memory that this call needs, for its `workspace=`.

        It builds the call's kernels, since those decide which rows fit.
        """
        if routine not in PLANNERS:
            raise BlasError(f"there is no routine {routine!r}")
        with self._lock:
            return self._preparer.prepare(routine, operands, options).workspace

    @property
    def workspace_held(self) -> int:
        """The bytes of temporary memory that the library holds now."""
        return self._workspace.size

    def release_workspace(self) -> None:
        """Gives the library's temporary memory back. A later call allocates what it needs."""
        with self._lock:
            self._workspace.release()

    def run(
        self,
        routine: str,
        operands: Sequence[Any],
        options: dict[str, Any],
        wait_for: Sequence[cl.Event] | None = None,
        workspace: cl.Buffer | None = None,
    ) -> cl.Event:
        """Calls a routine by name. Tiny calls feel every statement here."""
        # Equality alone would take -0.0 for 0.0, and 2.0 for 2, so the key has the bits as well.
        try:
            bits: bytes | str = marshal.dumps(options, _MARSHAL_VERSION)
        except ValueError:
            bits = repr(options)
        key_parts: list[Any] = [routine, bits, *options.values()]
        buffers: list[Any] = []
        allocations = set()
        for operand in operands:
            if type(operand) is not Operand:
                return self._run_on_arrays(routine, operands, options, wait_for, workspace)
            buffers.append(operand.buffer)
            key_parts.append(operand.geometry)
            allocations.add(operand.allocation)
        key: CallKey = tuple(key_parts)

        with self._lock:
            try:
                call = self._preparer.cache.get(key)
            except TypeError:  # a list of scalars, which can be no key
                call = self._preparer.prepare(routine, operands, options)
            if call is None:
                call = self._preparer.prepare(routine, operands, options)
                self._preparer.remember(key, call)
            launches, needed, table, aliases = call
            if needed or workspace is not None or self._workspace.is_large:
                workspace = self._choose_workspace(routine, call, operands, workspace)
            if len(allocations) < len(buffers):
                aliases.check_operands(operands)

            buffers += (None, table, workspace)  # the slots NOTHING, TABLE and WORKSPACE
            queue, last_launch, event = self._queue, self._last_launch, None
            for kernel, launch in launches:
                _, _, global_size, local_size, slots, values = launch
                if last_launch.get(id(kernel)) is launch:
                    for index, slot in enumerate(slots):
                        kernel.set_arg(index, buffers[slot])
                else:
                    kernel.set_args(*[buffers[slot] for slot in slots], *values)
                    last_launch[id(kernel)] = launch
                event = _enqueue(queue, kernel, global_size, local_size, None, wait_for)
                wait_for = None
        return event or cl.enqueue_marker(queue, wait_for)

    def _choose_workspace(
        self, routine: str, call: PreparedCall, operands: Sequence[Operand], given: cl.Buffer | None
    ) -> cl.Buffer | None:
        """The caller's workspace once it is checked, or else the library's own."""
        if given is None:
            return self._workspace.provide(call.workspace)
        memory = inspect_workspace(routine, given, call.workspace, self._context_handle)
        call.aliases.check_workspace(operands, memory, given.size)
        self._workspace.provide(0)
        return given

    def _run_on_arrays(
        self,
        routine: str,
        given: Sequence[Any],
        options: dict[str, Any],
        wait_for: Sequence[cl.Event] | None,
        workspace: cl.Buffer | None,
    ) -> cl.Event:
        """Runs a call after its arrays' pending events, and adds its event to theirs."""
        operands = PLANNERS[routine].describe(given)
        arrays = [operand for operand in given if type(operand) is not Operand]
        pending = list(wait_for or ())
        for array in arrays:
            pending += array.events
        event = self.run(routine, operands, options, pending, workspace)
        for array in arrays:
            array.add_event(event)
        return event
