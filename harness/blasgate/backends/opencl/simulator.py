"""Reads what Oclgrind has to say of a call, which it prints."""

import re

from blasgate.model.symptoms import Symptom

_REPORT = re.compile(
    r"^.*?(?:(?P<race>data race|divergence)|(?P<write>Invalid write)|Invalid read|Unaligned|FATAL)"
    r".*$",
    re.MULTILINE | re.IGNORECASE,
)
_KERNEL, _SOURCE = re.compile(r"Kernel: (\w+)"), re.compile(r"At line .*\n\s*(.*)")


def complaint(output: str) -> tuple[Symptom, str] | None:
    """The symptom and message of the first report in the output."""
    report = _REPORT.search(output)
    if not report:
        return None
    message = re.sub(r" at .*? address 0x\w+", "", report[0]).strip()
    if kernel := _KERNEL.search(output, report.end()):
        message += f" in {kernel[1]}"
    if source := _SOURCE.search(output, report.end()):
        message += f": {source[1].strip()[:200]}"
    if report["race"]:
        return Symptom.RACE, message
    return Symptom.INVALID_WRITE if report["write"] else Symptom.INVALID_ACCESS, message
