"""Which frozen kernel shows how fast the machine is for a case."""

from blasgate.backends.probes import Probe
from blasgate.model.device import Device, DeviceKind
from blasgate_golden.case import Case
from blasgate_golden.storage import work


def is_large(case: Case, device: Device) -> bool:
    """Whether its inputs would flatter it by staying in the cache between calls."""
    _, traffic = work(case)
    return traffic >= min(device.cache_bytes, 64 << 20) // 8


def probe_for(case: Case, device: Device) -> Probe:
    """The calibration kernel that has the same bottleneck as this case."""
    flops, traffic = work(case)
    on_cpu = device.kind is DeviceKind.CPU
    if max(flops / 16, traffic) < (256 << 10 if on_cpu else 8 << 20):
        return Probe.LAUNCH
    if case.routine.level == 3:
        return Probe.PRODUCT if on_cpu else Probe.COMPUTE
    return Probe.MEMORY if is_large(case, device) else Probe.CACHE


def ceiling_probe_for(case: Case) -> Probe:
    """The calibration kernel whose rate this case cannot exceed."""
    if case.routine.level < 3:
        return Probe.FLUSH
    return Probe.DOUBLE if case.precision.letter in "dz" else Probe.COMPUTE
