"""A call through the builtin library's public API, which every revision of it has."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from blasgate.libraries.interface import Call, Contract
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.storage import Placement

CONTRACT = Contract(
    refuses_zero_output_increments=True,
    half_rounded_once=frozenset(ROUTINES) - {"syr2k"},  # which stores its first product
    returns_events=True,
)
_RENAMED = {"cos": "c", "sin": "s"}


def _operand(package: Any, placement: Placement, buffer: Any, listed: bool) -> Any:
    given: dict[str, Any] = {"offset": placement.offset}
    if listed:
        given["offsets"] = placement.starts
    elif placement.batch is not None:
        given |= {"batch": placement.batch, "stride": placement.stride}
    dtype, step = placement.dtype, placement.step
    if len(placement.member_shape) == 1:
        return package.vector(buffer, dtype, placement.member_shape[0], inc=step, **given)
    rows, columns = placement.member_shape
    given["layout"] = "row" if placement.by_rows else "col"
    if placement.operand.storage == "packed":
        return package.packed(buffer, dtype, rows, **given)
    if placement.operand.storage == "banded":
        kl, ku = placement.below, placement.above
        return package.banded(buffer, dtype, rows, columns, kl, ku, ld=step, **given)
    return package.matrix(buffer, dtype, rows, columns, ld=step, **given)


def _keywords(call: Call) -> dict[str, Any]:
    routine, args = call.case.routine, vars(call.case.args)
    keywords = {name: args[name] for name in routine.options if name not in ("layout", "form")}
    for name, value in call.scalars.items():
        is_listed = isinstance(value, np.ndarray)
        keywords[_RENAMED.get(name, name)] = tuple(value.tolist()) if is_listed else value
    if "channels" in args:
        keywords["image"] = args["channels"], args["height"], args["width"]
        for name in ("kernel", "pad", "stride", "dilation"):
            keywords[name] = args[f"{name}_h"], args[f"{name}_w"]
        keywords |= {name: args[name] for name in ("kernels", "batch") if name in args}
    return keywords


def bound(package: Any, blas: Any, call: Call) -> Callable[[], object]:
    """`blas` is a `Blas` of this package."""
    routine = call.case.routine
    if blas.queue is not call.queue:
        blas.queue = call.queue
    operands = [
        _operand(package, placement, call.buffers[name], routine.batching == "listed")
        for name, placement in call.placed.items()
    ]
    return partial(getattr(blas, routine.name), *operands, **_keywords(call))
