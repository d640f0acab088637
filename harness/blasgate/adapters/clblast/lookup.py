"""How CLBlast names a device, and finds its row."""

from collections.abc import Iterable

from blasgate.model.device import Device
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


class Headers(Database):
    def folded(self, device: Identity) -> Identity:
        return device  # CLBlast compares exactly

    def levels(self, device: Identity) -> Iterable[Identity]:
        vendor = Identity(device.type, device.vendor)
        own = device, device._replace(name=""), vendor._replace(name=device.name)
        return (*own, vendor, Identity())


def fallbacks_of(device: Identity) -> list[Identity]:
    """Those that the importer writes beside a device's row."""
    return [device._replace(name=""), Identity(device.type, device.vendor)]


def identity_of(device: Device) -> Identity:
    """What CLBlast looks a device up by, before it cuts the name."""
    facts = device.facts
    name, architecture, vendor = facts.name, "", VENDOR_NAMES.get(facts.vendor, facts.vendor)
    if facts.has_compute_capability:
        architecture = device.identity.architecture
    elif facts.board_name:
        name, architecture = facts.board_name, ARCHITECTURE_NAMES.get(name, name)
    elif vendor == "QUALCOMM" and facts.type == "GPU":
        architecture = facts.c_version
    return Identity(facts.type or "default", vendor, architecture, name.replace("pthread-", "", 1))


def tuner_fields(device: Device) -> dict[str, str]:
    """The fields of a tuner's file that describe the device."""
    identity, facts = identity_of(device), device.facts
    return {f"clblast_device_{field}": value for field, value in identity._asdict().items()} | {
        "device": facts.name,
        "platform_vendor": facts.platform_vendor,
        "platform_version": facts.platform_version,
        "device_vendor": facts.vendor,
        "device_type": identity.type,
        "device_core_clock": str(facts.clock_mhz),
        "device_compute_units": str(facts.compute_units),
        "device_extra_info": identity.architecture,
    }


def stored_identity(kind: str, vendor: str, architecture: str, name: str) -> Identity:
    """The identity as the headers hold it."""
    return Identity(kind, vendor, architecture, name.strip()[:NAME_LENGTH].strip())
