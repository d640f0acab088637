"""The processor as a device, once for each set of kernels that a library can run on it."""

import mmap
import os
import platform
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from blasgate.libraries.interface import KernelSet
from blasgate.model.device import Device, DeviceKind
from blasgate_params import processor
from blasgate_params.identity import Identity, Limits

_CACHES = Path("/sys/devices/system/cpu/cpu0/cache")
_USUAL_CACHE_BYTES = 32 << 20


def _largest_cache() -> int:
    kibibytes = [path.read_text().strip().removesuffix("K") for path in _CACHES.glob("*/size")]
    return max((int(size) << 10 for size in kibibytes), default=_USUAL_CACHE_BYTES)


def list_devices(kernel_sets: Sequence[KernelSet], cores: int) -> list[Device]:
    """The first is with the kernels that the library chooses by itself."""
    name = processor.facts().get("model name", platform.machine())
    return [
        Device(
            index=number,
            position=number,
            kind=DeviceKind.CPU,
            name=name,
            platform=kernels.name or "host",
            driver=f"numpy {np.__version__}",  # whose work calibrates the timings
            hardware=f"{processor.model()}-{cores}t",
            identity=Identity("cpu", f"host {kernels.name}" if number else "host", "", name),
            limits=Limits(work_group=1, local_memory=0),
            cache_bytes=_largest_cache(),
            memory_bytes=os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 2,
            has_half=True,
            has_double=True,
            subnormals="hsdcz",
            is_host=True,
            kernel_set=kernels.name,
            variables=tuple(kernels.variables.items()),
        )
        for number, kernels in enumerate(kernel_sets or [KernelSet("", {})])
    ]
