"""Runs routines: plans each distinct call once, then only binds buffers and launches."""

import threading
from collections.abc import Sequence
from os import PathLike
from typing import Any, NamedTuple

import pyopencl as cl

from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Operand
from blasgate_kernels.parameters import Parameters
from blasgate_kernels.plan import Plan
from blasgate_kernels.programs import Kernels, Launch
from blasgate_kernels.routine import PLANNERS
from blasgate_params import pocl
from blasgate_params.database import Row
from blasgate_params.values import Values

MAX_PLANS = 256
_enqueue = cl.enqueue_nd_range_kernel


class _Ready(NamedTuple):
    launches: list[tuple[cl.Kernel, Launch]]
    workspace: int
    table: cl.Buffer | None


class Executor:
    def __init__(self, queue: cl.CommandQueue, database: str | PathLike[str] | None = None) -> None:
        """`database` is a folder of tuning files, searched before the shipped ones."""
        self.queue = queue
        pocl.repair(queue.device)
        self._parameters = Parameters(queue.device, database)
        self._kernels = Kernels(queue)
        self._ready: dict[tuple[Any, ...], _Ready] = {}
        self._holds: dict[int, Launch] = {}  # whose values each kernel's arguments have now
        self._workspace: cl.Buffer | None = None
        self._workspace_size = 0
        self._lock = threading.Lock()

    @property
    def queue(self) -> cl.CommandQueue:
        return self._queue

    @queue.setter
    def queue(self, queue: cl.CommandQueue) -> None:
        if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
            raise BlasError("the queue must run its commands in order")
        if hasattr(self, "_queue"):
            if (queue.context, queue.device) != (self._queue.context, self._queue.device):
                raise BlasError("another queue must have the same context and device")
            self._queue.finish()  # its launches may still be using the workspace
        self._queue: cl.CommandQueue = queue

    def parameters(self, family: str, precision: str) -> Row:
        """The row in effect: its `values`, and the `file`, `line` and `source` of those."""
        return self._parameters.row(family, precision)

    def override(self, family: str, precision: str, values: Values) -> None:
        """Changes the named parameters, for every shape class unless `family` names one."""
        with self._lock:
            self._parameters.override(family, precision, values)
            self._ready.clear()

    def reset(self) -> None:
        """Drops all overrides."""
        with self._lock:
            self._parameters.reset()
            self._ready.clear()

    def workspace_size(self, routine: str, *operands: Any, **options: Any) -> int:
        """The bytes of temporary memory that this call needs, for its `workspace=`."""
        if routine not in PLANNERS:
            raise BlasError(f"there is no routine {routine!r}")
        return self._plan(routine, operands, options).workspace

    def _plan(self, routine: str, operands: Sequence[Any], options: dict[str, Any]) -> Plan:
        planner = PLANNERS[routine]
        geometries = [operand.geometry for operand in planner.describe(operands)]
        return planner.plan(self._parameters, geometries, options)

    def _prepare(self, routine: str, operands: Sequence[Any], options: dict[str, Any]) -> _Ready:
        plan = self._plan(routine, operands, options)
        needs_double = any(launch.program.element.real_size == 8 for launch in plan.launches)
        if needs_double and not self._queue.device.double_fp_config:
            raise BlasError(f"{routine}: the device has no double precision")
        launches = [(self._kernels.get(each), each) for each in plan.launches]
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        table = cl.Buffer(self._queue.context, flags, hostbuf=plan.table) if plan.table else None
        return _Ready(launches, plan.workspace, table)

    def _own_workspace(self, size: int) -> cl.Buffer | None:
        if size > self._workspace_size:
            self._workspace, self._workspace_size = None, 0
            self._workspace = cl.Buffer(self._queue.context, cl.mem_flags.READ_WRITE, size)
            self._workspace_size = size
        return self._workspace

    def _remember(self, key: tuple[Any, ...], ready: _Ready) -> _Ready:
        if len(self._ready) >= MAX_PLANS:
            del self._ready[next(iter(self._ready))]
        self._ready[key] = ready
        return ready

    def _run_on_arrays(
        self,
        routine: str,
        given: Sequence[Any],
        options: dict[str, Any],
        wait_for: Sequence[cl.Event] | None,
        workspace: cl.Buffer | None,
    ) -> cl.Event:
        operands = PLANNERS[routine].describe(given)
        arrays = [each for each in given if type(each) is not Operand]
        pending = [*(wait_for or ()), *(event for array in arrays for event in array.events)]
        event = self.run(routine, operands, options, pending, workspace)
        for array in arrays:
            array.add_event(event)
        return event

    def run(
        self,
        routine: str,
        operands: Sequence[Any],
        options: dict[str, Any],
        wait_for: Sequence[cl.Event] | None = None,
        workspace: cl.Buffer | None = None,
    ) -> cl.Event:
        """Calls a routine by name. Tiny calls feel every statement here."""
        buffers: list[Any] = []
        parts: list[Any] = [routine, *options.items()]
        for operand in operands:
            if type(operand) is not Operand:
                return self._run_on_arrays(routine, operands, options, wait_for, workspace)
            buffers.append(operand[0])
            parts.append(operand[1])
        key = tuple(parts)
        with self._lock:
            try:
                ready = self._ready.get(key)
            except TypeError:  # a list of scalars: plan it afresh
                ready = self._prepare(routine, operands, options)
            launches, needed, table = ready or self._remember(
                key, self._prepare(routine, operands, options)
            )
            if needed and workspace is None:
                workspace = self._own_workspace(needed)
            elif workspace is not None and workspace.size < needed:
                raise BlasError(f"{routine}: workspace has {workspace.size} of {needed} bytes")
            buffers += (None, table, workspace)
            queue, holds, event = self._queue, self._holds, None
            for kernel, launch in launches:
                _, _, global_size, local_size, slots, values = launch
                if holds.get(id(kernel)) is launch:
                    for index, slot in enumerate(slots):
                        kernel.set_arg(index, buffers[slot])
                else:
                    kernel.set_args(*map(buffers.__getitem__, slots), *values)
                    holds[id(kernel)] = launch
                event = _enqueue(queue, kernel, global_size, local_size, None, wait_for)
                wait_for = None
        return event or cl.enqueue_marker(queue, wait_for)
