"""What is known of a device outside the worker that uses it."""

import msgspec

from blasgate_kernels.identity import Identity, Limits


class Device(msgspec.Struct, frozen=True):
    index: int
    position: int  # among all that the loader lists, duplicates included
    kind: str  # cpu, gpu or simulator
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
    problem: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.platform})"

    @property
    def is_pocl(self) -> bool:
        return self.platform.startswith("PoCL")
