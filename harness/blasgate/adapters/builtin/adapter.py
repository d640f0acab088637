"""The adapter for blasgate's own BLAS."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import pyopencl as cl

from blasgate.adapters.builtin import dispatch
from blasgate.adapters.builtin.families import PATHS, TUNABLES
from blasgate.devices.info import Device
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Call, Connection, Library
from blasgate.running.tracer import Tracer
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import Contract
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.storage import Placement
from blasgate_kernels import Blas, BlasError, Operand, banded, database, matrix, packed, vector
from blasgate_kernels.routine import PLANNERS
from blasgate_params.identity import Limits

if TYPE_CHECKING:
    from blasgate.gating.store import Store

_RENAMED = {"cos": "c", "sin": "s"}


def _operand(each: Placement, buffer: cl.Buffer, listed: bool) -> Operand:
    given: dict[str, Any] = {"offset": each.offset}
    if listed:
        given["offsets"] = each.starts
    elif each.batch is not None:
        given |= {"batch": each.batch, "stride": each.stride}
    if len(each.member_shape) == 1:
        return vector(buffer, each.dtype, *each.member_shape, inc=each.step, **given)
    rows, columns = each.member_shape
    given["layout"] = "row" if each.by_rows else "col"
    if each.operand.storage == "packed":
        return packed(buffer, each.dtype, rows, **given)
    if each.operand.storage == "banded":
        band = each.below, each.above
        return banded(buffer, each.dtype, rows, columns, *band, ld=each.step, **given)
    return matrix(buffer, each.dtype, rows, columns, ld=each.step, **given)


def _keywords(call: Call) -> dict[str, Any]:
    routine, v = call.case.routine, vars(call.case.args)
    keywords = {name: v[name] for name in routine.options if name not in ("layout", "form")}
    for name, value in call.scalars.items():
        keywords[_RENAMED.get(name, name)] = (
            tuple(value.tolist()) if hasattr(value, "shape") else value
        )
    if "channels" in v:
        keywords["image"] = v["channels"], v["height"], v["width"]
        keywords |= {n: (v[f"{n}_h"], v[f"{n}_w"]) for n in ("kernel", "pad", "stride", "dilation")}
        keywords |= {name: v[name] for name in ("kernels", "batch") if name in v}
    return keywords


class _Connection(Connection):
    def __init__(self, library: "Builtin", tracer: Tracer) -> None:
        self._library = library
        self._blas, self._untouched = (Blas(tracer.queue, library.database) for _ in "12")
        self._limits = Limits.of(tracer.queue.device)

    def bind(self, call: Call) -> Callable[[], object]:
        name, listed = call.case.routine.name, call.case.routine.batching == "listed"
        if self._blas.queue is not call.queue:
            self._blas.queue = call.queue
        operands = [
            _operand(call.placed[n], call.buffers[n], listed) for n in PLANNERS[name].operands
        ]
        return partial(getattr(self._blas, name), *operands, **_keywords(call))

    def defaults(self, case: Case) -> Parameters:
        letter = case.precision.letter
        return {
            key: self._untouched.parameters(key, letter).values
            for each in self._library.families_of(case.routine.name, letter)
            if each.family.runs_on(self._limits, letter)
            for key in each.family.keys
        }

    def override(self, precision: str, parameters: Parameters) -> None:
        self._blas.reset()
        for key in sorted(parameters):  # a family before its shape classes
            self._blas.override(key, precision, parameters[key])

    def origin(self, key: str, precision: str) -> str:
        row = self._untouched.parameters(key, precision)
        return f"{row.place} ({row.device})"


class Builtin(Library):
    name, refusals = "builtin", (BlasError,)
    tunables, paths, kernels = TUNABLES, PATHS, dispatch.KERNELS
    # syr2k stores the first of its two products.
    contract = Contract(half_rounded_once=frozenset(ROUTINES) - {"syr2k"})

    def __init__(self, folder: str = "") -> None:
        self.database = folder or None
        try:
            database.load(folder) if folder else database.shipped()
        except BlasError as error:
            raise BlasgateError(str(error)) from None

    def has(self, routine: str, precision: str) -> bool:
        return routine in PLANNERS and precision in PLANNERS[routine].precisions

    def connect(self, tracer: Tracer) -> Connection:
        return _Connection(self, tracer)

    def expected(self, case: Case, parameters: Parameters) -> Trace:
        return dispatch.expected(case, parameters)

    def unreachable(self, device: Device) -> Mapping[str, str]:
        if device.limits.tensor_precisions:
            return {}
        return {"gemm_tensor": "it is inline PTX for NVIDIA's tensor cores"}

    def store(self) -> "Store":
        from blasgate.adapters.builtin.store import BuiltinStore

        return BuiltinStore(self.database)
