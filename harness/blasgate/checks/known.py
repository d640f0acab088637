"""Accepted failures. An entry hides only failures with its own symptom, in its own cases."""

import operator
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from blasgate.checks.failure import Failure
from blasgate.errors import BlasgateError
from blasgate.files import read_toml
from blasgate.libraries.interface import Library
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ALIASES, ROUTINES
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.precisions import PRECISIONS

VERSION = 1
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}
_CONDITION = re.compile(r"\s*([\w.]+)\s*(==|!=|<=|>=|<|>|=)\s*([\w.+-]+)\s*")


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    reason: str
    routines: list[str] | str
    symptoms: list[str] | str
    precisions: list[str] | str = "hsdcz"
    when: list[str] | str = []  # all must hold
    kernels: list[str] | str = []  # one of them must have been launched
    device: str = ""  # part of its name


class _File(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    known: list[Entry] = []


def _words(value: list[str] | str) -> list[str]:
    return " ".join([value] if isinstance(value, str) else value).lower().replace(",", " ").split()


def _value(word: str, facts: Mapping[str, Any]) -> Any:
    try:
        return float(word)
    except ValueError:
        return facts.get(word, word)


class Rule:
    def __init__(self, entry: Entry, library: Library) -> None:
        self.reason, self._device = entry.reason.strip(), entry.device.strip().lower()
        self._routines = [ALIASES.get(name, name) for name in _words(entry.routines)]
        self._precisions = "".join(_words(entry.precisions))
        self._symptoms, self._kernels = _words(entry.symptoms), _words(entry.kernels)
        if not (self.reason and self._routines and self._symptoms):
            raise ValueError("it needs a reason, routines and symptoms")
        if unknown := {*self._routines} - {*ROUTINES} or {*self._precisions} - {*PRECISIONS}:
            raise ValueError(f"{min(unknown)!r} is no routine or precision")
        names = {
            name for r in self._routines for name in Case(ROUTINES[r], PRECISIONS["s"]).defaults
        }
        names |= {
            f"{key}.{name}".lower()
            for each in library.tunables.values()
            for key in each.family.keys
            for name in each.family.space
        }
        self._conditions = []
        for text in [entry.when] if isinstance(entry.when, str) else entry.when:
            if not (condition := _CONDITION.fullmatch(text.lower())):
                raise ValueError(f"{text!r} is no condition like 'x_inc != 1'")
            if condition[1] not in names:
                raise ValueError(
                    f"{condition[1]!r} is no argument of its routines, nor a parameter"
                )
            self._conditions.append((condition[1], _OPERATORS[condition[2]], condition[3]))

    def concerns(self, routine: str, precision: str, device: str) -> bool:
        return (
            routine in self._routines
            and precision in self._precisions
            and self._device in device.lower()
        )

    def covers(self, case: Case, parameters: Parameters) -> bool:
        facts = vars(case.args) | {
            f"{key}.{name}".lower(): value
            for key, values in parameters.items()
            for name, value in values.items()
        }
        try:
            return all(
                test(facts[name], _value(word, facts)) for name, test, word in self._conditions
            )
        except (KeyError, TypeError):  # not this routine's argument, or no number
            return False

    def explains(self, failure: Failure) -> bool:
        launched = not self._kernels or any(k.lower() in self._kernels for k in failure.kernels)
        return launched and failure.symptom.lower() in self._symptoms


def load_known(path: str, library: Library) -> list[Rule]:
    rules, problems = [], []
    for number, entry in enumerate(read_toml(Path(path), _File, VERSION).known if path else (), 1):
        try:
            rules.append(Rule(entry, library))
        except ValueError as error:
            problems.append(f"{path}: entry {number}: {error}")
    if problems:
        raise BlasgateError("\n".join(problems))
    return rules
