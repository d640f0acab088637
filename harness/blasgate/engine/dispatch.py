"""Compares the launches observed with those expected: by the project's tables, or by the model."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from blasgate.cases.model import expected_trace, model_error
from blasgate.engine.accepted_dispatch import Table
from blasgate.engine.context import WorkerContext
from blasgate.model.failure import Failure
from blasgate.model.launch import MOST_LISTED, Launch, listing
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Expected, Parameters, Trace
from blasgate_params.values import family_of


class Gap(NamedTuple):
    """A check that could not be made of a case."""

    reason: str
    blocks: bool


NO_MODEL = Gap("the adapter states no expected dispatch, and none is accepted", blocks=False)


class Dispatch(NamedTuple):
    trace: Trace | None = None  # with the launches that were really made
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


def _check_parameters(
    context: WorkerContext, case: Case, trace: Trace, launches: Sequence[Launch]
) -> Dispatch:
    gap = None
    for (kernel, key), launch in zip(trace.launches, launches, strict=True):
        if not key or trace.parameters[key].items() <= launch.defines.items():
            continue
        macros = context.connection.macros(key, case.precision.letter, trace.parameters[key])
        for name, value in macros.items():
            if launch.defines.get(name, value) != value:
                built = f"{kernel} was built with {name}={launch.defines[name]}"
                failure = Failure(
                    symptom=Symptom.WRONG_PARAMETERS,
                    message=f"{built}, but {key} has {value}",
                    case=case.id,
                    kernels=trace.kernels,
                )
                return Dispatch(trace, failure)
        unseen = [name for name in macros if name not in launch.defines]
        if unseen and not (gap and gap.blocks):
            gap = _unseen(case, key, unseen)
    return Dispatch(trace, gap=gap)


def _as_launched(model: Trace, kernels: tuple[str, ...]) -> Trace:
    """The model's trace with other launches. A new kernel has the family of one it replaces."""
    if kernels == model.kernels:
        return model
    trace, families = Trace(model.parameters), dict(model.launches)
    trace.decisions, trace.consulted = model.decisions, model.consulted
    if len(kernels) == len(model.launches):
        pairs = zip(kernels, model.launches, strict=True)
        families = {kernel: expected.family for kernel, expected in pairs} | families
    trace.launches = [Expected(kernel, families.get(kernel, "")) for kernel in kernels]
    return trace


def _objection(
    case: Case,
    parameters: Parameters,
    kernels: tuple[str, ...],
    model: Trace | None,
    table: Table | None,
    renamed: Mapping[str, str],
) -> str:
    """What is wrong with these launches, if anything."""
    expected = table.launches(case, parameters) if table else None
    if expected is None and model and (not table or table.section.follows_model):
        expected = tuple([renamed.get(kernel, kernel) for kernel in model.kernels])
    if expected is not None:
        return _wrong_kernels(expected, kernels) if kernels != expected else ""
    strangers = [kernel for kernel in kernels if table and kernel not in table.kernels]
    return f"it launched {strangers[0]}, which its accepted dispatch lacks" if strangers else ""


def _shows_a_fix(context: WorkerContext, case: Case, model: Trace) -> bool:
    """Whether the model has this call go another way since the build has fixed a defect."""
    unfixed = context.library.for_generation().expected(case, model.parameters)
    return unfixed is not None and unfixed.kernels != model.kernels


def check_dispatch(context: WorkerContext, case: Case, launches: Sequence[Launch]) -> Dispatch:
    parameters, kernels = context.apply(case), tuple([launch.kernel for launch in launches])
    model = expected_trace(context.library, case, parameters)
    table, renamed = context.accepted(case.routine.name)
    is_tabled = table and not table.section.follows_model
    if model is None and context.judges_kernels and not is_tabled:
        error = model_error(case)
        return Dispatch(gap=Gap(error, blocks=True) if error else NO_MODEL)
    message = _objection(case, parameters, kernels, model, table, renamed)
    if message and model and not is_tabled and _shows_a_fix(context, case, model):
        message = _objection(case, parameters, kernels, model, None, renamed)
    if message and context.judges_kernels:
        failure = Failure(
            symptom=Symptom.WRONG_KERNEL, message=message, case=case.id, kernels=kernels
        )
        dispatch = Dispatch(model and _as_launched(model, kernels), failure)
    elif model:
        dispatch = _check_parameters(context, case, _as_launched(model, kernels), launches)
    else:
        return Dispatch()
    # A library may learn only from building a kernel that it needs another row.
    if dispatch.failure and context.apply(case, afresh=True) != parameters:
        return check_dispatch(context, case, launches)
    return dispatch


def keys_at_work(context: WorkerContext, trace: Trace) -> set[str]:
    """The rows whose kernels a call launched, or whose thresholds it consulted."""
    keys = {launch.family for launch in trace.launches if launch.family}
    tunables = context.library.tunables
    keys.update(
        key for key in trace.consulted if key in tunables and tunables[key].family.is_threshold
    )
    return keys


def families_at_work(context: WorkerContext, trace: Trace) -> set[str]:
    """Those rows, and the families of any that are for a class of shapes."""
    keys = keys_at_work(context, trace)
    return keys | {family_of(key) for key in keys}
