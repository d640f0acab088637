"""`blasgate explain`: what one call launches, with which parameters, and why."""

from collections.abc import Iterator, Sequence
from itertools import product
from statistics import median
from time import perf_counter
from typing import Any

from blasgate.cases.generate import edges_of
from blasgate.checks.dispatch import disagreement, listing
from blasgate.checks.jobs import replayed
from blasgate.devices.selection import select
from blasgate.errors import BlasgateError
from blasgate.grouping import grouped
from blasgate.libraries import load_library
from blasgate.reports.wording import duration, set_flags
from blasgate.running.station import Station
from blasgate.running.worker import Worker, WorkerDied
from blasgate.settings import Settings, parsed
from blasgate.timing.stopwatch import stopwatch
from blasgate_golden.case import Case, Overrides, parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.dispatch.trace import Parameters, Trace, ceil_to
from blasgate_params.values import format_values

_SAMPLES, _ALTERNATIVES = 7, 6


def described_case(subject: str, words: Sequence[str], precision: str) -> Case:
    """From an id or a routine's name, and flags such as `--layout row -m 2048 --a-off=1`."""
    flat = [part for word in words for part in word.split("=", 1)]
    if len(flat) % 2 or not all(flag.startswith("-") for flag in flat[::2]):
        raise BlasgateError(f"arguments go like `--layout row -m 64`, not {' '.join(words)!r}")
    given = [
        f"{flag.lstrip('-').replace('-', '_')}={value}"
        for flag, value in zip(flat[::2], flat[1::2], strict=True)
    ]
    if "/" not in subject:
        name = Settings(routine=subject).routines[0]
        subject = f"{name}/{precision or ('s' if 's' in ROUTINES[name].precisions else 'c')}"
    case: Case = parsed("explain", parse_case, f"{subject}/{','.join(given)}")
    return case


def _neighbours(station: Station, case: Case, parameters: Parameters) -> Iterator[tuple[str, Case]]:
    """Calls that differ a little, the least first, each with how it differs."""
    library, routine, letter = station.library, case.routine, case.precision.letter
    used = {each.family.name: each for each in library.families_of(routine.name, letter)}
    forcings: list[Overrides] = [
        {path.family: path.overrides(parameters)[path.family]}
        for path in library.paths
        if path.family in used
    ]
    forcings += [
        {name: {each.family.implementation: 1 - parameters[name][each.family.implementation]}}
        for name, each in used.items()
        if each.family.implementation
    ]
    for forced in forcings:
        merged = {key: {**case.overrides.get(key, {}), **values} for key, values in forced.items()}
        yield (
            " ".join(set_flags("--set", forced)),
            case.with_overrides({**case.overrides, **merged}),
        )
    args, defaults = vars(case.args), case.defaults
    placing = {name: defaults[name] for name in args if name.endswith(("_off", "_pad", "_inc"))}
    tidy: list[dict[str, Any]] = [{}, placing]
    tidy += [
        placing
        | {name: ceil_to(args[name], edge) for name in routine.dimensions if name != "batch"}
        for edge in edges_of(library, case, parameters)
        if all(
            ceil_to(args[name], edge) <= 2 * args[name]
            for name in routine.dimensions
            if name != "batch"
        )
    ]
    turns = [{name: choice} for name, choices in routine.options.items() for choice in choices]
    spoiled = [{name: default + 1} for name, default in placing.items()]
    for base, change in [*product(tidy, [{}, *turns]), *product([{}], spoiled)]:
        if differing := {
            name: value for name, value in (base | change).items() if args[name] != value
        }:
            yield (
                ",".join(f"{name}={value}" for name, value in differing.items()),
                case.replace(**differing),
            )


def _steady(station: Station, case: Case) -> str:
    return duration(median(stopwatch(station).sample(case) for _ in range(_SAMPLES)))


