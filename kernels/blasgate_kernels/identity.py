"""What the tuning database knows a device by, and what the device allows."""

import re
from typing import NamedTuple

import pyopencl as cl

_VENDORS = {"nvidia": "NVIDIA", "advanced micro": "AMD", "intel": "Intel", "pocl": "PoCL"}


class Identity(NamedTuple):
    """From general to particular. A fallback leaves the later fields empty."""

    type: str = ""
    vendor: str = ""
    architecture: str = ""
    name: str = ""

    def __str__(self) -> str:
        known = " ".join(filter(None, self))
        return known if self.name else f"{known} default".strip()


class Limits(NamedTuple):
    work_group: int
    local_memory: int
    tensor_precisions: str = ""

    @classmethod
    def of(cls, device: cl.Device) -> "Limits":
        major = _compute_capability(device)[0]
        tensor = "hd" if major >= 9 else "h" if major == 8 else ""
        return cls(device.max_work_group_size, device.local_mem_size, tensor)


def _compute_capability(device: cl.Device) -> tuple[int, int]:
    if "cl_nv_device_attribute_query" not in device.extensions:
        return 0, 0
    return device.compute_capability_major_nv, device.compute_capability_minor_nv


def identify(device: cl.Device) -> Identity:
    is_cpu = device.type & cl.device_type.CPU and not device.type & cl.device_type.GPU
    # On a CPU, the compiler matters more than who made the chip.
    maker = device.platform.vendor if is_cpu else device.vendor
    vendor = next((short for word, short in _VENDORS.items() if word in maker.lower()), maker)
    name = re.sub(r"^(pthread|cpu|basic)-([a-z0-9]+-)*", "", device.name).strip()
    major, minor = _compute_capability(device)
    if is_cpu:
        architecture = f"simd{32 * device.native_vector_width_float}"
    elif major:
        architecture = f"SM{major}.{minor}"
    elif "cl_amd_device_attribute_query" in device.extensions:
        architecture, name = name, device.board_name_amd.strip() or name
    else:
        architecture = ""
    # A simulator claims to be of every type.
    kind = "cpu" if is_cpu else "" if device.type & cl.device_type.CPU else "gpu"
    return Identity(kind, vendor.strip(), architecture, name)
