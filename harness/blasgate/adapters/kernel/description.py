"""A kernel's description, read and checked as far as that can be done without a device."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from blasgate.adapters.kernel import schema
from blasgate.adapters.kernel.expressions import Expression, Kind, Name
from blasgate.adapters.kernel.source import read_source
from blasgate.adapters.kernel.vocabulary import Vocabulary, names_of_precision
from blasgate.errors import BlasgateError, near_match
from blasgate.libraries.contracts import BadField, amended
from blasgate.libraries.tuned import folder_beside
from blasgate_golden.case import Case, CaseError, parse_case
from blasgate_golden.catalogue import ALIASES, ROUTINES
from blasgate_golden.contract import Contract
from blasgate_golden.routine import Routine

_IDENTIFIER = re.compile(r"[A-Za-z]\w*", re.ASCII)
_INTEGER = (Kind.INTEGER,)
_ARGUMENT = (Kind.INTEGER, Kind.SCALAR, Kind.BUFFER, Kind.LOCAL)
# A library's host code usually deals with these, and a kernel has none.
_KERNEL_CONTRACT = Contract(
    zero_sizes=False, zero_increments=False, negative_increments=False, returns_events=True
)


def names_in(expressions: Iterable[Expression]) -> set[str]:
    return {name for expression in expressions for name in expression.names}


class Description:
    def __init__(self, path: Path) -> None:
        file, self._lines = schema.read_file(path)
        self.routine = self._routine(file.routine)
        self.precisions = self._precisions(file.precisions)
        self.kernel = self._identifier(file.kernel.strip(), "kernel")
        self.tuning_folder = path.parent / file.tuning if file.tuning else folder_beside(path)
        self.vocabulary = Vocabulary(self.routine)
        self.space: dict[str, Sequence[int]] = {}
        self.defaults: dict[str, int] = {}
        for name, table in file.parameters.items():
            self._add_parameter(name, table)

        self.of_build = names_of_precision(self.precisions)
        self.of_build |= dict.fromkeys(self.space, Name(Kind.INTEGER))
        of_call = self.vocabulary.names | self.of_build
        self.constraints = self._expressions("constraints", file.constraints, self.of_build)
        memory = [] if file.local_memory is None else [file.local_memory]
        self.local_memory = self._expressions("local_memory", memory, self.of_build)
        self.supports = self._expressions("supports", file.supports, of_call)
        self.arguments = self._expressions("arguments", file.arguments, of_call, _ARGUMENT)
        self.global_size = self._expressions("global_size", file.global_size, of_call)
        self.local_size = self._expressions("local_size", file.local_size or [], of_call)
        self.defines = {
            name: self._define(name, text, of_call) for name, text in file.defines.items()
        }
        launch = [*self.arguments, *self.global_size, *self.local_size, *self.defines.values()]
        self.given, self.tested = names_in(launch), names_in(self.supports)
        self._require_whole_launch()

        texts = [file.shapes] if isinstance(file.shapes, str) else file.shapes
        self.shapes = {text: self._shape(text) for text in texts}
        try:
            self.contract = amended(_KERNEL_CONTRACT, file.contract)
        except BadField as error:
            raise self.mistake(str(error), "contract", error.key) from None
        try:
            self.source = read_source(path.parent / file.source)
        except (BlasgateError, ValueError) as error:
            raise self.mistake(str(error), "source") from None

    def place(self, *keys: str, value: str = "") -> str:
        return self._lines.place(*keys, value=value)

    def mistake(self, message: str, *keys: str, value: str = "") -> BlasgateError:
        return BlasgateError(f"{self.place(*keys, value=value)}: {message}")

    def _routine(self, given: str) -> Routine:
        name = ALIASES.get(given.strip().lower(), given.strip().lower())
        if name not in ROUTINES:
            hint = near_match(name, ROUTINES)
            if name[1:] in ROUTINES:
                hint = f'; write routine = "{name[1:]}" and precisions = "{name[0]}"'
            raise self.mistake(f"there is no routine {given!r}{hint}", "routine")
        if ROUTINES[name].batching == "listed":
            raise self.mistake(f"{name} has lists of offsets, which need an adapter", "routine")
        return ROUTINES[name]

    def _precisions(self, given: str | list[str]) -> str:
        possible = self.routine.precisions
        letters = re.sub(r"[\s,]", "", "".join(given).lower()) or ("s" if "s" in possible else "c")
        if not set(letters) <= set(possible):
            message = f"{self.routine.name} has the precisions {possible}, not {given!r}"
            raise self.mistake(message, "precisions")
        return "".join(letter for letter in possible if letter in letters)

    def _identifier(self, name: str, *keys: str) -> str:
        if not _IDENTIFIER.fullmatch(name):
            raise self.mistake(f"{name!r} is no name of letters, digits and _", *keys)
        return name

    def _add_parameter(self, name: str, table: Mapping[str, object]) -> None:
        keys = "parameters", name
        if self._identifier(name, *keys) != name.upper():
            raise self.mistake(f"a parameter is a macro in capitals, like {name.upper()}", *keys)
        parameter = schema.converted(table, schema.Parameter, self._lines, *keys)
        low, high, values = parameter.min, parameter.max, sorted(set(parameter.values))
        if (low is None) != (high is None) or (values and low is not None):
            raise self.mistake(f"{name} takes either values, or min and max", *keys)
        if low is not None and high is not None:
            if high - low >= schema.MAX_ITEMS:
                raise self.mistake(f"{name} has more than {schema.MAX_ITEMS} values", *keys)
            values = list(range(low, high + 1))
        elif not values:
            values = [parameter.default]
        if parameter.default not in values:
            raise self.mistake(f"{name}'s default is none of its values", *keys)
        self.space[name], self.defaults[name] = values, parameter.default

    def _expressions(
        self,
        key: str,
        given: Sequence[str | int] | str,
        names: Mapping[str, Name],
        kinds: Collection[Kind] = _INTEGER,
    ) -> list[Expression]:
        texts = [given] if isinstance(given, str) else list(map(str, given))
        return [Expression(text, names, self.place(key, value=text), kinds) for text in texts]

    def _define(self, name: str, text: str | int, names: Mapping[str, Name]) -> Expression:
        keys = "defines", name
        if self._identifier(name, *keys) in self.space:
            raise self.mistake(f"{name} is a parameter, and so is defined already", *keys)
        expression = Expression(str(text), names, self.place(*keys), (Kind.INTEGER, Kind.WORD))
        for word in expression.choices:
            self._identifier(word, *keys)
        return expression

    def _require_whole_launch(self) -> None:
        if self.local_size and len(self.local_size) != len(self.global_size):
            raise self.mistake("local_size must have as many sizes as global_size", "local_size")
        operands = [operand.name for operand in self.routine.operands]
        if missing := [name for name in operands if name not in self.given]:
            raise self.mistake(f"the kernel does not get {', '.join(missing)}", "arguments")
        known = self.given | self.tested
        if unused := [name for name in self.routine.dimensions if name not in known]:
            message = f"neither the arguments, the grid nor `supports` use {', '.join(unused)}"
            raise self.mistake(message, "arguments")

    def _shape(self, text: str) -> Case:
        start = f"{self.routine.name}/"
        try:
            return parse_case(
                text if text.startswith(start) else f"{start}{self.precisions[0]}/{text}"
            )
        except CaseError as error:
            raise self.mistake(str(error), "shapes", value=text) from None
