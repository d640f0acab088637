"""Accepted failures. An entry hides only failures with its own symptom, in its own cases."""

import cmath
import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from blasgate.errors import BlasgateError, near_match
from blasgate.files import digest_of, read_toml
from blasgate.libraries.interface import Library
from blasgate.model.failure import Failure
from blasgate.model.symptoms import SYMPTOM_NAMES, Signature, Symptom
from blasgate_golden.case import Case, choices_of, parse_case
from blasgate_golden.catalogue import ALIASES, ROUTINES
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.precisions import PRECISIONS

VERSION = 1
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CONDITION = re.compile(r"\s*([\w.]+)\s*(==|!=|<=|>=|<|>|=)\s*([\w.+-]+)\s*")
_REFUSAL = re.compile(rf"{Symptom.REFUSES_WITH}-\S+")
# Each name that a condition can use, with its choices; a number has none.
_Vocabulary = Mapping[str, Collection[str]]


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    reason: str
    routines: list[str] | str
    symptoms: list[str] | str
    precisions: list[str] | str = "hsdcz"
    when: list[str] | str = []  # all must hold
    kernels: list[str] | str = []  # one of them must have been launched
    device: str = ""  # part of its name


class _File(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    known: list[_Entry] = []


def _listed(value: list[str] | str) -> list[str]:
    return [value] if isinstance(value, str) else value


def _words(value: list[str] | str) -> list[str]:
    return " ".join(_listed(value)).lower().replace(",", " ").split()


def _number(word: str) -> complex | None:
    try:
        value = complex(word)
    except ValueError:
        return None
    if not cmath.isfinite(value):
        return None
    return value if value.imag else value.real


class _Condition(NamedTuple):
    name: str
    test: Callable[[Any, Any], Any]
    value: Any = None
    other_name: str = ""  # in place of a value

    @classmethod
    def parse(cls, text: str, vocabulary: _Vocabulary) -> "_Condition":
        parts = _CONDITION.fullmatch(text.lower())
        if not parts:
            raise ValueError(f"{text!r} is no condition like 'x_inc != 1'")
        name, test, word = parts[1], _OPERATORS[parts[2]], parts[3]
        if name not in vocabulary:
            raise ValueError(f"{name!r} is no argument of its routines, nor a parameter")
        choices = vocabulary[name]
        if choices and test not in (operator.eq, operator.ne):
            raise ValueError(f"{text!r}: {name} has no order; use == or !=")
        if word in choices:
            return cls(name, test, value=word)
        if not choices and (number := _number(word)) is not None:
            return cls(name, test, value=number)
        other = vocabulary.get(word) if word != name else None
        # Two numbers can be compared, and so can two options that share a choice.
        if other is not None and (set(other) & set(choices) or not (other or choices)):
            return cls(name, test, other_name=word)
        wanted = " or ".join(choices) or "a number, or another argument or parameter"
        raise ValueError(f"{text!r}: {word!r} is not {wanted}")

    def holds(self, facts: Mapping[str, Any]) -> bool:
        try:
            other = facts[self.other_name] if self.other_name else self.value
            return bool(self.test(facts[self.name], other))
        except (KeyError, TypeError):  # another routine's argument, or a complex scalar's order
            return False


def _vocabulary(routines: Iterable[str], library: Library) -> _Vocabulary:
    names: dict[str, dict[str, None]] = {}
    for routine in (ROUTINES[name] for name in routines):
        choices = choices_of(routine)
        for name in Case(routine, PRECISIONS["s"]).defaults:
            names.setdefault(name, {}).update(dict.fromkeys(choices.get(name, ())))
    for key in library.keys:
        names |= {f"{key}.{parameter}".lower(): {} for parameter in library.family(key).space}
    return names


def _require(words: Iterable[str], known: Collection[str], what: str) -> None:
    for word in words:
        if word not in known:
            raise ValueError(f"{word!r} is no {what}{near_match(word, known)}")


class Rule:
    """An entry, checked and ready to be applied."""

    def __init__(self, number: int, entry: _Entry, library: Library) -> None:
        self.number, self.reason = number, entry.reason.strip()
        routines = [ALIASES.get(name, name) for name in _words(entry.routines)]
        precisions, symptoms = "".join(_words(entry.precisions)), _words(entry.symptoms)
        if not (self.reason and routines and precisions and symptoms):
            raise ValueError("it needs a reason, routines, precisions and symptoms")
        _require(routines, ROUTINES, "routine")
        _require(precisions, PRECISIONS, "precision")
        vocabulary = _vocabulary(routines, library)
        self._conditions = [_Condition.parse(text, vocabulary) for text in _listed(entry.when)]
        _require((s for s in symptoms if not _REFUSAL.fullmatch(s)), SYMPTOM_NAMES, "symptom")
        self._signatures = {Signature(*parts) for parts in product(routines, precisions, symptoms)}
        self._calls = set(product(routines, precisions))
        self._kernels, self._device = _words(entry.kernels), entry.device.strip().lower()

    def concerns(self, routine: str, precision: str, device: str) -> bool:
        return (routine, precision) in self._calls and self._device in device.lower()

    def covers(self, case: str, parameters: Parameters) -> bool:
        """Whether the case is one of this entry's own."""
        if not self._conditions:
            return True
        facts = dict(vars(parse_case(case).args))
        for key, values in parameters.items():
            facts |= {f"{key}.{name}".lower(): value for name, value in values.items()}
        return all(condition.holds(facts) for condition in self._conditions)

    def accepts(self, failure: Failure, parameters: Parameters) -> bool:
        launched = not self._kernels or any(k.lower() in self._kernels for k in failure.kernels)
        is_listed = failure.signature in self._signatures
        return is_listed and launched and self.covers(failure.case, parameters)


class KnownFailures(NamedTuple):
    rules: Sequence[Rule] = ()
    digest: str = ""

    @classmethod
    def load(cls, path: str, library: Library) -> "KnownFailures":
        if not path:
            return cls()
        entries = read_toml(Path(path), _File, VERSION).known
        rules, errors = [], []
        for number, entry in enumerate(entries, 1):
            try:
                rules.append(Rule(number, entry, library))
            except ValueError as error:
                errors.append(f"{path}: entry {number}: {error}")
        if errors:
            raise BlasgateError("\n".join(errors))
        return cls(rules, digest_of(entries))