def _alternatives(
    station: Station, case: Case, parameters: Parameters, trace: Trace
) -> Iterator[str]:
    library, seen, shown = station.library, set(trace.kernels), 0
    for how, other in _neighbours(station, case, parameters):
        merged = library.merged(parameters, other.overrides)
        changed = {key: merged[key] for key in merged if key.partition(".")[0] in other.overrides}
        if library.violations(changed, case.precision.letter, station.device.limits):
            continue
        kernels = (library.expected(other, merged) or trace).kernels
        if not seen.issuperset(kernels) and shown < _ALTERNATIVES:
            seen.update(kernels)
            shown += 1
            names = listing(list(dict.fromkeys(kernels)))
            yield f"  {_steady(station, other):>9}  {names}, with {how}"


def _reasons(trace: Trace) -> Iterator[str]:
    for group in grouped(trace.decisions, lambda decision: decision.variant):
        failed = [[text for text, holds in each.conditions.items() if not holds] for each in group]
        if all(failed):
            yield f"  {group[0].variant}: needs that {', and that '.join(failed[0])}"


def _lines(station: Station, case: Case, asked: Overrides) -> Iterator[str]:
    library, watch, letter = station.library, stopwatch(station), case.precision.letter
    assert station.connection
    started = perf_counter()
    parameters = station.apply(case)  # reading them may take the first build
    reading = perf_counter() - started
    failure, launches, first = watch.verify(case)
    yield f"{case.id}\non {station.device.label}, {library.name}\n"
    if failure:
        yield f"Finding: {failure.kind}: {failure.message}"
        if failure.kind == "bad-status":
            return
    runs = watch.watched(case)
    yield "Kernels:" if launches else "Kernels: none"
    for group in grouped(range(len(runs[0])), lambda i: runs[0][i].kernel):
        launch, seconds = (
            runs[0][group[0]],
            median(sum(run[i].seconds for i in group) for run in runs),
        )
        sizes = (
            "x".join(map(str, size)) or "any" for size in (launch.global_size, launch.local_size)
        )
        count = f" x{len(group)}, the first with" if len(group) > 1 else ","
        yield f"  {duration(seconds):>9}  {launch.kernel}{count} global {', local '.join(sizes)}"
    yield f"Whole call: {duration(reading + first)} the first time, then {_steady(station, case)}"
    if (trace := library.expected(case, parameters)) is None:
        return
    if differs := disagreement(trace, launches, parameters):
        yield f"Finding: dispatch: {differs[1]}"
    launched = {launch.family for launch in trace.launches}
    hosts = {
        name for name, each in library.tunables.items() if each.family.is_threshold
    } & trace.consulted
    yield "\nParameters:"
    for key in sorted(trace.consulted):
        given = {**case.overrides.get(key.partition(".")[0], {}), **case.overrides.get(key, {})}
        origins = [
            f"{', '.join(given)} from --set" * bool(given),
            station.connection.origin(key, letter),
        ]
        idle = "" if key in launched | hosts else " (not launched)"
        yield f"  {key}: {format_values(parameters[key])}{idle}"
        yield from (f"    {origin}" for origin in origins if origin)
    if reasons := list(_reasons(trace)):
        yield from ("\nRuled out:", *reasons)
    for number, line in enumerate(_alternatives(station, case, parameters, trace)):
        yield "\nOther kernels, for the nearest calls that reach them:\n" * (number == 0) + line
    for key in asked:
        if not any(key in (each, each.partition(".")[0]) for each in launched | hosts):
            names = listing(trace.kernels)
            yield f"\nWarning: --set {key} changes no kernel that this call launches ({names})."


def explain(settings: Settings, subject: str, words: Sequence[str]) -> Iterator[str]:
    """The text, line by line as it is measured."""
    library = load_library(settings.library, settings.database)
    described = described_case(subject, words, settings.precision.strip())
    asked = {**library.spelled(described.overrides), **library.spelled(settings.overrides)}
    case = replayed(library, settings, described)
    with Worker(settings.library, settings.database, settings.timeout) as worker:
        for number, device in enumerate(select(worker, settings.device)):
            if obstacle := library.obstacle(case.routine.name, case.precision.letter, device):
                raise BlasgateError(f"{device.label}: {obstacle}")
            yield from [""] * bool(number)
            try:
                yield from worker.on(device).stream(_lines, case, asked)
            except WorkerDied as death:
                yield f"Finding: {death.kind}: {death}"
