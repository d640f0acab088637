"""The adapter for blasgate's own BLAS."""

from collections.abc import Callable, Mapping
from pathlib import Path as FilePath
from types import MappingProxyType

import blasgate_kernels
from blasgate.adapters.builtin import calls, dispatch
from blasgate.adapters.builtin.store import BuiltinStore
from blasgate.adapters.builtin.trials import TRIALS
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Call, Connection, Library, Path, Store, Tracer, Tunable
from blasgate.model.device import Device
from blasgate_golden.case import Case, Overrides
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_kernels import Blas, BlasError
from blasgate_kernels import database as databases
from blasgate_kernels.families import FAMILIES, PLAIN_KERNELS
from blasgate_kernels.routine import PLANNERS


class _Connection(Connection):
    def __init__(self, library: "Builtin", tracer: Tracer) -> None:
        self._library = library
        self._blas = Blas(tracer.queue, library.database)
        self._origins: dict[tuple[str, str], str] = {}

    def bind(self, call: Call) -> Callable[[], object]:
        return calls.bound(blasgate_kernels, self._blas, call)

    def defaults(self, case: Case) -> Parameters:
        self._blas.reset()  # `override` follows
        precision, found = case.precision.letter, {}
        for family, *_ in self._library.families_of(case.routine.name, precision):
            for key in family.keys if family.runs_on(self._blas.limits, precision) else ():
                row = self._blas.parameters(key, precision)
                found[key] = row.values
                self._origins[key, precision] = f"{row.place or row.source} ({row.device})"
        return found

    def override(self, precision: str, parameters: Parameters) -> None:
        self._blas.reset()
        for key in sorted(parameters):  # a family before its shape classes
            self._blas.override(key, precision, parameters[key])

    def origin(self, key: str, precision: str) -> str:
        return self._origins[key, precision]


def _path(name: str, threshold: str, family: str, *, with_own_row: bool = False) -> Path:
    """The path that leads to a family. Its own row for large shapes may go with it, which small
    cases would otherwise never get.
    """

    def overrides(parameters: Parameters) -> Overrides:
        # symv and its kin take the fast path too, but have no GemvDot.
        own_row = {family: parameters[family]} if with_own_row and family in parameters else {}
        return {**FAMILIES[family].forces, **own_row}

    return Path(name, threshold, overrides)


def _tunable(name: str) -> Tunable:
    routines = [routine for routine, planner in PLANNERS.items() if name in planner.families]
    return Tunable(FAMILIES[name], routines, TRIALS.get(name, ()))


class Builtin(Library):
    name, refusals = "builtin", (BlasError,)
    tunables = MappingProxyType({name: _tunable(name) for name in FAMILIES})
    kernels = tuple({*PLAIN_KERNELS, *(k for family in FAMILIES.values() for k in family.kernels)})
    paths = (
        _path("general", "GemvRoutine", "Gemv"),
        _path("fast", "GemvRoutine", "GemvDot", with_own_row=True),
        _path("direct", "GemmRoutine", "GemmDirect"),
        _path("indirect", "GemmRoutine", "Gemm", with_own_row=True),
        _path("fused", "GemmRoutine", "GemmFused"),
    )
    contract = calls.CONTRACT

    def __init__(self, database: str = "") -> None:
        self.database, self._workspace_limit = database or None, dispatch.WORKSPACE_LIMIT
        try:
            own = [databases.load(database)] if database else []
            self.databases = [*own, databases.shipped()]
        except BlasError as error:
            raise BlasgateError(str(error)) from None

    def has(self, routine: str, precision: str) -> bool:
        return routine in PLANNERS and precision in PLANNERS[routine].precisions

    def connect(self, tracer: Tracer) -> Connection:
        largest_buffer = tracer.queue.device.max_mem_alloc_size
        self._workspace_limit = min(dispatch.WORKSPACE_LIMIT, largest_buffer)
        return _Connection(self, tracer)

    def expected(self, case: Case, parameters: Parameters) -> Trace:
        return dispatch.expected(case, parameters, self._workspace_limit)

    def unreachable(self, device: Device) -> Mapping[str, str]:
        absent = [
            FAMILIES[name]
            for name in ("GemmTensor", "GemmMma", "GemmWgmma")
            if not any(FAMILIES[name].runs_on(device.limits, p) for p in FAMILIES[name].precisions)
        ]
        shared = {"gemm_pack", "gemm_unpack"}
        kernels = {kernel for family in absent for kernel in family.kernels} - shared
        return dict.fromkeys(sorted(kernels), "it is inline PTX for some of NVIDIA's tensor cores")

    def fingerprint(self) -> bytes:
        paths = sorted(FilePath(blasgate_kernels.__path__[0]).rglob("*"))
        return b"".join(p.read_bytes() for p in paths if p.suffix in (".py", ".cl") and p.is_file())

    def store(self) -> Store:
        return BuiltinStore(self.databases)
