"""The worker's side of tuning."""

from blasgate.checks.dispatch import disagreement
from blasgate.running.station import Station
from blasgate.timing.stopwatch import stopwatch
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters


def parameters_of(station: Station, case: Case) -> Parameters:
    return station.apply(case)


def objection(station: Station, case: Case, family: str) -> str:
    """Why this call does not count for the family's parameters, or nothing if it does."""
    parameters = station.apply(case)
    failure, launches, _ = stopwatch(station).verify(case)
    if failure:
        return f"{failure.kind}: {failure.message}"
    trace = station.library.expected(case, parameters)
    if trace is None:
        return "the adapter states no expected dispatch, so there is no proof of what ran"
    if differs := disagreement(trace, launches, parameters):
        return f"dispatch: {differs[1]}"
    on_host = station.library.tunables[family].family.is_threshold
    used = trace.consulted if on_host else {launch.family for launch in trace.launches}
    return "" if family in {key.partition(".")[0] for key in used} else "its kernel did not run"
