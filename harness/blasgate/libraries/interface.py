"""What an adapter provides. docs/adding-a-library.md has an example."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

import pyopencl as cl

from blasgate.devices.info import Device
from blasgate.errors import BlasgateError
from blasgate.running.tracer import Tracer
from blasgate_golden.case import Case, Overrides
from blasgate_golden.contract import NETLIB, Contract
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.storage import Placement
from blasgate_params.elements import ELEMENTS
from blasgate_params.family import Family
from blasgate_params.identity import Limits
from blasgate_params.values import Values

if TYPE_CHECKING:
    from blasgate.gating.store import Store


class Refused(Exception):
    """The library reported an error. `code` is a short, stable name for it."""

    deliberate = True  # and not an accident in the library's own code

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code


class Support(Enum):
    """What a library promises of one call."""

    VALID = auto()
    MUST_REFUSE = auto()
    UNSUPPORTED = auto()  # no promise: the call is never made


class InvalidParameters(BlasgateError):
    """Overrides that break a family's rules. They never reach the library."""


class Call(NamedTuple):
    case: Case
    scalars: Mapping[str, Any]  # numbers, or for a listed batch, arrays
    placed: Mapping[str, Placement]
    buffers: Mapping[str, cl.Buffer]
    queue: cl.CommandQueue


@dataclass(frozen=True)
class Tunable:
    """A kernel family, and what checking and tuning need to know of it."""

    family: Family
    routines: Collection[str]  # all that its parameters affect
    # What to time it on: a name in timing.trials for the family, then for each shape class.
    trials: Sequence[str] = ()

    def trial(self, key: str) -> str:
        return self.trials[self.family.keys.index(key)]


class Path(NamedTuple):
    """Parameters that force a path which small cases would not take by themselves."""

    name: str
    family: str  # for the routines of this one
    overrides: Callable[[Parameters], Overrides]


class Connection(ABC):
    """A library at work on one device. It exists only in a worker."""

    @abstractmethod
    def bind(self, call: Call) -> Callable[[], object]:
        """A function that enqueues the call. Either step may raise Refused."""

    def defaults(self, case: Case) -> Parameters:
        """Without overrides, the parameters of each family that the case's routine uses."""
        return {}

    def override(self, precision: str, parameters: Parameters) -> None:  # noqa: B027
        """Puts whole, valid families into effect, and all others back to their defaults."""

    def origin(self, key: str, precision: str) -> str:
        """Where the defaults of a family come from, if that is known."""
        return ""


class Library(ABC):
    name: str
    contract: Contract = NETLIB
    tunables: Mapping[str, Tunable] = {}
    paths: Sequence[Path] = ()
    kernels: Sequence[str] = ()
    refusals: tuple[type[Exception], ...] = ()  # what it raises for invalid calls, besides Refused
    checking_environment: Mapping[str, str] = {}  # for its workers in `blasgate check`

    @abstractmethod
    def has(self, routine: str, precision: str) -> bool: ...

    @abstractmethod
    def connect(self, tracer: Tracer) -> Connection: ...

    def support(self, case: Case) -> Support:
        """What the library promises of a call to a routine that it has."""
        if not case.expressible(self.contract):
            return Support.UNSUPPORTED
        return Support.MUST_REFUSE if case.invalidity(self.contract) else Support.VALID

    def obstacle(self, routine: str, precision: str, device: Device) -> str:
        """Why a routine that the library has cannot run on this device, or nothing."""
        needs_double = precision in "dz" or routine in ("dsdot", "sdsdot")
        return (
            "the device has no double precision" if needs_double and not device.has_double else ""
        )

    def expected(self, case: Case, parameters: Parameters) -> Trace | None:
        """The launches that a valid call must make. None leaves its dispatch unchecked."""
        return None

    def unreachable(self, device: Device) -> Mapping[str, str]:
        """Kernels that no case can reach on this device, each with the reason."""
        return {}

    def fingerprint(self) -> bytes:
        """Changes whenever the library's behaviour may have, beyond blasgate's own code."""
        return b""

    def store(self) -> "Store":
        """How the library's tuning database is read and written."""
        raise BlasgateError(f"{self.name} has no tuning database")

    def families_of(self, routine: str, precision: str) -> list[Tunable]:
        return [
            each
            for each in self.tunables.values()
            if routine in each.routines and precision in each.family.precisions
        ]

    def relevant(self, overrides: Overrides, routine: str, precision: str) -> Overrides:
        used = {each.family.name for each in self.families_of(routine, precision)}
        return {key: values for key, values in overrides.items() if key.partition(".")[0] in used}

    def reaching(self, family: str, values: Values, case: Case) -> Case:
        """The case with these values, and with what it takes to reach their kernels."""
        wanted = {**self.tunables[family].family.forces, family: values}
        return case.with_overrides(self.relevant(wanted, case.routine.name, case.precision.letter))

    @staticmethod
    def merged(parameters: Parameters, overrides: Overrides) -> Parameters:
        """An override of a family holds for all its shape classes."""
        return {
            key: {**values, **overrides.get(key.partition(".")[0], {}), **overrides.get(key, {})}
            for key, values in parameters.items()
        }

    def violations(
        self, parameters: Parameters, precision: str, limits: Limits | None
    ) -> list[str]:
        found = (
            f"{family.name}: {problem}"
            for key, values in parameters.items()
            for family in [self.tunables[key.partition(".")[0]].family]
            for problem in family.violations(values, ELEMENTS[precision], limits)
        )
        return list(dict.fromkeys(found))

    def _key(self, given: str) -> str:
        keys = {key.lower(): key for each in self.tunables.values() for key in each.family.keys}
        if given.lower() not in keys:
            known = ", ".join(keys.values()) or "none"
            raise BlasgateError(f"{self.name} has no family {given!r}; it has {known}")
        return keys[given.lower()]

    def keys_named(self, names: str) -> list[str]:
        """The families and shape classes that `--family` names: all, if it names none."""
        named = {self._key(name) for name in names.replace(",", " ").split()}
        return [
            key
            for each in self.tunables.values()
            for key in each.family.keys
            if not named or named & {key, each.family.name}
        ]

    def spelled(self, overrides: Overrides) -> Overrides:
        """With families in their own letter case. Unknown names and absurd values are refused."""
        result: dict[str, dict[str, int]] = {}
        for given, values in overrides.items():
            key = self._key(given)
            if problems := self.tunables[key.partition(".")[0]].family.out_of_range(values):
                raise BlasgateError(f"{key}: {'; '.join(problems)}")
            result.setdefault(key, {}).update(values)
        return result
