"""Runs routines: prepares each distinct call once, then only binds buffers and launches."""

import marshal
import pickle
import struct
import threading
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

import pyopencl as cl

from blasgate_kernels.arrays import is_on_device
from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Operand
from blasgate_kernels.parameters import ParameterLookup
from blasgate_kernels.plan_cache import ListDigests
from blasgate_kernels.preparation import PreparedCall, Preparer
from blasgate_kernels.programs import PlannedLaunch
from blasgate_kernels.routine import PLANNERS, Planner
from blasgate_kernels.scalars import ENCODINGS
from blasgate_kernels.workspace import DEFAULT_LIMIT, OwnWorkspace, inspect_workspace, limit_for
from blasgate_params.database import Row
from blasgate_params.identity import Limits
from blasgate_params.values import Values

_enqueue = cl.enqueue_nd_range_kernel
# Later versions of the format depend on which objects are shared, and not only on their values.
_MARSHAL_VERSION = 2
_NO_KEY = (TypeError, ValueError, AttributeError, RuntimeError, pickle.PicklingError)
_NO_LAUNCH = (None, None)


def _events(wait_for: object) -> list[cl.Event]:
    events: list[Any] = list(wait_for) if isinstance(wait_for, Iterable) else [None]
    if not all(isinstance(event, cl.Event) for event in events):
        raise BlasError(f"wait_for must be a sequence of events, not {wait_for!r}")
    return events


def _check_in_order(queue: cl.CommandQueue) -> None:
    if not isinstance(queue, cl.CommandQueue):
        raise BlasError(f"queue must be a pyopencl CommandQueue, not {type(queue).__name__}")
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
        # By the id of a kernel, the launch and the scalars whose values its arguments have now.
        self._last_launch: dict[int, tuple[PlannedLaunch, list[bytes]]] = {}
        self._list_digests = ListDigests()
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

    @property
    def limits(self) -> Limits:
        """What the device allows, as far as the kernels built so far have shown."""
        return self._lookup.limits

    def parameters(self, family: str, precision: str) -> Row:
        """The row in effect: its `values`, and the `file`, `line` and `source` of those."""
        with self._lock:
            return self._lookup.checked_row(family, precision)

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
        if str(routine) not in PLANNERS:
            raise BlasError(f"there is no routine {routine!r}")
        with self._lock:
            return self._prepare(PLANNERS[routine], operands, options).workspace

    @property
    def workspace_held(self) -> int:
        """The bytes of temporary memory that the library holds now."""
        return self._workspace.size

    def release_workspace(self) -> None:
        """Gives the library's temporary memory back. A later call allocates what it needs."""
        with self._lock:
            self._workspace.release()

    def _run(
        self,
        planner: Planner,
        given: Sequence[Any],
        options: dict[str, Any],
        wait_for: Sequence[cl.Event] | None,
        workspace: cl.Buffer | None,
    ) -> cl.Event:
        """Tiny calls feel every statement here, which is why it is one function."""
        key_parts: list[Any] = [planner.name]
        buffers: list[Any] = []
        allocations = set()
        for operand in given:
            if type(operand) is not Operand:
                return self._run_on_arrays(planner, given, options, wait_for, workspace)
            buffers.append(operand.buffer)
            key_parts.append(operand.geometry)
            allocations.add(operand.allocation)

        operands, scalars, others = given, [], options.copy()
        for name, default in planner.scalars:
            value = others.pop(name, default)
            try:
                pack_real, pack_complex, known = ENCODINGS[key_parts[1].dtype]
                if type(value) is float or type(value) is int:
                    bits = pack_real(value)
                elif type(value) is complex and not planner.reals:
                    bits = pack_complex(value.real, value.imag)
                else:
                    bits = b""
            except (LookupError, AttributeError, OverflowError, struct.error):
                bits = b""
            if bits:
                key_parts.append(known.get(bits))
            elif type(value) is Operand:
                operands = (*operands, value)
                buffers.append(value.buffer)
                key_parts.append((name, value.geometry))
                allocations.add(value.allocation)
            elif is_on_device(value):
                return self._run_on_arrays(planner, given, options, wait_for, workspace)
            else:
                bits = planner.pack_for(given, name, value)
                key_parts.append(known.get(bits))
            scalars.append(bits)
        if wait_for is not None:
            wait_for = _events(wait_for)

        with self._lock:
            try:
                if others:
                    are_words = planner.has_only_words
                    key_parts += others.items() if are_words else self._key_of(planner, others)
                call = self._preparer.cache.get(key := tuple(key_parts))
            except _NO_KEY:  # planning says what is wrong with such an option
                call = self._prepare(planner, given, options)
            if call is None:
                call = self._prepare(planner, given, options)
                self._preparer.remember(key, call)
            launches, needed, table, aliases = call
            if needed or workspace is not None or self._workspace.is_large:
                workspace = self._choose_workspace(planner.name, call, operands, workspace)
            if len(allocations) < len(buffers):
                aliases.check_operands(operands)

            buffers += (None, table, workspace)  # the slots NOTHING, TABLE and WORKSPACE
            queue, last_launch, event = self._queue, self._last_launch, None
            for kernel, launch in launches:
                _, _, global_size, local_size, slots, _, _, changing = launch
                last, last_scalars = last_launch.get(id(kernel), _NO_LAUNCH)
                if last is launch and last_scalars == scalars:
                    for index, slot in changing:
                        kernel.set_arg(index, buffers[slot])
                else:
                    kernel.set_args(
                        *[buffers[slot] for slot in slots], *launch.values_with(scalars)
                    )
                    last_launch[id(kernel)] = launch, scalars
                event = _enqueue(queue, kernel, global_size, local_size, None, wait_for)
                wait_for = None
        return event or cl.enqueue_marker(queue, wait_for)

    def _key_of(self, planner: Planner, options: dict[str, Any]) -> tuple[Any, ...]:
        for name in planner.lists:
            options[name] = self._list_digests.of(options.get(name, ...))
        # Equality alone would take 2.0 for 2, so the key has the bits as well.
        return marshal.dumps(options, _MARSHAL_VERSION), *options.values()

    def _prepare(
        self, planner: Planner, given: Sequence[Any], options: dict[str, Any]
    ) -> PreparedCall:
        return self._preparer.prepare(planner, planner.describe(given, options), options)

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
        planner: Planner,
        given: Sequence[Any],
        options: dict[str, Any],
        wait_for: Sequence[cl.Event] | None,
        workspace: cl.Buffer | None,
    ) -> cl.Event:
        """Runs a call after its arrays' pending events, and adds its event to theirs."""
        described = planner.describe(given, options)
        on_device = [*given, *filter(is_on_device, options.values())]
        arrays = [array for array in on_device if type(array) is not Operand]
        pending = _events(wait_for) if wait_for is not None else []
        for array in arrays:
            pending += array.events
        operands = [described.pop(name) for name in planner.operands]
        event = self._run(planner, operands, options | described, pending, workspace)
        for array in arrays:
            array.add_event(event)
        return event
