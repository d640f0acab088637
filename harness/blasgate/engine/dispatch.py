"""Compares the launches observed with those expected."""

from collections.abc import Sequence
from typing import NamedTuple

from blasgate.cases.model import expected_trace
from blasgate.engine.context import WorkerContext
from blasgate.model.failure import Failure
from blasgate.model.launch import MOST_LISTED, Launch, listing
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_params.values import family_of


class Gap(NamedTuple):
    """A check that could not be made of a case."""

    reason: str
    blocks: bool


NO_MODEL = Gap("the adapter states no expected dispatch", blocks=False)


class Dispatch(NamedTuple):
    trace: Trace | None = None
    failure: Failure | None = None
    gap: Gap | None = None


def _wrong_kernels(expected: tuple[str, ...], launched: tuple[str, ...]) -> str:
    pairs = enumerate(zip(launched, expected, strict=False))
    first_difference = next((index for index, (got, wanted) in pairs if got != wanted), 0)
    skipped = first_difference if first_difference >= MOST_LISTED else 0
    message = (
        f"expected {listing(expected[skipped:])}, but it launched {listing(launched[skipped:])}"
    )
    return f"after {skipped} launches, {message}" if skipped else message


def _unseen(case: Case, key: str, names: Sequence[str]) -> Gap:
    """It blocks if an override may have been ignored."""
    overridden = {*case.overrides.get(key, ()), *case.overrides.get(family_of(key), ())}
    reason = f"neither the source nor the options of its program show {key}'s {', '.join(names)}"
    return Gap(reason, blocks=not overridden.isdisjoint(names))


def _compare(
    case: Case, trace: Trace, launches: Sequence[Launch], parameters: Parameters
) -> Dispatch:
    kernels = tuple([launch.kernel for launch in launches])

    def failed(symptom: Symptom, message: str) -> Dispatch:
        failure = Failure(symptom=symptom, message=message, case=case.id, kernels=kernels)
        return Dispatch(trace, failure)

    if kernels != trace.kernels:
        if trace.alternative and kernels == trace.alternative.kernels:
            return _compare(case, trace.alternative, launches, parameters)
        return failed(Symptom.WRONG_KERNEL, _wrong_kernels(trace.kernels, kernels))
    gap = None
    for (kernel, key), launch in zip(trace.launches, launches, strict=True):
        if not key or parameters[key].items() <= launch.defines.items():
            continue
        for name, value in parameters[key].items():
            if launch.defines.get(name, value) != value:
                built = f"{kernel} was built with {name}={launch.defines[name]}"
                return failed(Symptom.WRONG_PARAMETERS, f"{built}, but {key} has {value}")
        if not (gap and gap.blocks):
            gap = _unseen(case, key, [n for n in parameters[key] if n not in launch.defines])
    return Dispatch(trace, gap=gap)


def check_dispatch(context: WorkerContext, case: Case, launches: Sequence[Launch]) -> Dispatch:
    parameters = context.apply(case)
    trace = expected_trace(context.library, case, parameters)
    if trace is None:
        return Dispatch(gap=NO_MODEL)
    dispatch = _compare(case, trace, launches, parameters)
    # A library may learn only from building a kernel that it needs another row.
    if dispatch.failure and context.apply(case, afresh=True) != parameters:
        return check_dispatch(context, case, launches)
    return dispatch


def families_at_work(context: WorkerContext, trace: Trace) -> set[str]:
    """The keys and families whose kernels a call launched, or whose thresholds it consulted."""
    keys = {launch.family for launch in trace.launches if launch.family}
    tunables = context.library.tunables
    keys.update(
        key for key in trace.consulted if key in tunables and tunables[key].family.is_threshold
    )
    return keys | {family_of(key) for key in keys}
