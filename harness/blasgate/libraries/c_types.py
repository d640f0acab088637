"""What the C APIs of BLAS libraries have in common."""

import ctypes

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


class _Complex(ctypes.Structure):
    def __complex__(self) -> complex:
        return complex(self.re, self.im)


class _Float2(_Complex):
    _fields_ = (("re", ctypes.c_float), ("im", ctypes.c_float))


class _Double2(_Complex):
    _fields_ = (("re", ctypes.c_double), ("im", ctypes.c_double))


def complex_type(precision: str) -> type[ctypes.Structure]:
    return _Float2 if precision == "c" else _Double2
