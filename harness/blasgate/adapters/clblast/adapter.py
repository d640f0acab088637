"""The adapter for CLBlast."""

import ctypes
import os
from collections.abc import Callable, Collection, Mapping
from copy import copy
from functools import partial
from math import prod
from types import MappingProxyType

import pyopencl as cl

from blasgate.adapters.clblast import binary, c_api, dispatch, probes
from blasgate.adapters.clblast.defects import IN_NEWEST_RELEASE, Defect, Defects
from blasgate.adapters.clblast.families import FAMILIES, PATHS, ROUTINES_OF
from blasgate.adapters.clblast.rows import BuildRow
from blasgate.adapters.clblast.store import CLBlastStore
from blasgate.adapters.clblast.trials import TRIALS
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Call, Connection, Library, Refused, Store, Tracer, Tunable
from blasgate.libraries.signatures import NOT_IN_CLBLAST, CFunction, Style, clblast_name
from blasgate.model.device import Device
from blasgate.model.launch import Launch
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import Contract
from blasgate_golden.data import Inputs
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import placements
from blasgate_params.values import Values

_MOST_VISITED = 300_000_000  # elements


class _Connection(Connection):
    def __init__(self, library: "CLBlast", tracer: Tracer) -> None:
        self._library, self._tracer = library, tracer
        self._c = c_api.load(library.location)
        self._rows, self._overridden = library.rows, library.overridden

    def bind(self, call: Call) -> Callable[[], object]:
        name = clblast_name(call.case.routine, call.case.precision.letter)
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

    def _rehearse(self, case: Case) -> list[Launch]:
        queue, contract = self._tracer.queue, self._library.contract
        placed = placements(case, contract)
        buffers = {
            name: cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, p.extent * p.dtype.itemsize)
            for name, p in placed.items()
        }
        smallest = Case(case.routine, case.precision)
        scalars = Inputs(smallest, DataKind.INTS, placements(smallest, contract), contract).scalars
        return self._tracer.rehearse(self.bind(Call(case, scalars, placed, buffers, queue)))

    def _set(self, family: str, letter: str, values: Values) -> None:
        c_api.override(self._c, self._tracer.queue.device.int_ptr, family, letter, values)

    def _takes(self, family: str, letter: str, values: Values) -> bool:
        try:
            self._set(family, letter, values)
        except Refused:
            return False
        return True

    def _observe_rows(self, case: Case) -> None:
        """Reads them from the source of a program, since the C API cannot tell them."""
        letter = case.precision.letter
        self.override(letter, {})
        launches = self._rehearse(Case(case.routine, case.precision))
        for family, *_ in self._library.families_of(case.routine.name, letter):
            programs = (launch.defines for launch in launches)
            macros = max(programs, key=lambda m: len(m.keys() & family.space.keys()), default={})
            if (family.name, letter) not in self._rows:
                takes = partial(self._takes, family.name, letter)
                self._rows[family.name, letter] = BuildRow(family, macros, takes)

    def defaults(self, case: Case) -> Parameters:
        letter = case.precision.letter
        tunables = self._library.families_of(case.routine.name, letter)
        names = [tunable.family.name for tunable in tunables]
        if any((name, letter) not in self._rows for name in names):
            self._observe_rows(case)
        return {name: self._rows[name, letter].values for name in names}

    def override(self, precision: str, parameters: Parameters) -> None:
        # An override cannot be undone, only overridden again with the values from before.
        wanted = {(name, precision): values for name, values in parameters.items()}
        for key in self._overridden | wanted.keys():
            row = self._rows[key]
            self._set(*key, row.override(wanted.get(key, row.values)))
            self._overridden.add(key)
        self._overridden.intersection_update(wanted)

    def inspect(self, case: Case, parameters: Parameters) -> None:
        def kernels_of(probe: Case) -> tuple[str, ...]:
            try:
                return tuple(launch.kernel for launch in self._rehearse(probe))
            except Refused:  # the cases themselves will show why
                return ()

        library = self._library
        for defect in [defect for defect in Defect if defect not in library.settled]:
            if (has := probes.has_defect(defect, case, parameters, kernels_of)) is not None:
                library.settled.add(defect)
                library.defects = library.defects | {defect} if has else library.defects - {defect}

    def macros(self, key: str, precision: str, values: Values) -> Values:
        return self._rows[key, precision].spelled_from(values)

    def c_function(self, case: Case, parameters: Parameters) -> CFunction:
        letter = case.precision.letter
        rows = {name: self._rows[name, letter].whole(parameters[name]) for name in case.overrides}
        return CFunction(
            Style.CLBLAST,
            clblast_name(case.routine, letter),
            str(c_api.location(self._library.location)),
            declarations=[c_api.OVERRIDE_DECLARATION] if rows else [],
            setup=[c_api.override_statement(name, letter, row) for name, row in rows.items()],
        )


class CLBlast(Library):
    name = "clblast"
    tunables = MappingProxyType(
        {
            name: Tunable(family, ROUTINES_OF[name], [TRIALS[name]])
            for name, family in FAMILIES.items()
        }
    )
    paths, kernels = PATHS, tuple(dispatch.KERNELS)
    contract = Contract(
        zero_sizes=False,
        zero_increments=False,
        negative_increments=False,
        first_tie=False,
        orders_complex=False,
        real_results_in_complex=True,
        returns_events=True,
    )
    keeps_binaries = True

    def __init__(self, location: str = "") -> None:
        """`location` is the path of a build. Without one, the system's library is used."""
        self.location = location
        # By family and precision. Overrides hold for the whole process, so connections share these.
        self.rows: dict[tuple[str, str], BuildRow] = {}
        self.overridden: set[tuple[str, str]] = set()
        self.defects: Defects = IN_NEWEST_RELEASE
        self.settled: set[Defect] = set()  # the build has shown whether it has these

    def has(self, routine: str, precision: str) -> bool:
        return routine not in NOT_IN_CLBLAST and precision in ROUTINES[routine].precisions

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
        return dispatch.expected(case, parameters, self.defects)

    def for_generation(self) -> Library:
        unfixed = copy(self)
        unfixed.defects = frozenset(Defect)
        return unfixed

    def unreachable(self, device: Device) -> Mapping[str, str]:
        return dispatch.UNREACHABLE

    def fingerprint(self) -> bytes:
        options = os.environ.get("CLBLAST_BUILD_OPTIONS", "")
        return c_api.location(self.location).read_bytes() + os.fsencode(options)

    def version(self) -> str:
        return binary.version_of(c_api.location(self.location))

    def kernel_sources(self) -> Mapping[str, bytes]:
        return binary.kernel_sources(c_api.location(self.location).read_bytes())

    def routines_with(self, kernel: str) -> Collection[str]:
        return dispatch.KERNELS.get(kernel, ROUTINES)

    def store(self) -> Store:
        return CLBlastStore()
