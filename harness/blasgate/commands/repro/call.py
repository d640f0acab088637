"""The C text of one call, and of its function's declaration."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from blasgate.libraries import signatures
from blasgate.libraries.c_types import ENUMS
from blasgate.libraries.signatures import CFunction, Parameter, Part, Style
from blasgate_golden import sharing
from blasgate_golden.data import Inputs


class Argument(NamedTuple):
    type: str
    value: str
    label: str = ""


def literal(value: Any) -> str:
    """A real number, in the fewest digits that give it back in its own precision."""
    if np.isnan(value):
        return "NAN"
    if np.isinf(value):
        return "INFINITY" if value > 0 else "-INFINITY"
    return "-0.0" if value == 0 and np.signbit(value) else str(value).removesuffix(".0")


def _array(c_type: str, values: Sequence[Any], label: str = "") -> Argument:
    return Argument(f"{c_type} const *", f"({c_type}[]){{{', '.join(map(str, values))}}}", label)


class CallText:
    def __init__(self, inputs: Inputs, function: CFunction) -> None:
        self._inputs, self._function, self._style = inputs, function, function.style
        self._case, self._routine = inputs.case, inputs.case.routine
        self._real = signatures.real_type(self._case.precision.letter)
        self._integer = f"int{8 * (function.integer_bytes or 8)}_t"
        self._is_grouped = self._routine.batching == "listed" and self._style is not Style.CLBLAST
        self._buffer_of = {
            name: names[0] for names in sharing.by_buffer(self._case) for name in names
        }

    def _number(self, value: int, label: str) -> Argument:
        if self._style is Style.CLBLAST:
            return Argument("size_t", str(value), label)
        if self._is_grouped or self._style is Style.FORTRAN:
            return _array(self._integer, [value] * (1 + self._is_grouped), label)
        return Argument(self._integer, str(value), label)

    def _option(self, name: str) -> Argument:
        value, count = getattr(self._case.args, name), 1 + self._is_grouped
        label = f"{name}={value}"
        if self._style is Style.FORTRAN:
            return Argument("const char *", f'"{signatures.fortran_letter(value) * count}"', label)
        if self._is_grouped and name != "layout":
            return _array("int", [ENUMS[value]] * count, label)
        return Argument("int", str(ENUMS[value]), label)

    def _scalar(self, name: str) -> Argument:
        value, precision = self._inputs.scalars[name], self._case.precision
        values = np.resize(value, 2) if self._is_grouped else np.atleast_1d(value)
        is_complex = np.iscomplexobj(values)
        reals = values.astype(precision.dtype if is_complex else precision.limits.dtype)
        reals = reals.view(np.uint16 if precision.letter == "h" else precision.limits.dtype)
        texts = [literal(real) for real in reals]
        if self._style is Style.FORTRAN or isinstance(value, np.ndarray):
            return _array(self._real, texts, name)
        if not is_complex:
            return Argument(self._real, texts[0], name)
        if self._style is Style.CBLAS:
            return _array(self._real, texts, name)
        return Argument("Complex", f"(Complex){{{', '.join(texts)}}}", name)

    def _address(self, name: str, offset: int) -> str:
        return f"at(&buffer_{self._buffer_of[name]}, {offset})"

    def _operand(self, name: str) -> Argument:
        placement = self._inputs.placed[name]
        if self._style is Style.CLBLAST:
            return Argument("cl_mem", f"buffer_{self._buffer_of[name]}.handle")
        if self._is_grouped:  # the even members are one group, and the odd ones another
            starts = [*placement.starts[::2], *placement.starts[1::2]]
            return _array("void *", [self._address(name, start) for start in starts])
        address = self._address(name, placement.offset)
        if name == "y1" and self._style is Style.CBLAS:  # rotmg's one input
            return Argument(self._real, f"*({self._real} *){address}")
        return Argument("void *", address)

    def _groups(self) -> Iterator[Argument]:
        batch = self._case.args.batch
        sizes = [size for size in (batch - batch // 2, batch // 2) if size]
        count = Argument(self._integer, str(len(sizes)), "groups")
        yield _array(self._integer, [len(sizes)]) if self._style is Style.FORTRAN else count
        yield _array(self._integer, [*sizes, 0], "their sizes")

    def _argument(self, parameter: Parameter) -> Argument:
        name, part = parameter
        match part:
            case Part.OPTION:
                return self._option(name)
            case Part.SIZE:
                return self._number(getattr(self._case.args, name), name)
            case Part.SCALAR:
                return self._scalar(name)
            case Part.OPERAND:
                return self._operand(name)
        placement = self._inputs.placed[name]
        if part is Part.STRIDE:
            return self._number(placement.stride, f"stride of {name}")
        if part is Part.STEP:
            is_vector = placement.operand.storage == "vector"
            return self._number(placement.step, f"{'inc' if is_vector else 'ld'}{name}")
        if self._routine.batching == "listed":
            return _array("size_t", placement.starts or [0], f"offsets of {name}")
        return self._number(placement.offset, f"offset of {name}")

    def _arguments(self) -> Iterator[Argument]:
        parameters = signatures.parameters_of(self._routine, self._style)
        for parameter in parameters:
            if self._is_grouped and parameter.name == "batch":
                yield from self._groups()
            else:
                yield self._argument(parameter)
        if self._style is Style.CLBLAST:
            yield Argument("cl_command_queue *", "&queue")
            yield Argument("cl_event *", "&event")
        elif self._style is Style.FORTRAN:
            lengths = [Argument("size_t", "1", "a string's length")]
            yield from lengths * [parameter.part for parameter in parameters].count(Part.OPTION)

    def _result(self, arguments: list[Argument]) -> tuple[str, str]:
        """The type that the function returns, and the statement's text with `{}` for the call."""
        function, args = self._function, self._case.args
        result = self._inputs.placed.get("result")
        if self._style is Style.CLBLAST:
            return "int", "int status = {};"
        if result is None:
            return "void", "{};"
        address, is_fortran = self._address("result", result.offset), self._style is Style.FORTRAN
        if result.dtype.kind == "c" and (function.returns_through_pointer or not is_fortran):
            arguments.insert(0 if is_fortran else len(arguments), Argument("void *", address))
            return "void", "{};"
        if result.dtype.kind == "c":
            return f"{self._real} _Complex", f"*({self._real} _Complex *){address} = {{}};"
        if result.dtype.kind == "u":
            counts_from_1 = is_fortran and args.n > 0 and args.x_inc > 0
            return "uint32_t", f"*(uint32_t *){address} = {{}}{' - 1' if counts_from_1 else ''};"
        stored = "double" if result.dtype.itemsize == 8 else "float"
        is_widened = is_fortran and function.returns_floats_as_doubles
        return "double" if is_widened else stored, f"*({stored} *){address} = {{}};"

    def declaration_and_statement(self) -> tuple[str, str]:
        arguments, symbol = list(self._arguments()), self._function.symbol
        returned, statement = self._result(arguments)
        types = ", ".join(argument.type for argument in arguments)
        values = (f"/* {a.label} */ {a.value}" if a.label else a.value for a in arguments)
        call = f"{symbol}(\n      " + ",\n      ".join(values) + ")"
        return f"{returned} {symbol}({types});", statement.replace("{}", call)
