"""The text of `explain` for a call that has been verified. This runs in a worker."""

from collections.abc import Iterator
from itertools import islice
from statistics import median

from blasgate.commands.explain.nearby import nearby_calls
from blasgate.engine.context import WorkerContext
from blasgate.engine.dispatch import families_at_work
from blasgate.grouping import grouped
from blasgate.libraries.interface import Support
from blasgate.model.launch import listing
from blasgate.model.units import duration
from blasgate.timing.stopwatch import kernel_seconds, stopwatch
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_params.values import family_of, format_values

_SAMPLES, _ALTERNATIVES = 7, 6


def _steady_time(context: WorkerContext, case: Case) -> str:
    return duration(median(stopwatch(context).sample(case) for _ in range(_SAMPLES)))


def _grid(sizes: tuple[int, ...]) -> str:
    return "x".join(map(str, sizes)) or "any"


def _kernels(context: WorkerContext, case: Case) -> Iterator[str]:
    calls = stopwatch(context).watched(case)
    yield "Kernels:" if calls[0] else "Kernels: none"
    for first, *others in grouped(calls[0], lambda launch: launch.kernel):
        count = f" x{len(others) + 1}, the first with" if others else ","
        sizes = f"global {_grid(first.global_size)}, local {_grid(first.local_size)}"
        yield f"  {duration(kernel_seconds(calls, first.kernel)):>9}  {first.kernel}{count} {sizes}"


def _parameters(context: WorkerContext, case: Case, trace: Trace) -> Iterator[str]:
    at_work = families_at_work(context, trace)
    for key in sorted(trace.consulted):
        idle = "" if key in at_work else " (not launched)"
        yield f"  {key}: {format_values(trace.parameters[key])}{idle}"
        if given := {**case.overrides.get(family_of(key), {}), **case.overrides.get(key, {})}:
            yield f"    {', '.join(given)} from --set"
        if origin := context.connection.origin(key, case.precision.letter):
            yield f"    {origin}"


def _ruled_out(trace: Trace) -> Iterator[str]:
    for decisions in grouped(trace.decisions, lambda decision: decision.variant):
        failed = [[text for text, holds in d.conditions.items() if not holds] for d in decisions]
        if all(failed):
            yield f"  {decisions[0].variant}: needs that {', and that '.join(failed[0])}"


def _alternatives(
    context: WorkerContext, case: Case, parameters: Parameters, trace: Trace
) -> Iterator[str]:
    library, seen = context.library, set(trace.kernels)
    for how, other in nearby_calls(library, case, parameters):
        merged = library.merged(parameters, other.overrides)
        changed = {key: merged[key] for key in merged if family_of(key) in other.overrides}
        violations = library.violations(changed, case.precision.letter, context.device.limits)
        if violations or library.support(other) is not Support.VALID:
            continue
        kernels = (library.expected(other, merged) or trace).kernels
        if not seen.issuperset(kernels):
            seen.update(kernels)
            names = listing(list(dict.fromkeys(kernels)))
            yield f"  {_steady_time(context, other):>9}  {names}, with {how}"


def _section(title: str, lines: Iterator[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        if number == 0:
            yield from ("", title)
        yield line


def account(
    context: WorkerContext, case: Case, first_call: float, asked: list[str]
) -> Iterator[str]:
    """`asked` are the families that the user has overridden."""
    if not context.device.is_host:
        yield from _kernels(context, case)
    yield f"Whole call: {duration(first_call)} the first time, then {_steady_time(context, case)}"
    parameters = context.apply(case)
    trace = context.library.expected(case, parameters)
    if trace is None:
        return
    yield from _section("Parameters:", _parameters(context, case, trace))
    yield from _section("Ruled out:", _ruled_out(trace))
    others = islice(_alternatives(context, case, parameters, trace), _ALTERNATIVES)
    yield from _section("Other kernels, for the nearest calls that reach them:", others)
    for key in asked:
        if key not in families_at_work(context, trace):
            names = listing(trace.kernels)
            yield ""
            yield f"Warning: --set {key} changes no kernel that this call launches ({names})."
