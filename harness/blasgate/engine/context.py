"""What a worker holds: a device at work, and the library under test."""

from collections.abc import Mapping
from functools import cached_property

from blasgate.backends.host.backend import HostBackend
from blasgate.backends.opencl.backend import Backend
from blasgate.backends.opencl.binaries import defer_binaries
from blasgate.engine.accepted_dispatch import Table
from blasgate.engine.breadcrumbs import Breadcrumbs
from blasgate.engine.subject import Subject
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Connection, Library
from blasgate.model.device import Device
from blasgate_golden.case import Case, Overrides
from blasgate_golden.contract import Contract
from blasgate_golden.dispatch.trace import Parameters
from blasgate_params.values import family_of

THREADS = 3


class InvalidParameters(BlasgateError):
    """Overrides that break a family's rules. They never reach the library."""


class WorkerContext:
    def __init__(
        self, subject: Subject, breadcrumbs: Breadcrumbs, *, whole_builds: bool = True
    ) -> None:
        self.subject, self.breadcrumbs = subject, breadcrumbs
        self._whole_builds = whole_builds
        self.is_diagnosing = False  # a call that is known to crash runs again, to say where
        self.judges_kernels, self.measures_error = True, False  # as the last job has it
        self.chosen_device: Device | None = None
        self._applied: tuple[str, str, Overrides] | None = None
        self._parameters: Parameters = {}
        self._accepted: dict[str, tuple[Table | None, Mapping[str, str]]] = {}

    @property
    def device(self) -> Device:
        assert self.chosen_device, "Worker.on comes first"
        return self.chosen_device

    @cached_property
    def backend(self) -> Backend | HostBackend:
        if self.device.is_host:
            return HostBackend(self.device)
        return Backend(self.device, self.breadcrumbs.launching)

    @property
    def opencl(self) -> Backend:
        """For the ways of use that need queues, events or contexts."""
        if not isinstance(self.backend, Backend):
            raise BlasgateError("a host library has no queues, events or contexts")
        return self.backend

    @cached_property
    def library(self) -> Library:
        return self.subject.library.on(self.device)

    @cached_property
    def connection(self) -> Connection:
        if self.library.keeps_binaries and self.device.is_pocl and not self._whole_builds:
            defer_binaries(self.opencl.queue)
        return self.library.connect(self.backend.tracer)

    def sibling(self, backend: Backend | HostBackend) -> "WorkerContext":
        """Another connection to the library, which starts with nothing of its own."""
        other = WorkerContext(self.subject, self.breadcrumbs)
        other.is_diagnosing = self.is_diagnosing
        other.judges_kernels, other.measures_error = self.judges_kernels, self.measures_error
        other.chosen_device, other.backend = self.device, backend
        return other

    @cached_property
    def in_second_context(self) -> "WorkerContext":
        return self.sibling(self.opencl.in_new_context())

    @cached_property
    def for_threads(self) -> list["WorkerContext"]:
        """Each has a queue of its own."""
        return [self.sibling(self.backend.on_new_queue()) for _ in range(THREADS)]

    def accepted(self, routine: str) -> tuple[Table | None, Mapping[str, str]]:
        """The project's table of the routine's dispatch here, and the kernels' new names."""
        if routine not in self._accepted:
            dispatch = self.subject.accepted_dispatch
            table = dispatch.table(self.device, routine)
            self._accepted[routine] = table, dispatch.renamed(routine)
        return self._accepted[routine]

    def contract(self, case: Case) -> Contract:
        """What the library and the device promise together."""
        contract = self.library.contract_of(case)
        if case.precision.letter in self.device.subnormals:
            return contract
        return contract.without_subnormals

    def apply(self, case: Case, *, afresh: bool = False) -> Parameters:
        """Puts the case's overrides, and no others, into effect; returns all parameters then."""
        precision = case.precision.letter
        wanted = case.routine.name, precision, case.overrides
        if wanted == self._applied and not afresh:
            return self._parameters
        self._applied, connection = None, self.connection
        with self.backend.tracer.watching():  # a library may show its defaults only in a launch
            defaults = connection.defaults(case)
        parameters = self.library.merged(defaults, case.overrides)
        changed = {
            key: values
            for key, values in parameters.items()
            if key in case.overrides or family_of(key) in case.overrides
        }
        if violations := self.library.violations(changed, precision, self.device.limits):
            raise InvalidParameters("; ".join(violations))
        connection.override(precision, changed)
        with self.backend.tracer.watching():
            connection.inspect(case, parameters)
        self._applied, self._parameters = wanted, parameters
        return parameters


def parameters_in_effect(context: WorkerContext, case: Case) -> Parameters:
    """For the parent to ask of a worker."""
    return context.apply(case)
