"""The expressions of a description. They have Python's syntax, and are never run as Python."""

import ast
import operator
from collections.abc import Callable, Collection, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from blasgate.errors import BlasgateError, near_match
from blasgate_golden.dispatch.trace import ceil_to

MAX_LENGTH = 300
Values = Mapping[str, Any]


class Kind(StrEnum):
    INTEGER = "a whole number"  # or a condition, which is 0 or 1
    WORD = "a word"
    SCALAR = "a scalar"
    BUFFER = "a buffer"
    LOCAL = "local memory"


class Name(NamedTuple):
    kind: Kind
    choices: Collection[str] = ()  # of a word


class _Term(NamedTuple):
    kind: Kind
    value: Callable[[Values], Any]
    choices: Collection[str] = ()


_ARITHMETIC: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_EQUALITIES: dict[type[ast.AST], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "min": min,
    "max": max,
    "round_up": ceil_to,
    "ceil_div": lambda value, step: -(-value // step),
}
_ALLOWED = (
    f"+ - * / %, comparisons, and, or, not, `x if condition else y`, and {', '.join(_FUNCTIONS)}"
)


class _Compiler:
    """Checks each node's kind, and turns it into a function of the names' values."""

    def __init__(self, names: Mapping[str, Name]) -> None:
        self._names = names
        self.used: set[str] = set()

    def _integer(self, node: ast.expr) -> Callable[[Values], Any]:
        term = self.term(node)
        if term.kind is not Kind.INTEGER:
            raise ValueError(f"{ast.unparse(node)} is {term.kind}, and not a whole number")
        return term.value

    def _name(self, name: str) -> _Term:
        if name not in self._names:
            is_word = any(name in known.choices for known in self._names.values())
            in_blas_words = "".join(reversed(name.split("_")))  # incx for x_inc
            hint = near_match(in_blas_words if in_blas_words in self._names else name, self._names)
            if is_word:
                hint = f"; a word has quotes of its own, as in \"'{name}'\""
            raise ValueError(f"{name!r} is unknown{hint or f'; known are {self._known}'}")
        self.used.add(name)
        kind, choices = self._names[name]
        return _Term(kind, operator.itemgetter(name), choices)

    @property
    def _known(self) -> str:
        return ", ".join(self._names) or "none"

    def _applied(self, function: Callable[..., Any], *nodes: ast.expr) -> _Term:
        parts = [self._integer(node) for node in nodes]
        return _Term(Kind.INTEGER, lambda values: function(*[part(values) for part in parts]))

    def _comparison(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> _Term:
        if type(sign) in _ORDERS:
            return self._applied(_ORDERS[type(sign)], left, right)
        if type(sign) not in _EQUALITIES:
            raise ValueError(f"it may use only {_ALLOWED}")
        first, second, test = self.term(left), self.term(right), _EQUALITIES[type(sign)]
        kinds = {first.kind, second.kind}
        if kinds == {Kind.WORD} and set(first.choices).isdisjoint(second.choices):
            name, term = (left, first) if isinstance(left, ast.Name) else (right, second)
            raise ValueError(f"{ast.unparse(name)} is {' or '.join(map(repr, term.choices))}")
        if kinds != {Kind.WORD} and not kinds <= {Kind.INTEGER, Kind.SCALAR}:
            raise ValueError(f"it compares {first.kind} with {second.kind}; words need quotes")
        return _Term(Kind.INTEGER, lambda values: test(first.value(values), second.value(values)))

    def _choice(self, node: ast.IfExp) -> _Term:
        condition, first, second = (
            self._integer(node.test),
            *map(self.term, (node.body, node.orelse)),
        )
        if first.kind is not second.kind:
            raise ValueError(f"it chooses between {first.kind} and {second.kind}")
        return _Term(
            first.kind,
            lambda values: (first if condition(values) else second).value(values),
            (*first.choices, *second.choices),
        )

    def term(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(value=int() as number):
                return _Term(Kind.INTEGER, lambda values: number)
            case ast.Constant(value=str() as word):
                return _Term(Kind.WORD, lambda values: word, (word,))
            case ast.Name(id=name):
                return self._name(name)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return self._applied(_ARITHMETIC[type(sign)], left, right)
            case ast.UnaryOp(ast.USub(), operand):
                return self._applied(operator.neg, operand)
            case ast.UnaryOp(ast.Not(), operand):
                return self._applied(operator.not_, operand)
            case ast.BoolOp(sign, operands):
                parts = [self._integer(operand) for operand in operands]
                join = all if isinstance(sign, ast.And) else any
                return _Term(Kind.INTEGER, lambda values: join(part(values) for part in parts))
            case ast.Compare(left, signs, others):
                tests = list(map(self._comparison, [left, *others], signs, others))
                return _Term(Kind.INTEGER, lambda values: all(t.value(values) for t in tests))
            case ast.IfExp():
                return self._choice(node)
            case ast.Call(ast.Name(id="local"), [size], []):
                return _Term(Kind.LOCAL, self._integer(size))
            case ast.Call(ast.Name(id=name), [first, second], []) if name in _FUNCTIONS:
                return self._applied(_FUNCTIONS[name], first, second)
        raise ValueError(f"it may use only whole numbers, {_ALLOWED} of two numbers")


class Expression:
    def __init__(
        self, text: str, names: Mapping[str, Name], place: str, kinds: Collection[Kind]
    ) -> None:
        """`place` is the file and line, for messages. The value must be of one of the kinds."""
        self.text, self.place = " ".join(text.split()), place
        compiler = _Compiler(names)
        try:
            if len(text) > MAX_LENGTH:
                raise ValueError(f"it is longer than the limit of {MAX_LENGTH} characters")
            term = compiler.term(ast.parse(self.text, mode="eval").body)
            if term.kind not in kinds:
                raise ValueError(f"it is {term.kind}, and not {' or '.join(kinds)}")
        except SyntaxError:
            raise self.mistake(f"it is no expression; it may use {_ALLOWED}") from None
        except RecursionError:
            raise self.mistake("it is nested too deeply") from None
        except ValueError as error:
            raise self.mistake(str(error)) from None
        self.kind, self._value, self.choices = term
        self.names = compiler.used

    def mistake(self, message: str) -> BlasgateError:
        return BlasgateError(f"{self.place}: in `{self.text[:80]}`, {message}")

    def value(self, values: Values) -> Any:
        try:
            return self._value(values)
        except ZeroDivisionError:
            given = ", ".join(f"{name}={values[name]}" for name in sorted(self.names))
            raise self.mistake(f"it divides by 0 with {given or 'any values'}") from None
