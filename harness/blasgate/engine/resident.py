"""A case whose operands stay on the device, without guards, to be verified and then timed."""

from functools import cache
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from blasgate.engine.calls import enqueue, parameters_for_call
from blasgate.engine.context import WorkerContext
from blasgate.engine.description import wrong_result
from blasgate.engine.dispatch import Dispatch, check_dispatch, keys_at_work
from blasgate.libraries.interface import Call
from blasgate.model.failure import Failure
from blasgate_golden.case import Case
from blasgate_golden.data import Inputs
from blasgate_golden.judge import judge
from blasgate_golden.pool import draw
from blasgate_golden.precisions import Array
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import Placement, placements

_PIECE_ELEMENTS = 1 << 19


class Verification(NamedTuple):
    failure: Failure | None  # of the status or the values
    ran: bool = False  # the library took the call
    seconds: float = 0.0  # which may include a build
    dispatch_failure: Failure | None = None
    no_proof: str = ""  # why it is not known which parameters were at work
    keys: frozenset[str] = frozenset()  # of the rows that were


def _image(placement: Placement, dense: Array) -> Array:
    is_plain = placement.by_rows and placement.mask is None and placement.batch is None
    if is_plain and placement.step > 0 and placement.size == placement.extent > 0:
        return np.ascontiguousarray(dense)
    image = np.zeros(max(placement.extent, 1), placement.dtype)
    placement.write(image, dense)
    return image


class Operands:
    """A case's buffers, which all its sets of parameters share."""

    def __init__(self, context: WorkerContext, case: Case) -> None:
        self.case, self._context = case, context
        self._placed = placements(case, context.contract(case))
        self._steady_scalars: dict[str, Any] | None = None  # while the buffers hold timing data
        self._buffers: dict[str, Any] = {
            name: context.backend.allocate(max(placement.extent, 1) * placement.dtype.itemsize)
            for name, placement in self._placed.items()
        }

    def _load(self, case: Case, kind: DataKind) -> Inputs:
        # For timing, most operands may hold any numbers, which spares building their structure.
        structured = {
            name: placement
            for name, placement in self._placed.items()
            if kind is not DataKind.STEADY
            or case.routine.prepare
            or placement.operand.structure == "triangular"
        }
        inputs = Inputs(case, kind, structured, self._context.contract(case))
        for name, placement in self._placed.items():
            if name in structured:
                image = _image(placement, inputs.dense[name])
                self._context.backend.upload(self._buffers[name], image)
            else:
                self._fill_with_reals(name)
        return inputs

    def _fill_with_reals(self, name: str) -> None:
        """Repeats one piece, since a whole image would cost a page fault for every 4 KiB."""
        count, dtype = max(self._placed[name].extent, 1), self._placed[name].dtype
        piece = draw((min(count, _PIECE_ELEMENTS),), dtype, 0, name)
        for start in range(0, count, piece.size):
            part = piece[: count - start]
            self._context.backend.upload(self._buffers[name], part, start * dtype.itemsize)

    def steady_call(self, case: Case, queue: Any) -> Call:
        """The call on data that survives its being repeated."""
        self._context.apply(case)
        if self._steady_scalars is None:
            self._steady_scalars = self._load(case, DataKind.STEADY).scalars
        return Call(case, self._steady_scalars, self._placed, self._buffers, queue)

    def _outputs(self) -> dict[str, Array]:
        outputs = {}
        for name, placement in self._placed.items():
            if placement.operand.written:
                image = np.empty(max(placement.extent, 1), placement.dtype)
                self._context.backend.download(self._buffers[name], image)
                outputs[name] = placement.read(image)
        return outputs

    def _proof(self, dispatch: Dispatch) -> tuple[str, frozenset[str]]:
        if dispatch.trace and not (dispatch.gap and dispatch.gap.blocks):
            return "", frozenset(keys_at_work(self._context, dispatch.trace))
        return dispatch.gap.reason if dispatch.gap else "", frozenset()

    def verify(self, case: Case) -> Verification:
        context, self._steady_scalars = self._context, None
        inputs = self._load(case, DataKind.INTS)
        started = perf_counter()
        if isinstance(failure := parameters_for_call(context, case), Failure):  # this may build
            return Verification(failure)
        call = Call(case, inputs.scalars, self._placed, self._buffers, context.backend.queue)
        refusal = enqueue(context, call, DataKind.INTS)
        launches = context.backend.finish()
        seconds, kernels = perf_counter() - started, tuple(launch.kernel for launch in launches)
        if refusal:
            return Verification(refusal.of_valid_call(case, kernels))
        mismatch = judge(inputs, self._outputs())
        dispatch = check_dispatch(context, case, launches)
        no_proof, keys = self._proof(dispatch)
        return Verification(
            failure=wrong_result(inputs, mismatch, kernels) if mismatch else None,
            ran=True,
            seconds=seconds,
            dispatch_failure=dispatch.failure,
            no_proof=no_proof,
            keys=keys,
        )


class Residence:
    """Holds one case's operands at a time."""

    def __init__(self, context: WorkerContext) -> None:
        self._context = context
        self._operands: Operands | None = None
        # The case that is being timed, with its calls. It is void once anything else has run.
        self.bound: tuple[Case, Any] | None = None

    def hold(self, case: Case) -> Operands:
        """The case's operands, for a call other than the bound one."""
        plain, self.bound = case.with_overrides({}), None
        if not self._operands or self._operands.case != plain:
            self._operands = None  # frees the last case's memory first
            self._operands = Operands(self._context, plain)
        return self._operands


@cache
def residence(context: WorkerContext) -> Residence:
    return Residence(context)


def verify(context: WorkerContext, case: Case) -> Verification:
    """Checks a valid call's status, values and dispatch, on integers. A failed build raises."""
    return residence(context).hold(case).verify(case)
