"""Makes a call ready to launch: plans it, builds its kernels, and checks that they can run."""

from collections.abc import Hashable, Mapping
from math import prod
from typing import Any, NamedTuple

import pyopencl as cl

from blasgate_kernels import hopper
from blasgate_kernels.aliasing import AliasCheck
from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Operand
from blasgate_kernels.parameters import ParameterLookup
from blasgate_kernels.plan import Plan
from blasgate_kernels.plan_cache import BYTES_OF_A_LAUNCH, PlanCache
from blasgate_kernels.programs import Kernels, PlannedLaunch
from blasgate_kernels.routine import Planner
from blasgate_kernels.workspace import limit_for_call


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
        self.cache: PlanCache[PreparedCall] = PlanCache()
        self._context = queue.context
        self._has_double = bool(queue.device.double_fp_config)
        self._lookup = lookup
        self._workspace_limit = workspace_limit
        self._kernels = Kernels(queue)

    def remember(self, key: Hashable, call: PreparedCall) -> None:
        table_bytes = call.table.size if call.table else 0
        self.cache.add(key, call, weight=1 + len(call.launches) + table_bytes // BYTES_OF_A_LAUNCH)

    def prepare(
        self, planner: Planner, operands: Mapping[str, Operand], options: Mapping[str, Any]
    ) -> PreparedCall:
        try:
            self._check_contexts(operands)
            plan, launches = self._plan_and_build(planner, operands, options)
            self._check_alignments(operands, plan)
        except BlasError as error:
            raise planner.refusal(error) from None
        table = None
        if plan.table:
            flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
            table = cl.Buffer(self._context, flags, hostbuf=plan.table)
        aliases = AliasCheck(planner.name, plan.uses, elementwise=planner.elementwise)
        return PreparedCall(launches, plan.workspace, table, aliases)

    def _plan_and_build(
        self, planner: Planner, operands: Mapping[str, Operand], options: Mapping[str, Any]
    ) -> tuple[Plan, list[tuple[cl.Kernel, PlannedLaunch]]]:
        """Plans again for as long as a kernel turns out not to fit, or not to build."""
        limit = limit_for_call(operands.values(), self._workspace_limit)
        while True:
            plan = planner.plan(operands, options, lookup=self._lookup, workspace_limit=limit)
            if plan.launches and plan.element.real_size == 8 and not self._has_double:
                raise BlasError("the device has no double precision")
            launches = self._build(plan)
            if launches is not None:
                return plan, launches

    def _build(self, plan: Plan) -> list[tuple[cl.Kernel, PlannedLaunch]] | None:
        """The launches with their kernels, or None after ruling out one that cannot run."""
        launches = []
        for launch in plan.launches:
            try:
                kernel, largest_group = self._kernels.get(launch)
            except hopper.NotBuilt:
                self._lookup.limits = self._lookup.limits._replace(has_wgmma=False)
                self.cache.clear()
                return None
            group = prod(launch.local_size)
            if group > largest_group:
                reason = f"{launch.kernel} allows a work-group of {largest_group}, not of {group}"
                self._lookup.reject(launch.program.key, plan.element.letter, reason)
                self.cache.clear()  # so that no call goes on with the rejected row
                return None
            launches.append((kernel, launch))
        return launches

    def _check_contexts(self, operands: Mapping[str, Operand]) -> None:
        for name, operand in operands.items():
            context = operand.geometry.traits.context
            if operand.buffer is not None and context != self._context.int_ptr:
                raise BlasError(f"{name}: its buffer belongs to another context than the queue")

    def _check_alignments(self, operands: Mapping[str, Operand], plan: Plan) -> None:
        for slot, (name, operand) in enumerate(operands.items()):
            needed = plan.alignments.get(slot, operand.geometry.item_size)
            if operand.geometry.traits.alignment < needed:
                raise BlasError(f"{name}: uses host memory that is not aligned to {needed} bytes")
