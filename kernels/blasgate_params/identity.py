"""What a tuning database knows a device by, and what the device allows."""

import re
from typing import Any, NamedTuple

# A pyopencl device. This package only reads its attributes, and so does without pyopencl.
OpenCLDevice = Any

_TYPE_CPU, _TYPE_GPU = 1 << 1, 1 << 2  # bits of CL_DEVICE_TYPE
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
    has_wgmma: bool = False  # the instruction of NVIDIA's Hopper, which no later chip has

    @classmethod
    def of(cls, device: OpenCLDevice) -> "Limits":
        major, minor = _compute_capability(device)
        tensor_precisions = "hd" if major >= 9 else "h" if major == 8 else ""
        return cls(
            device.max_work_group_size,
            device.local_mem_size,
            tensor_precisions,
            (major, minor) == (9, 0),
        )


def _compute_capability(device: OpenCLDevice) -> tuple[int, int]:
    if "cl_nv_device_attribute_query" not in device.extensions:
        return 0, 0
    return device.compute_capability_major_nv, device.compute_capability_minor_nv


def canonical_vendor(vendor: str) -> str:
    for word, short_name in _VENDORS.items():
        if word in vendor.lower():
            return short_name
    return vendor.strip()


def canonical_name(name: str) -> str:
    """Without the driver and the LLVM target that PoCL puts in front."""
    return re.sub(r"^(pthread|cpu|basic)-([a-z0-9]+-)*", "", name).strip()


def identify(device: OpenCLDevice) -> Identity:
    """The type is empty for an accelerator, and for a simulator, which claims every type."""
    kind = {_TYPE_CPU: "cpu", _TYPE_GPU: "gpu"}.get(device.type & (_TYPE_CPU | _TYPE_GPU), "")
    # On a CPU, the compiler matters more than who made the chip.
    vendor = canonical_vendor(device.platform.vendor if kind == "cpu" else device.vendor)
    name, architecture = canonical_name(device.name), ""
    major, minor = _compute_capability(device)
    if kind == "cpu":
        architecture = f"simd{32 * device.native_vector_width_float}"
    elif major:
        architecture = f"SM{major}.{minor}"
    elif "cl_amd_device_attribute_query" in device.extensions:
        architecture, name = name, device.board_name_amd.strip() or name
    return Identity(kind, vendor, architecture, name)


def why_never_identified(device: Identity) -> str:
    """Why `identify` gives this identity, or one that falls back on it, to no device."""
    vendor, name = canonical_vendor(device.vendor), canonical_name(device.name)
    if not (device.architecture or device.name or device.vendor):
        return ""
    if not device.vendor:
        return "it names no vendor"
    if vendor.casefold() != device.vendor.casefold():
        return f"that vendor is looked up as {vendor}"
    if name != device.name:
        return f"that name is looked up as {name}"
    if not (device.architecture or device.name):
        return ""
    if device.type == "cpu" and not re.fullmatch(r"simd\d+", device.architecture, re.IGNORECASE):
        return "a CPU's architecture is its vector width, such as simd256"
    if vendor == "NVIDIA" and not re.fullmatch(r"SM\d+\.\d+", device.architecture, re.IGNORECASE):
        return "an NVIDIA GPU's architecture is its compute capability, such as SM9.0"
    return ""
