"""What is known of a device outside the worker that uses it."""

import re

import msgspec

from blasgate_params.identity import Identity, Limits


def slug(text: str) -> str:
    """For use in a file's name."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:200]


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
    def slug(self) -> str:
        return slug(self.label)

    @property
    def is_pocl(self) -> bool:
        return self.platform.startswith("PoCL")
