"""Turns a function that plans a routine into a method of `Blas` that runs it."""

import inspect
from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any, NamedTuple

import pyopencl as cl

from blasgate_kernels.arguments import Argument
from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Geometry, Operand, from_array
from blasgate_kernels.parameters import Parameters
from blasgate_kernels.plan import Plan
from blasgate_params.elements import BY_DTYPE

Method = Callable[..., cl.Event]


class Planner(NamedTuple):
    function: Callable[..., None]
    precisions: str
    operands: tuple[str, ...]

    def describe(self, given: Sequence[Any]) -> list[Operand]:
        if len(given) != len(self.operands):
            names = ", ".join(self.operands)
            raise TypeError(f"{self.function.__name__} takes {names}, and all else by keyword")
        return [
            each if isinstance(each, Operand) else from_array(each, name)
            for name, each in zip(self.operands, given, strict=True)
        ]

    def plan(
        self, parameters: Parameters, geometries: Sequence[Geometry], options: dict[str, Any]
    ) -> Plan:
        options = dict(options)
        dtype = geometries[0].dtype
        element = BY_DTYPE.get(dtype)
        try:
            if element is None or element.letter not in self.precisions:
                allowed = [e.dtype for e in BY_DTYPE.values() if e.letter in self.precisions]
                raise BlasError(f"{self.operands[0]}: dtype must be {' or '.join(allowed)}")
            plan = Plan(element, parameters, options.pop("variant", None))
            arguments = [
                Argument(name, slot, geometry, dtype)
                for slot, (name, geometry) in enumerate(zip(self.operands, geometries, strict=True))
            ]
            self.function(plan, *arguments, **options)
            if plan.forced and plan.launches and plan.forced not in plan.offered:
                offered = ", ".join(dict.fromkeys(plan.offered)) or "none"
                raise BlasError(f"no variant {plan.forced!r} here; this call has {offered}")
        except BlasError as error:
            raise BlasError(f"{self.function.__name__}: {error}") from None
        return plan


PLANNERS: dict[str, Planner] = {}


def routine(precisions: str = "hsdcz", name: str = "") -> Callable[[Callable[..., None]], Method]:
    """The function takes a Plan, its operands, and then options and scalars by keyword."""

    def declare(function: Callable[..., None]) -> Method:
        own = function.__name__ = function.__qualname__ = name or function.__name__
        operands = inspect.getfullargspec(function).args[1:]
        PLANNERS[own] = Planner(function, precisions, tuple(operands))

        def method(
            self: Any,
            *operands: Any,
            wait_for: Sequence[cl.Event] | None = None,
            workspace: cl.Buffer | None = None,
            **options: Any,
        ) -> cl.Event:
            event: cl.Event = self.run(own, operands, options, wait_for, workspace)
            return event

        return update_wrapper(method, function)

    return declare
