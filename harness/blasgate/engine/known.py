"""Accepted failures. An entry hides only failures with its own symptom, in its own cases."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec

from blasgate.engine.conditions import Condition, Facts, vocabulary_of
from blasgate.errors import BlasgateError, near_match
from blasgate.files import digest_of, read_toml
from blasgate.libraries.interface import Library
from blasgate.model.device import Device, DeviceKind
from blasgate.model.failure import Failure
from blasgate.model.symptoms import SYMPTOM_NAMES, Symptom
from blasgate_golden.case import Case, parse_case
from blasgate_golden.catalogue import ALIASES, ROUTINES
from blasgate_golden.precisions import PRECISIONS

VERSION = 1
_REFUSAL = re.compile(rf"{Symptom.REFUSES_WITH}-\S+")


class KnownEntry(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    reason: str
    routines: list[str] | str
    precisions: list[str] | str = "hsdcz"
    symptoms: list[str] | str
    device: str = ""  # part of its name
    when: list[str] | str = []  # all must hold
    kernels: list[str] | str = []  # one of them must have been launched
    cases: list[str] | str = []  # if there are any, it covers no others
    examples: list[str] | str = []  # some of the cases in which it was seen
    unstable: bool = False  # which of its cases fail varies from run to run


class _File(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    known: list[KnownEntry] = []


def _listed(value: list[str] | str) -> list[str]:
    return [value] if isinstance(value, str) else value


def _words(value: list[str] | str) -> list[str]:
    return " ".join(_listed(value)).lower().replace(",", " ").split()


def _require(words: Iterable[str], known: Collection[str], what: str) -> None:
    for word in words:
        if word not in known:
            raise ValueError(f"{word!r} is no {what}{near_match(word, known)}")


def _cases(texts: list[str] | str, library: Library) -> list[Case]:
    cases = map(parse_case, _listed(texts))
    return [case.with_overrides(library.canonical(case.overrides)) for case in cases]


class Rule:
    """An entry, checked and ready to be applied."""

    def __init__(self, number: int, entry: KnownEntry, library: Library) -> None:
        self.number, self.entry, self.reason = number, entry, entry.reason.strip()
        self.routines = [ALIASES.get(name, name) for name in _words(entry.routines)]
        self.precisions, self.symptoms = "".join(_words(entry.precisions)), _words(entry.symptoms)
        if not (self.reason and self.routines and self.precisions and self.symptoms):
            raise ValueError("it needs a reason, routines, precisions and symptoms")
        _require(self.routines, ROUTINES, "routine")
        _require(self.precisions, PRECISIONS, "precision")
        vocabulary = vocabulary_of(self.routines, library)
        self._conditions = [Condition.parse(text, vocabulary) for text in _listed(entry.when)]
        _require((s for s in self.symptoms if not _REFUSAL.fullmatch(s)), SYMPTOM_NAMES, "symptom")
        self._calls = set(product(self.routines, self.precisions))
        self._kernels, self._device = _words(entry.kernels), entry.device.strip().lower()
        only = _cases(entry.cases, library)
        self._only = {case.id for case in only}
        self.own_cases = only + _cases(entry.examples, library)
        for case in self.own_cases:
            if (case.routine.name, case.precision.letter) not in self._calls:
                raise ValueError(f"{case.id} is not of its routines and precisions")

    def concerns(self, routine: str, precision: str, device: Device) -> bool:
        return (routine, precision) in self._calls and self._device in device.label.lower()

    def cells_in(self, library: Library) -> set[tuple[str, str]]:
        """Its routines and precisions that the library has. Half counts only where it is named."""
        is_named = self.entry.precisions != "hsdcz"
        return {
            (routine, letter)
            for routine, letter in self._calls
            if library.has(routine, letter) and (is_named or letter != "h")
        }

    def is_at_home_on(self, device: Device) -> bool:
        """Whether its cases' passing on this device says that the fault is gone."""
        return bool(self._device) or not self.own_cases or device.kind is DeviceKind.CPU

    def names(self, case: str, facts: Facts) -> bool:
        """Whether the case is one that it lists or describes."""
        if self._only and case not in self._only:
            return False
        return all(condition.holds(facts) for condition in self._conditions)

    def covers(self, case: str, facts: Facts, kernels: Iterable[str]) -> bool:
        launched = not self._kernels or any(kernel.lower() in self._kernels for kernel in kernels)
        return launched and self.names(case, facts)

    def accepts(self, failure: Failure, facts: Facts) -> bool:
        is_listed = failure.signature.symptom in self.symptoms
        return is_listed and self.covers(failure.case, facts, failure.kernels)


class KnownFailures(NamedTuple):
    rules: Sequence[Rule] = ()
    digest: str = ""

    @classmethod
    def load(cls, path: Path | str | None, library: Library) -> "KnownFailures":
        if not path:
            return cls()
        entries = read_toml(Path(path), _File, VERSION).known
        rules, errors = [], []
        for number, entry in enumerate(entries, 1):
            try:
                rules.append(Rule(number, entry, library))
            except (ValueError, BlasgateError) as error:
                errors.append(f"{path}: entry {number}: {error}")
        if errors:
            raise BlasgateError("\n".join(errors))
        return cls(rules, digest_of(entries))

    def concerning(self, routine: str, precision: str, device: Device) -> list[Rule]:
        return [rule for rule in self.rules if rule.concerns(routine, precision, device)]
