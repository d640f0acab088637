"""Makes a call ready to launch: plans it, builds its kernels, and checks that they can run."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import pyopencl as cl

from blasgate_kernels.aliasing import AliasCheck
from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Operand
from blasgate_kernels.parameters import ParameterLookup
from blasgate_kernels.plan import Plan
from blasgate_kernels.programs import Kernels, PlannedLaunch
from blasgate_kernels.routine import PLANNERS, Planner
from blasgate_kernels.workspace import limit_for_call

MAX_PLANS = 256

CallKey = tuple[Any, ...]


class PreparedCall(NamedTuple):
    launches: list[tuple[cl.Kernel, PlannedLaunch]]
    workspace: int
    table: cl.Buffer | None
    aliases: AliasCheck


class Preparer:
    """Prepares calls for one device, and keeps the latest of them in `cache`."""

    def __init__(
        self, queue: cl.CommandQueue, lookup: ParameterLookup, workspace_limit: int
    ) -> None:
        self.cache: dict[CallKey, PreparedCall] = {}
        self._context = queue.context
        self._has_double = bool(queue.device.double_fp_config)
        self._lookup = lookup
        self._workspace_limit = workspace_limit
        self._kernels = Kernels(queue)

    def remember(self, key: CallKey, call: PreparedCall) -> None:
        if len(self.cache) >= MAX_PLANS:
            del self.cache[next(iter(self.cache))]
        self.cache[key] = call

    def prepare(self, routine: str, given: Sequence[Any], options: dict[str, Any]) -> PreparedCall:
        planner = PLANNERS[routine]
        operands = planner.describe(given)
        try:
            self._check_contexts(planner, operands)
            plan, launches = self._plan_and_build(planner, operands, options)
            self._check_alignments(planner, operands, plan)
        except BlasError as error:
            raise BlasError(f"{routine}: {error}") from None
        table = None
        if plan.table:
            flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
            table = cl.Buffer(self._context, flags, hostbuf=plan.table)
        aliases = AliasCheck(routine, plan.uses, elementwise=planner.elementwise)
        return PreparedCall(launches, plan.workspace, table, aliases)

    def _plan_and_build(
        self, planner: Planner, operands: Sequence[Operand], options: dict[str, Any]
    ) -> tuple[Plan, list[tuple[cl.Kernel, PlannedLaunch]]]:
        """Plans again for as long as a row turns out not to fit its built kernel."""
        limit = limit_for_call(operands, self._workspace_limit)
        while True:
            plan = planner.plan(operands, options, lookup=self._lookup, workspace_limit=limit)
            if plan.launches and plan.element.real_size == 8 and not self._has_double:
                raise BlasError("the device has no double precision")
            launches = self._build(plan)
            if launches is not None:
                return plan, launches

    def _build(self, plan: Plan) -> list[tuple[cl.Kernel, PlannedLaunch]] | None:
        """The launches with their kernels, or None after rejecting a row whose group is too big."""
        launches = []
        for launch in plan.launches:
            kernel, largest_group = self._kernels.get(launch)
            group = prod(launch.local_size)
            if group > largest_group:
                reason = f"{launch.kernel} allows a work-group of {largest_group}, not of {group}"
                self._lookup.reject(launch.program.key, plan.element.letter, reason)
                self.cache.clear()  # so that no call goes on with the rejected row
                return None
            launches.append((kernel, launch))
        return launches

    def _check_contexts(self, planner: Planner, operands: Sequence[Operand]) -> None:
        for name, operand in zip(planner.operands, operands, strict=True):
            context = operand.geometry.traits.context
            if operand.buffer is not None and context != self._context.int_ptr:
                raise BlasError(f"{name}: its buffer belongs to another context than the queue")

    def _check_alignments(self, planner: Planner, operands: Sequence[Operand], plan: Plan) -> None:
        for slot, operand in enumerate(operands):
            needed = plan.alignments.get(slot, operand.geometry.item_size)
            if operand.geometry.traits.alignment < needed:
                name = planner.operands[slot]
                raise BlasError(f"{name}: uses host memory that is not aligned to {needed} bytes")
