"""Finds Oclgrind, and reads what it has to say of a call, which it prints."""

import importlib.util
import re
import sys
from functools import cache
from pathlib import Path

from blasgate.model.symptoms import Symptom

_DRIVER = "liboclgrind-rt-icd*.so"
_REPORT = re.compile(
    r"^.*?(?:(?P<race>data race|divergence)|(?P<write>Invalid write)|Invalid read|Unaligned|FATAL)"
    r".*$",
    re.MULTILINE | re.IGNORECASE,
)
_KERNEL, _SOURCE = re.compile(r"Kernel: (\w+)"), re.compile(r"At line .*\n\s*(.*)")


@cache
def library_path() -> Path | None:
    """Oclgrind's driver, if it is installed where the OpenCL loader does not look.

    Listed, it would be every program's first platform, posing as a GPU. So it is better off there.
    """
    pyopencl = importlib.util.find_spec("pyopencl")
    wheels = Path(pyopencl.origin).with_name(".libs") if pyopencl and pyopencl.origin else Path()
    if (wheels / "oclgrind.icd").exists():
        return None
    folders = (wheels, Path(sys.prefix, "lib"), Path("/usr/local/lib"), Path("/usr/lib/oclgrind"))
    return next((path for folder in folders for path in sorted(folder.glob(_DRIVER))), None)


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
