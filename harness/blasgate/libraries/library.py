"""The classes that an adapter is made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol, Self

from blasgate.errors import BlasgateError
from blasgate.libraries.signatures import CFunction
from blasgate.libraries.store import Store
from blasgate.libraries.trials import TrialMaker, Trials, from_ids
from blasgate.model.device import Device
from blasgate.model.launch import Launch
from blasgate_golden.case import Case, Overrides
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import NETLIB, Contract
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.storage import Placement
from blasgate_params.database import Database
from blasgate_params.elements import ELEMENTS
from blasgate_params.family import Family
from blasgate_params.identity import Limits
from blasgate_params.values import Values, family_of


class Refused(Exception):
    """The library reported an error. `code` is a short, stable name for it.

    OpenCL's own errors are to be named like `status -11`.
    """

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code


class Support(Enum):
    """What a library promises of one call."""

    VALID = auto()
    MUST_REFUSE = auto()
    UNSUPPORTED = auto()  # no promise: the call is never made


class Call(NamedTuple):
    case: Case
    scalars: Mapping[str, Any]  # numbers, or for a listed batch, arrays
    placed: Mapping[str, Placement]
    buffers: Mapping[str, Any]  # pyopencl buffers, or for a host library numpy arrays
    queue: Any  # a pyopencl queue, or for a host library None
    wants_event: bool = False  # for a library that makes one only on request


class Tracer(Protocol):
    """The queue on which launches are observed."""

    @property
    def queue(self) -> Any: ...

    @property
    def device(self) -> Device: ...

    def take(self) -> list[Launch]:
        """Waits for the queue, and hands over the launches since the last time."""

    def rehearse(self, call: Callable[[], object]) -> list[Launch]:
        """What a call would launch, without running it. For use while parameters are applied."""


class Tunable(NamedTuple):
    """A kernel family, and where the library uses it."""

    family: Family
    routines: Collection[str]  # all that its parameters affect
    # What to time it on. Either case ids, of which the first is tuned on, or a function for the
    # family and then one for each shape class. Without any, the usual workload is taken.
    trials: Sequence[str] | Sequence[TrialMaker] = ()

    def own_trials(self, key: str, precision: str, device_kind: str) -> Trials | None:
        if ids := [trial for trial in self.trials if isinstance(trial, str)]:
            return from_ids(ids, precision)
        makers = [trial for trial in self.trials if callable(trial)]
        position = self.family.keys.index(key)
        return makers[position](precision, device_kind) if position < len(makers) else None


class Path(NamedTuple):
    """Parameters that force a path which small cases would not take by themselves."""

    name: str
    family: str  # for the routines of this one
    overrides: Callable[[Parameters], Overrides]
    needs_real_sizes: bool = False  # even so, only large calls take it


class KernelSet(NamedTuple):
    """One of the sets of kernels among which a host library chooses when it is loaded."""

    name: str
    variables: Mapping[str, str]  # of the environment, which make it choose this one


class Connection(ABC):
    """A library at work in one context, for one thread. It exists only in a worker."""

    @abstractmethod
    def bind(self, call: Call) -> Callable[[], object]:
        """A function that enqueues the call, and may return its event. Both may raise Refused."""

    def defaults(self, case: Case) -> Parameters:
        """Without overrides, the parameters of each family that the case's routine uses here."""
        return {}

    def override(self, precision: str, parameters: Parameters) -> None:  # noqa: B027
        """Puts whole, valid families into effect, and all others back to their defaults."""

    def inspect(self, case: Case, parameters: Parameters) -> None:  # noqa: B027
        """Follows `override`. It may ask the build what `Library.expected` needs to know."""

    def macros(self, key: str, precision: str, values: Values) -> Values:
        """A family's values under the names that its programs have for them."""
        return values

    def c_function(self, case: Case, parameters: Parameters) -> CFunction | None:
        """For `repro`, if the library has one of the C interfaces that blasgate knows."""
        return None

    def origin(self, key: str, precision: str) -> str:
        """Where the defaults of a family come from, if that is known."""
        return ""


