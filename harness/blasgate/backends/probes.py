"""The kinds of fixed work that show how fast the machine is now. Each backend has its own."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from blasgate.model.device import Device


class Probe(StrEnum):
    """What a calibration kernel is bound by. Baselines store the first five names."""

    LAUNCH = "launch"
    CACHE = "cache"
    MEMORY = "memory"
    COMPUTE = "compute"
    PRODUCT = "product"
    DOUBLE = "double"
    FLUSH = "flush"  # reads enough to empty the caches
    HOST = "host"  # many launches, of which only the host's part is timed


class Launcher(NamedTuple):
    enqueue: Callable[[], object]
    work: int = 0  # bytes or operations


def streamed_bytes(probe: Probe, device: Device) -> int:
    """How much the probes for cache, memory and flushing read."""
    if probe is Probe.FLUSH:
        size = max(2 * device.cache_bytes, 32 << 20)
        return min(size, 256 << 20, device.memory_bytes // 2) >> 20 << 20
    return 2 << 20 if probe is Probe.CACHE else 16 << 20
