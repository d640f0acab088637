"""The names that a description can use for a call, and their values in a case."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from blasgate.adapters.kernel.expressions import Kind, Name
from blasgate_golden.case import Case
from blasgate_golden.precisions import PRECISIONS
from blasgate_golden.routine import Role, Routine
from blasgate_golden.storage import placements

_TYPES = {"h": "half", "s": "float", "d": "double", "c": "float2", "z": "double2"}
_KINDS = {Role.OPTION: Kind.WORD, Role.SCALAR: Kind.SCALAR}
_SIGNATURE = (Role.OPTION, Role.DIMENSION, Role.BAND, Role.WINDOW, Role.SCALAR)


class _Distance(NamedTuple):
    """An offset, increment, leading dimension or batch stride."""

    operand: str
    attribute: str  # of its placement
    arguments: tuple[str, ...]  # of a case, which change it


def names_of_precision(precisions: str) -> dict[str, Name]:
    return {
        "precision": Name(Kind.WORD, tuple(precisions)),
        "type": Name(Kind.WORD, [_TYPES[letter] for letter in precisions]),
        "element_bytes": Name(Kind.INTEGER),
    }


def values_of_precision(letter: str) -> dict[str, Any]:
    size = PRECISIONS[letter].dtype.itemsize
    return {"precision": letter, "type": _TYPES[letter], "element_bytes": size}


class Vocabulary:
    def __init__(self, routine: Routine) -> None:
        self._routine = routine
        self._distances: dict[str, _Distance] = {}
        for operand in routine.operands:
            name = operand.name
            possible = {
                f"{name}_off": _Distance(name, "offset", (f"{name}_off",)),
                f"inc{name}": _Distance(name, "step", (f"{name}_inc",)),
                f"ld{name}": _Distance(name, "step", (f"{name}_pad",)),
                f"{name}_stride": _Distance(name, "stride", (f"{name}_gap", f"{name}_shared")),
            }
            self._distances |= {
                w: d for w, d in possible.items() if d.arguments[0] in routine.roles
            }
        self.names = {
            name: Name(_KINDS.get(routine.roles[name], Kind.INTEGER), routine.options.get(name, ()))
            for name in routine.named(*_SIGNATURE)
        }
        self.names |= {operand.name: Name(Kind.BUFFER) for operand in routine.operands}
        self.names |= dict.fromkeys(self._distances, Name(Kind.INTEGER))

    def values(self, case: Case, wanted: Collection[str]) -> dict[str, Any]:
        values = vars(case.args) | values_of_precision(case.precision.letter)
        for word in self._distances.keys() & wanted:
            operand, attribute, _ = self._distances[word]
            values[word] = getattr(placements(case)[operand], attribute)
        return values

    def fixed_arguments(self, given: Collection[str], tested: Collection[str]) -> Mapping[str, Any]:
        """The arguments that a kernel knows nothing of, with the defaults that they must keep.

        `given` are the names that reach the kernel or its grid, and `tested` those in `supports`.
        """
        routine = self._routine
        free = {*self.names.keys() & {*given, *tested}} - self._distances.keys()
        free.add("form")  # rotm reads it from `param`
        for word in self._distances.keys() & given:
            free.update(self._distances[word].arguments)
        return {name: value for name, value in routine.defaults.items() if name not in free}
