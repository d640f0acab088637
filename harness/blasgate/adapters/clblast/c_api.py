"""CLBlast's C API. Each signature is derived from the routine's declaration."""

import ctypes
import ctypes.util
import textwrap
from collections.abc import Iterator, Mapping
from ctypes import c_char_p, c_double, c_float, c_int, c_size_t, c_uint16, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from blasgate.backends.loader import file_at
from blasgate.errors import BlasgateError
from blasgate.libraries.c_types import ENUMS, complex_type
from blasgate.libraries.interface import Call, Refused
from blasgate.libraries.signatures import Part, Style, parameters_of

PRECISION_CODES = {"h": 16, "s": 32, "d": 64, "c": 3232, "z": 6464}
_STATUSES = {
    -4: "the device is out of memory",
    -5: "out of resources",
    -6: "the host is out of memory",
    -11: "the program does not build",
    -30: "invalid value",
    -54: "the work-group is too large",
    -55: "a work-group dimension is too large",
    **dict.fromkeys(range(-1011, -1006), "a buffer is too short"),
    **dict.fromkeys((-1013, -1012), "invalid increment"),
    **dict.fromkeys(range(-1016, -1013), "invalid leading dimension"),
    -1017: "invalid dimension",
    -1024: "not implemented",
    -2039: "unexpected error",
    -2040: "unknown error",
    -2041: "database error",
    -2042: "the result's buffer is too short",
    -2044: "no double precision",
    -2045: "no half precision",
    -2046: "too much local memory",
}


def load(path: str) -> ctypes.CDLL:
    name = str(Path(path).resolve()) if path else ctypes.util.find_library("clblast")
    if not name:
        raise BlasgateError(
            "CLBlast was not found. Install it (`apt-get install libclblast1`), "
            "or give the path of a build with --library."
        )
    try:
        library = ctypes.CDLL(name)
    except OSError as error:
        raise BlasgateError(
            f"{path or name} cannot be loaded as a shared library: {error}"
        ) from None
    if not hasattr(library, "CLBlastOverrideParameters"):
        raise BlasgateError(f"{path} is no CLBlast library: it lacks CLBlastOverrideParameters")
    return library


def location(path: str) -> Path:
    """The file that the loader finds."""
    return file_at(ctypes.cast(load(path).CLBlastOverrideParameters, c_void_p))


def check(status: int) -> None:
    if status:
        raise Refused(f"status {status}", _STATUSES.get(status, ""))


def _scalar(value: Any, letter: str) -> Any:
    if isinstance(value, np.ndarray):
        return value.ctypes.data_as(c_void_p)  # this keeps the array alive
    if isinstance(value, complex):
        return complex_type(letter)(value.real, value.imag)
    if letter == "h":
        return c_uint16(np.float16(value).view(np.uint16).item())
    return (c_float if letter in "sc" else c_double)(value)


def arguments(call: Call) -> Iterator[Any]:
    """All but the last, which is where the event goes."""
    routine, values, placed = call.case.routine, vars(call.case.args), call.placed
    for name, part in parameters_of(routine, Style.CLBLAST):
        if part is Part.OPTION:
            yield c_int(ENUMS[values[name]])
        elif part is Part.SIZE:
            yield c_size_t(values[name])
        elif part is Part.SCALAR:
            yield _scalar(call.scalars[name], call.case.precision.letter)
        elif part is Part.OPERAND:
            yield c_void_p(call.buffers[name].int_ptr)
        elif part is Part.OFFSET and routine.batching == "listed":
            starts = placed[name].starts
            yield (c_size_t * len(starts))(*starts)
        elif part is Part.OFFSET:
            yield c_size_t(placed[name].offset)
        else:
            yield c_size_t(placed[name].step if part is Part.STEP else placed[name].stride)
    yield ctypes.byref(c_void_p(call.queue.int_ptr))


def override(
    library: ctypes.CDLL, device: int, family: str, letter: str, values: Mapping[str, int]
) -> None:
    names = (c_char_p * len(values))(*(name.encode() for name in values))
    numbers = (c_size_t * len(values))(*values.values())
    code, count = PRECISION_CODES[letter], c_size_t(len(values))
    check(
        library.CLBlastOverrideParameters(
            c_void_p(device), family.encode(), code, count, names, numbers
        )
    )


OVERRIDE_DECLARATION = """\
int CLBlastOverrideParameters(cl_device_id, const char *family, int precision, size_t count,
    const char **names, const size_t *values);"""


def override_statement(family: str, letter: str, values: Mapping[str, int]) -> str:
    """`override`, for a C program."""
    names, numbers = ", ".join(f'"{name}"' for name in values), ", ".join(map(str, values.values()))
    lines = textwrap.wrap(f"(const char *[]){{{names}}},", 90)
    lines.append(f"(size_t[]){{{numbers}}}));")
    start = f'NEED(!CLBlastOverrideParameters(device, "{family}", {PRECISION_CODES[letter]}'
    return "\n      ".join([f"{start}, {len(values)},", *lines])
