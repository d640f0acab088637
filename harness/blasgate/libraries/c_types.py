"""What the C APIs of BLAS libraries have in common. It imports no numpy, which brings a BLAS."""

import ctypes
from enum import Enum, auto

PREFIXES = ("", "scipy_")
CBLAS_SUFFIXES = ("", "64_", "_64")
FORTRAN_SUFFIXES = ("_", "_64_", "64_", "_64")

# CBLAS's values for each option, which CLBlast extends.
# fmt: off
ENUMS = {
    "row": 101,         "col": 102,
    "n": 111,           "t": 112,           "c": 113,
    "upper": 121,       "lower": 122,
    "nonunit": 131,     "unit": 132,
    "left": 141,        "right": 142,
    "correlation": 151, "convolution": 152,
}
# fmt: on


class Style(Enum):
    CLBLAST = auto()
    CBLAS = auto()
    FORTRAN = auto()


def host_symbol(style: Style, stem: str, prefix: str = "", suffix: str = "") -> str:
    if style is Style.FORTRAN:
        return f"{prefix}{stem}{suffix}"
    # CBLAS gives complex results through a pointer.
    through_pointer = "_sub" if stem.endswith(("dotu", "dotc")) else ""
    return f"{prefix}cblas_{stem}{through_pointer}{suffix}"


class _Complex(ctypes.Structure):
    def __complex__(self) -> complex:
        return complex(self.re, self.im)


class _Float2(_Complex):
    _fields_ = (("re", ctypes.c_float), ("im", ctypes.c_float))


class _Double2(_Complex):
    _fields_ = (("re", ctypes.c_double), ("im", ctypes.c_double))


def complex_type(precision: str) -> type[ctypes.Structure]:
    return _Float2 if precision == "c" else _Double2
