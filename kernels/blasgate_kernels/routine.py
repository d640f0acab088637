"""Turns a function that plans a routine into a method of `Blas` that runs it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pyopencl as cl

from blasgate_kernels.annotations import WORDS, Scalars
from blasgate_kernels.arguments import Argument
from blasgate_kernels.arrays import from_array, is_on_device
from blasgate_kernels.errors import BlasError
from blasgate_kernels.families import FAMILIES
from blasgate_kernels.operands import Operand
from blasgate_kernels.parameters import ParameterLookup
from blasgate_kernels.plan import Plan
from blasgate_kernels.scalars import ENCODINGS, Scalar, packed
from blasgate_kernels.signatures import COMMON_DOC, public_signature
from blasgate_params.elements import BY_DTYPE, ELEMENTS, Element

Method = Callable[..., cl.Event]
_REQUIRED = inspect.Parameter.empty


class Planner(NamedTuple):
    """A routine's declaration."""

    name: str
    function: Callable[..., None]
    precisions: str
    operands: tuple[str, ...]
    keywords: Mapping[str, Any]  # with their defaults
    scalars: tuple[tuple[str, Any], ...]  # those of them that are scalars
    reals: tuple[str, ...]  # the scalars that must be real
    lists: tuple[str, ...]  # the keywords that have a number for each member of a batch
    has_only_words: bool  # as the values of its other keywords
    families: tuple[str, ...]  # all that its calls may use, in the order of FAMILIES
    elementwise: bool  # an output may be exactly one of the other operands

    def _check_count(self, given: Sequence[Any]) -> None:
        if len(given) != len(self.operands):
            names = ", ".join(self.operands)
            raise BlasError(f"{self.name} takes {names}, and all else by keyword")

    def describe(self, given: Sequence[Any], options: Mapping[str, Any]) -> dict[str, Operand]:
        """A call's operands and then its scalars on the device, all as `Operand`s."""
        self._check_count(given)
        named = dict(zip(self.operands, given, strict=True))
        named |= {
            name: options[name] for name, _ in self.scalars if is_on_device(options.get(name))
        }
        return {
            name: operand if type(operand) is Operand else from_array(operand, name)
            for name, operand in named.items()
        }

    def element_of(self, first: Operand) -> Element:
        element = BY_DTYPE.get(first.geometry.dtype)
        if element is None or element.letter not in self.precisions:
            allowed = " or ".join(ELEMENTS[letter].dtype for letter in self.precisions)
            raise BlasError(f"{self.operands[0]}: dtype must be {allowed}")
        return element

    def pack(self, name: str, value: Any, element: Element) -> bytes:
        """A scalar on the host, as the kernels take it."""
        if value is _REQUIRED:
            raise BlasError(f"needs the keyword {name}")
        return packed(name, value, element, real=name in self.reals)

    def pack_for(self, operands: Sequence[Operand], name: str, value: Any) -> bytes:
        """As `pack`, before the call has been checked."""
        self._check_count(operands)
        try:
            return self.pack(name, value, self.element_of(operands[0]))
        except BlasError as error:
            raise self.refusal(error) from None

    def refusal(self, error: BlasError) -> BlasError:
        return BlasError(f"{self.name}: {error}")

    def _complete(self, options: Mapping[str, Any]) -> dict[str, Any]:
        for name in options.keys() - self.keywords.keys():
            raise BlasError(f"has no keyword {name}; it takes {', '.join(self.keywords)}")
        complete = {**self.keywords, **options}
        for name, value in complete.items():
            if value is _REQUIRED:
                raise BlasError(f"needs the keyword {name}")
        return complete

    def _on_device(self, place: int, argument: Argument, element: Element) -> Scalar:
        is_real = argument.name in self.reals or argument.geometry.dtype == element.real_dtype
        view = argument.vector(1, dtype=element.real_dtype if is_real else None)
        return Scalar(known=None, place=place, on_device=view, is_real=is_real)

    def plan(
        self,
        operands: Mapping[str, Operand],
        options: Mapping[str, Any],
        *,
        lookup: ParameterLookup,
        workspace_limit: int,
    ) -> Plan:
        """Checks a call's arguments and chooses its launches."""
        element, keywords = self.element_of(operands[self.operands[0]]), self._complete(options)
        forced = keywords.pop("variant")
        del keywords["wait_for"], keywords["workspace"]
        if not isinstance(forced, str | None):
            raise BlasError(f"variant must be a kernel's name, not {forced!r}")
        plan = Plan(
            element, lookup, families=self.families, forced=forced, workspace_limit=workspace_limit
        )
        arguments = {
            name: Argument(name, slot, operand.geometry, call_dtype=element.dtype, uses=plan.uses)
            for slot, (name, operand) in enumerate(operands.items())
        }
        for place, (name, _) in enumerate(self.scalars):
            if name in arguments:
                keywords[name] = self._on_device(place, arguments.pop(name), element)
            else:
                bits = self.pack(name, keywords[name], element)
                keywords[name] = Scalar(ENCODINGS[element.dtype].known.get(bits), place)
        self.function(plan, *arguments.values(), **keywords)
        if plan.forced and plan.launches and plan.forced not in plan.offered:
            offered = ", ".join(dict.fromkeys(plan.offered)) or "none"
            raise BlasError(f"no variant {plan.forced!r} here; this call has {offered}")
        return plan


PLANNERS: dict[str, Planner] = {}


def routine(
    *,
    families: Sequence[str],
    precisions: str = "hsdcz",
    name: str = "",
    reals: tuple[str, ...] = (),
    elementwise: bool = False,
) -> Callable[[Callable[..., None]], Method]:
    """Declares a routine, by the function that plans it.

    The function takes a Plan, its operands, and then options and scalars by keyword. In the body
    of one of the classes of `routines` it is a static method, and becomes a method of `Blas`.
    """

    def declare(declared: Callable[..., None]) -> Method:
        function = inspect.unwrap(declared)
        routine_name, signature = name or function.__name__, public_signature(function, reals)
        types = inspect.get_annotations(function)
        keywords = {
            parameter.name: parameter.default
            for parameter in signature.parameters.values()
            if parameter.kind is parameter.KEYWORD_ONLY
        }
        PLANNERS[routine_name] = planner = Planner(
            name=routine_name,
            function=function,
            precisions=precisions,
            operands=tuple(key for key in types if types[key] is Argument),
            keywords=keywords,
            scalars=tuple((key, keywords[key]) for key in types if types[key] is Scalar),
            reals=reals,
            lists=tuple(key for key in types if types[key] is Scalars),
            has_only_words=all(
                types[key] is Scalar or types[key] in WORDS for key in keywords if key in types
            ),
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
            event: cl.Event = self._run(planner, operands, options, wait_for, workspace)
            return event

        method.__name__ = method.__qualname__ = routine_name
        method.__doc__ = f"{function.__doc__}\n\n{COMMON_DOC}"
        method.__signature__ = signature  # type: ignore[attr-defined]
        return method

    return declare
