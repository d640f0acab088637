"""What is known of a device outside the worker that uses it."""

import re
from enum import StrEnum

import msgspec

from blasgate_params.identity import Identity, Limits


def slug(text: str) -> str:
    """The text as part of a file's name."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:200]


class DeviceKind(StrEnum):
    CPU = "cpu"
    GPU = "gpu"
    SIMULATOR = "simulator"
    OTHER = "other"  # such as an FPGA or its emulator


class DriverFacts(msgspec.Struct, frozen=True, kw_only=True):
    """What the driver itself says, for libraries that name devices in their own way."""

    name: str = ""
    vendor: str = ""
    type: str = ""  # CPU, GPU or Accelerator
    board_name: str = ""  # AMD's alone
    has_compute_capability: bool = False  # NVIDIA's alone
    c_version: str = ""
    platform_vendor: str = ""
    platform_version: str = ""
    clock_mhz: int = 0
    compute_units: int = 0


class Device(msgspec.Struct, frozen=True, kw_only=True):
    index: int
    position: int  # among all that the loader lists, duplicates included
    kind: DeviceKind
    name: str
    platform: str
    driver: str
    hardware: str  # tells apart CPUs that share a name
    identity: Identity
    limits: Limits
    cache_bytes: int
    memory_bytes: int
    has_half: bool
    has_double: bool
    subnormals: str = ""  # the precisions in which it promises them
    has_unordered_queues: bool = False
    is_emulated: bool = False  # a GPU's compiler that runs on the CPU, and very slowly
    is_pocl: bool = False
    is_wheel: bool = False  # the PoCL that pip installs
    is_host: bool = False  # the processor itself, with no OpenCL
    kernel_set: str = ""  # which of a host library's
    variables: tuple[tuple[str, str], ...] = ()  # that make the library choose that set
    facts: DriverFacts = DriverFacts()
    error: str = ""  # why it cannot run a kernel
    # These two are set once a run has chosen it.
    slot: str = ""  # its place in the run, such as cpu or gpu2, which is the same on any machine
    selector: str = ""  # the `--device` that chooses it again

    @property
    def label(self) -> str:
        return f"{self.name} ({self.platform})"

    @property
    def is_opencl_cpu(self) -> bool:
        return self.kind is DeviceKind.CPU and not self.is_host

    @property
    def fingerprint(self) -> tuple[object, ...]:
        """All of it that a result can depend on."""
        return self.label, self.driver, self.hardware, self.identity, self.limits
