"""The ways in which a library can be made to compute one call."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from blasgate.cases.equivalents import equivalents
from blasgate.cases.support import is_valid
from blasgate.commands.selection import merged_overrides
from blasgate.libraries.interface import Library
from blasgate.model.device import Device
from blasgate_golden.case import Case, Overrides
from blasgate_golden.dispatch.trace import Parameters
from blasgate_params.values import format_values


class Way(NamedTuple):
    name: str
    case: Case
    threshold: str = ""  # the family that chooses between this path and others


class Ways:
    def __init__(self, library: Library, device: Device, parameters: Parameters) -> None:
        """`parameters` are in effect for the routine that is swept."""
        self._library, self._device, self._parameters = library, device, parameters

    def launches(self, case: Case) -> Hashable:
        """Equal for calls of that routine that launch the same kernels, built alike."""
        parameters = self._library.merged(self._parameters, case.overrides)
        if not (trace := self._library.expected(case, parameters)):
            return None
        rows = {key: format_values(values) for key, values in parameters.items()}
        return tuple((kernel, rows.get(key)) for kernel, key in trace.launches)

    def _with(self, case: Case, overrides: Overrides) -> Case:
        return case.with_overrides(merged_overrides(self._library, case, overrides))

    def _paths(self, case: Case) -> Iterator[Way]:
        """By the library's own names, or else by the first family that lies on each."""
        library, parameters = self._library, self._parameters
        forcings = [
            (path.name, {path.family: path.overrides(parameters)[path.family]})
            for path in library.paths
            if path.family in parameters
        ]
        for key in parameters:
            forces = {f: row for f, row in library.family(key).forces.items() if f in parameters}
            if forces and all(forces != known for _, known in forcings):
                forcings.append((key, forces))
        return (
            Way(name, self._with(case, forces), next(iter(forces))) for name, forces in forcings
        )

    def _other_rows(self, case: Case) -> Iterator[Way]:
        """Those that the family has for other classes of shape."""
        trace = self._library.expected(case, self._parameters)
        for own in dict.fromkeys(key for _, key in (trace.launches if trace else ()) if key):
            for key in self._library.family(own).keys:
                if self._parameters[key] != self._parameters[own]:
                    yield Way(f"{key}'s row", self._with(case, {own: self._parameters[key]}))

    def _misaligned(self, case: Case) -> Iterator[Way]:
        """An offset is the one way past kernels that are chosen by alignment."""
        name = f"{case.routine.operands[0].name}_off"
        moved = case.replace(**{name: getattr(case.args, name) + 1})
        if is_valid(self._library, moved) and self.launches(moved) != self.launches(case):
            yield Way(f"{name}+1", moved)

    def _can_run(self, case: Case) -> bool:
        library, routine, letter = self._library, case.routine.name, case.precision.letter
        return not library.why_not_runnable(routine, letter, self._device) and is_valid(
            library, case
        )

    def of(self, case: Case) -> list[Way]:
        """Paths come first. One of them may be what the dispatcher chooses."""
        ways = [*self._paths(case), *self._other_rows(case), *self._misaligned(case)]
        for other in equivalents(case):
            routine, letter = other.routine.name, other.precision.letter
            overrides = self._library.relevant(case.overrides, routine, letter)
            ways.append(Way(routine, other.with_overrides(overrides)))
        return [way for way in ways if self._can_run(way.case)]
