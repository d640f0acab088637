"""The conditions of a known-failure entry, such as `x_inc != 1` and `n % 4 != 0`."""

import cmath
import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

from blasgate.libraries.interface import Library
from blasgate_golden.case import Case, choices_of
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.precisions import PRECISIONS

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CONDITION = re.compile(
    r"\s*(?P<name>[\w.]+)\s*(?:%\s*(?P<modulus>[1-9]\d{0,9})\s*)?"
    r"(?P<operator>==|!=|<=|>=|<|>|=)\s*(?P<word>[\w.+-]+)\s*"
)
# Each name that a condition can use, with its choices; a number has none.
Vocabulary = Mapping[str, Collection[str]]
Facts = Mapping[str, Any]


def vocabulary_of(routines: Iterable[str], library: Library) -> Vocabulary:
    names: dict[str, dict[str, None]] = {}
    for routine in (ROUTINES[name] for name in routines):
        choices = choices_of(routine)
        for name in Case(routine, PRECISIONS["s"]).defaults:
            names.setdefault(name, {}).update(dict.fromkeys(choices.get(name, ())))
    for key in library.keys:
        names |= {f"{key}.{parameter}".lower(): {} for parameter in library.family(key).space}
    return names


def facts_of(case: Case, parameters: Parameters) -> Facts:
    """The value of each name. `parameters` are those of the case's job."""
    facts = dict(vars(case.args))
    for key, values in Library.merged(parameters, case.overrides).items():
        facts |= {f"{key}.{name}".lower(): value for name, value in values.items()}
    return facts


def _number(word: str) -> complex | None:
    try:
        value = complex(word)
    except ValueError:
        return None
    if not cmath.isfinite(value):
        return None
    return value if value.imag else value.real


class Condition(NamedTuple):
    name: str
    test: Callable[[Any, Any], Any]
    value: Any = None
    other_name: str = ""  # in place of a value
    modulus: int = 0  # if it is the remainder that is compared

    @classmethod
    def parse(cls, text: str, vocabulary: Vocabulary) -> "Condition":
        parts = _CONDITION.fullmatch(text.lower())
        if not parts:
            raise ValueError(f"{text!r} is no condition like 'x_inc != 1'")
        name, test, word = parts["name"], OPERATORS[parts["operator"]], parts["word"]
        if name not in vocabulary:
            raise ValueError(f"{name!r} is no argument of its routines, nor a parameter")
        choices, modulus = vocabulary[name], int(parts["modulus"] or 0)
        if choices and (modulus or test not in (operator.eq, operator.ne)):
            raise ValueError(f"{text!r}: {name} has no order; use == or !=")
        if word in choices:
            return cls(name, test, value=word)
        if not choices and (number := _number(word)) is not None:
            return cls(name, test, value=number, modulus=modulus)
        other = vocabulary.get(word) if word != name else None
        # Two numbers can be compared, and so can two options that share a choice.
        if other is not None and (set(other) & set(choices) or not (other or choices)):
            return cls(name, test, other_name=word, modulus=modulus)
        wanted = " or ".join(choices) or "a number, or another argument or parameter"
        raise ValueError(f"{text!r}: {word!r} is not {wanted}")

    def evaluate(self, facts: Facts) -> Any:
        """Each fact may be an array, with a value for each of many cases."""
        own = facts[self.name] % self.modulus if self.modulus else facts[self.name]
        return self.test(own, facts[self.other_name] if self.other_name else self.value)

    def holds(self, facts: Facts) -> bool:
        try:
            return bool(self.evaluate(facts))
        except (KeyError, TypeError):  # another routine's argument, or a complex scalar's order
            return False
