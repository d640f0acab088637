"""The parts of a subject's name: `ADAPTER@LOCATION`, where the adapter may be `FILE.py:Class`."""

import os
import re
from pathlib import Path

REVISION_PREFIX = "git:"
_ADAPTER_FILE = re.compile(r"(.+\.py)(?::(\w+))?")


def adapter_file(adapter: str) -> tuple[Path, str] | None:
    """The path and any class's name, if the adapter is given by its file."""
    parts = _ADAPTER_FILE.fullmatch(adapter)
    return (Path(parts[1]), parts[2] or "") if parts else None


def split_location(name: str) -> tuple[str, str]:
    """An @ within a path, as in a Jenkins workspace, stays part of it."""
    if not os.path.exists(name):  # noqa: PTH110
        for at in re.finditer("@", name):
            adapter = name[: at.start()]
            is_name = "/" not in adapter and not Path(name.partition("/")[0]).is_dir()
            if is_name or adapter_file(adapter):
                return adapter, name[at.end() :]
    return name, ""


def files_of(name: str) -> list[str]:
    """What it may name of the file system."""
    adapter, location = split_location(name)
    file = adapter_file(adapter)
    return [str(file[0]) if file else adapter, *filter(None, [location])]


def located(name: str, folder: Path) -> str:
    """The name, with its paths taken as relative to the folder."""
    if name.startswith(REVISION_PREFIX):
        return name
    if (folder / name).is_file():
        return str(folder / name)
    adapter, location = split_location(name)
    if "/" in adapter or adapter_file(adapter):
        adapter = str(folder / adapter)
    return f"{adapter}@{folder / location}" if location else adapter