class Library(ABC):
    """An adapter. Its constructor may take `location` (a path) and `database` (a folder)."""

    name: str
    contract: Contract = NETLIB
    tunables: Mapping[str, Tunable] = {}
    paths: Sequence[Path] = ()
    kernels: Sequence[str] = ()
    edges: Sequence[int] = ()  # sizes at which its behaviour changes, beside those of its families
    runs_on_host: bool = False  # on plain pointers, and not through OpenCL
    is_slow: bool = False  # its largest products are then made in one precision only
    keeps_binaries: bool = False  # of its programs, in memory alone and for its own later use
    remarks: Sequence[str] = ()  # for the report of a check
    gaps: Mapping[str, str] = {}  # what cannot be checked of it, each with the reason
    databases: Sequence[Database] = ()  # that it reads when it runs, in the order of its search
    refusals: tuple[type[Exception], ...] = ()  # what it raises for invalid calls, besides Refused
    environment: Mapping[str, str] = {}  # for its workers
    checking_environment: Mapping[str, str] = {}  # and more for those that time nothing

    @abstractmethod
    def has(self, routine: str, precision: str) -> bool: ...

    @abstractmethod
    def connect(self, tracer: Tracer) -> Connection: ...

    def on(self, device: Device) -> Self:
        """The adapter for one device, where what it supports depends on that."""
        return self

    def kernel_sets(self) -> Sequence[KernelSet]:
        """Those that this processor can run, the library's own choice first."""
        return ()

    def support(self, case: Case) -> Support:
        """What the library promises of a call to a routine that it has."""
        contract = self.contract_of(case)
        if not case.expressible(contract):
            return Support.UNSUPPORTED
        return Support.MUST_REFUSE if case.invalidity(contract) else Support.VALID

    def why_unsupported(self, case: Case) -> str:
        """For the message to a user who has asked for such a call."""
        return ""

    def is_quick(self, case: Case) -> bool:
        """False keeps a valid call out of the real sizes, for taking the library far too long."""
        return True

    def skip_reason(self, routine: str, precision: str, device: Device) -> str:
        """Why a routine that the library has cannot run on this device, or nothing."""
        needs_double = precision in "dz" or ROUTINES[routine].sums_in_double
        if needs_double and not device.has_double:
            return "the device has no double precision"
        return ""

    def expected(self, case: Case, parameters: Parameters) -> Trace | None:
        """The launches that a valid call must make. None leaves its dispatch unchecked."""
        return None

    def for_generation(self) -> "Library":
        """The adapter whose model makes the cases, if `expected` depends on the build.

        A project's known failures are among these cases, so they must not change with a fix.
        """
        return self

    def unreachable(self, device: Device) -> Mapping[str, str]:
        """Kernels that no case can reach on this device, each with the reason."""
        return {}

    def fingerprint(self) -> bytes:
        """All that the library's behaviour depends on, beyond `databases` and the adapter's files.

        This runs in a worker, so it may load the library.
        """
        return b""

    def version(self) -> str:
        """For reports, if the library tells it. This runs in a worker."""
        return ""

    def kernel_sources(self) -> Mapping[str, bytes]:
        """Each kernel's source, or a digest of it, if that can be had without a build."""
        return {}

    def routines_with(self, kernel: str) -> Collection[str]:
        """Those that may launch the kernel. Without a declaration, that is any."""
        tunables = [t for t in self.tunables.values() if kernel in t.family.kernels]
        return {routine for tunable in tunables for routine in tunable.routines} or ROUTINES

    def store(self) -> Store:
        """How the library's tuning database is read and written."""
        raise BlasgateError(f"{self.name} has no tuning database")

    # The rest follows from what an adapter declares.

    def contract_of(self, case: Case) -> Contract:
        return self.contract.of(case.routine.name)

    def why_not_runnable(self, routine: str, precision: str, device: Device) -> str:
        if not self.has(routine, precision):
            return f"{self.name} does not have it"
        return self.skip_reason(routine, precision, device)

    def family(self, key: str) -> Family:
        return self.tunables[family_of(key)].family

    def families_of(self, routine: str, precision: str) -> list[Tunable]:
        return [
            tunable
            for tunable in self.tunables.values()
            if routine in tunable.routines and precision in tunable.family.precisions
        ]

    def relevant(self, overrides: Overrides, routine: str, precision: str) -> Overrides:
        """The overrides of the families that the routine uses."""
        used = {tunable.family.name for tunable in self.families_of(routine, precision)}
        return {key: values for key, values in overrides.items() if family_of(key) in used}

    def forcing(self, key: str, overrides: Overrides) -> dict[str, Values]:
        """The overrides, with what it takes for small calls to reach this family's kernels."""
        forces = self.family(key).forces
        forced = {name: {**overrides.get(name, {}), **values} for name, values in forces.items()}
        return {**overrides, **forced}

    def reaching(self, family: str, values: Values, case: Case) -> Case:
        """The case with these values, and with what it takes to reach their kernels."""
        wanted = self.forcing(family, {family: values})
        return case.with_overrides(self.relevant(wanted, case.routine.name, case.precision.letter))

    @staticmethod
    def merged(parameters: Parameters, overrides: Overrides) -> Parameters:
        """The parameters under overrides. One of a family holds for all its shape classes."""
        return {
            key: {**values, **overrides.get(family_of(key), {}), **overrides.get(key, {})}
            for key, values in parameters.items()
        }

    def violations(
        self, parameters: Parameters, precision: str, limits: Limits | None
    ) -> list[str]:
        """The rules and limits that these parameters break."""
        found: list[str] = []
        for key, values in parameters.items():
            family = self.family(key)
            broken = family.violations(values, ELEMENTS[precision], limits)
            found += (f"{family.name}: {text}" for text in broken)
        return list(dict.fromkeys(found))

    @property
    def keys(self) -> list[str]:
        """All families and their shape classes."""
        return [key for tunable in self.tunables.values() for key in tunable.family.keys]

    def canonical_key(self, given: str) -> str:
        for key in self.keys:
            if key.lower() == given.lower():
                return key
        known = ", ".join(self.keys) or "none"
        raise BlasgateError(f"{self.name} has no family {given!r}; it has {known}")

    def canonical(self, overrides: Overrides) -> dict[str, dict[str, int]]:
        """With families in their own letter case. Unknown names and absurd values are refused."""
        result: dict[str, dict[str, int]] = {}
        for given, values in overrides.items():
            key = self.canonical_key(given)
            if errors := self.family(key).out_of_range(values):
                raise BlasgateError(f"{key}: {'; '.join(errors)}")
            result.setdefault(key, {}).update(values)
        return result
