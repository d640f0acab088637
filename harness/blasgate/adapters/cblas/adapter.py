"""The adapter for a host BLAS, which it tells by its symbols."""

import ctypes
import ctypes.util
import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path as FilePath

from blasgate.adapters.cblas import calls, survey, symbols, xerbla
from blasgate.adapters.cblas.symbols import Api
from blasgate.adapters.cblas.vendors import Vendor, vendor_of
from blasgate.backends.host import heap
from blasgate.backends.loader import file_at
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import (
    Call,
    Case,
    Connection,
    Contract,
    Device,
    Family,
    KernelSet,
    Library,
    Parameters,
    Path,
    Support,
    Trace,
    Tracer,
    Tunable,
    Usage,
)
from blasgate.libraries.signatures import EXTENSIONS, CFunction, stems_of, takes_layout
from blasgate.model.launch import listing
from blasgate.model.units import counted
from blasgate_golden.case import Invalidity
from blasgate_golden.catalogue import ROUTINES

_THREADS = Family("Threads", {"COUNT": (1, 2, 3, 4, 256)}, is_threshold=True, set_count=0)
_THREADED = Path(
    "threaded",
    _THREADS.name,
    lambda parameters: {_THREADS.name: {"COUNT": survey.SEVERAL_THREADS}},
    needs_real_sizes=True,
)
_OPENCL_USAGES = {Usage.EVENT, Usage.UNWAITED, Usage.QUEUES, Usage.CONTEXTS, Usage.UNORDERED}
# A pointer has no length, and no standard says what a stride of 0 means.
_REPORTED = (Invalidity.SMALL_LD, Invalidity.ZERO_INCREMENT)
_STEMS = {
    (name, letter): stems_of(routine, letter)
    for name, routine in ROUTINES.items()
    for letter in routine.precisions
}


class _Connection(Connection):
    def __init__(self, library: "HostBlas", device: Device) -> None:
        wanted_kernels, self._variables = device.kernel_set, dict(device.variables)
        self._library, self._vendor = library, library.vendor
        if (chosen := self._vendor.chosen_kernels()) != wanted_kernels:
            raise BlasgateError(
                f"{library.name} chose its {chosen} kernels in place of {wanted_kernels}"
            )

    def bind(self, call: Call) -> Callable[[], object]:
        library, api = self._library, self._library.api_for(call.case)
        assert api
        run = calls.bind(library.loaded, library.survey, api, call)
        has_only_cblas = not library.survey.apis[-1].is_fortran
        if has_only_cblas and library.support(call.case) is Support.MUST_REFUSE:
            return partial(xerbla.up_to_report, run)
        return run

    def defaults(self, case: Case) -> Parameters:
        if not self._library.tunables:
            return {}
        return {_THREADS.name: {"COUNT": self._library.own_threads}}

    def override(self, precision: str, parameters: Parameters) -> None:
        if self._library.tunables:
            wanted = parameters.get(_THREADS.name, {}).get("COUNT", self._library.own_threads)
            self._vendor.set_threads(wanted)
            if (threads := self._vendor.threads()) != wanted:
                raise BlasgateError(f"{self._library.name} uses {threads} threads, not {wanted}")

    def c_function(self, case: Case, parameters: Parameters) -> CFunction:
        library, api, setup = self._library, self._library.api_for(case), []
        assert api
        if case.overrides and (setter := self._vendor.thread_setter()):
            count = parameters[_THREADS.name]["COUNT"]
            setup.append(f'((void (*)(int64_t))dlsym(RTLD_DEFAULT, "{setter.__name__}"))({count});')
        if setter := self._vendor.xerbla_setter():
            setup.append(
                f'((void (*)(void *))dlsym(RTLD_DEFAULT, "{setter.__name__}"))(on_xerbla);'
            )
        symbol = calls.symbol_of(api, case)
        address = ctypes.cast(library.loaded[symbol], ctypes.c_void_p)
        return CFunction(
            api.style,
            symbol,
            library.file if "/" in library.file else str(file_at(address)),
            setup=setup,
            environment={**library.checking_environment, **self._variables},
            handlers=list(dict.fromkeys(library.survey.handlers)),
            integer_bytes=library.survey.integer_bytes,
            returns_through_pointer=library.survey.returns_through_pointer,
            returns_floats_as_doubles=library.survey.returns_floats_as_doubles,
        )


