"""Calls that differ a little from a given one, and so may reach other kernels."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from blasgate.cases.generate import edges_of
from blasgate.commands.replay_line import override_flags
from blasgate.libraries.interface import Library
from blasgate_golden.case import Case, Overrides
from blasgate_golden.dispatch.trace import Parameters, ceil_to
from blasgate_golden.routine import Role

Changes = dict[str, Any]


def _forcings(library: Library, case: Case, parameters: Parameters) -> Iterator[Overrides]:
    """The overrides that force each path, and each family's other implementation."""
    for path in library.paths:
        if path.family in parameters:
            yield {path.family: path.overrides(parameters)[path.family]}
    for tunable in library.families_of(case.routine.name, case.precision.letter):
        name, switch = tunable.family.name, tunable.family.implementation
        if switch and name in parameters:
            yield {name: {switch: 1 - parameters[name][switch]}}


def _argument_changes(library: Library, case: Case, parameters: Parameters) -> Iterator[Changes]:
    routine, args = case.routine, vars(case.args)
    placing = routine.named(Role.OFFSET, Role.PADDING, Role.INCREMENT)
    plainly_placed = {name: routine.defaults[name] for name in placing}
    sizes = [name for name in routine.dimensions if name != "batch"]
    tidier: list[Changes] = [{}, plainly_placed]
    for edge in edges_of(library, case, parameters):
        rounded = {name: ceil_to(args[name], edge) for name in sizes}
        if all(rounded[name] <= 2 * args[name] for name in sizes):
            tidier.append(plainly_placed | rounded)
    turned = [{name: choice} for name, choices in routine.options.items() for choice in choices]
    for tidy, turn in product(tidier, [{}, *turned]):
        yield tidy | turn
    yield from ({name: default + 1} for name, default in plainly_placed.items())


def nearby_calls(
    library: Library, case: Case, parameters: Parameters
) -> Iterator[tuple[str, Case]]:
    """Each with how it differs, the least different first."""
    for forced in _forcings(library, case, parameters):
        merged = {key: {**case.overrides.get(key, {}), **values} for key, values in forced.items()}
        flags = " ".join(override_flags("--set", forced))
        yield flags, case.with_overrides({**case.overrides, **merged})
    args = vars(case.args)
    for changes in _argument_changes(library, case, parameters):
        if differing := {name: value for name, value in changes.items() if args[name] != value}:
            how = ",".join(f"{name}={value}" for name, value in differing.items())
            yield how, case.replace(**differing)
