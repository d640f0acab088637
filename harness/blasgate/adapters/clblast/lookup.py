"""How CLBlast names a device, and finds its row."""

from collections.abc import Iterable

import pyopencl as cl

from blasgate.running.station import Station
from blasgate_params.database import Database
from blasgate_params.identity import Identity

NAME_LENGTH = 50
VENDOR_NAMES = {
    "Intel(R) Corporation": "Intel",
    "GenuineIntel": "Intel",
    "Advanced Micro Devices, Inc.": "AMD",
    "NVIDIA Corporation": "NVIDIA",
}
ARCHITECTURE_NAMES = {"gfx803": "Fiji", "gfx900": "Vega"}
_TYPES = {
    cl.device_type.CPU: "CPU",
    cl.device_type.GPU: "GPU",
    cl.device_type.ACCELERATOR: "Accelerator",
}


class Headers(Database):
    def folded(self, device: Identity) -> Identity:
        return device  # CLBlast compares exactly

    def levels(self, device: Identity) -> Iterable[Identity]:
        vendor = Identity(device.type, device.vendor)
        own = device, device._replace(name=""), vendor._replace(name=device.name)
        return (*own, vendor, Identity())


def driver_facts(station: Station) -> dict[str, str]:
    """The fields of a tuner's file that describe the device."""
    device = station.context.devices[0]
    name, architecture, vendor = device.name, "", VENDOR_NAMES.get(device.vendor, device.vendor)
    kind = _TYPES.get(device.type, "default")
    if "cl_nv_device_attribute_query" in device.extensions:
        architecture = station.device.identity.architecture
    elif "cl_amd_device_attribute_query" in device.extensions:
        name, architecture = device.board_name_amd, ARCHITECTURE_NAMES.get(name, name)
    elif vendor == "QUALCOMM" and kind == "GPU":
        architecture = device.opencl_c_version
    return {
        "clblast_device_type": kind,
        "clblast_device_vendor": vendor,
        "clblast_device_architecture": architecture,
        "clblast_device_name": name.replace("pthread-", "", 1),
        "device": device.name,
        "platform_vendor": device.platform.vendor,
        "platform_version": device.platform.version,
        "device_vendor": device.vendor,
        "device_type": kind,
        "device_core_clock": str(device.max_clock_frequency),
        "device_compute_units": str(device.max_compute_units),
        "device_extra_info": architecture,
    }


def stored_identity(kind: str, vendor: str, architecture: str, name: str) -> Identity:
    """As the headers hold it."""
    return Identity(kind, vendor, architecture, name.strip()[:NAME_LENGTH].strip())
