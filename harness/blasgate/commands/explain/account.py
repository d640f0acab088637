"""The facts of `explain` for a call that has been verified. This runs in a worker."""

from collections.abc import Iterator
from itertools import islice
from statistics import median

from blasgate.commands.explain.nearby import nearby_calls
from blasgate.engine.context import WorkerContext
from blasgate.engine.dispatch import families_at_work
from blasgate.grouping import grouped
from blasgate.libraries.interface import Support
from blasgate.model.explanation import Explanation, KernelTime, NearbyCall, RowInEffect
from blasgate.timing.stopwatch import kernel_seconds, stopwatch
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Trace
from blasgate_params.values import family_of

_SAMPLES, _ALTERNATIVES = 7, 6


def _steady_seconds(context: WorkerContext, case: Case) -> float:
    return median(stopwatch(context).sample(case) for _ in range(_SAMPLES))


def _kernels(context: WorkerContext, case: Case) -> Iterator[KernelTime]:
    calls = stopwatch(context).watched(case)
    for first, *others in grouped(calls[0], lambda launch: launch.kernel):
        yield KernelTime(
            kernel=first.kernel,
            launches=len(others) + 1,
            seconds=kernel_seconds(calls, first.kernel),
            global_size=first.global_size,
            local_size=first.local_size,
        )


def _rows(context: WorkerContext, case: Case, trace: Trace) -> Iterator[RowInEffect]:
    at_work = families_at_work(context, trace)
    for key in sorted(trace.consulted):
        given = {**case.overrides.get(family_of(key), {}), **case.overrides.get(key, {})}
        yield RowInEffect(
            family=key,
            values=dict(trace.parameters[key]),
            launched=key in at_work,
            overridden=list(given),
            origin=context.connection.origin(key, case.precision.letter),
        )


def _ruled_out(trace: Trace) -> Iterator[tuple[str, list[str]]]:
    for decisions in grouped(trace.decisions, lambda decision: decision.variant):
        failed = [[text for text, holds in d.conditions.items() if not holds] for d in decisions]
        if all(failed):
            yield decisions[0].variant, failed[0]


def _alternatives(context: WorkerContext, case: Case, trace: Trace) -> Iterator[NearbyCall]:
    library, parameters, seen = context.library, trace.parameters, set(trace.kernels)
    _, renamed = context.accepted(case.routine.name)
    for how, other in nearby_calls(library, case, parameters):
        merged = library.merged(parameters, other.overrides)
        changed = {key: merged[key] for key in merged if family_of(key) in other.overrides}
        violations = library.violations(changed, case.precision.letter, context.device.limits)
        if violations or library.support(other) is not Support.VALID:
            continue
        kernels = (library.expected(other, merged) or trace).kernels
        if not seen.issuperset(kernels):
            seen.update(kernels)
            names = [renamed.get(kernel, kernel) for kernel in dict.fromkeys(kernels)]
            yield NearbyCall(other.id, how, names, _steady_seconds(context, other))


def account(
    context: WorkerContext, case: Case, first_call: float, asked: list[str]
) -> Iterator[Explanation]:
    """Gives it again as it grows, since the time limit holds for each step.

    `asked` are the families that the user has overridden.
    """
    explanation = Explanation(
        case=case.id,
        device=context.device.label,
        kernels=None if context.device.is_host else list(_kernels(context, case)),
        first_call_seconds=first_call,
        seconds=_steady_seconds(context, case),
    )
    if trace := context.library.expected(case, context.apply(case)):
        explanation.parameters = list(_rows(context, case, trace))
        explanation.ruled_out = dict(_ruled_out(trace))
        explanation.idle = [key for key in asked if key not in families_at_work(context, trace)]
    yield explanation
    for nearby in islice(_alternatives(context, case, trace), _ALTERNATIVES) if trace else ():
        explanation.alternatives.append(nearby)
        yield explanation
