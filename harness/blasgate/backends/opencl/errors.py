"""What OpenCL's errors mean to a run."""

import os
import re
import sys
from typing import NoReturn

import pyopencl as cl

from blasgate.libraries.interface import Refused


def _codes(*statuses: int) -> frozenset[str]:
    return frozenset(f"status {status}" for status in statuses)


_STATUS = cl.status_code
OUT_OF_MEMORY = _codes(_STATUS.MEM_OBJECT_ALLOCATION_FAILURE, _STATUS.OUT_OF_HOST_MEMORY)
DOES_NOT_BUILD = _codes(
    _STATUS.BUILD_PROGRAM_FAILURE,
    _STATUS.COMPILE_PROGRAM_FAILURE,
    _STATUS.LINK_PROGRAM_FAILURE,
    _STATUS.INVALID_BUILD_OPTIONS,
    _STATUS.INVALID_BINARY,
    _STATUS.INVALID_PROGRAM_EXECUTABLE,
)


def _gist(error: Exception) -> str:
    """The compiler's first complaint, without the path of its temporary file."""
    complaint = re.search(r"error: (?:\S+\.cl:\S+ (?:<.*?>: )?)?(.+)", str(error))
    return (complaint[1] if complaint else " ".join(str(error).split()))[:300]


def as_refusal(error: Exception) -> Refused | None:
    """The error status that an exception stands for, if it stands for one."""
    if isinstance(error, Refused):
        return error
    if isinstance(error, cl.Error):
        return Refused(f"status {error.code}", _gist(error))
    return None


def device_failed(cause: object) -> NoReturn:
    """Ends the process. A GPU answers a bad access so, and the context is lost as in any crash."""
    print(f"the device failed: {cause}", file=sys.stderr, flush=True)
    os._exit(1)
