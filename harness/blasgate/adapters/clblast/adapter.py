"""The adapter for CLBlast."""

import ctypes
import os
from collections.abc import Callable, Mapping
from math import prod
from types import MappingProxyType

import pyopencl as cl

from blasgate.adapters.clblast import c_api, dispatch
from blasgate.adapters.clblast.families import FAMILIES, PATHS, ROUTINES_OF
from blasgate.adapters.clblast.store import CLBlastStore
from blasgate.adapters.clblast.trials import TRIALS
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Call, Connection, Library, Store, Tracer, Tunable
from blasgate.model.device import Device
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import Contract
from blasgate_golden.data import Inputs
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import placements
from blasgate_params.values import Values

# Absent from its API, or declared and not implemented.
_LACKS = ("rot", "rotg", "rotm", "rotmg", "tbsv", "tpsv", "gemmtr", "rscal", "dsdot", "sdsdot")
_MOST_VISITED = 300_000_000  # elements


class _Connection(Connection):
    def __init__(self, library: "CLBlast", tracer: Tracer) -> None:
        self._library, self._tracer = library, tracer
        self._c = c_api.load(library.location)
        self._defaults, self._overridden = library.default_rows, library.overridden_rows

    def bind(self, call: Call) -> Callable[[], object]:
        name = c_api.function_name(call.case.routine, call.case.precision.letter)
        if not hasattr(self._c, name):
            raise BlasgateError(f"this CLBlast build lacks {name}; 1.5.3 or later is needed")
        function, arguments = getattr(self._c, name), tuple(c_api.arguments(call))
        if not call.wants_event:
            return lambda: c_api.check(function(*arguments, None))

        def call_for_event() -> cl.Event | None:
            event = ctypes.c_void_p()
            c_api.check(function(*arguments, ctypes.byref(event)))
            return cl.Event.from_int_ptr(event.value, retain=False) if event.value else None

        return call_for_event

    def _observe_defaults(self, case: Case) -> None:
        """Reads them from the source of a launched program, since the C API cannot tell them."""
        letter, queue = case.precision.letter, self._tracer.queue
        self.override(letter, {})
        smallest = Case(case.routine, case.precision)
        placed = placements(smallest, self._library.contract)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffers = {name: cl.Buffer(queue.context, flags, hostbuf=bytes(256)) for name in placed}
        scalars = Inputs(smallest, DataKind.INTS, placed, self._library.contract).scalars
        self._tracer.take()
        self.bind(Call(smallest, scalars, placed, buffers, queue))()
        programs = [launch.defines for launch in self._tracer.take()]
        for family, *_ in self._library.families_of(case.routine.name, letter):
            names = family.space
            defines = next((found for found in programs if names.keys() <= found.keys()), None)
            if defines is None:
                raise BlasgateError(f"no program of {smallest} shows {family.name}'s parameters")
            self._defaults[family.name, letter] = {name: defines[name] for name in names}

    def defaults(self, case: Case) -> Parameters:
        letter = case.precision.letter
        tunables = self._library.families_of(case.routine.name, letter)
        names = [tunable.family.name for tunable in tunables]
        if any((name, letter) not in self._defaults for name in names):
            self._observe_defaults(case)
        return {name: self._defaults[name, letter] for name in names}

    def override(self, precision: str, parameters: Parameters) -> None:
        # An override cannot be undone, only overridden again with the values from before.
        wanted = {(name, precision): values for name, values in parameters.items()}
        device = self._tracer.queue.device.int_ptr
        for key in self._overridden.keys() | wanted.keys():
            c_api.override(self._c, device, *key, wanted.get(key) or self._defaults[key])
        self._overridden.clear()
        self._overridden.update(wanted)


class CLBlast(Library):
    name = "clblast"
    tunables = MappingProxyType(
        {
            name: Tunable(family, ROUTINES_OF[name], [TRIALS[name]])
            for name, family in FAMILIES.items()
        }
    )
    paths, kernels = PATHS, dispatch.KERNELS
    contract = Contract(
        zero_sizes=False,
        zero_increments=False,
        negative_increments=False,
        first_tie=False,
        orders_complex=False,
        real_results_in_complex=True,
        returns_events=True,
    )

    # It asks for each program's binary, for which PoCL compiles every kernel for any work-group
    # size. Those are slower, but spare a second compile at the first launch.
    checking_environment = MappingProxyType({"POCL_WORK_GROUP_SPECIALIZATION": "0"})

    def __init__(self, location: str = "") -> None:
        """`location` is the path of a build. Without one, the system's library is used."""
        self.location = location
        # By family and precision. Overrides hold for the whole process, so connections share these.
        self.default_rows: dict[tuple[str, str], Values] = {}
        self.overridden_rows: dict[tuple[str, str], Values] = {}

    def has(self, routine: str, precision: str) -> bool:
        return routine not in _LACKS and precision in ROUTINES[routine].precisions

    def skip_reason(self, routine: str, precision: str, device: Device) -> str:
        if precision == "h" and not device.has_half:
            return "CLBlast needs cl_khr_fp16 for half precision"
        return super().skip_reason(routine, precision, device)

    def is_quick(self, case: Case) -> bool:
        """Its banded kernels visit the whole matrix, so a million rows take many minutes."""
        a = placements(case).get("a")
        return not (a and a.by_diagonals and prod(a.member_shape) > _MOST_VISITED)

    def connect(self, tracer: Tracer) -> Connection:
        return _Connection(self, tracer)

    def expected(self, case: Case, parameters: Parameters) -> Trace:
        return dispatch.expected(case, parameters)

    def unreachable(self, device: Device) -> Mapping[str, str]:
        return dispatch.UNREACHABLE

    def fingerprint(self) -> bytes:
        options = os.environ.get("CLBLAST_BUILD_OPTIONS", "")
        return c_api.location(self.location).read_bytes() + os.fsencode(options)

    def store(self) -> Store:
        return CLBlastStore()
