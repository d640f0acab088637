"""Where a project keeps what `blasgate accept` has written."""

from pathlib import Path

from blasgate.model.device import Device, DeviceKind, slug

FOLDER = ".blasgate"
NO_FILE = "none"


def usual_file(library_name: str) -> Path:
    """In the nearest folder that has expectations, up to the repository's root; or else here."""
    name = f"{slug(library_name)}.toml"
    here = Path.cwd()
    for depth, folder in enumerate((here, *here.parents)):
        if (folder / FOLDER / name).is_file():
            return Path(*[".."] * depth, FOLDER, name)
        if (folder / ".git").exists():
            break
    return Path(FOLDER, name)


def dispatch_file(known_file: Path) -> Path:
    return known_file.with_name(f"{known_file.stem}-dispatch.toml")


def rows_file(known_file: Path) -> Path:
    return known_file.with_name(f"{known_file.stem}-rows.toml")


def device_word(device: Device) -> str:
    """A part of the device's label that it shares with the devices that behave as it does.

    On a CPU that is the compiler, since hosted runners change their processors.
    """
    if device.is_host:
        return f"({device.kernel_set.lower()})" if device.kernel_set else ""  # Ryzen is no Zen
    if device.kind in (DeviceKind.CPU, DeviceKind.SIMULATOR):
        return device.platform.split()[0].lower()
    return device.name.lower()
