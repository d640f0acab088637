"""What a worker holds: a device at work, and the library under test."""

from dataclasses import replace
from functools import cached_property

from blasgate.backends.opencl.backend import Backend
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
    def __init__(self, subject: Subject, breadcrumbs: Breadcrumbs) -> None:
        self._subject, self.breadcrumbs = subject, breadcrumbs
        self.chosen_device: Device | None = None
        self._applied: tuple[str, str, Overrides] | None = None
        self._parameters: Parameters = {}

    @property
    def device(self) -> Device:
        assert self.chosen_device, "Worker.on comes first"
        return self.chosen_device

    @cached_property
    def backend(self) -> Backend:
        return Backend(self.device, self.breadcrumbs.launching)

    @cached_property
    def library(self) -> Library:
        return self._subject.library

    @cached_property
    def connection(self) -> Connection:
        return self.library.connect(self.backend.tracer)

    def sibling(self, backend: Backend) -> "WorkerContext":
        """Another connection to the library, which starts with nothing of its own."""
        other = WorkerContext(self._subject, self.breadcrumbs)
        other.chosen_device, other.backend = self.device, backend
        return other

    @cached_property
    def in_second_context(self) -> "WorkerContext":
        return self.sibling(self.backend.in_new_context())

    @cached_property
    def for_threads(self) -> list["WorkerContext"]:
        """Each has a queue of its own."""
        return [self.sibling(self.backend.on_new_queue()) for _ in range(THREADS)]

    @cached_property
    def _flushing_contract(self) -> Contract:
        return replace(self.library.contract, keeps_subnormals=False)

    def contract(self, case: Case) -> Contract:
        """What the library and the device promise together."""
        if case.precision.letter in self.device.subnormals:
            return self.library.contract
        return self._flushing_contract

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
        self._applied, self._parameters = wanted, parameters
        return parameters
