"""The adapter for a kernel that a TOML file describes."""

from collections.abc import Iterable
from math import prod
from pathlib import Path
from typing import Any

from blasgate.adapters.kernel.description import Description, names_in
from blasgate.adapters.kernel.launch import KernelConnection
from blasgate.adapters.kernel.vocabulary import values_of_precision
from blasgate.errors import BlasgateError
from blasgate.files import read_bytes
from blasgate.libraries.interface import (
    Case,
    Connection,
    Device,
    Family,
    Parameters,
    Support,
    Trace,
    Tracer,
    Tunable,
    TunedLibrary,
)
from blasgate_params.elements import Element
from blasgate_params.values import ParameterSet, Values

_MOST_SETS = 8  # of parameters in the default tier
_LARGEST_EDGE = 4096


def _family(description: Description) -> Family:
    def values(p: ParameterSet, letter: str = description.precisions[-1]) -> dict[str, Any]:
        return vars(p) | values_of_precision(letter)

    def rules(p: ParameterSet, element: Element) -> dict[str, bool]:
        outcomes = {
            f"{name} to be one of its values": p[name] in choices
            for name, choices in description.space.items()
        }
        for constraint in description.constraints:
            try:
                outcomes[constraint.text] = bool(constraint.value(values(p, element.letter)))
            except BlasgateError:  # it divides by 0
                outcomes[constraint.text] = False
        return outcomes

    def group_sides(p: ParameterSet) -> list[int]:
        """Those that do not depend on the call."""
        known = description.of_build.keys()
        return [size.value(values(p)) for size in description.local_size if size.names <= known]

    def local_memory(p: ParameterSet, element: Element) -> int:
        # If the description does not say, the kernel may have some, and so may race.
        return max([1, *(e.value(values(p, element.letter)) for e in description.local_memory)])

    return Family(
        description.kernel,
        description.space,
        headroom=1,
        precisions=description.precisions,
        kernels=(description.kernel,),
        defaults=description.defaults,
        rules=rules,
        work_group=lambda p: prod(group_sides(p)),
        local_memory=local_memory,
        edges=lambda p: [e for e in (*vars(p).values(), *group_sides(p)) if e <= _LARGEST_EDGE],
        set_count=min(max(map(len, description.space.values())), _MOST_SETS),
    )


class UserKernel(TunedLibrary):
    def __init__(self, location: str, database: str = "") -> None:
        """`location` is the path of the description."""
        self._path = Path(location)
        self._description = description = Description(self._path)
        self.name, self.kernels = self._path.stem, (description.kernel,)
        self.contract, self.tuning_folder = description.contract, description.tuning_folder
        self._fixed = description.vocabulary.fixed_arguments(description.given, description.tested)
        self._rows: dict[tuple[str, Device | None], list[Values]] = {}
        if description.space:
            shapes = [case.id for case in description.shapes.values()]
            tunable = Tunable(_family(description), [description.routine.name], shapes)
            self.tunables = {description.kernel: tunable}
        else:
            constant = [size for size in description.local_size if not names_in([size])]
            self.edges = [size.value({}) for size in constant]
        super().__init__(database)
        self._require_usable_defaults()
        if self._fixed:
            settings = ", ".join(f"{name}={value}" for name, value in self._fixed.items())
            self.remarks = [f"{self._path.name} leaves these as they are by default: {settings}."]

    def _require_usable_defaults(self) -> None:
        description = self._description
        for letter in description.precisions:
            for constraint in description.constraints:
                if not constraint.value(description.defaults | values_of_precision(letter)):
                    raise constraint.mistake("the defaults break it")
        for text, case in description.shapes.items():
            if reason := self.why_unsupported(case):
                message = f"the kernel does not support the shape {case.id}: {reason}"
                raise description.mistake(message, "shapes", value=text)

    def has(self, routine: str, precision: str) -> bool:
        description = self._description
        return routine == description.routine.name and precision in description.precisions

    def _possible_values(self, precision: str) -> Iterable[Values]:
        """The device's parameters, or until there is a device, those of any."""
        place, key = (precision, self.device), self._description.kernel
        if not self.tunables:
            return [{}]
        if place not in self._rows:
            rows = self.rows_for(key, precision)
            if self.device:
                rows = [self.row_in_effect(key, precision, self.device)]
            self._rows[place] = [self._description.defaults | {**row.values} for row in rows]
        return self._rows[place]

    def why_unsupported(self, case: Case) -> str:
        description, args = self._description, vars(case.args)
        for name, value in self._fixed.items():
            if args[name] != value:
                return f"{self._path.name} does not mention {name}, which so stays {value}"
        if super().support(case) is not Support.VALID:
            return "a kernel gets only calls that are valid under its contract"
        call, unmet = description.vocabulary.values(case, description.tested), None
        for parameters in self._possible_values(case.precision.letter):
            values = {**call, **parameters, **case.overrides.get(description.kernel, {})}
            unmet = next((test for test in description.supports if not test.value(values)), None)
            if unmet is None:
                break
        return f"it needs `{unmet.text}`" if unmet else ""

    def support(self, case: Case) -> Support:
        """A kernel cannot refuse a call, so no invalid one is made."""
        return Support.UNSUPPORTED if self.why_unsupported(case) else Support.VALID

    def connect(self, tracer: Tracer) -> Connection:
        return KernelConnection(self, tracer, self._description)

    def expected(self, case: Case, parameters: Parameters) -> Trace:
        description, trace = self._description, Trace(parameters)
        values = description.vocabulary.values(case, names_in(description.global_size))
        values |= parameters.get(description.kernel, {})
        if all(size.value(values) > 0 for size in description.global_size):
            trace.launch(description.kernel, description.kernel if self.tunables else "")
        return trace

    def fingerprint(self) -> bytes:
        return read_bytes(self._path) + self._description.source.encode()
