"""What Linux tells of the processor."""

import platform
from functools import cache
from pathlib import Path


@cache
def facts() -> dict[str, str]:
    path = Path("/proc/cpuinfo")
    first = path.read_text().partition("\n\n")[0] if path.exists() else ""
    pairs = (line.partition(":") for line in first.splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


def model() -> str:
    numbers = (facts().get(key) for key in ("cpu family", "model", "CPU implementer", "CPU part"))
    return "-".join(filter(None, (platform.machine(), *numbers)))


def features() -> set[str]:
    """Its instruction sets, which Arm lists under another word."""
    return set(facts().get("flags", facts().get("Features", "")).split())
