"""What a worker holds: a device, its queues, and the library under test."""

import re
from functools import cached_property

import numpy as np
import pyopencl as cl

from blasgate.devices import listing
from blasgate.devices.info import Device
from blasgate.libraries import load_library
from blasgate.libraries.interface import Connection, InvalidParameters, Library
from blasgate.running.bookmark import Bookmark
from blasgate.running.memory import DeviceMemory, HostMemory
from blasgate.running.tracer import Tracer
from blasgate_golden.case import Case, Overrides
from blasgate_golden.dispatch.trace import Parameters
from blasgate_kernels.programs import build
from blasgate_params import pocl

_PROOF = "kernel void proof(global int* x) { x[get_global_id(0)] += get_global_id(0); }"


def gist(error: cl.Error) -> str:
    """The compiler's first complaint, without the path of its temporary file."""
    complaint = re.search(r"error: (?:\S+\.cl:\S+ (?:<.*?>: )?)?(.+)", str(error))
    return (complaint[1] if complaint else " ".join(str(error).split()))[:300]


class Station:
    def __init__(self, library: str, database: str, bookmark: Bookmark) -> None:
        self._library, self.bookmark = (library, database), bookmark
        self.device_info: Device | None = None
        self._applied: tuple[str, str, Overrides] | None = None
        self._parameters: Parameters = {}

    @property
    def device(self) -> Device:
        assert self.device_info, "Worker.on comes first"
        return self.device_info

    @cached_property
    def context(self) -> cl.Context:
        device = listing.opencl_devices()[self.device.position]
        pocl.repair(device)
        return cl.Context([device])

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.context)

    @cached_property
    def plain_queue(self) -> cl.CommandQueue:
        """Neither watched nor profiled, for timing."""
        return cl.CommandQueue(self.context)

    @cached_property
    def library(self) -> Library:
        return load_library(*self._library)

    @cached_property
    def connection(self) -> Connection:
        return self.library.connect(self.tracer)

    @cached_property
    def _proof(self) -> cl.Kernel:
        return cl.Kernel(build(self.tracer.queue, _PROOF), "proof")

    def runs_proof(self, memory: HostMemory | DeviceMemory) -> bool:
        region = memory.region(0, np.dtype(np.int32), 4, "end")
        region.image[:] = 7
        buffer = region.publish()
        self._proof.set_arg(0, buffer)
        cl.enqueue_nd_range_kernel(self.tracer.queue, self._proof, (4,), (1,))
        self.tracer.queue.finish()
        region.fetch()
        return list(region.image[region.start :][:4]) == [7, 8, 9, 10]

    @cached_property
    def memory(self) -> HostMemory | DeviceMemory:
        queue = self.tracer.queue
        host = HostMemory(queue)
        if self.device.kind == "cpu" and self.runs_proof(host):
            self.tracer.take()
            return host
        # A simulator sees every access outside a buffer, which guards would only hide from it.
        return DeviceMemory(queue, guards=self.device.kind != "simulator")

    def apply(self, case: Case) -> Parameters:
        """Puts the case's overrides, and no others, into effect; returns all parameters then."""
        wanted = case.routine.name, case.precision.letter, case.overrides
        if wanted != self._applied:
            self._applied = None
            defaults = self.connection.defaults(case)
            parameters = self.library.merged(defaults, case.overrides)
            changed = {
                key: values
                for key, values in parameters.items()
                if key in case.overrides or key.partition(".")[0] in case.overrides
            }
            if problems := self.library.violations(changed, wanted[1], self.device.limits):
                raise InvalidParameters("; ".join(problems))
            self.connection.override(wanted[1], changed)
            self._applied, self._parameters = wanted, parameters
        return self._parameters


def list_devices(station: Station) -> list[Device]:
    return listing.list_devices()


def prove(station: Station) -> str:
    """Why the device is unusable, or nothing."""
    try:
        right = station.runs_proof(DeviceMemory(station.tracer.queue))
    except cl.Error as error:
        return f"a tiny kernel failed: {gist(error)}"
    if not right:
        return "a tiny kernel gave a wrong result"
    if [launch.kernel for launch in station.tracer.take()] != ["proof"]:
        return (
            "launches cannot be observed through this OpenCL loader, so dispatch cannot be checked"
        )
    return ""


def connect(station: Station) -> None:
    """Loads the library, so that one which is missing stops the run before it starts."""
    assert station.connection