class HostBlas(Library):
    runs_on_host = True
    edges = (4, 8, 16, 32, 64, 128)  # how far kernels are usually unrolled

    def __init__(self, location: str = "") -> None:
        """`location` is the path of a shared library. Without one, the system's BLAS is used."""
        # A link is not followed: a library finds its neighbours from where it is said to be.
        self.file = str(FilePath(location).absolute()) if location else _system_blas()
        stems = {stem for each in _STEMS.values() for stem in each}
        self.survey = found = survey.describe(self.file, stems, location or self.file)
        self.environment = survey.as_environment(self.file, found)
        self.name = found.vendor or FilePath(self.file).name.partition(".")[0]
        self.contract = Contract(
            fortran_api=found.apis[-1].is_fortran,
            unpromised=frozenset(_OPENCL_USAGES | (set() if heap.CAN_COUNT else {Usage.LOOP})),
            routines={
                # No standard says what it does with these.
                "omatcopy": {"zero_alpha_skips_inputs": False, "zero_sizes": False},
                **{name: {"older_netlib": True} for name in found.older_routines},
            },
        )
        if found.thread_variable:
            self.tunables = {_THREADS.name: Tunable(_THREADS, ROUTINES)}
            self.paths = [_THREADED]
            self.checking_environment = {found.thread_variable: "1"}
        self.is_slow = found.is_slow
        self.remarks, self.gaps = list(self._remarks()), dict(self._gaps())

    def _remarks(self) -> Iterator[str]:
        found = self.survey
        apis = " and ".join("Fortran" if api.is_fortran else "CBLAS" for api in found.apis)
        integers = f", with {8 * found.integer_bytes}-bit integers" if found.integer_bytes else ""
        yield f"{self.name} {found.version}".strip() + f" has {apis} functions{integers}."
        lacking = [
            stems[0]
            for (name, letter), stems in _STEMS.items()
            if stems and name not in EXTENSIONS and not self.has(name, letter)
        ]
        if lacking:
            yield f"It lacks {counted(len(lacking), 'standard routine')}: {listing(lacking)}."
        if found.is_slow:
            yield "Its products are slow, so below the full tier the largest get one precision."
        if found.older_routines:
            yield f"It follows Netlib before 3.10 in {' and '.join(found.older_routines)}."

    def _gaps(self) -> Iterator[tuple[str, str]]:
        if self.survey.takes_handler:
            return
        if not self.survey.handlers:
            yield "invalid calls", "the library exports no xerbla"
        elif not xerbla.CAN_REPLACE:
            yield "invalid calls", "xerbla can be watched only on x86-64"

    @cached_property
    def loaded(self) -> ctypes.CDLL:
        library = symbols.load(self.file)
        # For a dependency, the loader takes any of the same name that numpy has loaded.
        for path in map(FilePath, set(self.survey.files) - symbols.mapped_files()):
            is_blas = "blas" in path.name or "blis" in path.name
            if is_blas and path != FilePath(self.file).resolve():
                raise BlasgateError(
                    f"numpy's BLAS stands in for {path}; give that file to --library"
                )
        if self.survey.takes_handler:
            xerbla.register_handler(vendor_of(library, self.survey.apis).xerbla_setter())
        else:
            xerbla.replace_handlers(library, self.survey.handlers)
        return library

    @cached_property
    def vendor(self) -> Vendor:
        return vendor_of(self.loaded, self.survey.apis)

    @cached_property
    def own_threads(self) -> int:
        return self.vendor.threads()

    def _apis_with(self, routine: str, precision: str) -> list[Api]:
        stems = _STEMS.get((routine, precision), ())
        if ROUTINES[routine].batching == "listed" and not self.survey.integer_bytes:
            return []  # it takes arrays of them
        return [api for api in self.survey.apis if not api.stems.isdisjoint(stems)]

    def api_for(self, case: Case) -> Api | None:
        args = vars(case.args)
        for api in self._apis_with(case.routine.name, case.precision.letter):
            has_layout = args.get("layout") != "row" or takes_layout(api.style, case.routine)
            if has_layout and (api.is_fortran or case.args.api != "fortran"):
                return api
        return None

    def has(self, routine: str, precision: str) -> bool:
        return bool(self._apis_with(routine, precision))

    def support(self, case: Case) -> Support:
        support = super().support(case) if self.api_for(case) else Support.UNSUPPORTED
        if support is not Support.MUST_REFUSE:
            return support
        is_reported = not self.gaps and case.invalidity(self.contract_of(case)) in _REPORTED
        return support if is_reported and case.routine.level > 1 else Support.UNSUPPORTED

    def why_unsupported(self, case: Case) -> str:
        if vars(case.args).get("layout") == "row" and not self.api_for(case):
            return "Fortran functions need layout=col"
        return ""

    def kernel_sets(self) -> Sequence[KernelSet]:
        found = survey.kernel_sets(self.file, self.survey.apis) if self.survey.vendor else []
        return [KernelSet(name, variables) for name, variables in found]

    def connect(self, tracer: Tracer) -> Connection:
        return _Connection(self, tracer.device)

    def expected(self, case: Case, parameters: Parameters) -> Trace:
        """No launches. The set of kernels and the count of threads are asked of the library."""
        trace = Trace(parameters)
        trace.consulted.update(parameters)
        return trace

    def version(self) -> str:
        return self.survey.version

    def fingerprint(self) -> bytes:
        digests = []
        for name in self.survey.files:
            with FilePath(name).open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").digest())
        return b"".join(sorted(digests))


def _system_blas() -> str:
    if name := ctypes.util.find_library("blas"):
        return name
    raise BlasgateError("the system has no libblas; give the path of a BLAS with --library")
