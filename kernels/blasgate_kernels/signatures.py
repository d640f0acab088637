"""The signatures that the routines have as methods of `Blas`."""

from collections.abc import Callable, Collection, Sequence
from inspect import Parameter, Signature, signature

import pyopencl as cl

from blasgate_kernels.annotations import OperandLike, RealLike, ScalarLike
from blasgate_kernels.arguments import Argument
from blasgate_kernels.scalars import Scalar

COMMON_KEYWORDS = {
    "wait_for": Sequence[cl.Event] | None,
    "workspace": cl.Buffer | None,
    "variant": str | None,
}
COMMON_DOC = """It starts after the events in `wait_for`, and returns the event of the whole call.
`workspace` is a buffer for its temporary data, and `variant` forces a kernel."""


def _public(parameter: Parameter, reals: Collection[str]) -> Parameter:
    if parameter.annotation is Argument:
        return parameter.replace(kind=Parameter.POSITIONAL_ONLY, annotation=OperandLike)
    if parameter.annotation is not Scalar:
        return parameter
    default = getattr(parameter.default, "known", Parameter.empty)
    annotation = RealLike if parameter.name in reals else ScalarLike
    return parameter.replace(default=default, annotation=annotation)


def public_signature(function: Callable[..., None], reals: Collection[str]) -> Signature:
    """That of the method, from that of the function which plans it."""
    _, *declared = signature(function).parameters.values()
    parameters = [Parameter("self", Parameter.POSITIONAL_ONLY)]
    parameters += (_public(parameter, reals) for parameter in declared)
    parameters += (
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in COMMON_KEYWORDS.items()
    )
    return Signature(parameters, return_annotation=cl.Event)
