"""Reads what Oclgrind has to say, which it writes to the worker's log."""

import os
import re

_STDERR = 2
_REPORT = re.compile(
    r"^(.*(?:data race|Invalid (?:read|write)|divergence|Unaligned|FATAL).*)$", re.M | re.I
)
_KERNEL, _SOURCE = re.compile(r"Kernel: (\w+)"), re.compile(r"At line .*\n\s*(.*)")


def complaint() -> tuple[str, str, str] | None:
    """The kind, symptom and message of the first report since the last call."""
    text = os.pread(_STDERR, 1 << 16, 0).decode(errors="replace")
    os.ftruncate(_STDERR, 0)
    os.lseek(_STDERR, 0, os.SEEK_SET)
    if not (report := _REPORT.search(text)):
        return None
    kernel, source = _KERNEL.search(text, report.end()), _SOURCE.search(text, report.end())
    message = re.sub(r" at .*? address 0x\w+", "", report[1]).strip()
    message += f" in {kernel[1]}" if kernel else ""
    message += f": {source[1].strip()[:200]}" if source else ""
    if "race" in report[1] or "divergence" in report[1]:
        return "race", "race", message
    if "write" in report[1]:
        return "stray-write", "invalid-write", message
    return "crash", "invalid-access", message
