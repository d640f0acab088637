"""Turns a function that plans a routine into a method of `Blas` that runs it."""

import inspect
from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any, NamedTuple

import pyopencl as cl

from blasgate_kernels.arguments import Argument
from blasgate_kernels.arrays import from_array
from blasgate_kernels.errors import BlasError
from blasgate_kernels.families import FAMILIES
from blasgate_kernels.operands import Operand
from blasgate_kernels.parameters import ParameterLookup
from blasgate_kernels.plan import Plan
from blasgate_params.elements import BY_DTYPE, ELEMENTS

Method = Callable[..., cl.Event]


class Planner(NamedTuple):
    """A routine's declaration."""

    name: str
    function: Callable[..., None]
    precisions: str
    operands: tuple[str, ...]
    families: tuple[str, ...]  # all that its calls may use, in the order of FAMILIES
    elementwise: bool  # an output may be exactly one of the other operands

    def describe(self, given: Sequence[Any]) -> list[Operand]:
        """A call's operands, with its arrays described as `Operand`s."""
        if len(given) != len(self.operands):
            names = ", ".join(self.operands)
            raise TypeError(f"{self.name} takes {names}, and all else by keyword")
        return [
            operand if type(operand) is Operand else from_array(operand, name)
            for name, operand in zip(self.operands, given, strict=True)
        ]

    def plan(
        self,
        operands: Sequence[Operand],
        options: dict[str, Any],
        *,
        lookup: ParameterLookup,
        workspace_limit: int,
    ) -> Plan:
        """Checks a call's arguments and chooses its launches."""
        dtype = operands[0].geometry.dtype
        element = BY_DTYPE.get(dtype)
        if element is None or element.letter not in self.precisions:
            allowed = " or ".join(ELEMENTS[letter].dtype for letter in self.precisions)
            raise BlasError(f"{self.operands[0]}: dtype must be {allowed}")
        options = dict(options)
        plan = Plan(
            element,
            lookup,
            families=self.families,
            forced=options.pop("variant", None),
            workspace_limit=workspace_limit,
        )
        arguments = [
            Argument(name, slot, operands[slot].geometry, call_dtype=dtype, uses=plan.uses)
            for slot, name in enumerate(self.operands)
        ]
        self.function(plan, *arguments, **options)
        if plan.forced and plan.launches and plan.forced not in plan.offered:
            offered = ", ".join(dict.fromkeys(plan.offered)) or "none"
            raise BlasError(f"no variant {plan.forced!r} here; this call has {offered}")
        return plan


PLANNERS: dict[str, Planner] = {}


def routine(
    *, families: Sequence[str], precisions: str = "hsdcz", name: str = "", elementwise: bool = False
) -> Callable[[Callable[..., None]], Method]:
    """Declares a routine, by the function that plans it.

    The function takes a Plan, its operands, and then options and scalars by keyword. In the body
    of one of the classes of `routines` it is a static method, and becomes a method of `Blas`.
    """

    def declare(declared: Callable[..., None]) -> Method:
        function = inspect.unwrap(declared)
        routine_name = name or function.__name__
        function.__name__ = function.__qualname__ = routine_name
        PLANNERS[routine_name] = Planner(
            name=routine_name,
            function=function,
            precisions=precisions,
            operands=tuple(inspect.getfullargspec(function).args[1:]),
            families=tuple(sorted(set(families), key=list(FAMILIES).index)),
            elementwise=elementwise,
        )

        def method(
            self: Any,
            *operands: Any,
            wait_for: Sequence[cl.Event] | None = None,
            workspace: cl.Buffer | None = None,
            **options: Any,
        ) -> cl.Event:
            event: cl.Event = self.run(routine_name, operands, options, wait_for, workspace)
            return event

        return update_wrapper(method, function)

    return declare
