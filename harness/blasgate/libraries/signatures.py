"""The names and parameters of the routines in C, for calling, recording and writing programs."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from blasgate.libraries.c_types import Style as Style
from blasgate_golden.routine import SCALARS, Routine

# Absent from its API, or declared and not implemented.
NOT_IN_CLBLAST = (
    *("rot", "rotg", "rotm", "rotmg", "tbsv", "tpsv"),
    *("gemmtr", "rscal", "dsdot", "sdsdot"),
)

_CAMEL_CASE = {name.lower(): name for name in ("axpyBatched", "gemmBatched", "gemmStridedBatched")}
_RENAMED = {
    "gemmtr": ("gemmtr", "gemmt"),
    "gemmbatched": ("gemm_batch",),
    "gemmstridedbatched": ("gemm_batch_strided",),
    "axpybatched": ("axpy_batch",),
}
_WITH_REALS = {"c": "cs", "z": "zd"}  # of a complex vector and a real scalar
_REAL_OF = {"c": "sc", "z": "dz"}
# No host library has these, or none with the catalogue's meaning.
_ABSENT = ("had", "im2col", "col2im", "convgemm")
EXTENSIONS = (*_RENAMED, "omatcopy", "sum", "amin", "max", "min")
_REAL_ONLY = ("sum", "max", "min")
_LETTERS = {"row": "R", "col": "C", "nonunit": "N", "unit": "U"}  # the others have their first


class Part(Enum):
    """What a parameter passes. The last four are of the operand that it is named for."""

    OPTION = auto()
    SIZE = auto()
    SCALAR = auto()
    OPERAND = auto()
    OFFSET = auto()
    STEP = auto()  # an increment or an ld
    STRIDE = auto()


class Parameter(NamedTuple):
    name: str
    part: Part


class CFunction(NamedTuple):
    """What a C program needs to make one call of a library."""

    style: Style
    symbol: str
    file: str  # the shared library
    declarations: Sequence[str] = ()
    setup: Sequence[str] = ()  # statements that come before the call
    environment: Mapping[str, str] = {}  # that the library reads as it is loaded
    handlers: Sequence[str] = ()  # the symbols through which it reports an invalid argument
    integer_bytes: int = 4
    returns_through_pointer: bool = False  # a complex value, as its first argument
    returns_floats_as_doubles: bool = False


def clblast_name(routine: Routine, letter: str) -> str:
    prefix = letter.upper()
    if routine.ranking:
        prefix = f"i{prefix}"
    elif routine.name in ("nrm2", "asum", "sum"):
        prefix = {"c": "Sc", "z": "Dz"}.get(letter, prefix)
    return f"CLBlast{prefix}{_CAMEL_CASE.get(routine.name, routine.name)}"


def stems_of(routine: Routine, letter: str) -> list[str]:
    """The names that the routine goes by in a host library, the newest first."""
    name, is_complex = routine.name, letter in "cz"
    if letter == "h" or name in _ABSENT or (is_complex and name in _REAL_ONLY):
        return []
    if routine.sums_in_double:
        return [name]
    if routine.ranking:
        return [f"i{letter}{name}"]
    if is_complex and name in ("rscal", "rot"):
        return [_WITH_REALS[letter] + name.replace("rscal", "scal")]
    if is_complex and name in ("nrm2", "asum"):
        return [_REAL_OF[letter] + name]
    return [letter + stem for stem in _RENAMED.get(name, (name,))]


def fortran_letter(option: str) -> str:
    return _LETTERS.get(option, option[0].upper())


def takes_layout(style: Style, routine: Routine) -> bool:
    return style is not Style.FORTRAN or routine.name == "omatcopy"


def _parameters(routine: Routine, style: Style) -> Iterator[Parameter]:
    operands = {operand.name: operand for operand in routine.operands}
    left_out = [] if style is Style.CLBLAST else ["result", "form"]
    left_out += [] if takes_layout(style, routine) else ["layout"]
    for name in (name for name in routine.names if name not in left_out):
        if name in operands:
            yield Parameter(name, Part.OPERAND)
            if style is Style.CLBLAST:
                yield Parameter(name, Part.OFFSET)
            if operands[name].storage in ("vector", "matrix", "banded"):
                yield Parameter(name, Part.STEP)
            if routine.batching == "strided":
                yield Parameter(name, Part.STRIDE)
        elif name in routine.options:
            yield Parameter(name, Part.OPTION)
        else:
            yield Parameter(name, Part.SCALAR if name in SCALARS else Part.SIZE)


@cache
def parameters_of(routine: Routine, style: Style) -> tuple[Parameter, ...]:
    """In order. CLBlast's queue and event, and a host function's result, are not among them."""
    return tuple(_parameters(routine, style))


def real_type(letter: str) -> str:
    """The C type of a real number, or of a complex one's part. CLBlast takes half as its bits."""
    return {"h": "uint16_t", "s": "float", "c": "float"}.get(letter, "double")
